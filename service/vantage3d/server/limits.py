"""Counts of requests, and their deadlines."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from vantage3d.errors import DeadlineExceeded, Overloaded
from vantage3d.settings import Settings, variable


class Slots:
    """A count of requests at some stage, which refuses one too many. Used on the event loop only."""

    def __init__(self, settings: Settings, setting: str, stage: str) -> None:
        self.taken = 0
        self._limit: int = getattr(settings, setting)
        self._refusal = f"{self._limit} {stage} ({variable(setting)})."

    def is_full(self) -> bool:
        return self.taken >= self._limit

    def check_room(self) -> None:
        if self.is_full():
            raise Overloaded(self._refusal)

    @contextmanager
    def take(self) -> Iterator[None]:
        self.check_room()
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1


@asynccontextmanager
async def deadline(settings: Settings, setting: str, extra_s: float = 0, turns: int = 1) -> AsyncIterator[None]:
    """Cancel the work inside after the seconds that a setting gives."""
    seconds = getattr(settings, setting)
    try:
        async with asyncio.timeout(turns * (seconds + extra_s)):
            yield
    except TimeoutError:
        raise DeadlineExceeded(f"The request took more than {turns * seconds:g} s ({variable(setting)}).") from None
