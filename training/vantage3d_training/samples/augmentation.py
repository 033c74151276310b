"""Changes to a room that leave a sentence about it true."""

import math
from dataclasses import dataclass, replace

import numpy as np

from vantage3d.geometry.pose import Pose
from vantage3d.geometry.upright import hull_sizes
from vantage3d.scene.table import ObjectTable


@dataclass(frozen=True)
class TableAugmentation:
    """Moves and resizes each object a little, under other light; and at times boxes it askew or takes its colour."""

    jitter: float = 1
    """A factor on the five spreads."""
    center_spread: float = 0.008
    size_spread: float = 0.02
    light_spread: float = 0.05
    tint_spread: float = 0.012
    color_spread: float = 1.2
    askew: float = 0.05
    no_color: float = 0.12

    def __call__(self, table: ObjectTable, rng: np.random.Generator) -> ObjectTable:
        noise = self.jitter * rng.standard_normal((3, len(table), 3))
        light = 1 + self.jitter * (rng.normal(0, self.light_spread) + rng.normal(0, self.tint_spread, 3))
        table = replace(
            table,
            centers=table.centers + self.center_spread * noise[0],
            sizes=table.sizes * np.exp(self.size_spread * noise[1]),
            colors=np.clip(table.colors * light + self.color_spread * noise[2], 0, 255),
        )
        if rng.random() < self.askew:
            table = _boxed_askew(table, rng.uniform(0, math.pi / 2))
        if rng.random() < self.no_color:
            table = replace(table, colors=np.full_like(table.colors, np.nan))
        return table


def mirrored_table(table: ObjectTable) -> ObjectTable:
    """The room with x reversed."""
    return replace(table, centers=table.centers * (-1, 1, 1), yaws=-table.yaws)


def mirrored_pose(pose: Pose) -> Pose:
    return Pose(-pose.x, pose.y, math.pi - pose.heading)


def _boxed_askew(table: ObjectTable, angle: float) -> ObjectTable:
    """The room as a robot reports it whose boxes follow map axes that lie at `angle` to the walls."""
    sizes = (hull_sizes(table.sizes, table.yaws - angle) + table.sizes) / 2
    return replace(table, sizes=sizes, yaws=np.full(len(table), angle))
