"""An oriented box in the caller's frame."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial.transform import Rotation

from vantage3d.errors import InvalidInput
from vantage3d.geometry.arrays import Floats

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]

FARTHEST = 1e15
"""No coordinate or length in any unit is larger; squares and volumes of smaller ones cannot overflow."""

_CORNER_SIGNS = np.array([[(index >> bit & 1) - 0.5 for bit in range(3)] for index in range(8)])


@dataclass(frozen=True)
class Box:
    """A box, holding its numbers exactly as they were given."""

    center: Vector
    size: Vector
    """Full lengths along the box's own x, y and z. Any may be zero: a plane, a line or a point."""
    wxyz: Quaternion = (1.0, 0.0, 0.0, 0.0)
    """Box to scene. Any length but zero: it is normalised where it is used."""

    def __post_init__(self) -> None:
        numbers = (*self.center, *self.size, *self.wxyz)
        if max(map(abs, numbers)) > FARTHEST or math.isnan(sum(numbers)):
            raise InvalidInput(f"A box's numbers must be finite and at most {FARTHEST:g}.")
        if min(self.size) < 0:
            raise InvalidInput(f"A box's size is three lengths, none negative, not {self.size}.")
        if math.hypot(*self.wxyz) < 1e-6:
            raise InvalidInput("A box's quaternion is zero, which is no rotation.")

    @classmethod
    def from_wxyz(cls, center: Iterable[float], size: Iterable[float], wxyz: Iterable[float] = (1, 0, 0, 0)) -> Self:
        """A box turned by a quaternion with its scalar first."""
        w, x, y, z = map(float, wxyz)
        return cls(as_vector(center), as_vector(size), (w, x, y, z))

    @classmethod
    def from_xyzw(cls, center: Iterable[float], size: Iterable[float], xyzw: Iterable[float]) -> Self:
        """A box turned by a quaternion with its scalar last, as ROS, ARKit and Unity write it."""
        x, y, z, w = xyzw
        return cls.from_wxyz(center, size, (w, x, y, z))

    @classmethod
    def from_yaw_deg(cls, center: Iterable[float], size: Iterable[float], yaw_deg: float, up: Vector) -> Self:
        """A box turned about the unit vector `up`: x toward y for z, z toward x for y, in either handedness."""
        if not math.isfinite(yaw_deg):
            raise InvalidInput("A box's yaw_deg must be finite.")
        half = math.radians(yaw_deg) / 2
        return cls.from_wxyz(center, size, (math.cos(half), *(math.sin(half) * part + 0.0 for part in up)))

    @classmethod
    def from_matrices(cls, centers: Floats, sizes: Floats, rotations: Floats) -> list[Self]:
        """Boxes whose axes are the columns of `(n, 3, 3)` proper rotation matrices."""
        quaternions = Rotation.from_matrix(rotations).as_quat(canonical=True, scalar_first=True) + 0.0
        return list(map(cls.from_wxyz, centers.tolist(), sizes.tolist(), quaternions.tolist()))


def as_vector(numbers: Iterable[float]) -> Vector:
    """Three plain floats."""
    x, y, z = map(float, numbers)
    return x, y, z


def stack_boxes(boxes: Sequence[Box]) -> tuple[Floats, Floats, Floats]:
    """The boxes' `(n, 3)` centres, `(n, 3)` sizes and `(n, 3, 3)` rotations, whose columns are their axes."""
    numbers = np.array([(*box.center, *box.size, *box.wxyz) for box in boxes], dtype=np.float64)
    return numbers[:, :3], numbers[:, 3:6], Rotation.from_quat(numbers[:, 6:], scalar_first=True).as_matrix()


def box_corners(boxes: Sequence[Box]) -> Floats:
    """`(n, 8, 3)`; bits 0, 1 and 2 of a corner's index choose its box's +x, +y and +z."""
    centers, sizes, rotations = stack_boxes(boxes)
    return np.asarray(centers[:, None] + (_CORNER_SIGNS * sizes[:, None]) @ rotations.mT)
