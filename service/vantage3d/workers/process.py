"""A worker's process, from both ends. Pickles go over its standard input and output, and it ends with its input.

It is a plain subprocess, so a program that uses `Grounder` is not imported again, as `multiprocessing` would have it.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Sequence
from typing import IO, Any, NamedTuple

from vantage3d.answerer import Answerer, Job, SceneSource
from vantage3d.errors import VantageError
from vantage3d.grounding.answering import Ask, Reply
from vantage3d.loading import LoadedModels
from vantage3d.malloc import calm_collector, tune_malloc

FAILURES = (OSError, EOFError, ValueError, pickle.PickleError)
"""What talking to a process that has died, or been closed, may raise."""


class Usage(NamedTuple):
    """Of a worker, over one batch."""

    cpu_seconds: float
    room_lookups: Counter[str]
    room_bytes: float
    """At its end."""


class Worker:
    """The parent's end. One thread at a time may call it, and any may close it."""

    def __init__(self, threads: int) -> None:
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": str(threads)}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
            start_new_session=True,  # Ctrl-C is for the parent, which finishes what it has accepted
        )
        self.pid = self._process.pid

    def load(self, answerer: Answerer) -> bool:
        """Whether it now has the very models of `answerer`. Their files may have changed since."""
        loaded = answerer.loaded
        return bool(self._call((loaded.as_loaded, loaded.device, answerer.settings)) == loaded.manifests)

    def answer(self, jobs: Sequence[Job]) -> tuple[list[Reply | VantageError | None], Usage]:
        """`None` for a job that failed in an unforeseen way. A scene is sent only when the worker asks for it."""
        reply = self._call([job.ask for job in jobs])
        while isinstance(reply, int):
            reply = self._call(jobs[reply].source_to_send())
        results, usage = reply
        return results, Usage(*usage)

    def close(self) -> None:
        self._process.kill()
        with contextlib.suppress(*FAILURES), self._process:
            pass

    def _call(self, message: object) -> Any:
        assert self._process.stdin and self._process.stdout
        return _exchange(message, self._process.stdin, self._process.stdout)


def _exchange(message: object, outgoing: IO[bytes], incoming: IO[bytes]) -> Any:
    pickle.dump(message, outgoing, pickle.HIGHEST_PROTOCOL)
    outgoing.flush()
    return pickle.load(incoming)


def _serve(incoming: IO[bytes], outgoing: IO[bytes]) -> None:
    def fetch(index: int) -> SceneSource:
        source: SceneSource = _exchange(index, outgoing, incoming)
        return source

    tune_malloc()
    store, device, settings = pickle.load(incoming)
    answerer = Answerer(LoadedModels(store, device, settings.threads, with_detector=False), settings)
    calm_collector()
    reply: object = answerer.loaded.manifests
    while True:
        asks: list[Ask] = _exchange(reply, outgoing, incoming)
        started = time.process_time()
        lookups = answerer.rooms.lookups = Counter()
        results = [each if isinstance(each, Reply | VantageError) else None for each in answerer.answer(asks, fetch)]
        reply = results, (time.process_time() - started, lookups, answerer.rooms.size)


if __name__ == "__main__":
    _replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not be taken for a reply
    _serve(sys.stdin.buffer, _replies)
