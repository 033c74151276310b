"""Tiles: a large scan by storeys and in overlapping parts, so that a building takes no more memory than a floor."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vantage3d.geometry.arrays import Bools, Floats, Ints
from vantage3d.geometry.groups import voxel_of

MOST_POINTS = 700_000
MOST_AREA = 800.0
"""Square metres of surface, which the number of patches follows however sparse the points are."""
_CELL = 0.25
_MARGIN = 2.0
"""Metres that a tile sees beyond its own part."""
_SLAB = (-0.45, -0.1)
"""From a floor, the heights between which its storey may begin."""


@dataclass(frozen=True)
class Tile:
    """A part of one storey, and the points in and around it."""

    points: Ints
    low: Floats
    """`(3,)` infinite where no other tile borders it."""
    high: Floats
    floor: float

    def holds(self, places: Floats) -> Bools:
        """Whether each place is in this tile's own part. Every place is in one tile's."""
        return np.asarray(((places >= self.low) & (places < self.high)).all(axis=1))


def tiles(points: Floats, floors: Sequence[float] = (0.0,)) -> Iterator[Tile]:
    """Each storey's plan, halved across its longer side until each part is small enough or too narrow to gain by it."""
    heights = points[:, 2]
    cuts = [-np.inf, *(_emptiest(heights, floor) for floor in floors[1:]), np.inf]
    pending = [
        Tile(
            np.flatnonzero((heights >= low) & (heights < high)),
            np.r_[-np.inf, -np.inf, low],
            np.r_[np.inf, np.inf, high],
            floor,
        )
        for floor, low, high in zip(floors, cuts, cuts[1:], strict=False)
    ]
    while pending:
        tile = pending.pop()
        if not len(tile.points):
            continue
        plan = points[tile.points, :2]
        least, greatest = np.maximum(plan.min(axis=0), tile.low[:2]), np.minimum(plan.max(axis=0), tile.high[:2])
        axis = int((greatest - least).argmax())
        if greatest[axis] - least[axis] < 4 * _MARGIN or _is_small(points[tile.points]):
            yield tile
            continue
        cut, across = (least[axis] + greatest[axis]) / 2, np.arange(3) == axis
        before, after = tile.points[plan[:, axis] < cut + _MARGIN], tile.points[plan[:, axis] > cut - _MARGIN]
        pending.append(replace(tile, points=before, high=np.where(across, cut, tile.high)))
        pending.append(replace(tile, points=after, low=np.where(across, cut, tile.low)))


def _emptiest(heights: Floats, floor: float) -> float:
    """Between a floor and the ceiling under it."""
    counts, edges = np.histogram(heights, 7, (floor + _SLAB[0], floor + _SLAB[1]))
    return float(edges[len(counts) - 1 - counts[::-1].argmin()] + edges[1] / 2 - edges[0] / 2)


def _is_small(points: Floats) -> bool:
    return len(points) <= MOST_POINTS and bool(voxel_of(points, _CELL).max() * _CELL**2 <= MOST_AREA)
