"""Time per stage of one request."""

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

    def report(self) -> dict[str, float]:
        """Each stage's milliseconds, and the total."""
        stages = {**self.milliseconds, "total": (perf_counter() - self._start) * 1000}
        return {stage: round(spent, 2) for stage, spent in stages.items()}
