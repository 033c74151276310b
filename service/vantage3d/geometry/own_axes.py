"""The axes that a cloud itself defines. Its order does not change them, and its pose, unit and rounding hardly do."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.geometry.hashing import Hashes, blocks, hashed, lowest

_ROUGH_SAMPLE = 2000
_REACH = 3.0
"""Times the distance within which nine points in ten lie. Farther ones have no say in the axes."""
_STEPS = 4096
"""To that reach. Sums of such whole numbers are exact, and so the same in any order."""
_CELLS_PER_RADIUS = 256
_FARTHEST_CELL = 2.0**40
_DIRECTION_STEPS = 400


@dataclass(frozen=True)
class OwnAxes:
    """A cloud's centroid, principal axes and spread. Taken over all its points, they move with it and little else."""

    center: Floats
    axes: Floats
    """Unit rows, of either sign."""
    radius: float

    @classmethod
    def of(cls, points: Floats) -> Self:
        rough = np.unique(
            points[lowest(np.concatenate([*map(hashed, blocks(points))]), _ROUGH_SAMPLE)].astype(np.float64), axis=0
        )
        middle = np.median(rough, axis=0)
        step = _REACH * np.quantile(np.linalg.norm(rough - middle, axis=1), 0.9) / _STEPS or 1.0
        count, sums, products = 0, np.zeros(3), np.zeros((3, 3))
        for block in blocks(points):
            steps = np.rint((block - middle) / step)
            steps = steps[np.einsum("nc,nc->n", steps, steps) <= _STEPS**2]
            count += len(steps)
            sums += np.ones(len(steps)) @ steps
            products += steps.T @ steps
        mean = sums / count
        spreads, directions = np.linalg.eigh(products / count - np.outer(mean, mean))
        return cls(middle + mean * step, directions.T, float(np.sqrt(max(spreads.sum(), 1)) * step))

    def cells(self, points: Floats) -> Ints:
        """`(n, 3)` each point's cell, about a centimetre wide in a room."""
        places = (points - self.center) @ (self.axes.T * (_CELLS_PER_RADIUS / self.radius))
        return np.asarray(np.rint(places.clip(-_FARTHEST_CELL, _FARTHEST_CELL)).astype(np.int64))

    def draws(self, points: Floats) -> Hashes:
        """A number for each point's cell. An axis may point either way, so a cell's mirror images draw the same."""
        return np.concatenate([hashed(np.abs(self.cells(block))) for block in blocks(points)])

    def steadied(self, direction: Floats) -> Floats:
        """A unit vector moved by up to a tenth of a degree, to where a slightly different one would be moved too."""
        steady = np.rint(self.axes @ direction * _DIRECTION_STEPS) @ self.axes
        return np.asarray(steady / np.linalg.norm(steady))
