"""Boxes that stand upright in the room frame, many at a time."""

import numpy as np

from vantage3d.geometry.arrays import Floats


def turn(points: Floats, radians: float) -> Floats:
    """Turn `(..., 2)` or `(..., 3)` points counter-clockwise about the z axis."""
    cos, sin = np.cos(radians), np.sin(radians)
    turned = np.array(points, dtype=np.float64)
    turned[..., 0] = cos * points[..., 0] - sin * points[..., 1]
    turned[..., 1] = sin * points[..., 0] + cos * points[..., 1]
    return turned


def hull_sizes(sizes: Floats, yaws: Floats) -> Floats:
    """The `(n, 3)` sizes of the axis-aligned hulls of boxes turned by `yaws`."""
    cos, sin = np.abs(np.cos(yaws)), np.abs(np.sin(yaws))
    x, y, z = sizes.T
    return np.stack([cos * x + sin * y, sin * x + cos * y, z], axis=1)


def aligned_iou(centers: Floats, sizes: Floats, other_centers: Floats, other_sizes: Floats) -> Floats:
    """The `(n, m)` intersection over union of two sets of axis-aligned boxes."""
    return paired_iou(centers[:, None], sizes[:, None], other_centers, other_sizes)


def paired_iou(centers: Floats, sizes: Floats, other_centers: Floats, other_sizes: Floats) -> Floats:
    """The same of each box with its counterpart. The arrays broadcast."""
    low = np.maximum(centers - sizes / 2, other_centers - other_sizes / 2)
    high = np.minimum(centers + sizes / 2, other_centers + other_sizes / 2)
    shared = np.clip(high - low, 0, None).prod(axis=-1)
    union = sizes.prod(axis=-1) + other_sizes.prod(axis=-1) - shared
    return np.asarray(shared / np.maximum(union, 1e-12))
