"""Where the pipeline's steps run. It is written once, as coroutines: Python runs them at once, a server in threads."""

import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, Protocol, TypeVar

Result = TypeVar("Result")


class Isolate(Protocol):
    """Runs work on a caller's bytes, in another process where there is a sandbox. The work can be pickled."""

    def __call__(self, work: Callable[[], Result]) -> Result: ...


class Scheduler(Protocol):
    """The places in which one request's steps may run or wait."""

    async def upload(self, work: Callable[[Isolate], Result]) -> Result:
        """Long work on a scene."""

    async def admit(self, turns: int = 1) -> None:
        """Begin the part of the request that counts as a question, and may take as long as so many."""

    async def compute(self, work: Callable[[], Result]) -> Result:
        """Short work, which may block."""

    async def wait(self, future: Future[Result]) -> Result: ...

    async def pause(self, seconds: float) -> None: ...


class InlineScheduler:
    """Does everything on the calling thread, so its coroutines never suspend."""

    async def upload(self, work: Callable[[Isolate], Result]) -> Result:
        return work(_in_this_process)

    async def admit(self, turns: int = 1) -> None:
        pass

    async def compute(self, work: Callable[[], Result]) -> Result:
        return work()

    async def wait(self, future: Future[Result]) -> Result:
        return future.result()

    async def pause(self, seconds: float) -> None:
        time.sleep(seconds)


INLINE = InlineScheduler()


def run_inline(steps: Coroutine[Any, Any, Result]) -> Result:
    """The result of steps that were given `INLINE`. It needs no event loop, and so works inside a notebook's."""
    try:
        steps.send(None)
    except StopIteration as finished:
        result: Result = finished.value
        return result
    raise RuntimeError("An inline step waited for an event loop.")


def _in_this_process(work: Callable[[], Result]) -> Result:
    return work()
