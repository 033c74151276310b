"""What the room prior reads: how much surface of each kind lies at each height, were the room of a given size."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from vantage3d.geometry.arrays import Floats
from vantage3d.geometry.groups import group_bounds
from vantage3d.scene.orientation.standing import Standing

SIDES = np.array([np.roll(np.eye(3), 2 - up, axis=0) * [[1], [sign], [sign]] for up in range(3) for sign in (1, -1)])
"""Six rotations, whose last rows are +x, -x, +y, -y, +z and -z."""

_EDGES = np.r_[-0.5, -0.15, -0.05, np.arange(0.05, 1.2, 0.05), np.arange(1.2, 3.2, 0.15), 3.4, 3.8, 4.4, 5.2]
"""Metres above the floor. They are closest where seats, beds, tables and counters are."""
_BINS = 600
_LAYERS = 12
_SQUARE = np.cos(np.radians(20))


@dataclass(frozen=True)
class Profile:
    """A room that stands on one side. Lengths are in its height from floor to top, so they have no unit."""

    below: Floats
    """`(_BINS + 1, kinds)` the share of all surface that is of each kind and lies below each level."""
    bottom: float
    """The lowest level. The highest is 1."""
    lengths: Floats
    """`(3,)` its width, its length, and the root of its surface."""

    @classmethod
    def of(cls, room: Standing) -> Self:
        kinds = _kinds(room) * room.shares[:, None]
        bins = np.minimum(room.levels * _BINS, _BINS - 1).astype(int) + 1
        below = np.column_stack([np.bincount(bins, kind, _BINS + 1) for kind in kinds.T]).cumsum(axis=0)
        lengths = np.r_[np.sort((room.high - room.low)[:2]), np.sqrt(room.survey.areas.sum())] / room.headroom
        return cls(below.astype(np.float32), (room.low[2] - room.floor) / room.headroom, lengths)

    def features(self, heights: Floats) -> Floats:
        """`(heights, features)` supposing that the room is so many metres high."""
        places = ((_EDGES / heights[:, None] - self.bottom) / (1 - self.bottom)).clip(0, 1) * (_BINS - 1e-3)
        bins, within = np.divmod(places, 1)
        under, over = self.below[bins.astype(int)], self.below[bins.astype(int) + 1]
        masses = np.diff(under + within[..., None].astype(np.float32) * (over - under), axis=1)
        seen = masses[..., 0].sum(axis=1) + 1e-6
        densities = masses / (seen[:, None] * np.diff(_EDGES)).astype(np.float32)[..., None]
        bands = np.sign(densities) * np.sqrt(np.abs(densities))
        sizes = np.log(heights[:, None] * np.r_[self.lengths, 1] + 0.1).clip(max=3.5) - 1
        return np.column_stack([bands.reshape(len(heights), -1), 2 * sizes, 2 * seen - 1]).astype(np.float32)


def _kinds(room: Standing) -> Floats:
    """`(patches, kinds)` the first is any surface at all."""
    survey, is_level = room.survey, room.is_level
    x, y, z = np.abs(survey.normals).T
    is_square = np.maximum(x, y) > _SQUARE
    is_askew = ~is_square & ~is_level
    # The footprint is cut into columns, and each column into layers.
    side = max(min(room.height, *(room.high - room.low)[:2]) / _LAYERS, 1.5 * float(np.sqrt(survey.areas.mean())))
    east, north = ((survey.points[:, :2] - room.low[:2]) / side + 0.5).astype(np.int64).T
    column = np.unique(east * (1 << 32) + north, return_inverse=True)[1]
    layer = np.minimum(room.levels * _LAYERS, _LAYERS - 1).astype(int)
    upright = np.zeros((column.max() + 1, _LAYERS), bool)
    upright[column[~is_level], layer[~is_level]] = True
    lower, total = (upright.cumsum(axis=1) - upright / 2)[column, layer], upright.sum(axis=1)[column]
    lowest, highest = (each[column] for each in group_bounds(column, room.levels, room.levels, len(upright)))
    is_wall = total > 0.55 * np.quantile(total, 0.9)
    kinds = [
        np.ones(len(layer)),
        is_level & ~is_wall,
        is_level & is_wall,
        is_level & (lower > 0.7 * total + 0.5),
        is_level & (lower < 0.3 * total - 0.5),
        is_level & (lowest < 0.5 / _LAYERS),
        is_level & (highest > 1 - 0.5 / _LAYERS),
        ~is_level & (room.levels > highest - 0.25 / _LAYERS),
        ~is_level & (room.levels < lowest + 0.25 / _LAYERS),
        is_square & is_wall,
        is_square & ~is_wall,
        is_askew & (z < 0.25),
        is_askew & (z >= 0.25),
        2 * (survey.lightness - room.shares @ survey.lightness),
    ]
    return np.column_stack(kinds)
