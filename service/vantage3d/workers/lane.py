"""One core's share of the questions."""

import logging
import threading
import time
from collections.abc import Sequence

from vantage3d.answerer import Answerer, Job
from vantage3d.grounding.answering import Reply
from vantage3d.workers.process import FAILURES, Worker

log = logging.getLogger(__name__)

_CROWD = 8
_WORTH_A_PROCESS = 256
"""So many questions, in batches of a crowd or more, take as long as a process does to start."""
_RETRY_S = 10


class Lane:
    """It answers in its worker where that has the right models, and in this process until then.

    So no question fails or waits because a worker is starting, has died, or cannot be started.
    """

    def __init__(self, answerer: Answerer, *, may_have_worker: bool) -> None:
        self.cpu_seconds = 0.0
        """Of its workers."""
        self.room_bytes = 0.0
        self._answerer = answerer
        self._may_have_worker = may_have_worker
        self._crowded = 0
        self._ready: Worker | None = None
        self._starting: Worker | None = None
        self._retry_at = 0.0
        self._lock = threading.RLock()
        self._talking = threading.Lock()

    @property
    def pid(self) -> int | None:
        """Of its worker."""
        return ready.pid if (ready := self._ready) else None

    def __call__(self, jobs: Sequence[Job]) -> list[Reply | Exception]:
        answerer = jobs[0].answerer
        started = time.perf_counter()
        results: list[Reply | Exception | None] = [*self._by_worker(answerer, jobs)]
        left = [job for job, result in zip(jobs, results, strict=True) if result is None]
        here = iter(answerer.answer([job.ask for job in left], lambda index: left[index].source))
        self._crowded += len(left) * (len(left) >= _CROWD)
        if self._ready is None and self._crowded >= _WORTH_A_PROCESS and time.monotonic() > self._retry_at:
            self.start()
        finished = [next(here) if result is None else result for result in results]
        span = started, time.perf_counter()
        return [each._replace(span=span) if isinstance(each, Reply) else each for each in finished]

    def start(self) -> threading.Thread:
        """From now on it keeps a worker. The thread ends when that is ready, or has failed."""
        self._crowded = _WORTH_A_PROCESS
        self._retry_at = time.monotonic() + _RETRY_S
        thread = threading.Thread(target=self._start, name="starting", daemon=True)
        thread.start()
        return thread

    def switch_to(self, answerer: Answerer) -> threading.Thread | None:
        """A worker is replaced whole, which gives all of its memory back."""
        with self._talking, self._lock:
            self._answerer = answerer
            self._stop()
        return self.start() if self._crowded >= _WORTH_A_PROCESS else None

    def close(self) -> None:
        self._may_have_worker = False
        self._stop()

    def _by_worker(self, answerer: Answerer, jobs: Sequence[Job]) -> Sequence[Reply | Exception | None]:
        with self._talking:
            if (worker := self._ready) is None or self._answerer is not answerer:
                return [None] * len(jobs)
            try:
                results, usage = worker.answer(jobs)
            except FAILURES:
                log.warning("A worker has died. Its questions are answered in this process until another starts.")
                self._stop()
                return [None] * len(jobs)
            self.cpu_seconds += usage.cpu_seconds
            self.room_bytes = usage.room_bytes
        answerer.rooms.count(usage.room_lookups)
        return results

    def _start(self) -> None:
        worker = None
        try:
            with self._lock:
                if self._starting or self._ready or not self._may_have_worker:
                    return
                answerer = self._answerer
                self._starting = worker = Worker(answerer.settings.threads)
            has_loaded = worker.load(answerer)
        except FAILURES:
            has_loaded = False
        with self._lock:
            if self._starting is not worker:  # it was stopped meanwhile
                return
            if has_loaded:
                self._ready, self._starting = worker, None
                return
            self._stop()
        log.warning("A worker could not start with the models in use. Its questions are answered in this process.")

    def _stop(self) -> None:
        with self._lock:
            for worker in filter(None, (self._starting, self._ready)):
                worker.close()
            self._ready = self._starting = None
            self.room_bytes = 0
