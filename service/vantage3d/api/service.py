"""The pipeline as a server runs it: within its limits and deadlines, and never blocking the event loop."""

import asyncio
import contextvars
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from functools import partial
from typing import TypeVar

from starlette.requests import ClientDisconnect
from starlette.requests import Request as HttpRequest

from vantage3d.api.bodies import INLINE_BYTES, Receiver
from vantage3d.api.children import Children
from vantage3d.api.parts import Parts, Request
from vantage3d.api.problems import CallerLeft
from vantage3d.errors import DeadlineExceeded, Overloaded, TooLarge, Unavailable
from vantage3d.grounder import Grounder
from vantage3d.language.words import check_utterance
from vantage3d.schemas.answers import Answer, SceneInfo
from vantage3d.schemas.requests import GroundRequest, SceneRequest
from vantage3d.settings import in_bytes, variable
from vantage3d.timing import Stopwatch

Result = TypeVar("Result")

_QUICK_THREADS = 8


class Places:
    """A count of requests at some stage, which refuses one too many. Used on the event loop only."""

    def __init__(self, limit: int, refusal: str) -> None:
        self.taken = 0
        self._limit, self._refusal = limit, refusal

    @contextmanager
    def take(self) -> Iterator[None]:
        if self.taken >= self._limit:
            raise Overloaded(self._refusal)
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1


class Visit(AsyncExitStack):
    """What one request holds until it is answered."""

    def __init__(self, http: HttpRequest, uploads: Places) -> None:
        super().__init__()
        self.http = http
        self._uploads = uploads
        self._dropped: threading.Event | None = None

    def count_as_upload(self) -> threading.Event:
        """Take a place among the uploads, once. The event is set when the request is over, to stop its child."""
        if self._dropped is None:
            self.enter_context(self._uploads.take())
            self._dropped = threading.Event()
            self.callback(self._dropped.set)
        return self._dropped


