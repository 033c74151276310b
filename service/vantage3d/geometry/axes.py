"""The axes that a room itself defines, so that a turned or moved room gives the same numbers."""

import cmath
from dataclasses import dataclass
from typing import Self

import numpy as np

from vantage3d.geometry.arrays import Floats
from vantage3d.geometry.pose import Pose
from vantage3d.geometry.upright import hull_sizes, turn

LEAST_SIDE = 0.02
"""Metres: no box is read as thinner."""

_LEAST_HALF_EXTENT = 0.5
_QUARTER = np.pi / 2
_OFF_THE_DIAGONAL = 0.3
"""Radians. Regular layouts lean along an axis or a diagonal, so the border between two quarters lies on neither."""


def wall_heading(yaws: Floats, weights: Floats) -> float:
    """The direction, within 45° of +x, that the weighted boxes follow."""
    return float(np.angle(weights @ np.exp(4j * yaws))) / 4


def leaning_quarter(places: Floats, weights: Floats, middle: Floats, offset: float = _QUARTER / 2) -> int:
    """Which of the four wall directions the weighted places lean toward, counted in quarter turns from +x."""
    x, y = weights @ (places[:, :2] - middle[:2])
    return int(np.floor((np.arctan2(y, x) + offset) / _QUARTER))


@dataclass(frozen=True)
class RoomAxes:
    """The middle of a set of boxes, their floor, and the direction of their walls."""

    origin: Floats
    """`(3,)` in the room frame."""
    heading: float
    """Where the x axis points, in the room frame."""
    half_extent: Floats
    """`(2,)` from the origin to the bounds, along x and y."""

    @classmethod
    def of_boxes(cls, centers: Floats, sizes: Floats, yaws: Floats, tie_breakers: Floats) -> Self:
        """Axes that move with the boxes, whatever their order and however their rotations are spelled.

        The side on which the room is heavier is +x. `tie_breakers` add to each box's weight, for symmetric rooms.
        """
        lengths = sizes[:, :2].max(axis=1)
        heading = wall_heading(yaws, lengths)
        centers = turn(centers, -heading)
        halves = hull_sizes(sizes, yaws - heading) / 2
        low = (centers - halves).min(axis=0)
        high = (centers + halves).max(axis=0)
        middle = (low + high) / 2
        middle[2] = np.sort(centers[:, 2] - halves[:, 2])[len(centers) // 10]
        half_extent = np.maximum((high - low)[:2] / 2, _LEAST_HALF_EXTENT)
        quarter = leaning_quarter(centers, lengths + tie_breakers + 0.1, middle, _OFF_THE_DIAGONAL)
        return cls(
            turn(middle, heading), heading + quarter * _QUARTER, half_extent[::-1] if quarter % 2 else half_extent
        )

    def points_in(self, points: Floats) -> Floats:
        """`(..., 2)` or `(..., 3)` room-frame points in these axes."""
        return turn(points - self.origin[: points.shape[-1]], -self.heading)

    def pose_in(self, pose: Pose) -> Pose:
        """A room-frame pose in these axes."""
        place = (complex(pose.x, pose.y) - complex(*self.origin[:2])) * cmath.rect(1, -self.heading)
        return Pose(place.real, place.imag, pose.heading - self.heading)

    def pose_out(self, pose: Pose) -> Pose:
        """A pose in these axes, in the room frame."""
        place = complex(pose.x, pose.y) * cmath.rect(1, self.heading) + complex(*self.origin[:2])
        return Pose(place.real, place.imag, pose.heading + self.heading)

    def boxes_in(self, centers: Floats, sizes: Floats, yaws: Floats) -> Floats:
        """`(n, 6)` the centre and size of each box's hull in these axes."""
        hulls = np.maximum(hull_sizes(sizes, yaws - self.heading), LEAST_SIDE)
        return np.concatenate([self.points_in(centers), hulls], axis=1)
