"""VPP-Net's grid of viewpoints: 10 by 10 places over a room's bounds, and 36 headings."""

import numpy as np

from vantage3d.geometry.arrays import Bools, Floats

GRID = 10
HEADINGS = np.radians(np.arange(0, 360, 10))
_STEPS = (np.arange(GRID) + 0.5) * 2 / GRID - 1
CELLS = np.stack(np.meshgrid(_STEPS, _STEPS, indexing="ij"), axis=-1).reshape(-1, 2)
"""`(100, 2)` from -1 to 1: times a room's reach, the places' offsets from its middle."""

_STEP_OVER = 0.3
_HEAD_ROOM = 1.5


def is_free(places: Floats, boxes: Floats, clearance: float = 0) -> Bools:
    """Whether a person could stand at each of `(m, 2)` places, among `(n, 6)` axis-aligned boxes on a floor at 0."""
    x, y, z, length, width, height = boxes.T[:, :, None]
    in_the_way = (z + height / 2 > _STEP_OVER) & (z - height / 2 < _HEAD_ROOM)
    inside = (np.abs(places[:, 0] - x) < length / 2 + clearance) & (np.abs(places[:, 1] - y) < width / 2 + clearance)
    return np.asarray(~(inside & in_the_way).any(axis=0))


def is_unwalled(places: Floats, sights: Floats, walls: Floats) -> Bools:
    """`(m, k)` whether each of `(m, 2)` places sees each of `(k, 2)` points past `(n, 6)` walls.

    A wall that the point is on or just behind, as a window may be, hides nothing.
    """
    rays = sights - places[:, None]
    rays = np.where(rays == 0, 1e-9, rays)[:, :, None]
    crossings = [(walls[:, :2] + side * walls[:, 3:5] / 2 - places[:, None, None]) / rays for side in (-1, 1)]
    near, far = np.minimum(*crossings), np.maximum(*crossings)
    enters, leaves = np.maximum(near[..., 0], near[..., 1]), np.minimum(far[..., 0], far[..., 1])
    return np.asarray(~((enters > 0) & (enters < leaves) & (leaves < 0.85)).any(axis=-1))
