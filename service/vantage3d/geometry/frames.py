"""The caller's frame, and the one mapping between it and the room frame.

The room frame is metres, z up and right-handed, with the floor at z = 0 and the walls along the axes.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from vantage3d.errors import InvalidInput, in_figures
from vantage3d.geometry.arrays import Floats
from vantage3d.geometry.boxes import Box, Vector, as_vector, stack_boxes
from vantage3d.geometry.pose import Pose

AxisName = Literal["auto", "x", "y", "z", "-x", "-y", "-z"]
UnitName = Literal["auto", "m", "cm", "mm", "ft", "in"]
Handedness = Literal["right", "left"]
ScaleSource = Literal["given", "recognised", "estimated"]

AXES: dict[str, Vector] = {
    "x": (1.0, 0.0, 0.0),
    "y": (0.0, 1.0, 0.0),
    "z": (0.0, 0.0, 1.0),
    "-x": (-1.0, 0.0, 0.0),
    "-y": (0.0, -1.0, 0.0),
    "-z": (0.0, 0.0, -1.0),
}
METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254}

_STEEPEST_GAZE = math.radians(89)
_WIDEST_SCENE = 1e5
"""Metres. The models' single precision is lost, and then overflows, in a wider one."""


def levelled(direction: Floats, up: Floats) -> Floats:
    """The nearest unit vector at right angles to the unit vector `up`."""
    level = direction - (direction @ up) * up
    return np.asarray(level / np.linalg.norm(level))


@dataclass(frozen=True)
class FrameOptions:
    """What the caller says of their frame. What is left on `auto` is found from the scene."""

    up: AxisName | Vector = "auto"
    units: UnitName | float = "auto"
    """A name, or the metres in one unit."""
    handedness: Handedness = "right"

    def __post_init__(self) -> None:
        if isinstance(self.up, str):
            up_is_valid = self.up == "auto" or self.up in AXES
        else:
            up_is_valid = len(self.up) == 3 and 1e-12 < math.hypot(*self.up) < math.inf
        if not up_is_valid:
            raise InvalidInput(f"`up` is auto, {', '.join(AXES)} or three finite numbers that are not all zero.")
        if not (self.units in ("auto", *METRES_PER_UNIT) if isinstance(self.units, str) else 1e-9 <= self.units <= 1e9):
            raise InvalidInput(f"`units` is auto, {', '.join(METRES_PER_UNIT)} or the metres in a unit, 1e-9 to 1e9.")
        if self.handedness not in ("right", "left"):
            raise InvalidInput("`handedness` is right or left.")

    @property
    def up_vector(self) -> Vector | None:
        """The unit vector that was given, or None for `auto`."""
        if isinstance(self.up, str):
            return AXES.get(self.up)
        return as_vector(part / math.hypot(*self.up) for part in self.up)

    @property
    def metres_per_unit(self) -> float | None:
        """The scale that was given, or None for `auto`."""
        return METRES_PER_UNIT.get(self.units) if isinstance(self.units, str) else float(self.units)


