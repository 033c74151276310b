"""An oriented box in the caller's frame. One box is plain floats, which are several times quicker than tiny arrays."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from vantage3d.errors import InvalidInput
from vantage3d.geometry.arrays import Floats

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]

FARTHEST = 1e15
"""No coordinate or length in any unit is larger; squares and volumes of smaller ones cannot overflow."""

_CORNER_SIGNS = [[(index >> bit & 1) - 0.5 for bit in range(3)] for index in range(8)]


@dataclass(frozen=True)
class Box:
    """A box, holding its numbers exactly as they were given."""

    center: Vector
    size: Vector
    """Full lengths along the box's own x, y and z. One may be zero."""
    wxyz: Quaternion = (1.0, 0.0, 0.0, 0.0)
    """Box to scene. Any length but zero: it is normalised where it is used."""

    def __post_init__(self) -> None:
        if not all(abs(number) <= FARTHEST for number in (*self.center, *self.size, *self.wxyz)):
            raise InvalidInput(f"A box's numbers must be finite and at most {FARTHEST:g}.")
        if min(self.size) < 0 or sorted(self.size)[1] == 0:
            raise InvalidInput(f"A box's size is three lengths, none negative and at most one zero, not {self.size}.")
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
    def from_matrix(cls, center: Iterable[float], size: Iterable[float], rotation: Iterable[Iterable[float]]) -> Self:
        """A box whose axes are the columns of a proper rotation matrix."""
        (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotation
        # Each row is the quaternion times four times one of its parts; the row of the largest part is the most exact.
        rows = (
            (1 + xx + yy + zz, zy - yz, xz - zx, yx - xy),
            (zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx),
            (xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy),
            (yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz),
        )
        row = rows[max(range(4), key=lambda part: rows[part][part])]
        length = math.copysign(math.hypot(*row), row[0])
        return cls.from_wxyz(center, size, (part / length + 0.0 for part in row))

    @property
    def rotation(self) -> Floats:
        """`(3, 3)`, the box's axes as columns."""
        return np.asarray(rotation_matrices(np.array(self.wxyz)))

    @property
    def corners(self) -> list[Vector]:
        """Eight; bits 0, 1 and 2 of the index choose the box's +x, +y and +z."""
        length = math.hypot(*self.wxyz)
        (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = _rotation_rows(*(part / length for part in self.wxyz))
        (x, y, z), (width, depth, height) = self.center, self.size
        offsets = [(i * width, j * depth, k * height) for i, j, k in _CORNER_SIGNS]
        return [
            (x + (xx * i + xy * j + xz * k), y + (yx * i + yy * j + yz * k), z + (zx * i + zy * j + zz * k))
            for i, j, k in offsets
        ]


def as_vector(numbers: Iterable[float]) -> Vector:
    """Three plain floats."""
    x, y, z = map(float, numbers)
    return x, y, z


def rotation_matrices(wxyz: Floats) -> Floats:
    """The `(..., 3, 3)` rotations of `(..., 4)` quaternions of any length."""
    parts = np.moveaxis(wxyz / np.linalg.norm(wxyz, axis=-1, keepdims=True), -1, 0)
    return np.moveaxis(np.array(_rotation_rows(*parts)), (0, 1), (-2, -1))


def _rotation_rows(w: Any, x: Any, y: Any, z: Any) -> tuple[tuple[Any, Any, Any], ...]:
    """Of a unit quaternion, whose parts are numbers or arrays."""
    return (
        (1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)),
        (2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)),
        (2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)),
    )


def stack_boxes(boxes: Sequence[Box]) -> tuple[Floats, Floats, Floats]:
    """The boxes' `(n, 3)` centres, `(n, 3)` sizes and `(n, 3, 3)` rotations."""
    numbers = np.array([(*box.center, *box.size, *box.wxyz) for box in boxes], dtype=np.float64).reshape(-1, 10)
    return numbers[:, :3], numbers[:, 3:6], rotation_matrices(numbers[:, 6:])
