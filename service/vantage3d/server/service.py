"""What a server gives the pipeline: limits, deadlines, threads and a sandbox, so that nothing blocks the event loop."""

import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AsyncExitStack
from functools import partial
from typing import TypeVar

from vantage3d.errors import Unavailable
from vantage3d.grounder import Grounder
from vantage3d.scheduling import Isolate
from vantage3d.server.limits import Slots, deadline
from vantage3d.server.sandbox import Sandbox

Result = TypeVar("Result")

_QUESTION_THREADS = 8


class Service:
    """What all requests share."""

    def __init__(self, grounder: Grounder) -> None:
        self.grounder = grounder
        self.settings = settings = grounder.settings
        self.uploads = Slots(settings, "max_uploads", "scenes are already being read")
        self.questions = Slots(settings, "max_queue", "questions are already waiting")
        self.sandbox = Sandbox(settings)
        # Two pools, so that slow uploads never keep a question from a thread.
        self.upload_threads = ThreadPoolExecutor(settings.max_uploads, "upload")
        self.question_threads = ThreadPoolExecutor(_QUESTION_THREADS, "question")

    def warm_up(self) -> None:
        """Start the process that the sandbox's children are forked from."""
        self.sandbox.run(int, threading.Event())

    def close(self) -> None:
        self.upload_threads.shutdown()
        self.question_threads.shutdown()

    def check_health(self) -> None:
        if not self.grounder.runtime.batcher.is_working(patience_s=max(60, 2 * self.settings.deadline_s)):
            raise Unavailable("A worker that runs the models has stopped or is stuck.", "not_ready")

    async def look_up(self, work: Callable[[], Result]) -> Result:
        """Short work on a stored scene, under the limits of a question."""
        async with RequestScheduler(self) as scheduler:
            await scheduler.admit()
            return await scheduler.compute(work)


class RequestScheduler(AsyncExitStack):
    """The pipeline's `Scheduler` for one request. It holds that request's slots until it is left."""

    def __init__(self, service: Service) -> None:
        super().__init__()
        self.service = service
        self._dropped: threading.Event | None = None

    def count_as_upload(self) -> threading.Event:
        """Take a slot among the uploads, once. The event is set when the request is over, to stop its child."""
        if self._dropped is None:
            self.enter_context(self.service.uploads.take())
            self._dropped = threading.Event()
            self.callback(self._dropped.set)
        return self._dropped

    async def upload(self, work: Callable[[Isolate], Result]) -> Result:
        isolate = partial(self.service.sandbox.run, dropped=self.count_as_upload())
        async with deadline(self.service.settings, "upload_deadline_s"):
            return await in_thread(self.service.upload_threads, partial(work, isolate))

    async def admit(self, turns: int = 1) -> None:
        self.enter_context(self.service.questions.take())
        settings = self.service.settings
        for_the_llm_s = settings.llm_timeout_s if settings.llm_url else 0
        await self.enter_async_context(deadline(settings, "deadline_s", for_the_llm_s, turns))

    async def compute(self, work: Callable[[], Result]) -> Result:
        return await in_thread(self.service.question_threads, work)

    async def wait(self, future: Future[Result]) -> Result:
        return future.result() if future.done() else await asyncio.wrap_future(future)

    async def pause(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


async def in_thread(pool: ThreadPoolExecutor, work: Callable[[], Result]) -> Result:
    """The work keeps the request's context, so its log lines have the request's id."""
    return await asyncio.get_running_loop().run_in_executor(pool, contextvars.copy_context().run, work)
