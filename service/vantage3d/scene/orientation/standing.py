"""A survey stood on one of its six sides, and what can be measured of it as a room."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from vantage3d.geometry.arrays import Bools, Floats
from vantage3d.scene.orientation.survey import Survey

_LAYERS = 50


@dataclass(frozen=True)
class Standing:
    """A survey whose z is taken to be up, with its walls along x and y."""

    survey: Survey
    low: Floats
    high: Floats
    """The corners of all but its outermost traces."""

    @classmethod
    def of(cls, survey: Survey) -> Self:
        low, high = np.array([survey.span(axis) for axis in range(3)]).T
        return cls(survey, low, high)

    def turned(self, axes: Floats) -> Self:
        """The same, along rows that are each plus or minus one of its axes."""
        ends = np.stack([axes @ self.low, axes @ self.high])
        return type(self)(self.survey.along(axes), ends.min(axis=0), ends.max(axis=0))

    @property
    def height(self) -> float:
        return float(self.high[2] - self.low[2])

    @property
    def headroom(self) -> float:
        """From the floor to the top. Where the floor is the top, it is a little more than nothing."""
        return max(float(self.high[2]) - self.floor, 0.05 * self.height)

    @cached_property
    def shares(self) -> Floats:
        """Each patch's share of all the surface."""
        return np.asarray(self.survey.areas / self.survey.areas.sum())

    @cached_property
    def levels(self) -> Floats:
        """Each patch's height, from 0 at the bottom to 1 at the top."""
        return np.asarray(((self.survey.points[:, 2] - self.low[2]) / self.height).clip(0, 1))

    @cached_property
    def is_level(self) -> Bools:
        return np.asarray(np.abs(self.survey.normals[:, 2]) > np.cos(np.radians(20)))

    @cached_property
    def floor(self) -> float:
        """The z of the lowest broad level surface, or of the bottom where the scan has no floor."""
        layer = (self.levels * _LAYERS).astype(int)
        level = np.convolve(np.bincount(layer, self.shares * self.is_level, _LAYERS + 1), np.ones(3), "same")
        beneath = np.bincount(layer + 3, self.shares, _LAYERS + 4).cumsum()[: _LAYERS + 1]
        level[beneath > 0.06] = 0
        if level.max() < 0.02:
            return float(self.low[2])
        return float(np.median(self.survey.points[self.is_level & (np.abs(layer - level.argmax()) <= 1), 2]))
