"""Questions that arrive together run together; one that arrives alone runs at once."""

import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from time import perf_counter
from typing import Generic, Protocol, TypeVar

from vantage3d.errors import Overloaded, Unavailable
from vantage3d.settings import variable


class Job(Protocol):
    """What batching needs to know of a question."""

    @property
    def group(self) -> Hashable:
        """Only jobs of one group can share a batch."""

    @property
    def key(self) -> Hashable:
        """Jobs with one key have one result."""

    @property
    def shape(self) -> tuple[int, int]:
        """Its two lengths, to each of which a batch is padded."""


JobT = TypeVar("JobT", bound=Job)
Result = TypeVar("Result")


@dataclass(frozen=True)
class BatchLimits:
    """A token is one step along either length of a job."""

    tokens: int
    """The most in a padded batch. A single job may have more."""
    padding: float
    """The most padding that one more job may add: where more would cost more than a run of its own."""

    def admit(self, shapes: Sequence[tuple[int, int]]) -> list[int]:
        """The indices of a batch: the first shape, and those most like it."""
        padded = shapes[0]
        gaps = [abs(first - padded[0]) + abs(second - padded[1]) for first, second in shapes]
        chosen = [0]
        for index in sorted(range(1, len(shapes)), key=gaps.__getitem__):
            grown = max(padded[0], shapes[index][0]), max(padded[1], shapes[index][1])
            tokens = (len(chosen) + 1) * sum(grown)
            if tokens <= self.tokens and tokens - len(chosen) * sum(padded) - sum(shapes[index]) <= self.padding:
                chosen.append(index)
                padded = grown
        return chosen

    def plan(self, jobs: Sequence[Job]) -> Iterator[list[int]]:
        """The indices of jobs that are all known in advance, as batches."""
        groups: dict[Hashable, list[int]] = {}
        for index in sorted(range(len(jobs)), key=lambda index: jobs[index].shape):
            groups.setdefault(jobs[index].group, []).append(index)
        for left in groups.values():
            while left:
                chosen = self.admit([jobs[index].shape for index in left[: self.tokens // 16 + 1]])
                yield [left.pop(position) for position in sorted(chosen, reverse=True)]


@dataclass(frozen=True)
class Finished(Generic[Result]):
    """A job's result, and the reading of `perf_counter` at which its batch started."""

    result: Result
    started: float


@dataclass
class _Ticket(Generic[JobT, Result]):
    job: JobT
    callers: list[Future[Finished[Result]]] = field(default_factory=list)


def run_isolated(run: Callable[[Sequence[JobT]], list[Result]], jobs: Sequence[JobT]) -> list[Result | Exception]:
    """Run a batch, halving it for as long as it fails: that cures a lack of memory, and singles out a bad job."""
    try:
        return list(run(jobs))
    except Exception as error:
        if len(jobs) == 1:
            return [error]
    return run_isolated(run, jobs[: len(jobs) // 2]) + run_isolated(run, jobs[len(jobs) // 2 :])


class Batcher(Generic[JobT, Result]):
    """One thread that takes the oldest waiting job, with whichever others fit beside it."""

    def __init__(self, run: Callable[[Sequence[JobT]], list[Result]], limits: BatchLimits, *, max_queue: int) -> None:
        self.on_batch: Callable[[int], object] = lambda size: None
        self._run = run
        self._limits = limits
        self._max_queue = max_queue
        self._waiting: dict[Hashable, _Ticket[JobT, Result]] = {}
        self._running: dict[Hashable, _Ticket[JobT, Result]] = {}
        self._started = 0.0
        self._is_closed = False
        self._changed = threading.Condition()
        self._worker = threading.Thread(target=self._work, name="batcher", daemon=True)
        self._worker.start()

    @property
    def depth(self) -> int:
        return len(self._waiting)

    def is_working(self, patience_s: float) -> bool:
        """Whether the worker lives, and has not been at one batch for longer than `patience_s`."""
        return self._worker.is_alive() and not (self._running and perf_counter() - self._started > patience_s)

    def submit(self, job: JobT) -> Future[Finished[Result]]:
        """Queue a job. Cancelling the future drops the job, unless another caller waits for the same."""
        future: Future[Finished[Result]] = Future()
        with self._changed:
            ticket = self._running.get(job.key) or self._waiting.get(job.key)
            if ticket is None:
                self._check_room()
                ticket = self._waiting[job.key] = _Ticket(job)
                self._changed.notify()
            ticket.callers.append(future)
        future.add_done_callback(lambda done: self._leave(job.key) if done.cancelled() else None)
        return future

    def close(self) -> None:
        """Finish the waiting jobs, then stop."""
        with self._changed:
            self._is_closed = True
            self._changed.notify()

    def _check_room(self) -> None:
        if self._is_closed or not self._worker.is_alive():
            raise Unavailable("The worker that runs the models has stopped.")
        if len(self._waiting) >= self._max_queue:
            raise Overloaded(f"{self._max_queue} questions are already waiting ({variable('max_queue')}).")

    def _leave(self, key: Hashable) -> None:
        with self._changed:
            if key in self._waiting and all(future.cancelled() for future in self._waiting[key].callers):
                del self._waiting[key]

    def _work(self) -> None:
        while self._take_batch():
            self._run_batch()

    def _take_batch(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._is_closed)
            if not self._waiting:
                return False
            group = next(iter(self._waiting.values())).job.group
            jobs = [ticket.job for ticket in self._waiting.values() if ticket.job.group == group]
            keys = [jobs[index].key for index in self._limits.admit([job.shape for job in jobs])]
            self._started = perf_counter()
            self._running = {key: self._waiting.pop(key) for key in keys}
            return True

    def _run_batch(self) -> None:
        tickets = list(self._running.values())
        self.on_batch(len(tickets))
        results = run_isolated(self._run, [ticket.job for ticket in tickets])
        with self._changed:
            self._running = {}
        for ticket, result in zip(tickets, results, strict=True):
            for future in filter(Future.set_running_or_notify_cancel, ticket.callers):
                if isinstance(result, Exception):
                    future.set_exception(result)
                else:
                    future.set_result(Finished(result, self._started))
