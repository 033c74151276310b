"""Time per stage of one request."""

import copy
from time import perf_counter


class Stopwatch:
    """Adds the time since the last lap to a named stage."""

    def __init__(self) -> None:
        self.milliseconds: dict[str, float] = {}
        self._start = self._last = perf_counter()

    def lap(self, stage: str, until: float | None = None) -> None:
        """End a stage now, or at an earlier reading of `perf_counter`."""
        now = perf_counter() if until is None else max(until, self._last)
        self.milliseconds[stage] = self.milliseconds.get(stage, 0.0) + (now - self._last) * 1000
        self._last = now

    def skip(self, stage: str, seconds: float) -> None:
        """Give a stage the next so many seconds, which another process measured."""
        self.lap(stage, until=min(self._last + seconds, perf_counter()))

    def branch(self, stage: str) -> "Stopwatch":
        """A copy, for one of several questions that came together, with the time since the last lap as a stage."""
        other = copy.copy(self)
        other.milliseconds = dict(self.milliseconds)
        other.lap(stage)
        return other

    def report(self) -> dict[str, float]:
        """Each stage's milliseconds, and the total."""
        stages = {**self.milliseconds, "total": (perf_counter() - self._start) * 1000}
        return {stage: round(spent, 2) for stage, spent in stages.items()}
