"""The ground that a modelled or surveyed room may stand on: one plane, far wider than all the rest."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from vantage3d.geometry.arrays import Bools, Floats

_LEAST_SHARE = 0.75
_PARALLEL = np.cos(np.radians(10))
_WIDEST_SITE = 0.5
"""Of the ground's width. An empty hall's floor is no ground: its walls are all round it."""
_FLATNESS = 0.05
"""Of the height of what stands on it."""
_MARGIN = 0.05


@dataclass(frozen=True)
class Site:
    """The part of the ground that something stands on, as a rectangle along its walls."""

    axes: Floats
    """`(2, 3)` unit rows in the ground's plane."""
    low: Floats
    high: Floats

    @classmethod
    def find(cls, corners: Floats, normals: Floats, areas: Floats) -> Self | None:
        """Among pieces of surface with `(n, k, 3)` corners and unit normals; `None` where they have no such ground."""
        up = np.linalg.eigh((normals.T * areas) @ normals)[1][:, -1]
        is_level = np.abs(normals @ up) > _PARALLEL
        if not _LEAST_SHARE * areas.sum() < areas[is_level].sum() < areas.sum():
            return None
        wall = normals[~is_level][areas[~is_level].argmax()]
        along = np.cross(up, wall) / np.linalg.norm(np.cross(up, wall))
        axes = np.stack([along, np.cross(up, along)])
        plan = corners @ axes.T
        weights = np.repeat(areas[~is_level], corners.shape[1])
        low, high = np.quantile(
            plan[~is_level].reshape(-1, 2), [0.002, 0.998], axis=0, weights=weights, method="inverted_cdf"
        )
        if (high - low).max() > _WIDEST_SITE * np.ptp(plan[is_level].reshape(-1, 2), axis=0).max():
            return None
        heights = corners.mean(axis=1) @ up
        rises = np.abs(heights - np.quantile(heights, 0.5, weights=areas, method="inverted_cdf"))
        if areas @ (rises < _FLATNESS * rises[~is_level].max()) < _LEAST_SHARE * areas.sum():
            return None
        margin = _MARGIN * (high - low).max()
        return cls(axes, low - margin, high + margin)

    def meets(self, corners: Floats) -> Bools:
        """Whether the bounds of each piece with `(n, k, 3)` corners reach into it."""
        plan = corners @ self.axes.T
        return np.asarray(((plan.max(axis=1) >= self.low) & (plan.min(axis=1) <= self.high)).all(axis=1))
