"""Where in a scanned room a camera can be."""

import numpy as np
from scipy.spatial import KDTree

from vantage3d.geometry.arrays import Floats

_SAMPLE = 3000
_TRIES = 12
_CLEARANCE = 0.35


def camera_places(rng: np.random.Generator, points: Floats, count: int, heights: tuple[float, float]) -> Floats:
    """Places within the room, clear of its surfaces as far as there are such."""
    sample = points[rng.integers(len(points), size=_SAMPLE)]
    low, high = np.quantile(sample[:, :2], [0.1, 0.9], axis=0)
    places = rng.uniform((*low, heights[0]), (*high, heights[1]), (_TRIES * count, 3))
    is_cramped = KDTree(sample).query(places)[0] < _CLEARANCE
    is_outside = KDTree(sample[:, :2]).query(places[:, :2])[0] > _CLEARANCE
    return np.asarray(places[np.argsort(is_cramped + 2 * is_outside, kind="stable")[:count]])
