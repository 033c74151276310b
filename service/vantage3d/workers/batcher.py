"""Questions that arrive together run together; one that arrives alone runs at once."""

import contextlib
import itertools
import os
import sys
import threading
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from time import perf_counter
from typing import Generic, Protocol, TypeVar

from vantage3d.errors import Overloaded, Unavailable
from vantage3d.settings import variable


class Job(Protocol):
    """What the queue needs to know of a question."""

    @property
    def group(self) -> Hashable:
        """Only jobs of one group are taken together."""

    @property
    def key(self) -> Hashable:
        """Jobs with one key have one result."""

    @property
    def weight(self) -> float:
        """Its work, at a guess, where a usual one's is 1."""


JobT = TypeVar("JobT", bound=Job)
Result = TypeVar("Result")


@dataclass
class _Ticket(Generic[JobT, Result]):
    job: JobT
    key: Hashable
    is_bulk: bool
    callers: list[Future[Result]] = field(default_factory=list)


class Batcher(Generic[JobT, Result]):
    """Each lane has a thread, which takes its share of the oldest waiting jobs, up to `most_weight` of them.

    Jobs that come in bulk wait apart, and fill no queue. They and the others are taken by turns.
    """

    def __init__(
        self,
        lanes: Sequence[Callable[[Sequence[JobT]], Sequence[Result | Exception]]],
        *,
        most_weight: float,
        max_queue: int,
    ) -> None:
        self.on_batch: Callable[[int], object] = lambda size: None
        self._most_weight = most_weight
        self._max_queue = max_queue
        self._tickets: dict[Hashable, _Ticket[JobT, Result]] = {}
        """Those that wait or run."""
        self._waiting: dict[bool, dict[Hashable, _Ticket[JobT, Result]]] = {False: {}, True: {}}
        self._started: dict[int, float] = {}
        self._is_closed = False
        self._lock = threading.RLock()
        self._idle: list[threading.Condition] = []
        """The lane that rested last is woken first, since its caches are warm."""
        self._threads = [
            threading.Thread(target=self._work, args=lane, name="lane", daemon=True) for lane in enumerate(lanes)
        ]
        for thread in self._threads:
            thread.start()

    @property
    def depth(self) -> int:
        return sum(map(len, self._waiting.values()))

    def is_working(self, patience_s: float) -> bool:
        """Whether every lane lives, and none has been at one batch for longer than `patience_s`."""
        with self._lock:
            is_stuck = any(perf_counter() - started > patience_s for started in self._started.values())
        return not is_stuck and all(thread.is_alive() for thread in self._threads)

    def submit(self, jobs: Sequence[JobT], *, is_bulk: bool = False) -> list[Future[Result]]:
        """Queue jobs. Cancelling a future drops its job, unless another caller waits for the same."""
        with self._lock:
            futures = [self._queue(job, is_bulk) for job in jobs]
            self._wake()
        return futures

    def close(self) -> None:
        """Finish the waiting jobs, then stop."""
        with self._lock:
            self._is_closed = True
            while self._idle:
                self._idle.pop().notify()

    def _queue(self, job: JobT, is_bulk: bool) -> Future[Result]:
        key = job.key, is_bulk
        ticket = self._tickets.get(key)
        if ticket is None:
            if self._is_closed:
                raise Unavailable("The workers that run the models have stopped.")
            if not is_bulk and len(self._waiting[False]) >= self._max_queue:
                raise Overloaded(f"{self._max_queue} questions are already waiting ({variable('max_queue')}).")
            ticket = self._tickets[key] = self._waiting[is_bulk][key] = _Ticket(job, key, is_bulk)
        future: Future[Result] = Future()
        ticket.callers.append(future)
        future.add_done_callback(partial(self._leave, key))
        return future

    def _leave(self, key: Hashable, future: Future[Result]) -> None:
        if future.cancelled():
            with self._lock:
                ticket = self._tickets.get(key)
                if ticket and key in self._waiting[ticket.is_bulk] and all(map(Future.cancelled, ticket.callers)):
                    del self._tickets[key], self._waiting[ticket.is_bulk][key]

    def _wake(self) -> None:
        if self._idle and self.depth:
            self._idle.pop().notify()

    def _work(self, lane: int, run: Callable[[Sequence[JobT]], Sequence[Result | Exception]]) -> None:
        _wake_without_preempting()
        woken = threading.Condition(self._lock)
        while self._run(lane, run, self._take(lane, woken)):
            pass

    def _take(self, lane: int, woken: threading.Condition) -> list[_Ticket[JobT, Result]]:
        with self._lock:
            while not (self.depth or self._is_closed):
                self._idle.append(woken)
                woken.wait()
            by_turns = itertools.zip_longest(*(waiting.values() for waiting in self._waiting.values()))
            share = len(self._tickets) / len(self._threads)
            taken: list[_Ticket[JobT, Result]] = []
            weight = 0.0
            for ticket in filter(None, itertools.chain.from_iterable(by_turns)):
                if not taken or ticket.job.group == taken[0].job.group:
                    weight += ticket.job.weight
                    if taken and (len(taken) >= share or weight > self._most_weight):
                        break
                    taken.append(ticket)
            for ticket in taken:
                del self._waiting[ticket.is_bulk][ticket.key]
            self._started[lane] = perf_counter()
            self._wake()
            return taken

    def _run(
        self,
        lane: int,
        run: Callable[[Sequence[JobT]], Sequence[Result | Exception]],
        tickets: list[_Ticket[JobT, Result]],
    ) -> bool:
        """Whether there was anything to run."""
        if not tickets:
            return False
        self.on_batch(len(tickets))
        try:
            results = run([ticket.job for ticket in tickets])
        except Exception as error:
            results = [error] * len(tickets)
        with self._lock:
            del self._started[lane]
            for ticket in tickets:
                del self._tickets[ticket.key]
        for ticket, result in zip(tickets, results, strict=True):
            for future in filter(Future.set_running_or_notify_cancel, ticket.callers):
                if isinstance(result, Exception):
                    future.set_exception(result)
                else:
                    future.set_result(result)
        return True


def _wake_without_preempting() -> None:
    """On a shared core, the thread that queues jobs then finishes a burst first, which becomes one batch.

    This thread's share of the core stays the same. A policy that the program chose stays too, and a sandbox may refuse.
    """
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            if os.sched_getscheduler(0) == os.SCHED_OTHER:
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
