"""A simulated depth camera, carried about a room, and the fusion of its frames."""

from dataclasses import dataclass

import numpy as np

from vantage3d.geometry.arrays import Bools, Floats
from vantage3d.geometry.groups import group_sums, voxel_of
from vantage3d.geometry.upright import turn

_PIXEL = np.radians(2.0)
_RANGE = 4.5


@dataclass(frozen=True)
class Sensor:
    """How well a room is scanned."""

    wear: float
    """1 for a hand-held depth camera, and near 0 for a flawless scanner."""
    density: float = 1750
    """Points on a square metre, before some are lost."""
    uneven_light: float = 1


def ripples(rng: np.random.Generator, points: Floats, wavelength: float, channels: int = 1) -> Floats:
    """`(n, channels)` smooth random fields of unit variance."""
    waves = (rng.normal(size=(3, 8)) * 3.6 / wavelength).astype(np.float32)
    phases = points.astype(np.float32) @ waves + rng.uniform(0, 2 * np.pi, 8).astype(np.float32)
    mixture = rng.normal(size=(8, channels))
    return np.asarray(np.sin(phases) @ (mixture / np.linalg.norm(mixture, axis=0) * np.sqrt(2)).astype(np.float32))


def visible(points: Floats, cameras: Floats, solid: int | None = None) -> Bools:
    """Which points at least one camera, looking all round, has in sight. Only the first `solid` hide others."""
    seen = np.zeros(len(points), bool)
    coordinates = np.ascontiguousarray(points.T, np.float32)
    for camera in cameras.astype(np.float32):
        x, y, z = coordinates - camera[:, None]
        level = np.sqrt(x * x + y * y)
        depths = np.sqrt(level * level + z * z)
        columns = ((np.arctan2(y, x) + np.pi) / _PIXEL).astype(np.int32)
        rows = ((np.arctan2(z, level) + np.pi / 2) / _PIXEL).astype(np.int32)
        in_sight = depths < _RANGE
        # Near the camera a surface's points are further apart than the pixels, so there they cover larger ones.
        for halvings, (within, slack) in enumerate([(_RANGE, 0.02), (1.8, 0.1), (0.9, 0.2)]):
            pixels = (columns >> halvings) << 8 | rows >> halvings
            nearest = np.full(1 << 16, np.inf, np.float32)
            np.minimum.at(nearest, pixels[:solid], depths[:solid])
            nearest[nearest > within] = np.inf
            in_sight &= depths < nearest[pixels] * 1.035 + slack
        seen |= in_sight
    return seen


def fuse(
    rng: np.random.Generator, points: Floats, colors: Floats, scanned: Bools, sensor: Sensor
) -> tuple[Floats, Floats]:
    """Points and colours as fusion leaves them: rounded, wavy, blurred, unevenly lit and a little askew.

    `scanned` points have been through a real sensor, and get less of it.
    """
    wear = sensor.wear
    fresh = np.where(scanned, 0.3, 1.0).astype(np.float32)[:, None] * np.float32(wear)
    colors = _misplaced(rng, points, colors * np.exp(wear * sensor.uneven_light * _light(rng, points)), wear)
    samples, cell = np.column_stack([points, colors]), rng.uniform(0.04, 0.075)
    blurred = np.zeros_like(samples)
    for shift in range(3):
        cells = voxel_of(points + shift * cell / 3, cell)
        counts = np.bincount(cells)
        blurred += (group_sums(cells, samples, len(counts)) / (3 * counts[:, None])).astype(samples.dtype)[cells]
    samples += np.minimum(fresh, 1) * (blurred - samples)
    points, colors = samples[:, :3], samples[:, 3:]
    rough = fresh * np.exp(0.5 * ripples(rng, points, 1.5))
    points += rough * rng.uniform(0.001, 0.006) * ripples(rng, points, 0.25, 3)
    points += rough * rng.uniform(0, 0.0025) * ripples(rng, points, 0.11, 3) + fresh * rng.normal(
        0, 0.001, points.shape
    )
    points += wear * (0.005 * ripples(rng, points, 0.9, 3) + rng.uniform(0.004, 0.018) * ripples(rng, points, 4.0, 3))
    colors += fresh * rng.normal(0, 0.01, colors.shape)
    return turn(points, wear * rng.normal(0, 0.015)).astype(np.float32), colors.clip(0, 1)


def _light(rng: np.random.Generator, points: Floats) -> Floats:
    """The log of each point's lighting: uneven, dark in corners, and with seams where the exposure changed."""
    light = rng.uniform(0.08, 0.25) * ripples(rng, points, 2.5) + rng.uniform(0.03, 0.14) * ripples(rng, points, 0.6)
    light += rng.uniform(0.01, 0.08) * ripples(rng, points, 0.16)
    light += rng.uniform(0, 0.14) * np.tanh(6 * ripples(rng, points, 1.6))
    cells = [voxel_of(points + shift, 0.24) for shift in (0, 0.08, 0.16)]
    crowding = np.mean([np.bincount(cell)[cell] for cell in cells], axis=0)
    shadow = rng.uniform(0, 0.5) * np.log(crowding / np.median(crowding)).clip(0, 1)[:, None]
    return np.asarray(light - shadow + shadow.mean() + rng.uniform(0, 0.025) * ripples(rng, points, 1.2, 3), np.float32)


def _misplaced(rng: np.random.Generator, points: Floats, colors: Floats, wear: float) -> Floats:
    """Colours taken from a little way off, as when the colour camera's pose is wrong: they bleed across edges."""
    sources = points + wear * rng.uniform(0.005, 0.025) * ripples(rng, points, 1.5, 3)
    own, source = np.split(voxel_of(np.concatenate([points, sources]), 0.035), 2)
    donors = np.full(max(own.max(), source.max()) + 1, -1)
    donors[own] = np.arange(len(points))
    return np.asarray(np.where(((donors[source] >= 0) & (source != own))[:, None], colors[donors[source]], colors))
