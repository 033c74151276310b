"""The points of a scan."""

from dataclasses import dataclass, replace
from typing import Self

from vantage3d.geometry.arrays import Bools, Bytes, Floats, Ints
from vantage3d.geometry.boxes import Vector


@dataclass(frozen=True)
class Cloud:
    """Finite points, with their colours where the scan has any."""

    points: Floats
    """`(n, 3)`. In the caller's frame they are float64 wherever float32 would round them."""
    colors: Bytes | None = None
    """`(n, 3)` RGB. `None` is unknown, not black."""
    declared_up: Vector | None = None
    """Up according to the file's format. Converters often disregard that, so it is evidence and no more."""

    def take(self, rows: Ints | Bools | slice) -> Self:
        return replace(self, points=self.points[rows], colors=None if self.colors is None else self.colors[rows])
