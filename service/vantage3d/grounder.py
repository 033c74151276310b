"""The one pipeline behind Python, the command and the routes."""

import itertools
import json
import threading
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from time import perf_counter
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np

from vantage3d.arguments import EditFields, GroundFields, SceneFields, Source, id_of, request_fields
from vantage3d.clouds import Cloud, write_ply
from vantage3d.errors import NotFound, VantageError
from vantage3d.grounding.answering import PendingAnswer, predict
from vantage3d.grounding.model import GroundingModel
from vantage3d.grounding.prediction import Prediction
from vantage3d.grounding.question import Question
from vantage3d.grounding.room import Room
from vantage3d.inference.batcher import Batcher, run_isolated
from vantage3d.language.expansion import Expansion, expand
from vantage3d.language.words import check_utterance
from vantage3d.loading import LoadedModels
from vantage3d.per_process import PerProcess
from vantage3d.runtime import Runtime
from vantage3d.scene.editing import edit_key, edited
from vantage3d.scene.scene import Scene
from vantage3d.scene.understanding import scene_key, understand_objects, understand_points
from vantage3d.scheduling import INLINE, Isolate, Scheduler, run_inline
from vantage3d.schemas.answers import Answer, ModelsInfo, SceneInfo
from vantage3d.schemas.requests import EditRequest, GroundRequest, SceneRequest
from vantage3d.settings import Settings, in_bytes
from vantage3d.storage.expansions import ExpansionCache
from vantage3d.storage.held import StoredScene
from vantage3d.storage.memory import MemoryCache
from vantage3d.storage.scenes import SceneStore
from vantage3d.timing import Stopwatch

if TYPE_CHECKING:
    from vantage3d.language.llm import LlmExpander

_PLANNED_AT_ONCE = 256


