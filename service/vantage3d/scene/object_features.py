"""An object table as the networks read it: in the room's own axes, with each object's features."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from vantage3d.geometry.arrays import Bools, Floats, Ints
from vantage3d.geometry.axes import LEAST_SIDE, RoomAxes
from vantage3d.scene.table import ObjectTable

FEATURES_VERSION = 1
"""Raised whenever the inputs of the labeller or the grounders change so that older weights would misread them."""

MAX_OBJECTS = 128
"""The most that a network reads at once."""

FEATURES = (
    *("length", "width", "height", "volume", "elongation", "bottom", "middle", "top"),
    *("from_centre", "outwardness", "from_wall", "from_corner", "at_wall", "in_corner", "room_area"),
    *("red", "green", "blue", "brightness", "redness", "blueness", "saturation", "has_color"),
    *("best_probability", "total_probability"),
)
"""What is known of an object from any view. Each is of the order of one."""

_USUAL_CHANNEL = 115
_CHANNEL_SPREAD = 50
_LARGEST_FEATURE = 6


class Selection(NamedTuple):
    """Some of a room's `ObjectFeatures`, with only what a network reads of them."""

    axes: RoomAxes
    boxes: Floats
    features: Floats
    names: list[str]
    probabilities: Floats
    is_offered: Bools
    """Whether each may be the answer."""

    def joined(self, table: ObjectTable) -> Self:
        """With more objects, which leave the axes as they are."""
        added = ObjectFeatures.of(table, self.axes).select()
        rows, columns = self.probabilities.shape
        probabilities = np.zeros((rows + len(table), columns + len(added.names)), dtype=np.float32)
        probabilities[:rows, :columns] = self.probabilities
        probabilities[rows:, columns:] = added.probabilities
        return type(self)(
            self.axes,
            np.concatenate([self.boxes, added.boxes]),
            np.concatenate([self.features, added.features]),
            self.names + added.names,
            probabilities,
            np.concatenate([self.is_offered, added.is_offered]),
        )


@dataclass(frozen=True)
class ObjectFeatures:
    """The objects of a table with plain names, row for row."""

    table: ObjectTable
    axes: RoomAxes
    boxes: Floats
    """`(n, 6)` in those axes."""
    features: Floats
    """`(n, len(FEATURES))`"""
    names: tuple[str, ...]
    """Every name that some object may have."""
    probabilities: Floats
    """`(n, len(names))`"""

    @classmethod
    def of(cls, table: ObjectTable, axes: RoomAxes | None = None) -> Self:
        """In the table's own axes, unless others are given."""
        axes = axes or table.axes()
        names = tuple(sorted({name for guesses in table.labels for name, _ in guesses}))
        column_of = {name: index for index, name in enumerate(names)}
        probabilities = np.zeros((len(table), len(names)), dtype=np.float32)
        for row, guesses in enumerate(table.labels):
            for name, probability in guesses:
                probabilities[row, column_of[name]] += probability
        boxes = axes.boxes_in(*table.boxes)
        columns = [
            *_size_features(table, boxes),
            *_place_features(boxes, axes.half_extent),
            *_color_features(table.colors),
            probabilities.max(axis=1, initial=0),
            probabilities.sum(axis=1),
        ]
        features = np.array(columns, dtype=np.float32).T.clip(-_LARGEST_FEATURE, _LARGEST_FEATURE)
        return cls(table, axes, boxes.astype(np.float32), features, names, probabilities)

    def __len__(self) -> int:
        return len(self.table)

    def select(self, rows: Ints | slice = slice(None), is_offered: Bools | None = None) -> Selection:
        """`is_offered` has a value for each of `rows`. By default, all but the context are."""
        probabilities = self.probabilities[rows]
        (used,) = np.add.reduce(probabilities).nonzero()
        return Selection(
            self.axes,
            self.boxes[rows],
            self.features[rows],
            [self.names[column] for column in used.tolist()],
            probabilities.take(used, axis=1),
            ~self.table.is_context[rows] if is_offered is None else is_offered,
        )

    def take(self, rows: Ints) -> Self:
        """Some of the objects, in the axes of the whole room."""
        some = self.select(rows)
        return type(self)(
            self.table.take(rows), self.axes, some.boxes, some.features, tuple(some.names), some.probabilities
        )


def _size_features(table: ObjectTable, boxes: Floats) -> list[Floats]:
    sides = np.log(np.maximum(table.sizes, LEAST_SIDE)) + 0.5
    length = sides[:, :2].max(axis=1)
    width = sides[:, :2].min(axis=1)
    height = sides[:, 2]
    volume = (length + width + height) / 2
    middle = boxes[:, 2] - np.nan_to_num(table.floors)
    half_height = boxes[:, 5] / 2
    return [length, width, height, volume, length - width, middle - half_height, middle, middle + half_height]


def _place_features(boxes: Floats, half_extent: Floats) -> list[Floats]:
    offsets = np.abs(boxes[:, :2])
    to_bounds = np.maximum(half_extent - offsets - boxes[:, 3:5] / 2, 0)
    from_wall = to_bounds.min(axis=1)
    from_corner = np.hypot(*to_bounds.T)
    return [
        np.log1p(np.hypot(*offsets.T)),
        (offsets / half_extent).max(axis=1),
        np.log1p(from_wall),
        np.log1p(from_corner),
        np.exp(-4 * from_wall),
        np.exp(-2 * from_corner),
        np.full(len(boxes), np.log(half_extent.prod()) / 2 - 1),
    ]


def _color_features(colors: Floats) -> list[Floats]:
    has_color = ~np.isnan(colors[:, 0])
    rgb = np.where(has_color[:, None], colors - _USUAL_CHANNEL, 0) / _CHANNEL_SPREAD
    red, green, blue = rgb.T
    brightness = (red + green + blue) / 3
    redness = 3 * (red - green)
    blueness = 3 * blue - 1.5 * (red + green)
    return [red, green, blue, brightness, redness, blueness, 2 * np.ptp(rgb, axis=1), has_color.astype(float)]
