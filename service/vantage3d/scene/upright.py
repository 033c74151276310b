"""Find the room frame of a cloud or of a caller's boxes."""

from collections.abc import Sequence

import numpy as np

from vantage3d.clouds.cloud import Cloud
from vantage3d.geometry.boxes import Box
from vantage3d.geometry.frames import AXES, Frame, FrameOptions


def upright_cloud(cloud: Cloud, options: FrameOptions) -> tuple[Frame, Cloud]:
    """The cloud's frame, and the cloud in it."""
    frame = _level(options)
    points = frame.points_to_room(cloud.points)
    frame = frame.moved_to((*points[:, :2].mean(axis=0), np.quantile(points[:, 2], 0.01)))
    return frame, Cloud(frame.points_to_room(cloud.points).astype(np.float32), cloud.colors)


def upright_boxes(boxes: Sequence[Box], labels: Sequence[str | None], options: FrameOptions) -> Frame:
    """The frame of objects that come without points."""
    frame = _level(options)
    centers, sizes, _ = frame.boxes_to_room(boxes)
    return frame.moved_to((*centers[:, :2].mean(axis=0), (centers[:, 2] - sizes[:, 2] / 2).min()))


def _level(options: FrameOptions) -> Frame:
    up = options.up_vector or AXES["z"]
    x = np.eye(3)[np.abs(up).argmin()]
    return Frame.from_directions(
        up=up, x=x, metres_per_unit=options.metres_per_unit or 1, handedness=options.handedness
    )
