"""What is true of a scan's objects."""

import colorsys
import math
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from vantage3d.geometry.arrays import Bools, Floats
from vantage3d.geometry.pose import Pose
from vantage3d.geometry.upright import hull_sizes, turn
from vantage3d.scene.table import STRUCTURE
from vantage3d_training.data.tables import LabelledScan

_VAGUE = (*STRUCTURE, "object", "doorframe", "structure")
_HUES = (
    (0.03, "red"),
    (0.12, "brown"),
    (0.19, "yellow"),
    (0.47, "green"),
    (0.72, "blue"),
    (0.9, "purple"),
    (1.1, "red"),
)


class SceneGraph:
    """A scan whose walls follow the axes, with what is known of its objects' names and speakers' places."""

    def __init__(
        self,
        scan: LabelledScan,
        phrases: Mapping[tuple[str, int], list[str]] | None = None,
        cameras: Mapping[tuple[str, int], list[Pose]] | None = None,
    ) -> None:
        self.scan, self.names = scan, scan.names
        self.centers, self.sizes = scan.table.centers, hull_sizes(scan.table.sizes, scan.table.yaws)
        self.low, self.high = self.centers - self.sizes / 2, self.centers + self.sizes / 2
        self.bounds = self.low[:, :2].min(axis=0), self.high[:, :2].max(axis=0)
        self.middle = (self.bounds[0] + self.bounds[1]) / 2
        self.phrases = [(phrases or {}).get((scan.scan_id, row), []) for row in range(len(self.names))]
        self.cameras = [(cameras or {}).get((scan.scan_id, row), []) for row in range(len(self.names))]
        self.colors = [_color_name(color) for color in scan.table.colors]

        self.kinds: dict[str, list[int]] = defaultdict(list)
        for row, name in enumerate(self.names):
            if name not in _VAGUE:
                self.kinds[name].append(row)
        self.things = [row for rows in self.kinds.values() for row in rows]
        self.singles = [rows[0] for rows in self.kinds.values() if len(rows) == 1]
        self.groups = [rows for rows in self.kinds.values() if 1 < len(rows) <= 10]

        offsets = self.centers[:, None] - self.centers
        apart = np.abs(offsets) - (self.sizes[:, None] + self.sizes) / 2
        self.gaps: Floats = np.linalg.norm(apart.clip(0), axis=-1)
        self.distances: Floats = np.linalg.norm(offsets, axis=-1)
        least = np.minimum(self.sizes[:, None], self.sizes)[..., :2] + 0.01
        stacked = ((0.1 - apart[..., :2]) / least).clip(0, 1).prod(axis=-1) > 0.4
        self.above: Bools = stacked & (self.low[:, None, 2] > self.centers[:, 2]) & (offsets[..., 2] > 0.15)
        """`[i, j]`: i is over j."""
        areas = self.sizes[:, 0] * self.sizes[:, 1]
        self.on: Bools = self.above & (apart[..., 2] < 0.1) & (areas[:, None] < areas)

    def group(self, rng: random.Random) -> list[int]:
        """The rows of one kind that the room has several of; empty if it has none."""
        return rng.choice(self.groups) if self.groups else []

    def landmark(self, rng: random.Random) -> int | None:
        """An object that is the only one of its kind, more often a large one."""
        if not self.singles:
            return None
        return rng.choices(self.singles, np.sqrt(self.sizes[self.singles].max(axis=1)).tolist())[0]

    def seen_from(self, pose: Pose, rows: Sequence[int]) -> Floats:
        """`(len(rows), 2)` metres to the observer's right, and ahead."""
        return turn(self.centers[rows, :2] - (pose.x, pose.y), math.pi / 2 - pose.heading)

    def facing(self, row: int) -> float | None:
        """The heading of someone who faces an object squarely, where its front or its wall tells."""
        if not math.isnan(front := self.scan.fronts[row]):
            return float(front + math.pi)
        to_walls = np.concatenate([self.bounds[1] - self.high[row, :2], self.low[row, :2] - self.bounds[0]])
        width, depth = self.sizes[row, :2]
        to_walls += 0.5 * np.tile([width > 2 * depth, depth > 2 * width], 2)  # a flat thing lies along its wall
        first, second = np.sort(to_walls)[:2]
        return float(to_walls.argmin()) * math.pi / 2 if first < 0.6 and second > first + 0.25 else None

    def somewhere(self, rng: random.Random, margin: float = 0) -> tuple[float, float]:
        """A place within the bounds, widened by `margin`."""
        (x0, y0), (x1, y1) = self.bounds
        return rng.uniform(x0 - margin, x1 + margin), rng.uniform(y0 - margin, y1 + margin)


def clear_rank(values: Floats, rank: int, margin: float) -> int | None:
    """The index of the value at `rank` from the least, if it stands `margin` apart from all before it and the next."""
    order = np.argsort(values)
    if rank >= len(values) or (np.diff(values[order][: rank + 2]) < margin).any():
        return None
    return int(order[rank])


def _color_name(color: Floats) -> str | None:
    if np.isnan(color[0]):
        return None
    hue, saturation, value = colorsys.rgb_to_hsv(*(color / 255))
    name = next(name for limit, name in _HUES if hue < limit)
    if value < 0.22:
        return "black"
    if saturation > (0.42 if name in ("brown", "red", "yellow") else 0.22):
        return "orange" if name == "brown" and saturation > 0.7 and value > 0.65 else name
    return None if saturation > 0.2 else "white" if value > 0.68 else "gray" if 0.33 < value < 0.55 else None