@dataclass(frozen=True)
class Frame:
    """Where the room frame lies in the caller's frame. `dataclasses.asdict` gives JSON that `from_dict` reads."""

    axes: tuple[Vector, Vector, Vector] = (AXES["x"], AXES["y"], AXES["z"])
    """The room's x, y and z as unit vectors in the caller's frame; a reflection if that is left-handed."""
    origin: Vector = (0.0, 0.0, 0.0)
    """The room's origin, on the floor, in the caller's frame and units."""
    metres_per_unit: float = 1.0

    @classmethod
    def from_directions(cls, *, up: ArrayLike, x: ArrayLike, metres_per_unit: float, handedness: Handedness) -> Self:
        """The frame at the caller's origin whose z is the unit vector `up` and whose x is `x`, made level."""
        z_axis = np.asarray(up, dtype=np.float64)
        x_axis = levelled(np.asarray(x, dtype=np.float64), z_axis)
        y_axis = np.cross(z_axis, x_axis) * (1 if handedness == "right" else -1)
        axes = as_vector(x_axis + 0.0), as_vector(y_axis + 0.0), as_vector(z_axis + 0.0)
        return cls(axes, metres_per_unit=metres_per_unit)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        x, y, z = map(as_vector, stored["axes"])
        return cls((x, y, z), as_vector(stored["origin"]), float(stored["metres_per_unit"]))

    def moved_to(self, room_point: ArrayLike) -> Self:
        """The same axes and scale, with the origin at a point of this room frame."""
        return type(self)(self.axes, as_vector(self.points_to_caller(room_point)), self.metres_per_unit)

    @property
    def up(self) -> Vector:
        return self.axes[2]

    def points_to_room(self, points: ArrayLike) -> Floats:
        """Map `(..., 3)` points."""
        return self.directions_to_room(np.asarray(points, dtype=np.float64) - self.origin) * self.metres_per_unit

    def points_to_caller(self, points: ArrayLike) -> Floats:
        return np.asarray(self.directions_to_caller(points) / self.metres_per_unit + self.origin)

    def directions_to_room(self, directions: ArrayLike) -> Floats:
        """Map `(..., 3)` directions, keeping their length."""
        return np.asarray(np.asarray(directions, dtype=np.float64) @ np.array(self.axes).T)

    def directions_to_caller(self, directions: ArrayLike) -> Floats:
        return np.asarray(np.asarray(directions, dtype=np.float64) @ np.array(self.axes))

    def headings_to_caller(self, headings: ArrayLike) -> Floats:
        """The level unit vectors at `headings`, in radians counter-clockwise from the room's +x."""
        level = np.exp(np.multiply(headings, 1j))[..., None].view(np.float64).round(15)  # a right angle is exact
        return np.asarray(level @ np.array(self.axes[:2]) + 0.0)

    def pose_to_room(self, position: Vector, direction: Vector) -> Pose:
        """A speaker's place and heading. A gaze of no length, or within a degree of vertical, has no left or right."""
        x, y, z = self.points_to_room(position).tolist()
        if math.hypot(x, y) > _WIDEST_SCENE:
            raise InvalidInput(f"The viewpoint's `position` is {in_figures(math.hypot(x, y))} m from the scene.")
        east, north, up = self.directions_to_room(direction).tolist()
        if not math.hypot(east, north) > abs(up) / math.tan(_STEEPEST_GAZE):
            raise InvalidInput("The viewpoint's `direction` is vertical or zero, so it has no left or right.")
        return Pose(x, y, math.atan2(north, east), z)

    def boxes_to_room(self, boxes: Sequence[Box]) -> tuple[Floats, Floats, Floats]:
        """The `(n, 3)` centres, `(n, 3)` sizes and `(n,)` yaws of the upright boxes that just hold the caller's.

        A box has 24 spellings, one for each way to name its axes. All give the same numbers: yaws are within ±45°.
        """
        centers, sizes, rotations = stack_boxes(boxes)
        directions = np.array(self.axes) @ rotations
        edges = directions * sizes[:, None, :] * self.metres_per_unit
        # The footprint follows the most level of the box's axes, and the longer of two that are level.
        steepness = np.round(np.abs(directions[:, 2]), 6) - 1e-7 * sizes / (sizes.max(axis=1, keepdims=True) + 1e-300)
        leading = directions[np.arange(len(sizes)), :, steepness.argmin(axis=1)]
        yaws = (np.arctan2(leading[:, 1], leading[:, 0]) + np.pi / 4) % (np.pi / 2) - np.pi / 4
        cos, sin = np.cos(yaws)[:, None], np.sin(yaws)[:, None]
        x, y, z = edges[:, 0], edges[:, 1], edges[:, 2]
        upright_edges = np.stack([cos * x + sin * y, cos * y - sin * x, z], axis=1)
        centers, sizes = self.points_to_room(centers), np.abs(upright_edges).sum(axis=2)
        if (span := max(np.ptp(centers, axis=0).max(), sizes.max())) > _WIDEST_SCENE:
            raise InvalidInput(f"The boxes span {in_figures(span)} m, which no building does. Check them, and `units`.")
        return centers, sizes, yaws

    def boxes_to_caller(self, centers: Floats, sizes: Floats, yaws: Floats) -> list[Box]:
        """Upright boxes of the room, spelled with the least rotation: with y up, `size[1]` is the height."""
        vertical = int(np.abs(self.up).argmax())
        first = (vertical + 1) % 3
        along = self.headings_to_caller(yaws)
        across = self.headings_to_caller(yaws + np.pi / 2)
        is_swapped = (np.abs(across[:, first]) > np.abs(along[:, first]))[:, None]
        level = np.where(is_swapped, across, along)
        level *= np.copysign(1, level[:, first, None])
        up = np.broadcast_to(np.copysign(1, self.up[vertical]) * np.array(self.up), level.shape)
        rotations = np.roll(np.stack([level, np.cross(up, level), up], axis=-1), first, axis=-1)
        lengths = np.roll(np.where(is_swapped, sizes[:, [1, 0, 2]], sizes), first, axis=-1)
        return Box.from_matrices(self.points_to_caller(centers), lengths / self.metres_per_unit, rotations)
