"""Real servers on loopback, for the benchmarks and the tests. Each is a context manager that stops what it started."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=30):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still false after {seconds} s.")
        time.sleep(0.05)
    return value


class Listener:
    """A program that is ready once its port is open. `core` pins it, and all that it starts, to one core."""

    def __init__(self, command, port, *, core=None, env=None):
        self.command, self.port, self.url = [str(part) for part in command], port, f"http://127.0.0.1:{port}"
        if core is not None:
            self.command = ["taskset", "--cpu-list", str(core), *self.command]
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("VANTAGE3D_")}
        self._env = {**inherited, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", **(env or {})}

    def __enter__(self):
        self._output = tempfile.TemporaryFile("a+")
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        self.kill()
        self._output.close()

    def start(self):
        self.process = subprocess.Popen(self.command, stdout=self._output, stderr=self._output, env=self._env, cwd=ROOT)
        wait_until(self.is_listening, 120)

    def is_listening(self):
        if self.process.poll() is not None:
            raise RuntimeError(f"{self.command} ended:\n{self.log}")
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def kill(self):
        for process in self.family():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()

    def suspend(self):
        for process in self.family():
            process.suspend()

    def resume(self):
        for process in self.family():
            process.resume()

    def family(self):
        """The process and its descendants."""
        if self.process.poll() is not None:
            return []
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def cpu_seconds(self):
        return sum(sum(process.cpu_times()[:2]) for process in self.family())

    @property
    def log(self):
        self._output.seek(0)
        return self._output.read()


def vantage3d(*, core=None, **settings):
    port = free_port()
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in {"port": port, **settings}.items()]
    return Listener([sys.executable, "-m", "vantage3d", "serve", *flags], port, core=core)


def redis_server(*flags):
    port = free_port()
    server = Listener(["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "", *flags], port)
    server.url = f"redis://127.0.0.1:{port}/0"
    return server
