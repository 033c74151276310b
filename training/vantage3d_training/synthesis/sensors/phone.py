"""A phone's mesh: smooth and single-layered, with round edges and no fine relief."""

import numpy as np

from vantage3d.clouds.cloud import Cloud
from vantage3d.geometry.groups import group_sums, voxel_of
from vantage3d.scene.detection.surface import least_axes, outer

_GRIDS = 3


def smoothed(rng: np.random.Generator, cloud: Cloud) -> Cloud:
    """Each point, drawn onto the planes that fit its surroundings."""
    points = cloud.points.astype(np.float32)
    cell = rng.uniform(0.06, 0.15)
    pulls = np.zeros_like(points)
    for shift in range(_GRIDS):
        cells = voxel_of(points + shift * cell / _GRIDS, cell)
        counts = np.bincount(cells).astype(np.float32)[:, None]
        offsets = points - (group_sums(cells, points, len(counts)) / counts)[cells]
        normals = least_axes(group_sums(cells, outer(offsets), len(counts)))[cells]
        pulls -= normals * np.einsum("nc,nc->n", offsets, normals)[:, None] / _GRIDS
    return Cloud(points + pulls, cloud.colors)
