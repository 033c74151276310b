"""The routes. Each parses, calls one function and formats."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import BaseModel
from pydantic_core import to_json
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

from vantage3d import __version__
from vantage3d.api import openapi
from vantage3d.api.access import Access
from vantage3d.api.middleware import RequestMiddleware
from vantage3d.api.openapi import body, problems
from vantage3d.api.page import add_page
from vantage3d.api.problems import Problem, problem_of
from vantage3d.api.uploads.reading import read_request
from vantage3d.errors import InvalidInput
from vantage3d.grounding.answering import TimedReply
from vantage3d.schemas.answers import Answer, ModelsInfo, SceneInfo
from vantage3d.schemas.requests import BatchRequest, EditRequest, GroundRequest, SceneRequest
from vantage3d.server import background
from vantage3d.server.metrics import Metrics
from vantage3d.server.service import RequestScheduler, Service
from vantage3d.timing import Stopwatch

_POSTED = (400, 401, 403, 413, 415, 422, 429, 503, 504)
_LOOKED_UP = (401, 403, 404, 422, 429, 504)
_JSON = "application/json"
_PLY = "application/octet-stream"
_JSON_LINES = "application/jsonl"


class Answers(BaseModel):
    """One for each utterance, in order. A problem is told by its `code`."""

    answers: list[Answer | Problem]


def create_app(service: Service) -> FastAPI:
    grounder = service.grounder
    metrics = Metrics(service)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        tasks = asyncio.gather(background.follow_store(grounder, metrics), background.sweep_scenes(grounder))
        yield
        tasks.cancel()
        await asyncio.gather(tasks, return_exceptions=True)

    app = FastAPI(
        title="vantage3d",
        version=__version__,
        summary="A room and a sentence in; a box and the speaker's viewpoint out.",
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={HTTPException: _leave_to_middleware},
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    _add_scene_routes(app, service, metrics)
    _add_operator_routes(app, service, metrics)
    add_page(app)
    access = Access(service.settings)
    app.add_middleware(RequestMiddleware, access=access, metrics=metrics)
    if access.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=access.origins,
            allow_methods=["GET", "POST", "DELETE"],
            allow_headers=["Authorization", "X-Request-ID"],
            expose_headers=["Retry-After", "X-Request-ID"],
            allow_private_network=True,
        )
    openapi.complete(app, has_key=service.settings.api_key is not None)
    return app


def _add_scene_routes(app: FastAPI, service: Service, metrics: Metrics) -> None:
    grounder = service.grounder

    @app.post("/ground", response_model=Answer, responses=problems(404, *_POSTED), openapi_extra=body(GroundRequest))
    async def ground(request: Request) -> Response:
        """Find the object that an utterance means, and the speaker's viewpoint."""
        _check_query(request)
        stopwatch = Stopwatch()
        async with RequestScheduler(service) as scheduler:
            fields = await read_request(request, GroundRequest, scheduler)
            stopwatch.lap("receive")
            answer = await grounder.answer(fields, scheduler, stopwatch)
        metrics.count_answer(answer)
        return Response(answer.json, media_type=_JSON)

    @app.post(
        "/ground/batch", response_model=Answers, responses=problems(404, *_POSTED), openapi_extra=body(BatchRequest)
    )
    async def ground_batch(request: Request) -> Response:
        """Several utterances about one scene, answered on all cores."""
        _check_query(request)
        stopwatch = Stopwatch()
        async with RequestScheduler(service) as scheduler:
            fields = await read_request(request, BatchRequest, scheduler)
            stopwatch.lap("receive")
            answers = await grounder.answer_each(fields, scheduler, stopwatch)
        return Response(b'{"answers":[%b]}' % b",".join(map(in_its_place, answers)), media_type=_JSON)

    def in_its_place(answer: TimedReply | Exception) -> bytes:
        if isinstance(answer, Exception):
            problem = problem_of(answer)
            metrics.count_error(problem.code, problem.status)
            return to_json(problem)
        metrics.count_answer(answer)
        return answer.json

    @app.post("/scenes", response_model=SceneInfo, responses=problems(*_POSTED), openapi_extra=body(SceneRequest))
    async def add_scene(request: Request) -> Response:
        """Understand a scene once, to ask about it by its `scene_id`."""
        _check_query(request)
        async with RequestScheduler(service) as scheduler:
            stored = await grounder.store(await read_request(request, SceneRequest, scheduler), scheduler)
        return _json(stored.info)

    @app.post(
        "/scenes/{scene_id}/edits",
        response_model=SceneInfo,
        responses=problems(404, *_POSTED),
        openapi_extra=body(EditRequest),
    )
    async def edit_scene(request: Request, scene_id: str) -> Response:
        """A new scene with objects added, updated or removed, and the same points. The first stays as it is."""
        _check_query(request)
        async with RequestScheduler(service) as scheduler:
            edits = await read_request(request, EditRequest, scheduler)
            await scheduler.admit()
            return _json(await scheduler.compute(lambda: grounder.edit(scene_id, edits).info))

    @app.get("/scenes/{scene_id}", response_model=SceneInfo, responses=problems(*_LOOKED_UP))
    async def get_scene(scene_id: str) -> Response:
        """A stored scene, as `POST /scenes` returned it."""
        return _json(await service.look_up(partial(grounder.scene, scene_id)))

    @app.delete("/scenes/{scene_id}", status_code=204, responses=problems(503, *_LOOKED_UP))
    async def delete_scene(scene_id: str) -> None:
        """Forget a scene, on every replica."""
        async with RequestScheduler(service) as scheduler:
            await scheduler.admit()
            await grounder.forget(scene_id, scheduler)

    @app.get(
        "/scenes/{scene_id}/points",
        response_class=Response,
        responses={200: {"content": {_PLY: {}}}, **problems(*_LOOKED_UP)},
    )
    async def get_points(request: Request, scene_id: str, object_id: str | None = None) -> Response:
        """A binary PLY of the kept points, or of one object's, with colour and each one's index in `objects`."""
        _check_query(request, "object_id")
        return Response(await service.look_up(partial(grounder.scene_points, scene_id, object_id)), media_type=_PLY)

    @app.get(
        "/scenes/{scene_id}/table",
        response_class=Response,
        responses={200: {"content": {_JSON_LINES: {}}}, **problems(*_LOOKED_UP)},
    )
    async def get_table(scene_id: str) -> Response:
        """The objects as a line of a data folder's `objects/train.jsonl`, to fine-tune on: metres, z up."""
        return Response(await service.look_up(partial(grounder.scene_table, scene_id)), media_type=_JSON_LINES)