class Service:
    """Runs a `Grounder`'s stages for HTTP requests."""

    def __init__(self, grounder: Grounder) -> None:
        self.grounder = grounder
        self.settings = settings = grounder.settings
        limit = f"{settings.max_uploads} scenes are already being read ({variable('max_uploads')})."
        self.uploads = Places(settings.max_uploads, limit)
        limit = f"{settings.max_queue} questions are already waiting ({variable('max_queue')})."
        self.questions = Places(settings.max_queue, limit)
        self._children = Children(settings)
        # Two pools, so that slow uploads never keep a question from a thread.
        self._slow = ThreadPoolExecutor(settings.max_uploads, "upload")
        self._quick = ThreadPoolExecutor(_QUICK_THREADS, "lookup")

    def warm_up(self) -> None:
        """Start the process that children are forked from."""
        self._children.run(int, threading.Event())

    def close(self) -> None:
        self._slow.shutdown()
        self._quick.shutdown()

    def check_health(self) -> None:
        if not self.grounder.batcher.is_working(patience_s=max(60, 2 * self.settings.deadline_s)):
            raise Unavailable("The worker that runs the models has stopped or is stuck.", "not_ready")

    async def ground(self, http: HttpRequest) -> Answer:
        grounder, stopwatch = self.grounder, Stopwatch()
        async with Visit(http, self.uploads) as visit:
            request = await self._receive(visit, GroundRequest)
            check_utterance(request.utterance)
            stopwatch.lap("receive")
            if request.has_points:
                scene, scene_id = await self._upload(visit, partial(grounder.scene_of, request))
            with self.questions.take():
                async with self._deadline("deadline_s"):
                    if request.scene_id is not None and not grounder.scenes.is_shared:
                        scene, scene_id = grounder.scene_of(request)
                    elif not request.has_points:
                        scene, scene_id = await self.in_thread(partial(grounder.scene_of, request))
                    expansion = None
                    if grounder.llm is not None:
                        stopwatch.lap("scene")
                        expansion = await asyncio.wrap_future(grounder.llm.submit(request.utterance))
                        stopwatch.lap("llm")
                    inquire = partial(grounder.inquire, request, scene, scene_id, stopwatch, expansion)
                    inquiry = inquire() if grounder.is_quick(scene) else await self.in_thread(inquire)
                    outcome = await asyncio.wrap_future(grounder.batcher.submit(inquiry))
        return inquiry.answer(outcome.result, outcome.started)

    async def add_scene(self, http: HttpRequest) -> SceneInfo:
        async with Visit(http, self.uploads) as visit:
            request = await self._receive(visit, SceneRequest)
            return (await self._upload(visit, partial(self.grounder.store, request))).info

    async def look_up(self, work: Callable[[], Result]) -> Result:
        """Short work on a stored scene, under the limits of a question."""
        with self.questions.take():
            async with self._deadline("deadline_s"):
                return await self.in_thread(work)

    async def in_thread(self, work: Callable[[], Result], pool: ThreadPoolExecutor | None = None) -> Result:
        context = contextvars.copy_context()
        return await asyncio.get_running_loop().run_in_executor(pool or self._quick, context.run, work)

    async def _receive(self, visit: Visit, kind: type[Request]) -> Request:
        """The request in the body. From then on, the caller's leaving cancels whatever is being waited for."""
        async with self._deadline("upload_deadline_s"):
            parts = await self._read_body(visit)
        await visit.enter_async_context(_while_connected(visit.http))
        parse = partial(parts.parse, kind, self.settings)
        return await self._upload(visit, lambda run: run(parse)) if parts.is_large else parse()

    async def _read_body(self, visit: Visit) -> Parts:
        headers = visit.http.headers
        declared, size = int(headers.get("content-length", 0)), 0
        self._check_size(visit, declared)
        receiver = Receiver(headers.get("content-type", ""))
        visit.push_async_callback(self._discard, receiver)
        try:
            async for chunk in visit.http.stream():
                size += len(chunk)
                if self._check_size(visit, size):
                    await self.in_thread(partial(receiver.write, chunk), self._slow)
                else:
                    receiver.write(chunk)
            return receiver.finish()
        except ClientDisconnect:
            raise CallerLeft("The caller left while sending.") from None
        except OSError as error:
            raise Unavailable(f"The upload could not be written to the server's TMPDIR: {error.strerror}.") from error

    async def _discard(self, receiver: Receiver) -> None:
        if receiver.is_on_disk:
            await asyncio.to_thread(receiver.close)

    def _check_size(self, visit: Visit, size: int) -> bool:
        """Whether a body of this size is large, if it is allowed at all."""
        if size > in_bytes(self.settings.max_upload_mb):
            raise TooLarge(f"The body is larger than {self.settings.max_upload_mb:g} MB ({variable('max_upload_mb')}).")
        if size > INLINE_BYTES:
            visit.count_as_upload()
        return size > INLINE_BYTES

    async def _upload(self, visit: Visit, work: Callable[..., Result]) -> Result:
        """Long work in a thread, which is given the means to run a part of it in a child."""
        run = partial(self._children.run, dropped=visit.count_as_upload())
        async with self._deadline("upload_deadline_s"):
            return await self.in_thread(partial(work, run), self._slow)

    @asynccontextmanager
    async def _deadline(self, setting: str) -> AsyncIterator[None]:
        seconds = getattr(self.settings, setting)
        try:
            async with asyncio.timeout(seconds):
                yield
        except TimeoutError:
            raise DeadlineExceeded(f"The request took more than {seconds:g} s ({variable(setting)}).") from None


@asynccontextmanager
async def _while_connected(http: HttpRequest) -> AsyncIterator[None]:
    """Once a body has been read, the only message left to receive is that the caller has gone."""

    async def watch() -> None:
        await http.receive()
        patience.reschedule(0)

    try:
        async with asyncio.timeout(None) as patience:
            watcher = asyncio.create_task(watch())
            try:
                yield
            finally:
                watcher.cancel()
    except TimeoutError:
        raise CallerLeft("The caller left before the answer.") from None
