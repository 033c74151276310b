"""A load generator that costs far less than the server: keep-alive sockets and bodies encoded in advance."""

import asyncio
import re
from collections import Counter
from dataclasses import dataclass, field
from time import perf_counter

import numpy as np

_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


@dataclass
class Tally:
    statuses: Counter = field(default_factory=Counter)
    latencies: list[float] = field(default_factory=list)
    """Seconds, of the 200s."""
    seconds: float = 0.0

    @property
    def rate(self):
        return len(self.latencies) / self.seconds

    def ms(self, percentile):
        return 1000 * np.percentile(self.latencies, percentile)

    def checked(self):
        """A rate means nothing if some of its requests failed."""
        if set(self.statuses) != {200}:
            raise RuntimeError(f"Requests failed: {dict(self.statuses)}")
        return self


class Caller:
    """Sends requests on idle connections, opening one where there is none. With no body, a request is a GET."""

    def __init__(self, port, path):
        self.tally, self._port, self._path, self._idle = Tally(), port, path, []

    async def __aenter__(self):
        self._started = perf_counter()
        return self

    async def __aexit__(self, *exception):
        self.tally.seconds = perf_counter() - self._started
        for _, writer in self._idle:
            writer.close()

    async def send(self, body):
        head = f"{'POST' if body else 'GET'} {self._path} HTTP/1.1\r\nHost: localhost\r\n"
        head += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        started = perf_counter()
        try:
            reader, writer = self._idle.pop() if self._idle else await asyncio.open_connection("127.0.0.1", self._port)
            writer.write(head.encode() + body)
            headers = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(_LENGTH.search(headers)[1]))
        except (OSError, EOFError) as error:
            self.tally.statuses[type(error).__name__] += 1
            return
        self._idle.append((reader, writer))
        status = int(headers[9:12])
        self.tally.statuses[status] += 1
        if status == 200:
            self.tally.latencies.append(perf_counter() - started)


async def closed_loop(port, bodies, callers, seconds, path="/ground"):
    """Each caller asks again as soon as it is answered, until the time or the iterator of bodies runs out."""
    end = perf_counter() + seconds

    async def keep_asking():
        while perf_counter() < end and (body := next(bodies, None)):
            await caller.send(body)

    async with Caller(port, path) as caller:
        await asyncio.gather(*(keep_asking() for _ in range(callers)))
    return caller.tally


async def open_loop(port, path, bodies, rate, until):
    """Requests at a steady rate, answered or not, until the task `until` is done."""
    started, sent = perf_counter(), 0
    async with Caller(port, path) as caller, asyncio.TaskGroup() as requests:
        while not until.done():
            while sent < (perf_counter() - started) * rate:
                requests.create_task(caller.send(next(bodies)))
                sent += 1
            await asyncio.sleep(0.002)
    return caller.tally
