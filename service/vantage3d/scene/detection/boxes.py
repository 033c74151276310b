"""Upright boxes around points, and the points inside boxes."""

import numpy as np
from scipy.spatial import KDTree

from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.geometry.upright import hull_sizes, turn
from vantage3d.scene.table import ObjectTable

_YAWS = np.radians(np.arange(-45, 45, 3))
_ALONG_AND_ACROSS = np.column_stack([np.cos(_YAWS), np.sin(_YAWS), -np.sin(_YAWS), np.cos(_YAWS)]).reshape(-1, 2)
_WORTH_TURNING = 0.72
"""A box is turned only where that shrinks its footprint to this share: the walls' direction is the better guess."""
_THINNEST = 0.02
_MARGIN = 0.03
"""Metres by which a point may lie outside a caller's box."""


def upright_box(points: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats, float]:
    """The centre, size and yaw of an object, from its points and its estimated axis-aligned bounds."""
    center, size = (low + high) / 2, np.maximum(high - low, _THINNEST)
    offsets = points[:, :2] - center[:2]
    lengths = np.ptp(_ALONG_AND_ACROSS @ offsets.T, axis=1).reshape(-1, 2) + _THINNEST
    footprints = (lengths + 0.06).prod(axis=1)
    best = int(footprints.argmin())
    if footprints[best] > _WORTH_TURNING * footprints[len(_YAWS) // 2]:
        return center, size, 0.0
    turned = np.append(lengths[best], size[2])
    # Real corners are round, so the tightest turned box sticks out of the bounds. Meet them half way.
    turned[:2] *= (size[:2] / hull_sizes(turned[None], _YAWS[[best]])[0, :2]).prod() ** 0.25
    return center, turned, float(_YAWS[best])


def points_inside(points: Floats, table: ObjectTable) -> list[Ints]:
    """The points in each box."""
    tree = KDTree(points, balanced_tree=False, compact_nodes=False)
    found = []
    for center, size, yaw in zip(table.centers, table.sizes, table.yaws, strict=True):
        near = np.array(tree.query_ball_point(center, np.linalg.norm(size / 2 + _MARGIN)), dtype=np.intp)
        found.append(near[(np.abs(turn(points[near] - center, -yaw)) <= size / 2 + _MARGIN).all(axis=1)])
    return found
