"""A headset's mesh: the closed, colourless border of the free space, on a coarse grid. Thin things melt away."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from vantage3d.geometry.arrays import Bools, Floats, Ints
from vantage3d.geometry.groups import voxel_of
from vantage3d_training.synthesis.rooms.sensor import ripples, visible
from vantage3d_training.synthesis.sensors.cameras import camera_places

Rng = np.random.Generator
_BORDER = 4
"""Cells round the room."""
_LEVEL = 0.5
_REACH = 0.3
"""Metres within which a point of the mesh is of the nearest object."""
_DENSE_HEIGHTS = (0.03, 2.2)
"""Between these a vertex gives two points on its faces. The bare floor and ceiling need only one."""


def headset_mesh(rng: Rng, points: Floats, is_object: Bools, is_wall: Bools) -> tuple[Floats, Ints]:
    """Points on the mesh, each with the row of the nearest of `points`; -1 on the shell that closes the room."""
    cell = rng.uniform(0.045, 0.06)
    ceiling = max(float(np.quantile(points[:, 2], 0.999)) - 0.05, 2.3 + rng.exponential(0.4))
    rows = np.unique(voxel_of(points, cell / 2), return_index=True)[1]
    rows = rows[(points[rows, 2] > -0.15) & (points[rows, 2] < ceiling + cell)]
    points, is_object, is_wall = points[rows], is_object[rows], is_wall[rows]
    corner = np.r_[points[:, :2].min(axis=0), 0] - _BORDER * cell
    shape = tuple(((np.r_[points[:, :2].max(axis=0), ceiling] - corner) / cell).astype(int) + _BORDER)

    def counted(chosen: Bools) -> Floats:
        cells = np.ravel_multi_index(tuple(((points[chosen] - corner) / cell).astype(int).T), shape)
        return np.bincount(cells, minlength=np.prod(shape)).reshape(shape).astype(np.float32)

    plan = ndimage.binary_closing(np.pad(counted(np.ones(len(points), bool)).any(axis=2), 8), iterations=7)
    plan = ndimage.binary_fill_holes(plan)[8:-8, 8:-8]
    if rng.random() < 0.6:  # the headset closes the room with flat walls
        plan = np.outer(plan.mean(axis=1) > 0.3, plan.mean(axis=0) > 0.3)
    is_indoors = plan & ((counted(is_wall) > 0).sum(axis=2) < 0.5 / cell)
    is_free = ndimage.binary_opening(is_indoors, iterations=2)[..., None] & _in_sight(rng, points, corner, cell, shape)
    is_free[..., :_BORDER] = is_free[..., -_BORDER:] = False
    matter = np.minimum(counted(is_object) / 4, 1.2) * np.float32(rng.uniform(1.7, 2.6))
    field = ndimage.gaussian_filter(np.maximum(matter, ~is_free), rng.uniform(0.85, 1.25), truncate=2.5)
    vertices, inward = _border(field)
    vertices = corner + (vertices + 0.5) * cell
    gaps, nearest = KDTree(points).query(vertices, eps=0.3, distance_upper_bound=_REACH)
    sources = np.where((vertices[:, 2] < 0.03) | (gaps == np.inf), len(rows), nearest)
    on_object = np.r_[is_object, False][sources]
    # A blurred surface is fatter than it was.
    vertices += inward * (on_object * rng.uniform(0, 0.035))[:, None]
    bumps = rng.uniform(0.002, 0.01) * ripples(rng, vertices, 0.3)[:, 0]
    vertices += inward * (bumps * (on_object | (ripples(rng, vertices, 2.5)[:, 0] > rng.uniform(0, 1.5))))[:, None]
    copies = np.repeat(np.arange(len(vertices)), 1 + np.digitize(vertices[:, 2], _DENSE_HEIGHTS) % 2)
    spread = rng.uniform(-cell / 2, cell / 2, (len(copies), 3))
    spread -= inward[copies] * np.einsum("nc,nc->n", spread, inward[copies])[:, None]
    return vertices[copies] + spread, np.where(on_object, np.r_[rows, -1][sources], -1)[copies]


def _in_sight(rng: Rng, points: Floats, corner: Floats, cell: float, shape: tuple[int, ...]) -> Bools:
    """Which cells a wearer saw into. What nobody saw, such as the inside of a couch, is solid."""
    coarse = -(-np.array(shape) // 2)
    places = corner + (np.indices(coarse).reshape(3, -1).T + 0.5) * 2 * cell
    is_low = places[:, 2] < 1.3
    cameras = camera_places(rng, points, 7 + len(points) // 12_000, (0.5, 1.7))
    occluders = points[np.unique(voxel_of(points, 0.04), return_index=True)[1]]
    seen = np.ones(len(places), bool)
    seen[is_low] = visible(np.r_[occluders, places[is_low]], cameras, len(occluders))[len(occluders) :]
    # Far from any surface it is a gap between the cameras, which a wearer would have walked into.
    unseen = np.flatnonzero(~seen)
    seen[unseen] = KDTree(occluders[occluders[:, 2] > 0.15]).query(places[unseen], distance_upper_bound=0.4)[0] > 1
    grid = ndimage.binary_dilation(seen.reshape(coarse))
    return np.asarray(grid.repeat(2, 0).repeat(2, 1).repeat(2, 2)[: shape[0], : shape[1], : shape[2]])


def _border(field: Floats) -> tuple[Floats, Floats]:
    """Where the largest free space meets matter along the grid's edges, and the unit direction into the matter."""
    spaces = ndimage.label(field < _LEVEL)[0]
    is_free = spaces == np.bincount(spaces.ravel(), minlength=2)[1:].argmax() + 1
    slopes = np.array(np.gradient(field))
    vertices, normals = [], []
    for axis, step in enumerate(np.eye(3, dtype=int)):
        starts = np.argwhere(np.diff(is_free, axis=axis))
        one, other = tuple(starts.T), tuple((starts + step).T)
        share = ((_LEVEL - field[one]) / (field[other] - field[one]))[:, None]
        vertices.append(starts + share * step)
        ends = [slopes[:, *end].T for end in (one, other)]
        normals.append((1 - share) * ends[0] + share * ends[1])
    inward = np.concatenate(normals)
    return np.concatenate(vertices), inward / (np.linalg.norm(inward, axis=1, keepdims=True) + 1e-9)
