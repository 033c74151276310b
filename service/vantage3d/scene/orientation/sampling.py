"""A sample of a cloud that its order does not change, and that its pose, unit and rounding hardly do."""

import numpy as np

from vantage3d.clouds.cloud import Cloud
from vantage3d.geometry.groups import group_sums
from vantage3d.geometry.hashing import hashed, lowest
from vantage3d.geometry.own_axes import OwnAxes


def sample(cloud: Cloud, own: OwnAxes, count: int) -> Cloud:
    """The means of up to `count` of the cloud's cells, in an order that looks random."""
    draws = own.draws(cloud.points)
    rows = lowest(draws, count)
    values = cloud.points[rows] - own.center
    sides = (own.cells(cloud.points[rows]) < 0) @ (1, 2, 4)
    if cloud.colors is not None:
        values = np.column_stack([values, cloud.colors[rows]])
    keys = draws[rows] & ~np.uint64(7) | sides.astype(np.uint64)
    order = np.argsort(hashed(values))
    cells = np.unique(keys[order], return_inverse=True)[1]
    sizes = np.bincount(cells)[:, None]
    means = (group_sums(cells, values[order], len(sizes)) / sizes)[:count]
    return Cloud(means[:, :3] + own.center, None if cloud.colors is None else means[:, 3:].round().astype(np.uint8))
