"""Changes to a room that leave a sentence about it true."""

import math
from dataclasses import replace

import numpy as np

from vantage3d.geometry.pose import Pose
from vantage3d.geometry.upright import hull_sizes
from vantage3d.scene.table import ObjectTable


def jittered(table: ObjectTable, rng: np.random.Generator, *, strength: float = 1) -> ObjectTable:
    """Each object moved and resized a little, under other light."""
    noise = strength * rng.standard_normal((3, len(table), 3))
    light = 1 + strength * (0.05 * rng.standard_normal() + 0.012 * rng.standard_normal(3))
    return replace(
        table,
        centers=table.centers + 0.008 * noise[0],
        sizes=table.sizes * np.exp(0.02 * noise[1]),
        colors=np.clip(table.colors * light + 1.2 * noise[2], 0, 255),
    )


def mirrored_table(table: ObjectTable) -> ObjectTable:
    """The room with x reversed."""
    return replace(table, centers=table.centers * (-1, 1, 1), yaws=-table.yaws)


def mirrored_pose(pose: Pose) -> Pose:
    return Pose(-pose.x, pose.y, math.pi - pose.heading)


def boxed_askew(table: ObjectTable, angle: float) -> ObjectTable:
    """The room as a robot reports it whose boxes follow map axes that lie at `angle` to the walls."""
    sizes = (hull_sizes(table.sizes, table.yaws - angle) + table.sizes) / 2
    return replace(table, sizes=sizes, yaws=np.full(len(table), angle))


def without_color(table: ObjectTable) -> ObjectTable:
    return replace(table, colors=np.full_like(table.colors, np.nan))
