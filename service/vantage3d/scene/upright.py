"""Find the room frame of a cloud, or of a caller's boxes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from vantage3d.clouds.cloud import Cloud
from vantage3d.errors import in_figures
from vantage3d.geometry.arrays import Floats
from vantage3d.geometry.axes import leaning_quarter, wall_heading
from vantage3d.geometry.boxes import Box, Vector, stack_boxes
from vantage3d.geometry.frames import AXES, Frame, FrameOptions, Handedness, levelled
from vantage3d.geometry.ground import Site
from vantage3d.geometry.own_axes import OwnAxes
from vantage3d.geometry.upright import turn
from vantage3d.scene.orientation.axes import axes_with_vertical, check_is_room, surface_axes
from vantage3d.scene.orientation.box_checks import check_metres, check_z_up
from vantage3d.scene.orientation.prior import shipped_prior
from vantage3d.scene.orientation.stance import Sizes, find_up
from vantage3d.scene.orientation.standing import Standing
from vantage3d.scene.orientation.storeys import find_floors
from vantage3d.scene.orientation.survey import Survey, no_room, survey_surfaces
from vantage3d.scene.orientation.thinning import thin

_SNAP = np.cos(np.radians(3))
"""A direction this near one of the caller's axes is that axis: scans bend and lean by as much."""
_MARGIN = 0.5
"""How far, in metres, points may lie beyond the surveyed surfaces."""
_ORIGIN_STEPS = np.array([0.6, 0.6, 0.005])
"""Metres from the centroid. Sideways they are whole cells of every grid."""


@dataclass(frozen=True)
class UprightCloud:
    """A scan in the room frame."""

    frame: Frame
    cloud: Cloud
    """Float32, without strays, and with at most one point to a 2 cm cell."""
    floors: list[float]
    """The rising heights of its storeys' floors."""


@dataclass(frozen=True)
class StoodCloud:
    """A scan whose up and walls are found. Its scale may yet depend on what is detected in it."""

    cloud: Cloud
    """In the caller's frame."""
    handedness: Handedness
    center: Floats
    axes: Floats
    """The walls' two directions and up, as rows."""
    room: Standing
    """Along those."""

    @classmethod
    def of(cls, cloud: Cloud, options: FrameOptions) -> Self:
        """Raises `InvalidInput` with the code `not_a_room` or `up_unclear`."""
        own = OwnAxes.of(cloud.points)
        survey = survey_surfaces(cloud, own)
        if site := Site.find(survey.points[:, None], survey.normals, survey.areas):
            cloud = cloud.take(site.meets(cloud.points[:, None]))
            own = OwnAxes.of(cloud.points)
            survey = survey_surfaces(cloud, own)
        axes = _upright_axes(survey, own, options, cloud.declared_up)
        return cls(cloud, options.handedness, own.center, axes, Standing.of(survey.along(axes)))

    def sizes(self) -> Sizes:
        return Sizes.of(self.room, shipped_prior())

    def at(self, scale: float) -> UprightCloud:
        """With so many metres in a unit."""
        room, axes = self.room, self.axes
        _check_size((room.high - room.low) * scale)
        middle = np.r_[(room.low + room.high)[:2] / 2, room.floor]
        heading = leaning_quarter(room.survey.points, room.shares * room.levels, middle) * np.pi / 2
        x = np.rint([np.cos(heading), np.sin(heading), 0]) @ axes
        frame = Frame.from_directions(up=axes[2], x=x, metres_per_unit=scale, handedness=self.handedness)
        # The detector's grids hang on the origin, so it is where a slightly different scan would have it too.
        center, middle = frame.points_to_room([self.center, middle @ axes])
        frame = frame.moved_to(center + np.rint((middle - center) / _ORIGIN_STEPS) * _ORIGIN_STEPS)
        points = frame.points_to_room(room.survey.points @ axes)
        normals = frame.directions_to_room(room.survey.normals @ axes)
        survey = replace(room.survey, points=points, normals=normals, areas=room.survey.areas * scale**2)
        low, high = points.min(axis=0) - _MARGIN, points.max(axis=0) + _MARGIN
        thinned = thin(self.cloud, frame, low, high, float(survey.areas.sum()))
        return UprightCloud(frame, thinned, find_floors(survey, shipped_prior()).tolist())


def upright_cloud(cloud: Cloud, options: FrameOptions) -> UprightCloud:
    """By its surfaces alone. Raises `InvalidInput` with the code `not_a_room`, `up_unclear` or `units_unclear`."""
    stood = StoodCloud.of(cloud, options)
    return stood.at(options.metres_per_unit or stood.sizes().scale()[0])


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


def _upright_axes(survey: Survey, own: OwnAxes, options: FrameOptions, declared_up: Vector | None) -> Floats:
    """The walls' two directions and up, as rows."""
    axes = surface_axes(survey)
    aligned = Standing.of(survey.along(axes))
    check_is_room(aligned)
    if options.metres_per_unit:
        _check_size(np.sort(aligned.high - aligned.low)[::-1] * options.metres_per_unit)
    if options.up_vector is None:
        up = _snapped(own.steadied(find_up(aligned, axes, shipped_prior(), options.metres_per_unit, declared_up)))
    else:
        up = np.array(options.up_vector)
    x = _snapped(levelled(own.steadied(axes_with_vertical(survey, up)[0]), up), across=up)
    return np.stack([x, np.cross(up, x), up])


def _snapped(direction: Floats, across: Floats | None = None) -> Floats:
    """The nearest of the caller's axes, as seen on the plane at right angles to `across`, if it is very near."""
    axis = int(np.abs(direction).argmax())
    nearest = np.eye(3)[axis] * np.sign(direction[axis])
    if across is not None:
        if abs(nearest @ across) > 0.1:
            return direction
        nearest = levelled(nearest, across)
    return np.asarray(nearest if nearest @ direction > _SNAP else direction)


def _check_size(extent: Floats) -> None:
    length, height = extent[:2].max(), extent[2]
    if not (0.7 < length < 1000 and 0.2 < height < 50):
        size = f"{in_figures(length)} m long and {in_figures(height)} m high"
        raise no_room(f"with this `up` and these `units`, it is {size}")


def _floor_under(bottoms: Floats) -> float:
    """The middle of the lowest layer of bottoms, past the odd box that sinks through it."""
    ordered = np.sort(bottoms)
    layer = ordered[: np.searchsorted(ordered, ordered[len(ordered) // 16] + 0.12, "right")]
    return float(layer[len(layer) // 2] + layer[(len(layer) - 1) // 2]) / 2
