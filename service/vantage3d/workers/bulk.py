"""Many questions that are known at once."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from typing import NamedTuple

from vantage3d.answerer import Job
from vantage3d.grounding.answering import Reply, TimedReply
from vantage3d.scheduling import Scheduler
from vantage3d.timing import Stopwatch
from vantage3d.workers.batcher import Batcher

TimedJob = tuple[Job, Stopwatch]


class Queued(NamedTuple):
    future: Future[Reply]
    stopwatch: Stopwatch

    async def result(self, scheduler: Scheduler) -> TimedReply | Exception:
        try:
            return (await scheduler.wait(self.future)).timed(self.stopwatch)
        except Exception as error:
            return error


def queue_in_bulk(batcher: Batcher[Job, Reply], jobs: Sequence[TimedJob | Exception]) -> list[Queued]:
    """They are queued by length, so that those which are taken together need little padding, and returned in order."""
    timed = {index: job for index, job in enumerate(jobs) if not isinstance(job, Exception)}
    order = sorted(timed, key=lambda index: len(timed[index][0].ask.utterance))
    futures = dict(zip(order, batcher.submit([timed[index][0] for index in order], is_bulk=True), strict=True))
    return [_failed(job) if isinstance(job, Exception) else Queued(futures[at], job[1]) for at, job in enumerate(jobs)]


def cancel(queued: Iterable[Queued]) -> None:
    for each in queued:
        each.future.cancel()


def _failed(error: Exception) -> Queued:
    future: Future[Reply] = Future()
    future.set_exception(error)
    return Queued(future, Stopwatch())
