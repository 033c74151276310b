"""Find the room frame of a cloud, or of a caller's boxes."""

from collections.abc import Sequence

import numpy as np

from vantage3d.clouds.cloud import Cloud
from vantage3d.geometry.arrays import Floats
from vantage3d.geometry.axes import leaning_quarter, wall_heading
from vantage3d.geometry.boxes import Box, Vector, stack_boxes
from vantage3d.geometry.frames import AXES, Frame, FrameOptions
from vantage3d.geometry.upright import turn
from vantage3d.scene.orientation.axes import axes_with_vertical, check_is_room, surface_axes
from vantage3d.scene.orientation.box_checks import check_metres, check_z_up
from vantage3d.scene.orientation.gravity import find_up
from vantage3d.scene.orientation.standing import Standing
from vantage3d.scene.orientation.survey import Survey, no_room, survey_surfaces
from vantage3d.scene.orientation.thinning import thin
from vantage3d.scene.orientation.units import find_units

_SNAP = np.cos(np.radians(3))
"""A direction this near one of the caller's axes is that axis: scans bend and lean by as much."""
_MARGIN = 0.5
"""How far, in metres, points may lie beyond the surveyed surfaces."""


def upright_cloud(cloud: Cloud, options: FrameOptions) -> tuple[Frame, Cloud]:
    """The cloud's frame, and the cloud in it: float32, without strays, and at most one point to a 2 cm cell.

    Raises `InvalidInput` with the code `not_a_room`, `up_unclear` or `units_unclear`.
    """
    survey = survey_surfaces(cloud)
    axes = _upright_axes(survey, options, cloud.declared_up)
    room = Standing.of(survey.along(axes))
    scale = options.metres_per_unit or find_units(room)
    _check_size((room.high - room.low) * scale)
    middle = (room.low + room.high) / 2
    heading = leaning_quarter(room.survey.points, room.shares * room.levels, middle) * np.pi / 2
    x = np.rint([np.cos(heading), np.sin(heading), 0]) @ axes
    frame = Frame.from_directions(up=axes[2], x=x, metres_per_unit=scale, handedness=options.handedness)
    frame = frame.moved_to(frame.points_to_room(np.array([*middle[:2], room.floor]) @ axes))
    surfaces = frame.points_to_room(survey.points)
    area = float(survey.areas.sum()) * scale**2
    return frame, thin(cloud, frame, surfaces.min(axis=0) - _MARGIN, surfaces.max(axis=0) + _MARGIN, area)


def upright_boxes(boxes: Sequence[Box], labels: Sequence[str | None], options: FrameOptions) -> Frame:
    """The frame of objects that come without points. `auto` is z up and metres, unless the boxes contradict that."""
    up, scale = options.up_vector or AXES["z"], options.metres_per_unit or 1.0
    centers, sizes, rotations = stack_boxes(boxes)
    if options.metres_per_unit is None:
        check_metres(centers, sizes, labels)
    if options.up_vector is None:
        check_z_up(centers * scale, sizes * scale, rotations, labels)
    across = np.eye(3)[np.abs(up).argmin()]
    level = Frame.from_directions(up=up, x=across, metres_per_unit=scale, handedness=options.handedness)
    centers, sizes, yaws = level.boxes_to_room(boxes)
    # Long boxes are the likeliest to follow a wall. The second pass lets go of those that stand askew.
    lengths = sizes[:, :2].max(axis=1)
    nearness = np.exp(4 * np.cos(4 * (yaws - wall_heading(yaws, lengths))))
    yaw = wall_heading(yaws, lengths * nearness)
    centers = turn(centers, -yaw)
    middle = (centers.min(axis=0) + centers.max(axis=0)) / 2
    x = level.headings_to_caller(yaw + leaning_quarter(centers, lengths * (sizes[:, 2] + 0.1), middle) * np.pi / 2)
    frame = Frame.from_directions(up=up, x=x, metres_per_unit=scale, handedness=options.handedness)
    middle[2] = _floor_under(centers[:, 2] - sizes[:, 2] / 2)
    return frame.moved_to(frame.points_to_room(level.points_to_caller(turn(middle, yaw))))


def _upright_axes(survey: Survey, options: FrameOptions, declared_up: Vector | None) -> Floats:
    """The walls' two directions and up, as rows."""
    axes = surface_axes(survey)
    aligned = Standing.of(survey.along(axes))
    check_is_room(aligned)
    up = np.array(options.up_vector or _snapped(find_up(aligned, axes, options.metres_per_unit, declared_up)))
    x = _snapped(axes_with_vertical(survey, up)[0], across=up)
    return np.stack([x, np.cross(up, x), up])


def _snapped(direction: Floats, across: Floats | None = None) -> Floats:
    """The nearest of the caller's axes, as seen on the plane at right angles to `across`, if it is very near."""
    axis = int(np.abs(direction).argmax())
    nearest = np.eye(3)[axis] * np.sign(direction[axis])
    if across is not None:
        if abs(nearest @ across) > 0.1:
            return direction
        nearest = nearest - (nearest @ across) * across
        nearest /= np.linalg.norm(nearest)
    return np.asarray(nearest if nearest @ direction > _SNAP else direction)


def _check_size(extent: Floats) -> None:
    length, height = extent[:2].max(), extent[2]
    if not (0.7 < length < 1000 and 0.2 < height < 50):
        raise no_room(f"with this `up` and these `units`, it is {length:.3g} m long and {height:.3g} m high")


def _floor_under(bottoms: Floats) -> float:
    """The middle of the lowest layer of bottoms, past the odd box that sinks through it."""
    ordered = np.sort(bottoms)
    layer = ordered[: np.searchsorted(ordered, ordered[len(ordered) // 16] + 0.12, "right")]
    return float(layer[len(layer) // 2] + layer[(len(layer) - 1) // 2]) / 2
