"""Work on a caller's bytes, in a child process of its own: its crash, hang or hunger fails only that request."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from multiprocessing import forkserver, util
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import TypeVar

from vantage3d import clouds
from vantage3d.errors import CallerLeft, InternalError, InvalidInput, TooLarge, Unavailable, VantageError
from vantage3d.server.logs import where_raised
from vantage3d.settings import Settings, in_bytes, variable

log = logging.getLogger(__name__)

Result = TypeVar("Result")

_POLL_S = 0.05
_NICENESS = 5
"""Leaves questions three quarters of a core that they share with a child."""

if sys.platform == "win32":
    _CONTEXT = multiprocessing.get_context("spawn")
else:
    _CONTEXT = multiprocessing.get_context("forkserver")
    _CONTEXT.set_forkserver_preload(["vantage3d.cli", "vantage3d.api.app", *clouds.READER_MODULES])


def start_early() -> None:
    """The process that children are forked from, whose imports can then overlap the loading of the models."""
    if sys.platform != "win32":
        forkserver.ensure_running()


class Sandbox:
    """Runs at most `readers` children at once."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._slots = threading.Semaphore(settings.readers)
        self._bookkeeping = threading.Lock()  # starting a process polls the others, which is not thread-safe

    def run(self, work: Callable[[], Result], dropped: threading.Event) -> Result:
        """Block until `work` has returned in a child. Setting `dropped` kills the child."""
        while not self._slots.acquire(timeout=_POLL_S):
            _check(dropped)
        try:
            _check(dropped)
            return self._run(work, dropped)
        finally:
            self._slots.release()

    def _run(self, work: Callable[[], Result], dropped: threading.Event) -> Result:
        receiver, sender = _CONTEXT.Pipe(duplex=False)
        child = _CONTEXT.Process(target=_serve, args=(work, sender, self._settings), daemon=True)
        with receiver:
            with sender, self._bookkeeping:
                _start(child)
            try:
                while not receiver.poll(_POLL_S):
                    _check(dropped)
                result: Result
                result, error, crash = receiver.recv()
            except (EOFError, OSError):
                raise self._cause_of_death(child) from None
            finally:
                with self._bookkeeping:
                    child.kill()
                    child.join()
                    child.close()
        if crash:
            log.error("Work on an input failed.", extra={"fields": crash})
        if error is not None:
            raise error
        return result

    def _cause_of_death(self, child: BaseProcess) -> VantageError:
        """A file's library crashes of itself. A child is killed from outside, as when the machine has no memory."""
        with self._bookkeeping:
            child.join(1)
            is_killed = sys.platform != "win32" and child.exitcode == -signal.SIGKILL
        if is_killed:
            return Unavailable("The process that read the input was killed: the server may be short of memory.")
        return InvalidInput(
            "The process that read the input died: the input is corrupt, or needs more than"
            f" {self._settings.reader_memory_mb:,} MB ({variable('reader_memory_mb')}).",
            "unreadable_input",
        )


def _start(child: BaseProcess) -> None:
    try:
        try:
            child.start()
        except FileNotFoundError:
            _restart_fork_server()
            child.start()
    except OSError as error:
        raise Unavailable(f"The server could not start a process to read the input: {error.strerror}.") from error


def _restart_fork_server() -> None:
    """Its socket is in TMPDIR, which cleaners empty. `multiprocessing` starts another only when it has died."""
    log.warning("The sandbox's socket has been removed from TMPDIR; starting it again.")
    Path(util.get_temp_dir()).mkdir(0o700, parents=True, exist_ok=True)
    if (process := forkserver._forkserver._forkserver_pid) is not None:  # type: ignore[attr-defined]
        os.kill(process, signal.SIGKILL)
        if hasattr(os, "waitid"):  # which macOS lacks before Python 3.13; there the next upload finds it dead
            os.waitid(os.P_PID, process, os.WEXITED | os.WNOWAIT)


def _check(dropped: threading.Event) -> None:
    if dropped.is_set():
        raise CallerLeft("The work was dropped.")


def _serve(work: Callable[[], object], sender: Connection, settings: Settings) -> None:
    """The child's whole life. It sends its result, its error, and where an unforeseen error came from."""
    try:
        _confine(settings)
        sender.send((work(), None, None))
    except VantageError as error:
        sender.send((None, error, None))
    except MemoryError:
        limit = f"{settings.reader_memory_mb:,} MB ({variable('reader_memory_mb')})"
        sender.send((None, TooLarge(f"Reading the input takes more than {limit}."), None))
    except Exception as error:
        failure: VantageError = InternalError()  # what a file's library raises has become `InvalidInput` already
        if isinstance(error, OSError):
            failure = Unavailable(f"The server could not use its TMPDIR: {error.strerror}.")
        sender.send((None, failure, where_raised(error)))


def _confine(settings: Settings) -> None:
    # A signal to the whole process group is for the server, which finishes what it has accepted.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # File libraries print pieces of what they cannot read, which must not reach the log.
    silence = os.open(os.devnull, os.O_WRONLY)
    os.dup2(silence, 1)
    os.dup2(silence, 2)
    if sys.platform != "win32":
        signal.alarm(int(settings.upload_deadline_s) + 10)  # in case the server dies before it can kill this
        os.nice(_NICENESS)
    if sys.platform == "linux":
        import resource

        _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
        cap = in_bytes(settings.reader_memory_mb)
        resource.setrlimit(resource.RLIMIT_DATA, (cap if ceiling < 0 else min(cap, ceiling), ceiling))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
