"""VPP-Net's grid of viewpoints, 10 by 10 places over a room's bounds and 36 headings, and where a person can stand."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vantage3d.geometry.arrays import Bools, Floats
from vantage3d.geometry.axes import RoomAxes


def _square_grid(steps: Floats) -> Floats:
    return np.stack(np.meshgrid(steps, steps, indexing="ij"), axis=-1).reshape(-1, 2)


GRID = 10
HEADINGS = np.radians(np.arange(0, 360, 10))
CELLS = _square_grid((np.arange(GRID) + 0.5) * 2 / GRID - 1)
"""`(100, 2)` from -1 to 1: times a room's half extent, the places' offsets from its middle."""

_FINE_STEPS = np.linspace(-0.95, 0.95, 2 * GRID)
"""Twice as fine as the cells, which may all fall on furniture."""
_FINE_PLACES = _square_grid(_FINE_STEPS)
_NEAR = 0.9
_CLEARANCE = 0.12
_STEP_OVER = 0.3
_HEAD_ROOM = 1.5
_SIGHT = 0.85
"""Of the way to a thing, the share in which a wall hides it."""


def is_free(places: Floats, boxes: Floats, clearance: float = 0) -> Bools:
    """Whether a person could stand at each of `(m, 2)` places, among `(n, 6)` axis-aligned boxes on a floor at 0."""
    along_x, along_y = _blocked(places, _reaching(boxes, places, clearance), clearance)
    return np.asarray(~(along_x & along_y).any(axis=0))


def _blocked(places: Floats, boxes: Floats, clearance: float) -> tuple[Bools, Bools]:
    """`(n, m)` whether a box that is in a person's way spans a place's x, and its y."""
    x, y, z, length, width, height = boxes.T[:, :, None]
    in_the_way = (z + height / 2 > _STEP_OVER) & (z - height / 2 < _HEAD_ROOM)
    along_x = np.abs(places[:, 0] - x) < length / 2 + clearance
    return along_x & in_the_way, np.abs(places[:, 1] - y) < width / 2 + clearance


def _reaching(boxes: Floats, places: Floats, margin: float) -> Floats:
    """Those that come so near to the rectangle round the places."""
    nearest = boxes[:, :2].clip(places.min(axis=0, initial=np.inf), places.max(axis=0, initial=-np.inf))
    return np.asarray(boxes[(np.abs(boxes[:, :2] - nearest) <= boxes[:, 3:5] / 2 + margin).all(axis=1)])


def is_unwalled(places: Floats, sights: Floats, walls: Floats) -> Bools:
    """`(m, k)` whether each of `(m, 2)` places sees each of `(k, 2)` points past `(n, 6)` walls.

    A wall that the point is on or just behind, as a window may be, hides nothing.
    """
    rays = (sights - places[:, None]).T[..., None]
    rays = np.where(rays == 0, 1e-9, rays)
    middles = (walls.T[:2, None, None] - places.T[:, None, :, None]) / rays
    halves = walls.T[3:5, None, None] / np.abs(2 * rays)
    enters, leaves = np.maximum(*middles - halves), np.minimum(*middles + halves)
    return np.asarray(~((enters > 0) & (enters < leaves) & (leaves < _SIGHT)).any(axis=-1).T)


@dataclass(frozen=True)
class FreeFloor:
    """Where in a room a speaker can stand, whatever is said."""

    half_extent: Floats
    furniture: Floats
    walls: Floats
    cells: NDArray[np.complexfloating[Any]]
    """Where `CELLS` are, as x + yi."""
    places: Floats
    free: Bools
    """Whether each place is clear of the furniture."""
    nearness: Floats
    """`(2, steps, GRID)` of the places to the cells, along x and along y."""

    @classmethod
    def of(cls, boxes: Floats, axes: RoomAxes) -> Self:
        """By shape, since a caller's labels may be any words: whatever is tall, long and thin is a wall.

        A box as large as an uneven floor's, or as that of walls round a corner, is mostly air.
        """
        half_extent = axes.half_extent
        short = boxes[:, 3:5].min(axis=1)
        long = boxes[:, 3:5].max(axis=1)
        is_tall = boxes[:, 5] > _HEAD_ROOM
        walls = boxes[is_tall & (short < 0.5) & (long > 1)]
        furniture = boxes[(short < 2.5) & ~(is_tall & (short > 0.9) & (long > 2))]
        along_x, along_y = _blocked(_FINE_STEPS[:, None] * half_extent, furniture, _CLEARANCE)
        free = ~(along_x.T @ along_y).ravel()
        to_cells = half_extent[:, None, None] * (_FINE_STEPS[:, None] - CELLS[:GRID, 1])
        nearness = np.exp(-np.square(to_cells / _NEAR) / 2)
        cells = CELLS * half_extent @ (1, 1j)
        return cls(half_extent, furniture, walls, cells, _FINE_PLACES * half_extent, free, nearness)

    def has_room_at(self, places: Floats) -> Bools:
        return is_free(places, self.furniture, _CLEARANCE)

    def sees(self, places: Floats, target: Floats) -> Bools:
        """Whether each place is on the same side of the walls as a box."""
        sight = target[None, :2]
        return is_unwalled(places, sight, _reaching(self.walls, np.concatenate([places, sight]), 0))[:, 0]