class Grounder:
    """Grounds utterances in scans. Safe to share between threads, whose questions then share batches, and to fork.

    Takes `Settings`, or some of their fields: `Grounder(device="cpu", model_store="my_models")`.
    """

    def __init__(self, settings: Settings | None = None, **overrides: Any) -> None:
        self.settings = settings = Settings.load(**{**dict(settings or ()), **overrides})
        self.rooms = MemoryCache[Room](in_bytes(settings.room_cache_mb), lambda room: room.nbytes)
        self._runtime = PerProcess(Runtime(settings, LoadedModels.load(settings)), Runtime.forked)
        self._reloading = threading.Lock()

    @property
    def loaded(self) -> LoadedModels:
        return self._runtime.get().loaded

    @property
    def scenes(self) -> SceneStore:
        return self._runtime.get().scenes

    @property
    def expansions(self) -> ExpansionCache:
        return self._runtime.get().expansions

    @property
    def batcher(self) -> Batcher[PendingAnswer, Prediction]:
        return self._runtime.get().batcher

    @property
    def llm(self) -> "LlmExpander | None":
        return self._runtime.get().llm

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the background threads. Dropping the last reference does the same."""
        self._runtime.get().close()

    def ground(self, scene: Source = None, utterance: str | None = None, **fields: Unpack[GroundFields]) -> Answer:
        """The object that `utterance` means in `scene`, and the speaker's viewpoint."""
        stopwatch = Stopwatch()
        request = self._parse(request_fields(scene, {**fields, "utterance": utterance}))
        return run_inline(self.answer(request, INLINE, stopwatch))

    def ground_many(self, requests: Iterable[Mapping[str, Any]]) -> Iterator[Answer]:
        """An answer for each request (the fields of `POST /ground`), in order, computed in batches of like size.

        A request that fails raises in its turn, after the answers before it. The error names its index.
        """
        numbered = enumerate(requests)
        while some := list(itertools.islice(numbered, _PLANNED_AT_ONCE)):
            for (index, _), result in zip(some, self._answered([fields for _, fields in some]), strict=False):
                if isinstance(result, VantageError):
                    raise type(result)(f"requests[{index}]: {result}", result.code) from None
                if isinstance(result, Exception):
                    result.add_note(f"It was raised by requests[{index}].")
                    raise result
                yield result

    def add_scene(self, scene: Source = None, **fields: Unpack[SceneFields]) -> SceneInfo:
        """Understand a scene once, to ask about it by its `scene_id`."""
        request = SceneRequest.parse(request_fields(scene, fields), max_objects=self.settings.max_objects)
        return run_inline(self.store(request, INLINE)).info

    def edit_scene(self, scene: SceneInfo | str, **fields: Unpack[EditFields]) -> SceneInfo:
        """A new scene, with objects added, updated or removed. The first stays as it is until it is deleted."""
        edits = EditRequest.parse(fields, max_objects=self.settings.max_objects)
        return self.edit(id_of(scene), edits).info

    def scene(self, scene_id: str) -> SceneInfo:
        return self.scenes.get(scene_id).info

    def delete_scene(self, scene_id: SceneInfo | str) -> None:
        run_inline(self.forget(id_of(scene_id), INLINE))

    def scene_table(self, scene_id: str) -> bytes:
        """A scene's objects as a line of `objects/train.jsonl`, to fine-tune on."""
        return json.dumps(self.scenes.get(scene_id).scene.as_table_line()).encode() + b"\n"

    def scene_points(self, scene_id: str, object_id: int | str | None = None) -> bytes:
        """A binary PLY of a scene's kept points, or of one object's, with each one's index in the scene's `objects`."""
        scene = self.scenes.get(scene_id).scene
        points = scene.points_by_row()
        if points is None:
            raise NotFound("This scene was sent without points.", "no_points")
        chosen = [] if object_id is None else [scene.row_of(object_id)]
        rows = points.rows_with(chosen)
        wanted = rows == chosen[0] if chosen else np.ones(len(rows), dtype=bool)
        cloud = points.cloud.take(wanted)
        return write_ply(Cloud(scene.frame.points_to_caller(cloud.points), cloud.colors), rows[wanted])

    def models(self) -> ModelsInfo:
        return self.loaded.info

    def reload(self) -> ModelsInfo:
        """Switch to the newest versions in the model store. If they do not work, raise and keep the old ones."""
        with self._reloading:
            self._runtime.get().loaded = LoadedModels(self.loaded.store, self.loaded.device, self.settings.threads)
            self.rooms.clear()
            return self.loaded.info

    # The pipeline. The methods above give it `INLINE`; the server gives it its limits, threads and sandbox.

    async def answer(self, request: GroundRequest, scheduler: Scheduler, stopwatch: Stopwatch) -> Answer:
        pending = await self._prepare(request, scheduler, stopwatch)
        finished = await scheduler.wait(self.batcher.submit(pending))
        return pending.answer(finished.result, finished.started)

    async def store(self, request: SceneRequest, scheduler: Scheduler, *, is_left_over: bool = False) -> StoredScene:
        """Understand a request's scene, unless the same is stored already, and store it under a new id."""
        return await scheduler.upload(partial(self._store, request, is_left_over))

    def edit(self, scene_id: str, edits: EditRequest) -> StoredScene:
        scene, labeller = self.scenes.get(scene_id).scene, self.loaded.model().labeller
        key = edit_key(scene, edits)
        return self.scenes.add(key, partial(edited, scene, edits, key, labeller, self.settings.max_objects))

    async def forget(self, scene_id: str, scheduler: Scheduler) -> None:
        """When this returns, no replica that reaches Redis answers for the scene."""
        await scheduler.compute(partial(self.scenes.delete, scene_id))
        await scheduler.pause(self.scenes.settling_s)

    def pending(self, fields: Mapping[str, Any]) -> PendingAnswer:
        """The fields of `POST /ground`, as a question that is ready for its model."""
        stopwatch = Stopwatch()
        return run_inline(self._prepare(self._parse(request_fields(None, fields)), INLINE, stopwatch))

    def _answered(self, requests: Iterable[Mapping[str, Any]]) -> list[Answer | Exception]:
        """Up to the first request that cannot be asked."""
        planned = []
        results: dict[int, Answer | Exception] = {}
        for index, fields in enumerate(requests):
            try:
                planned.append(self.pending(fields))
            except Exception as error:
                results[index] = error
                break
        for batch in self._runtime.get().limits.plan(planned):
            started = perf_counter()
            for index, result in zip(batch, run_isolated(predict, [planned[i] for i in batch]), strict=True):
                results[index] = result if isinstance(result, Exception) else planned[index].answer(result, started)
        return [results[index] for index in range(len(results))]

    async def _prepare(self, request: GroundRequest, scheduler: Scheduler, stopwatch: Stopwatch) -> PendingAnswer:
        check_utterance(request.utterance)
        model = self.loaded.model(request.model)
        uploaded = await self.store(request, scheduler, is_left_over=True) if request.has_points else None
        await scheduler.admit()
        if self.llm is None:
            expansion = None
        else:
            stopwatch.lap("scene")
            expansion = await scheduler.wait(self.llm.submit(request.utterance))
            stopwatch.lap("llm")
        return await scheduler.compute(partial(self._featurize, request, model, uploaded, expansion, stopwatch))

    def _featurize(
        self,
        request: GroundRequest,
        model: GroundingModel,
        uploaded: StoredScene | None,
        expansion: Expansion | None,
        stopwatch: Stopwatch,
    ) -> PendingAnswer:
        stored = uploaded if request.scene_id is None else self.scenes.get(request.scene_id)
        scene = self._objects_alone(request) if stored is None else stored.scene
        room = self._room(model, scene)
        stopwatch.lap("scene")
        given = request.viewpoint
        pose = None if given is None else scene.frame.pose_to_room(given.position, given.direction)
        expansion = expansion or Expansion(expand(request.utterance), "dictionary")
        excluded = scene.rows_of(request.exclude, "exclude") if request.exclude else ()
        question = Question(room, expansion.texts, pose, excluded, has_llm=self.llm is not None)
        stopwatch.lap("language")
        scene_id = (stored.scene_id or None) if stored else None
        return PendingAnswer(request, scene, scene_id, expansion, model, question, stopwatch)

    def _room(self, model: GroundingModel, scene: Scene) -> Room:
        room = self.rooms.get(model.room_key + scene.key)
        if room is None:
            room = model.prepare(scene.table, scene.structure, scene.points_by_row() if model.reads_points else None)
            self.rooms.put(model.room_key + scene.key, room)
        return room

    def _store(self, request: SceneRequest, is_left_over: bool, isolate: Isolate) -> StoredScene:
        if not request.has_points:
            scene = self._objects_alone(request)
            return self.scenes.add(scene.key, lambda: scene)
        detector = self.loaded.detector
        key = scene_key(request, detector.checksum)
        work = partial(understand_points, request, key, detector, self.settings.max_points, self.settings.threads)
        return self.scenes.add(key, lambda: isolate(work), is_left_over=is_left_over)

    def _objects_alone(self, request: SceneRequest) -> Scene:
        model = self.loaded.model()
        return understand_objects(request, scene_key(request, model.room_key), model.labeller)

    def _parse(self, fields: Mapping[str, Any]) -> GroundRequest:
        return GroundRequest.parse(fields, max_objects=self.settings.max_objects)
