"""A sample of a cloud's surfaces, without its strays. Nothing here depends on the cloud's order, pose or scale."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from vantage3d.clouds.cloud import Cloud
from vantage3d.errors import InvalidInput
from vantage3d.geometry.arrays import Bools, Floats, Ints
from vantage3d.geometry.hashing import hashed, uniform
from vantage3d.geometry.own_axes import OwnAxes
from vantage3d.machine import usable_cores
from vantage3d.scene.orientation.sampling import sample

_FEWEST_POINTS = 200
_SAMPLE_POINTS = 24_000
_NEIGHBOURS = 16


@dataclass(frozen=True)
class Survey:
    """Patches of surface."""

    points: Floats
    """`(n, 3)`"""
    normals: Floats
    """`(n, 3)` unit vectors, of either sign."""
    areas: Floats
    """`(n,)` how much surface each stands for, so that the dense spot under a laser scanner counts for no more."""
    flatness: Floats
    """`(n,)` from 1 on a plane to 0 in a bush."""
    lightness: Floats
    """`(n,)` from 0 for black to 1 for white; all alike in a scan without colour."""

    def along(self, axes: Floats) -> Self:
        """The same patches in the coordinates of three orthogonal unit rows."""
        return replace(self, points=self.points @ axes.T, normals=self.normals @ axes.T)

    def take(self, rows: Ints | Bools | slice) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    def span(self, axis: int, tail: float = 0.005) -> tuple[float, float]:
        """The lowest and highest coordinate, but for a share of the surface at each end."""
        low, high = np.quantile(self.points[:, axis], [tail, 1 - tail], weights=self.areas, method="inverted_cdf")
        return float(low), float(high)


def no_room(cause: str) -> InvalidInput:
    return InvalidInput(f"The cloud does not look like a room: {cause}.", code="not_a_room")


def survey_surfaces(cloud: Cloud, own: OwnAxes) -> Survey:
    """Survey a cloud, in its own coordinates."""
    survey = _survey(sample(cloud, own, _SAMPLE_POINTS))
    broad = np.quantile(survey.areas, 0.5, weights=survey.areas, method="inverted_cdf")
    if broad < 2.5 * np.median(survey.areas):
        return survey
    # Most of a tripod scanner's points lie at its feet. Sample again, evenly over the surfaces that were found.
    pool = sample(cloud, own, 10 * _SAMPLE_POINTS)
    gaps, nearest = KDTree(survey.points).query(pool.points, distance_upper_bound=30 * np.sqrt(broad))
    areas = np.append(survey.areas, 0)[nearest]
    probabilities = np.where(gaps < 8 * np.sqrt(areas), areas / broad, 0)
    draws = uniform(hashed(own.draws(pool.points)[:, None]))
    rows = np.flatnonzero(draws < probabilities)
    return _survey(pool.take(np.sort(rows[np.argsort(draws[rows] / probabilities[rows])[:_SAMPLE_POINTS]])))


def _survey(cloud: Cloud) -> Survey:
    points = cloud.points
    if len(points) < _FEWEST_POINTS:
        raise no_room(f"it has only {len(points)} distinct points, and a room takes {_FEWEST_POINTS} or more")
    distances, neighbours = KDTree(points, leafsize=16, balanced_tree=False).query(
        points, _NEIGHBOURS, workers=usable_cores()
    )
    radii = distances[:, -1]
    usual = np.median(radii)
    if usual == 0:
        raise no_room("its points are too close together to measure")
    patches = (points.take(neighbours, axis=0) - points[:, None]) / usual
    patches -= np.einsum("nkc->nc", patches)[:, None] / _NEIGHBOURS
    spreads, directions = np.linalg.eigh(patches.transpose(0, 2, 1) @ patches)
    flatness = (1 - 3 * spreads[:, 0] / np.maximum(spreads[:, 1], 1e-9)).clip(0, 1) * (spreads[:, 1] > 1e-6)
    # A sparse patch is a far wall if it is flat, and noise if it is not.
    is_surface = radii < np.minimum(usual * np.where(flatness > 0.8, 15, 3), 2.5 * np.median(radii[neighbours], axis=1))
    kept = _belongs_to_room(points, is_surface, distances, neighbours)
    if np.count_nonzero(kept) < _FEWEST_POINTS // 2:
        raise no_room("its points make no surfaces")
    areas = np.pi * np.minimum(radii, usual * (1.3 + 4 * flatness**4)) ** 2 / _NEIGHBOURS
    lightness = np.zeros(len(points)) if cloud.colors is None else cloud.colors.mean(axis=1) / 255
    return Survey(points[kept], directions[kept, :, 0], areas[kept], flatness[kept], lightness[kept])


def _belongs_to_room(points: Floats, is_surface: Bools, distances: Floats, neighbours: Ints) -> Bools:
    """Keep the large connected pieces and what lies near them; not lone points, a thin sky or a far clump."""
    radii = distances[:, -1]
    is_link = is_surface[:, None] & (distances < (1.5 * radii * is_surface).take(neighbours))
    ends, starts = neighbours[is_link], np.append(0, is_link.sum(axis=1).cumsum())
    links = csr_array((np.ones(len(ends)), ends, starts), shape=(len(points),) * 2)
    _, piece = connected_components(links, directed=False)
    counts, areas = np.bincount(piece), np.bincount(piece, radii**2)
    is_dense = np.bincount(piece, radii < 3 * np.median(radii)) > 0.3 * counts
    is_solid = is_dense & (counts >= _NEIGHBOURS // 2)
    is_large = is_solid & (areas >= 0.1 * areas[is_solid].max(initial=0))
    kept, doubtful = is_large[piece], (is_solid & ~is_large)[piece]
    if doubtful.any():
        gaps, _ = KDTree(points[kept][::8]).query(points[doubtful])
        kept[doubtful] = gaps < 0.25 * np.sqrt(np.pi * areas[is_large].max() / _NEIGHBOURS)
    return np.asarray(kept)
