"""Points in groups: voxels, and sums and bounds by group."""

import numpy as np
from scipy.sparse import csr_array

from vantage3d.geometry.arrays import Floats, Ints


def voxel_of(points: Floats, size: float) -> Ints:
    """The number, from 0, of each point's occupied voxel."""
    x, y, z = np.floor(points / size).astype(np.int64).T + (1 << 20)
    return np.unique(x << 42 | y << 21 | z, return_inverse=True)[1]


def group_sums(groups: Ints, values: Floats, count: int) -> Floats:
    """The `(count, k)` sums of `(n, k)` values by group."""
    if values.shape[1] <= 2:  # building the matrix would take longer than the sums
        return np.stack([np.bincount(groups, column, count) for column in values.T], axis=1, dtype=values.dtype)
    members = csr_array((np.ones(len(groups), values.dtype), groups, np.arange(len(groups) + 1)), (len(groups), count))
    return np.asarray(members.T @ values)


def group_bounds(groups: Ints, lows: Floats, highs: Floats, count: int) -> tuple[Floats, Floats]:
    """The least of `lows` and the greatest of `highs` in each group. No group may be empty."""
    order = np.argsort(groups)
    starts = np.searchsorted(groups[order], np.arange(count))
    return np.minimum.reduceat(lows[order], starts), np.maximum.reduceat(highs[order], starts)
