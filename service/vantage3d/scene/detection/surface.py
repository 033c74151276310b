"""A cloud at one density, with a normal and neighbours for each sample."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from vantage3d.clouds.cloud import Cloud
from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.geometry.groups import group_sums, voxel_of

VOXEL = 0.03
"""Metres. A denser cloud is averaged down to this."""
_NEIGHBOURS = 12
_LINKS = 5
ROWS, COLUMNS = (0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)
"""The order in which a symmetric 3 x 3 matrix is kept as six numbers: xx, yy, zz, xy, xz, yz."""


@dataclass(frozen=True)
class Surface:
    """One sample for each occupied voxel."""

    points: Floats
    """`(n, 3)`"""
    colors: Floats | None
    """`(n, 3)` RGB, 0-1."""
    normals: Floats
    """`(n, 3)` unit vectors of either sign."""
    areas: Floats
    """`(n,)` the square metres that each sample stands for."""
    links: Ints
    """`(n, k)` each sample's nearest others; itself where they are too far to be the same surface."""
    sample_of: Ints
    """`(cloud points,)` the sample that each point of the cloud went into."""

    @classmethod
    def from_cloud(cls, cloud: Cloud, *, threads: int = 1) -> Self:
        """The surface of a cloud with at least one point."""
        sample_of = voxel_of(cloud.points, VOXEL)
        counts = np.bincount(sample_of)[:, None]
        points = (group_sums(sample_of, cloud.points, len(counts)) / counts).astype(np.float32)
        colors = None
        if cloud.colors is not None and np.ptp(cloud.colors, axis=0).any():  # one colour everywhere says nothing
            colors = (group_sums(sample_of, cloud.colors / 255, len(counts)) / counts).astype(np.float32)
        tree = KDTree(points, leafsize=16, balanced_tree=False)
        ranks = np.minimum(np.arange(1, _NEIGHBOURS + 1), len(points))
        distances, nearest = tree.query(points, ranks, workers=threads)
        offsets = points.take(nearest, axis=0)
        offsets -= np.einsum("nkc->nc", offsets)[:, None] / _NEIGHBOURS
        normals = least_axes((offsets.transpose(0, 2, 1) @ offsets)[:, ROWS, COLUMNS])
        reach = np.clip(distances[:, -1], VOXEL, 2.5 * np.median(distances[:, -1]) + VOXEL)
        links = np.where(distances[:, 1 : _LINKS + 1] <= reach[:, None], nearest[:, 1 : _LINKS + 1], nearest[:, :1])
        return cls(points, colors, normals, (np.pi * reach**2 / _NEIGHBOURS).astype(np.float32), links, sample_of)


def outer(vectors: Floats) -> Floats:
    """The six numbers of each vector's product with itself, which are the same for both of its signs."""
    return np.stack([vectors[:, row] * vectors[:, column] for row, column in zip(ROWS, COLUMNS, strict=True)], axis=1)


def least_axes(matrices: Floats) -> Floats:
    """The unit eigenvector of least eigenvalue of `(n, 6)` covariances; +z where they span no plane.

    The adjugate has the same eigenvectors in the opposite order, so powers of it converge on that one. This is ten
    times as fast as LAPACK on matrices so small.
    """
    xx, yy, zz, xy, xz, yz = (matrices / (matrices[:, :3].sum(axis=1, keepdims=True) + 1e-20)).T.astype(np.float64)
    a, b, c = yy * zz - yz * yz, xx * zz - xz * xz, xx * yy - xy * xy + 1e-7
    d, e, f = xz * yz - xy * zz, xy * yz - xz * yy, xy * xz - xx * yz
    for _ in range(3):
        a, b, c, d, e, f = (
            a * a + d * d + e * e,
            d * d + b * b + f * f,
            e * e + f * f + c * c,
            a * d + d * b + e * f,
            a * e + d * f + e * c,
            d * e + b * f + f * c,
        )
    axes = np.where((a > b) & (a > c), [a, d, e], np.where(b > c, [d, b, f], [e, f, c]))
    return np.asarray((axes / np.maximum(np.sqrt((axes**2).sum(axis=0)), 1e-150)).T, dtype=np.float32)