def _add_operator_routes(app: FastAPI, service: Service, metrics: Metrics) -> None:
    @app.get("/models", responses=problems(401, 403))
    async def get_models() -> ModelsInfo:
        """The models in use, their licence and accuracy, and the device that they really run on."""
        return service.grounder.models()

    @app.post("/models/reload", responses=problems(401, 403, 503))
    async def reload_models() -> ModelsInfo:
        """Switch this replica to the newest versions in the model store now. Broken ones are refused."""
        return await background.reload_models(service.grounder, metrics)

    @app.get("/health/live", name="live", responses=problems(503), openapi_extra={"security": []})
    @app.get("/health/ready", name="ready", responses=problems(503), openapi_extra={"security": []})
    async def health() -> dict[str, str]:
        """The port opens only after warm-up; from then on this succeeds while the workers that run the models do."""
        service.check_health()
        return {"status": "ok"}

    @app.get(
        "/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}, **problems(401, 403)}
    )
    async def get_metrics() -> Response:
        """For Prometheus."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _json(model: BaseModel) -> Response:
    return Response(model.model_dump_json(), media_type=_JSON)


def _check_query(request: Request, *known: str) -> None:
    """A field put in the URL by mistake, such as `?units=mm`, must not be passed over."""
    for name in request.query_params if request.scope["query_string"] else ():
        if name not in known:
            raise InvalidInput(f"`{name[:64]}`: is an unknown query parameter. Fields go in the body.")


async def _leave_to_middleware(_: Request, error: Exception) -> Response:
    raise error
