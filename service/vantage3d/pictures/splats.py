"""Points as pixels: each a disc that just closes the surface, the nearest in front."""

import math

import numpy as np
from scipy.ndimage import distance_transform_edt, gaussian_filter, maximum_filter, minimum_filter

from vantage3d.geometry.arrays import Bools, Bytes, Floats, Ints
from vantage3d.pictures.cameras import NEAR, Camera

_VOXEL = 0.12
_RADIUS_PER_SPACING = 0.95
_WIDEST = 0.02
"""The largest radius, as a share of the picture's side."""
_SHADOW_REACH = 0.012
_DEEPEST_SHADOW = 0.5


def spacing_of(points: Floats) -> float:
    """The usual distance between neighbours, from the area of the voxels that the surfaces pass through."""
    voxels = np.floor(points / _VOXEL).astype(np.int64) @ [2**40, 2**20, 1]
    return _VOXEL * math.sqrt(len(np.unique(voxels)) / len(points))


def splat(camera: Camera, points: Floats, colors: Floats, spacing: float, background: tuple[int, int, int]) -> Bytes:
    """A `(side, side, 3)` picture. Hollows are darkened, which shows shapes even where there is no colour."""
    seen = camera.see(points)
    ahead = np.flatnonzero(seen[:, 2] >= NEAR)
    order = ahead[np.argsort(seen[ahead, 2])]
    seen, colors = seen[order], colors[order]
    radii = np.clip(_RADIUS_PER_SPACING * spacing * camera.pixels_per_metre(seen), 1, _WIDEST * camera.side)
    nearest = _first_discs(camera.pixels(seen), radii, camera.side)
    nearest = _without_pinholes(nearest, nearest < len(seen), round(_WIDEST * camera.side))
    covered = nearest < len(seen)
    depths = np.append(seen[:, 2], 0)[nearest]
    blurred, weights = (gaussian_filter(part, _SHADOW_REACH * camera.side) for part in (depths, covered * 1.0))
    hollows = depths[covered] - blurred[covered] / weights[covered]
    picture = np.full((camera.side, camera.side, 3), background, dtype=np.uint8)
    picture[covered] = colors[nearest[covered]] * (1 - np.clip(1.6 * (hollows - 0.01), 0, _DEEPEST_SHADOW))[:, None]
    return picture


def _without_pinholes(values: Ints, covered: Bools, width: int) -> Ints:
    """Gaps narrower than `width` pixels take the nearest covered pixel's value."""
    closed = minimum_filter(maximum_filter(covered, width | 1), width | 1)
    rows, columns = distance_transform_edt(~covered, return_distances=False, return_indices=True)
    return np.where(closed, values[rows, columns], values)


def _first_discs(centers: Floats, radii: Floats, side: int) -> Ints:
    """For each pixel the first disc that covers it, or the count of discs. `radii` do not rise along the list."""
    reach = math.ceil(_WIDEST * side) + 1
    inside = np.flatnonzero(((centers > -reach) & (centers < side + reach)).all(axis=1))
    width = side + 4 * reach
    cells = (centers[inside] + 2 * reach).astype(np.intp) @ [1, width]
    first, falling = np.full(width * width, len(centers)), -radii[inside]
    for row, column in np.ndindex(2 * reach + 1, 2 * reach + 1):
        wide_enough = np.searchsorted(falling, -math.hypot(row - reach, column - reach), "right")
        np.minimum.at(first, cells[:wide_enough] + (row - reach) * width + column - reach, inside[:wide_enough])
    return first.reshape(width, width)[2 * reach : -2 * reach, 2 * reach : -2 * reach]
