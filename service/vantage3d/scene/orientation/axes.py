"""The three directions, at right angles, that a room's surfaces face."""

import numpy as np

from vantage3d.geometry.arrays import Floats
from vantage3d.scene.orientation.standing import Standing
from vantage3d.scene.orientation.survey import Survey, no_room

_FACING = np.cos(np.radians(15))
_LEAST_ALIGNED = 0.22
"""The least share of a room's surface that faces along its axes. Of random normals, 0.10 do."""
_HEADING_BINS = 90


def surface_axes(survey: Survey) -> Floats:
    """Three orthogonal unit rows. One is the vertical, since floors face along it and walls across it."""
    normals, weights = survey.normals[:4000], (survey.areas * survey.flatness)[:4000]
    seeds = normals[:300]
    support = _kernel(seeds @ normals.T, 10) @ weights
    trials = []
    for _ in range(4):
        seed = seeds[support.argmax()]
        support[np.abs(seeds @ seed) > _FACING] = -1
        trials.append(_refine(_axes_around(seed, normals, weights), normals, weights, (12, 8)))
    best = max(trials, key=lambda axes: float(_kernel(axes @ normals.T, 8).sum(axis=0) @ weights))
    return _refine(best, survey.normals, survey.areas * survey.flatness, (8, 6, 5, 5))


def axes_with_vertical(survey: Survey, up: Floats) -> Floats:
    """The walls' two directions at right angles to `up`, and then `up`."""
    return _axes_around(up, survey.normals, survey.areas * survey.flatness)


def check_is_room(room: Standing) -> None:
    """Refuse a survey, given along its axes, that has no planes or only one."""
    shares = room.shares @ (np.abs(room.survey.normals) > _FACING)
    if shares.sum() < _LEAST_ALIGNED:
        raise no_room("it has no floor, walls or other flat surfaces that face the same way")
    lengths = np.sort(room.high - room.low)
    if lengths[1] <= 0.002 * lengths[2]:
        raise no_room("it is a single line. If x and y are degrees of longitude and latitude, project them first")
    if shares.max() > 0.97 or lengths[0] <= 0.01 * lengths[1]:
        raise no_room("it is a single plane")


def _kernel(cosines: Floats, degrees: float) -> Floats:
    """A bell curve of the angle to the nearer of a direction and its opposite."""
    return np.asarray(np.exp((np.abs(cosines) - 1) / np.radians(degrees) ** 2))


def _axes_around(pole: Floats, normals: Floats, weights: Floats) -> Floats:
    across = np.cross(pole, normals[np.abs(normals @ pole).argmin()])
    if np.linalg.norm(across) < 0.1:  # Every surface faces the pole, so any direction across it will do.
        across = np.cross(pole, np.eye(3)[np.abs(pole).argmin()])
    first = across / np.linalg.norm(across)
    second = np.cross(pole, first)
    # Four times the heading is the same for all four walls.
    angles = 4 * np.arctan2(normals @ second, normals @ first)
    weights = weights * np.exp(-(((normals @ pole) / 0.25) ** 2))
    votes = np.bincount(np.rint(angles / (2 * np.pi) * _HEADING_BINS).astype(int) % _HEADING_BINS, weights)
    centers = np.arange(len(votes)) * 2 * np.pi / _HEADING_BINS
    sharpness = 1 / np.radians(4 * 5) ** 2
    angle = centers[(np.exp(sharpness * np.cos(centers[:, None] - centers)) @ votes).argmax()]
    for _ in range(6):
        near = weights * np.exp(sharpness * (np.cos(angles - angle) - 1))
        angle = np.arctan2(near @ np.sin(angles), near @ np.cos(angles))
    x = np.cos(angle / 4) * first + np.sin(angle / 4) * second
    return np.stack([x, np.cross(pole, x), pole])


def _refine(axes: Floats, normals: Floats, weights: Floats, widths_deg: tuple[float, ...]) -> Floats:
    """Turn the axes, together, toward the mean of the normals near each."""
    for width in widths_deg:
        cosines = axes @ normals.T
        pulls = (_kernel(cosines, width) * np.sign(cosines) * weights) @ normals
        left, _, right = np.linalg.svd(pulls + 1e-6 * weights.sum() * axes)
        axes = left @ right
    return axes
