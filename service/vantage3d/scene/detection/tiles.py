"""Tiles: a large scan in overlapping parts, so that detection takes no more memory for a building than for a floor."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vantage3d.geometry.arrays import Bools, Floats, Ints
from vantage3d.geometry.groups import voxel_of

MOST_POINTS = 700_000
MOST_AREA = 800.0
"""Square metres of surface, which the number of patches follows however sparse the points are."""
_CELL = 0.25
_MARGIN = 2.0
"""Metres that a tile sees beyond its own part."""


@dataclass(frozen=True)
class Tile:
    """A part of the floor plan, and the points in and around it."""

    points: Ints
    low: Floats
    """`(2,)` infinite where no other tile borders it."""
    high: Floats

    def holds(self, places: Floats) -> Bools:
        """Whether each place is in this tile's own part. Every place is in one tile's."""
        return np.asarray(((places[:, :2] >= self.low) & (places[:, :2] < self.high)).all(axis=1))


def tiles(points: Floats) -> Iterator[Tile]:
    """The plan, halved across its longer side until each part is small enough or too narrow to gain by it."""
    pending = [Tile(np.arange(len(points)), np.full(2, -np.inf), np.full(2, np.inf))]
    while pending:
        tile = pending.pop()
        plan = points[tile.points, :2]
        least, greatest = np.maximum(plan.min(axis=0), tile.low), np.minimum(plan.max(axis=0), tile.high)
        axis = int((greatest - least).argmax())
        if greatest[axis] - least[axis] < 4 * _MARGIN or _is_small(points[tile.points]):
            yield tile
            continue
        cut, across = (least[axis] + greatest[axis]) / 2, np.arange(2) == axis
        pending.append(Tile(tile.points[plan[:, axis] < cut + _MARGIN], tile.low, np.where(across, cut, tile.high)))
        pending.append(Tile(tile.points[plan[:, axis] > cut - _MARGIN], np.where(across, cut, tile.low), tile.high))


def _is_small(points: Floats) -> bool:
    return len(points) <= MOST_POINTS and bool(voxel_of(points, _CELL).max() * _CELL**2 <= MOST_AREA)
