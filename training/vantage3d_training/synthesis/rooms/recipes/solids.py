"""The solids that recipes are built of, as dense samples of their surfaces."""

from collections.abc import Callable, Sequence

import numpy as np

from vantage3d.geometry.arrays import Floats
from vantage3d_training.synthesis.rooms.sensor import ripples
from vantage3d_training.synthesis.rooms.shapes import DENSITY

Rng = np.random.Generator
Parts = list[Floats]
"""Each `(n, 6)`: position and colour."""
Recipes = dict[str, Sequence[Callable[[Rng], Parts]]]
"""The ways to make each kind."""
Place = Floats | Sequence[float]


def paint(points: Floats, color: Floats | float) -> Floats:
    return np.column_stack([points, np.broadcast_to(color, points.shape)])


def block(rng: Rng, low: Place, high: Place, color: Floats | float = 0.5) -> Floats:
    size = np.subtract(high, low)
    areas = size.prod() / size
    across = rng.choice(3, int(5 * DENSITY * areas.sum()) + 8, p=areas / areas.sum())
    points = rng.random((len(across), 3))
    points[np.arange(len(across)), across] = rng.integers(2, size=len(across))
    return paint(np.add(low, points * size), color)


def lump(rng: Rng, size: Place, squareness: float, wrinkle: float, color: Floats | float = 0.5) -> Floats:
    """Between an ellipsoid (`squareness` 2) and a block, about the origin."""
    points = block(rng, -np.divide(size, 2), np.divide(size, 2))[:, :3]
    points /= np.linalg.norm(points / np.divide(size, 2), squareness, axis=1, keepdims=True)
    return paint(points + wrinkle * ripples(rng, points, 0.3, 3), color)


def shift(part: Floats, x: float, y: float, z: float) -> Floats:
    return np.asarray(part + np.array([x, y, z, 0, 0, 0]))


def cushion(rng: Rng, low: Place, high: Place, squareness: float, color: Floats | float = 0.5) -> Floats:
    """A lump between two corners."""
    return shift(lump(rng, np.subtract(high, low), squareness, 0.003, color), *(np.add(low, high) / 2))


def rod(rng: Rng, start: Place, end: Place, radius: float, color: Floats | float = 0.5) -> Floats:
    """A cylinder with round ends."""
    along = np.subtract(end, start)
    length = float(np.linalg.norm(along)) + 1e-6
    count = int(16 * DENSITY * radius * (length + 2 * radius)) + 8
    outward = rng.normal(size=(count, 3))
    shares = rng.uniform(-radius / length, 1 + radius / length, (count, 1))
    outward -= ((shares > 0) & (shares < 1)) * np.outer(outward @ along, along) / length**2
    outward /= np.linalg.norm(outward, axis=1, keepdims=True)
    return paint(np.add(start, shares.clip(0, 1) * along + radius * outward), color)


def lathe(rng: Rng, heights: Place, radii: Place, color: Floats | float = 0.5, squareness: float = 2) -> Floats:
    """An outline turned about the z axis."""
    outline = np.column_stack([heights, radii])
    areas = np.pi * np.linalg.norm(np.diff(outline, axis=0), axis=1) * (outline[1:, 1] + outline[:-1, 1])
    edges = rng.choice(len(areas), int(3 * DENSITY * areas.sum()) + 8, p=areas / areas.sum())
    z, radius = (outline[edges] + rng.random((len(edges), 1)) * np.diff(outline, axis=0)[edges]).T
    outward = rng.normal(size=(len(edges), 2))
    outward /= np.linalg.norm(outward, squareness, axis=1, keepdims=True)
    return paint(np.column_stack([outward * radius[:, None], z]), color)


def leaning(part: Floats, slope: float) -> Floats:
    """The part with its top pushed back."""
    return np.asarray(part + np.outer(slope * (part[:, 2] - part[:, 2].min()), [0, 1, 0, 0, 0, 0]))


def legs(rng: Rng, w: float, d: float, h: float) -> Parts:
    """What holds up a top of this size about the z axis: four legs, a sled, a pedestal or two panels."""
    style = rng.choice(["legs", "sled", "pedestal", "panels"], p=[0.62, 0.14, 0.14, 0.1])
    shade, radius = rng.uniform(0.1, 0.7), rng.uniform(0.01, 0.035)
    x, y = np.array([w, d]) / 2 - rng.uniform(0.02, 0.08)
    if style == "pedestal":
        stem, foot = rng.uniform(0.025, 0.08), min(w, d) * rng.uniform(0.25, 0.45)
        return [lathe(rng, (0, 0.02, 0.06, h), (foot, foot, stem, stem), shade)]
    if style == "panels":
        return [block(rng, (side - 0.015, -y, 0), (side + 0.015, y, h), shade) for side in (-x, x)]
    splay = 1 + rng.uniform(0, 0.08) / max(x, y) * rng.integers(2)
    parts = [rod(rng, (a * splay, b * splay, 0), (a, b, h), radius, shade) for a in (-x, x) for b in (-y, y)]
    if style == "sled" or rng.random() < 0.3:
        level = radius if style == "sled" else h * rng.uniform(0.25, 0.5)
        parts += [rod(rng, (side, -y, level), (side, y, level), radius, shade) for side in (-x, x)]
    return parts
