"""An object table as the networks read it: in axes that the room itself defines, with each object's traits."""

import zlib
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.geometry.pose import Pose
from vantage3d.geometry.upright import hull_sizes, turn
from vantage3d.language.words import shortened_names
from vantage3d.scene.table import ObjectTable

TRAITS = (
    *("length", "width", "height", "volume", "elongation", "bottom", "middle", "top"),
    *("from_centre", "outwardness", "from_wall", "from_corner", "at_wall", "in_corner", "room_area"),
    *("red", "green", "blue", "brightness", "redness", "blueness", "saturation", "has_color"),
    *("best_chance", "total_chance"),
)
"""What is known of an object from any view. Each is of the order of one."""

SPEAKER = "me"
_SPEAKER_SIZE = (0.3, 0.3, 1.6)
_LEAST_SIDE = 0.02
_LEAST_REACH = 0.5


@dataclass(frozen=True)
class Axes:
    """The middle of a set of boxes, their floor, and the direction of their walls."""

    origin: Floats
    """`(3,)` in the room frame."""
    heading: float
    """Where the x axis points, in the room frame."""
    reach: Floats
    """`(2,)` from the origin to the bounds, along x and y."""

    @classmethod
    def of(cls, table: ObjectTable) -> Self:
        """Axes that move with the boxes, whatever their order and however their rotations are spelled."""
        lengths = table.sizes[:, :2].max(axis=1)
        heading = float(np.angle(lengths @ np.exp(4j * table.yaws))) / 4
        centers = turn(table.centers, -heading)
        halves = hull_sizes(table.sizes, table.yaws - heading) / 2
        low, high = (centers - halves).min(axis=0), (centers + halves).max(axis=0)
        middle, reach = (low + high) / 2, np.maximum((high - low)[:2] / 2, _LEAST_REACH)
        middle[2] = np.sort(centers[:, 2] - halves[:, 2])[len(table) // 10]

        # Walls leave four directions. The side on which the room is heavier picks one; names break a tie of shapes.
        marks = np.array([zlib.crc32(guesses[0][0].encode()) / 2**32 if guesses else 0 for guesses in table.labels])
        lean_x, lean_y = (lengths + marks + 0.1) @ (centers - middle)[:, :2]
        quarter = int(np.floor((np.arctan2(lean_y, lean_x) + 0.3) / (np.pi / 2)))
        return cls(turn(middle, heading), heading + quarter * np.pi / 2, reach[::-1] if quarter % 2 else reach)

    def pose_in(self, pose: Pose) -> Pose:
        """A room-frame pose in these axes."""
        x, y = turn(np.array([pose.x, pose.y]) - self.origin[:2], -self.heading)
        return Pose(float(x), float(y), pose.heading - self.heading)

    def pose_out(self, pose: Pose) -> Pose:
        """A pose in these axes, in the room frame."""
        x, y = turn(np.array([pose.x, pose.y]), self.heading) + self.origin[:2]
        return Pose(float(x), float(y), pose.heading + self.heading)

    def boxes_in(self, table: ObjectTable) -> Floats:
        """`(n, 6)` the centre and size of each box's hull in these axes."""
        hulls = np.maximum(hull_sizes(table.sizes, table.yaws - self.heading), _LEAST_SIDE)
        return np.concatenate([turn(table.centers - self.origin, -self.heading), hulls], axis=1)


@dataclass(frozen=True)
class Layout:
    """The objects of a table with plain names, ready for a network."""

    axes: Axes
    boxes: Floats
    """`(n, 6)`"""
    traits: Floats
    """`(n, len(TRAITS))`"""
    names: tuple[str, ...]
    """Every name that some object may have."""
    chances: Floats
    """`(n, len(names))`"""

    @classmethod
    def of(cls, table: ObjectTable, axes: Axes | None = None) -> Self:
        """The layout of a table, in its own axes unless others are given."""
        axes = axes or Axes.of(table)
        names = tuple(sorted({name for guesses in table.labels for name, _ in guesses}))
        column = {name: index for index, name in enumerate(names)}
        chances = np.zeros((len(table), len(names)), dtype=np.float32)
        for row, guesses in enumerate(table.labels):
            for name, chance in guesses:
                chances[row, column[name]] += chance
        boxes = axes.boxes_in(table)
        return cls(axes, boxes.astype(np.float32), _traits(table, boxes, axes.reach, chances), names, chances)

    def take(self, rows: Ints) -> Self:
        """Some of the objects, in the axes of the whole room."""
        chances = self.chances[rows]
        used = np.flatnonzero(chances.any(axis=0))
        names = tuple(self.names[index] for index in used.tolist())
        return type(self)(self.axes, self.boxes[rows], self.traits[rows], names, chances[:, used])

    def as_called(self, utterance: str) -> Self:
        """With "coffee table" read as "table", where the utterance says "the table" and no object is a plain one."""
        shorter = shortened_names({self.names[index] for index in self.chances.argmax(axis=1).tolist()}, utterance)
        return replace(self, names=tuple(shorter.get(name, name) for name in self.names)) if shorter else self

    def with_speaker(self, pose: Pose) -> Self:
        """The speaker, whose pose is in the room frame, as one more object."""
        body = ObjectTable(
            centers=np.array([[pose.x, pose.y, self.axes.origin[2] + _SPEAKER_SIZE[2] / 2]]),
            sizes=np.array([_SPEAKER_SIZE]),
            yaws=np.array([self.axes.heading]),
            colors=np.full((1, 3), np.nan),
            labels=(((SPEAKER, 1.0),),),
        )
        speaker = Layout.of(body, self.axes)
        chances = np.zeros((len(self.boxes) + 1, len(self.names) + 1), dtype=np.float32)
        chances[:-1, :-1], chances[-1, -1] = self.chances, 1
        boxes, traits = np.concatenate([self.boxes, speaker.boxes]), np.concatenate([self.traits, speaker.traits])
        return type(self)(self.axes, boxes, traits, (*self.names, SPEAKER), chances)


def _traits(table: ObjectTable, boxes: Floats, reach: Floats, chances: Floats) -> Floats:
    sides = np.log(np.maximum(table.sizes, _LEAST_SIDE)) + 0.5
    length, width, height = sides[:, :2].max(axis=1), sides[:, :2].min(axis=1), sides[:, 2]
    middle, half = boxes[:, 2], boxes[:, 5] / 2
    offsets = np.abs(boxes[:, :2])
    to_bounds = np.maximum(reach - offsets - boxes[:, 3:5] / 2, 0)
    from_wall, from_corner = to_bounds.min(axis=1), np.hypot(*to_bounds.T)
    has_color = ~np.isnan(table.colors[:, 0])
    rgb = np.where(has_color[:, None], table.colors - 115, 0) / 50
    red, green, blue = rgb.T
    columns = [
        *(length, width, height, (length + width + height) / 2, length - width, middle - half, middle, middle + half),
        *(np.log1p(np.hypot(*offsets.T)), (offsets / reach).max(axis=1), np.log1p(from_wall), np.log1p(from_corner)),
        *(np.exp(-4 * from_wall), np.exp(-2 * from_corner), np.full(len(table), np.log(reach.prod()) / 2 - 1)),
        *(red, green, blue, (red + green + blue) / 3, 3 * (red - green), 3 * blue - 1.5 * (red + green)),
        *(2 * np.ptp(rgb, axis=1), has_color, chances.max(axis=1, initial=0), chances.sum(axis=1)),
    ]
    return np.clip(np.array(columns, dtype=np.float32).T, -6, 6)
