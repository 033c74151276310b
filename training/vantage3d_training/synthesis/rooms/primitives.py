"""Shapes made in code, for the plain things that fill real rooms and that catalogues lack. They face -y."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from vantage3d.geometry.arrays import Floats
from vantage3d_training.synthesis.rooms.kinds import CLUTTER
from vantage3d_training.synthesis.rooms.sensor import ripples
from vantage3d_training.synthesis.rooms.shapes import DENSITY, Shape

Rng = np.random.Generator
Parts = list[Floats]
"""Each `(n, 6)`: position and colour."""


def primitive_shapes(rng: Rng, variants: int) -> Iterator[Shape]:
    """Some random shapes of each kind that has a recipe."""
    for kind, recipe in _RECIPES.items():
        for variant in range(variants):
            samples = np.concatenate(recipe(rng))
            yield Shape.from_solid(f"{kind} {variant}", kind, samples[:, :3], samples[:, 3:].clip(0, 1))


def _paint(points: Floats, color: Floats | float) -> Floats:
    return np.column_stack([points, np.broadcast_to(color, points.shape)])


def _block(rng: Rng, low: Sequence[float], high: Sequence[float], color: Floats | float = 0.5) -> Floats:
    size = np.subtract(high, low)
    areas = size.prod() / size
    across = rng.choice(3, int(5 * DENSITY * areas.sum()) + 8, p=areas / areas.sum())
    points = rng.random((len(across), 3))
    points[np.arange(len(across)), across] = rng.integers(2, size=len(across))
    return _paint(np.add(low, points * size), color)


def _lump(
    rng: Rng, size: Floats | Sequence[float], squareness: float, wrinkle: float, color: Floats | float = 0.5
) -> Floats:
    """Between an ellipsoid (`squareness` 2) and a block, about the origin."""
    points = _block(rng, (-np.divide(size, 2)).tolist(), np.divide(size, 2).tolist())[:, :3]
    points /= np.linalg.norm(points / np.divide(size, 2), squareness, axis=1, keepdims=True)
    return _paint(points + wrinkle * ripples(rng, points, 0.3, 3), color)


def _shift(part: Floats, x: float, y: float, z: float) -> Floats:
    return np.asarray(part + np.array([x, y, z, 0, 0, 0]))


def _cabinet(rng: Rng) -> Parts:
    w, d, h = rng.uniform((0.4, 0.3, 0.5), (2.0, 0.65, 1.4))
    columns, rows = max(1, round(w / rng.uniform(0.4, 0.8))), int(rng.integers(1, 5))
    parts = [_block(rng, (0, 0, 0), (w, d, h), rng.uniform(0.35, 0.55))]
    handle = rng.random()
    for x in np.arange(columns) * w / columns:
        for z in np.arange(rows) * h / rows:
            parts.append(_block(rng, (x + 0.015, -0.02, z + 0.015), (x + w / columns - 0.015, 0, z + h / rows - 0.015)))
            middle = x + w / columns / 2
            parts.append(
                _block(
                    rng,
                    (middle - 0.05, -0.04, z + 0.7 * h / rows),
                    (middle + 0.05, -0.02, z + 0.7 * h / rows + 0.02),
                    handle,
                )
            )
    return parts


def _table(rng: Rng) -> Parts:
    w, d, h = rng.uniform((0.7, 0.6, 0.7), (2.6, 1.2, 0.76))
    top, leg, shade = (
        _block(rng, (-w / 2, -d / 2, h - rng.uniform(0.03, 0.08)), (w / 2, d / 2, h)),
        rng.uniform(0.02, 0.04),
        rng.uniform(0.1, 0.6),
    )
    if rng.random() < 0.3:
        return [
            top[np.hypot(top[:, 0] / w, top[:, 1] / d) < 0.5],
            _block(rng, (-0.06, -0.06, 0), (0.06, 0.06, h - 0.03), shade),
        ]
    feet = [(x * (w / 2 - 0.08), y * (d / 2 - 0.08)) for x in (-1, 1) for y in (-1, 1)]
    return [top] + [_block(rng, (x - leg, y - leg, 0), (x + leg, y + leg, h - 0.03), shade) for x, y in feet]


def _desk(rng: Rng) -> Parts:
    w, d, h = rng.uniform((1.0, 0.55, 0.72), (2.0, 0.8, 0.78))
    left, right = rng.choice([0.03, 0.4], 2)
    parts = [
        _block(rng, (0, 0, h - 0.04), (w, d, h)),
        _block(rng, (0, 0.02, 0), (left, d, h), 0.4),
        _block(rng, (w - right, 0.02, 0), (w, d, h), 0.4),
    ]
    if rng.random() < 0.25:
        parts += [
            _block(rng, (w - 0.6, -0.9, h - 0.04), (w, 0, h)),
            _block(rng, (w - 0.6, -0.9, 0), (w, -0.87, h), 0.4),
        ]
    return parts


def _books(rng: Rng, width: float | None = None) -> Parts:
    edges = np.cumsum(rng.uniform(0.03, 0.09, 40))
    edges = edges[edges < (width or rng.uniform(0.3, 0.9))]
    return [
        _block(
            rng,
            (left, rng.uniform(0, 0.04), 0),
            (right, 0.15, rng.uniform(0.18, 0.27)),
            rng.uniform(0.1, 0.8) + rng.normal(0, 0.1, 3),
        )
        for left, right in zip(np.r_[0, edges], edges, strict=False)
    ]


def _shelf(rng: Rng) -> Parts:
    w, d, h = rng.uniform((0.6, 0.25, 0.8), (2.0, 0.45, 2.1))
    levels, full = np.linspace(0, h, round(h / 0.36) + 1), rng.uniform(0, 1.3)
    parts = [_block(rng, (x, 0, 0), (x + 0.025, d, h)) for x in np.linspace(0, w, round(w / 0.9) + 1)]
    parts += [_block(rng, (0, 0, z), (w, d, z + 0.025)) for z in levels] + [
        _block(rng, (0, d, 0), (w, d + 0.01, h), 0.3)
    ]
    return parts + [
        _shift(book, 0, 0.04, z)
        for z in levels[:-1]
        if rng.random() < full
        for book in _books(rng, w * rng.uniform(0.5, 1))
    ]


def _counter(rng: Rng) -> Parts:
    w = rng.uniform(0.8, 3)
    return [_block(rng, (0, 0, 0), (w, 0.6, 0.05)), _block(rng, (0, 0.58, 0), (w, 0.6, rng.uniform(0.06, 0.18)))]


def _screen(rng: Rng) -> Parts:
    w = rng.uniform(0.45, 1.1)
    parts = [_block(rng, (-w / 2, 0, 0.1), (w / 2, 0.04, 0.1 + 0.6 * w))]
    if rng.random() < 0.6:
        parts += [
            _block(rng, (-0.04, 0.04, 0), (0.04, 0.08, 0.25)),
            _block(rng, (-0.11, -0.04, 0), (0.11, 0.13, 0.015)),
        ]
    return parts


def _board(rng: Rng, size: tuple[float, float] | None = None, pattern: float = 0.02) -> Parts:
    w, h = size or rng.uniform((0.6, 0.6), (2.6, 1.3))
    face = _block(rng, (0, 0, 0), (w, 0.015, h))
    face[:, 3:] += pattern * (ripples(rng, face[:, :3], 0.3) + 0.5 * ripples(rng, face[:, :3], 0.4, 3))
    return [face, *(_frame(rng, w, h, rng.uniform(0.015, 0.05), 0.025) if rng.random() < 0.7 else [])]


def _frame(rng: Rng, w: float, h: float, bar: float, depth: float) -> Parts:
    """Its left, right, top and bottom bars."""
    shade = rng.uniform(0.1, 0.8)
    corners = [(0, 0, bar, h), (w - bar, 0, w, h), (0, h - bar, w, h), (0, 0, w, bar)]
    return [_block(rng, (x0, -depth / 2, z0), (x1, depth / 2, z1), shade) for x0, z0, x1, z1 in corners]


def _door(rng: Rng) -> Parts:
    parts = [_block(rng, (0, 0, 0), (0.9, 0.04, 2.03)), _block(rng, (0.72, -0.06, 0.98), (0.85, 0, 1.03), rng.random())]
    return parts + (_frame(rng, 0.9, 2.03, 0.06, rng.uniform(0.08, 0.2))[:3] if rng.random() < 0.6 else [])


def _window(rng: Rng) -> Parts:
    w, h, depth = rng.uniform((0.7, 0.8, 0.1), (2.6, 1.7, 0.3))
    parts = _frame(rng, w, h, 0.04, depth)
    parts += [
        _block(rng, (x - 0.03, depth / 2 - 0.04, 0), (x + 0.03, depth / 2, h))
        for x in np.linspace(0, w, rng.integers(2, 5))[1:-1]
    ]
    pane = _block(rng, (0, depth / 2 - 0.01, 0), (w, depth / 2, h), rng.uniform(0.3, 0.9))
    pane[:, 1] += 0.012 * ripples(rng, pane[:, :3], 0.3)[:, 0]
    # Glass returns little; blinds hang from the top.
    return [
        *parts,
        pane[(ripples(rng, pane[:, :3], 0.7)[:, 0] > rng.uniform(-1.5, 1)) | (pane[:, 2] > h * rng.uniform(0, 1.4))],
    ]


def _drape(rng: Rng, w: float, h: float, fold: float) -> Parts:
    cloth = _block(rng, (0, 0, 0), (w, 0.002, h))
    folds = ripples(rng, cloth[:, :3] * (1, 0, 0.08), rng.uniform(0.15, 0.3))
    cloth[:, 1] += fold * folds[:, 0]
    cloth[:, 3:] += 0.05 * folds
    return [cloth]


def _bin(rng: Rng) -> Parts:
    size = rng.uniform((0.25, 0.22, 0.28), (0.5, 0.4, 0.75))
    part = _block(rng, (-0.5, -0.5, 0), (0.5, 0.5, 1))[::3]
    part = part[part[:, 2] < 1] if rng.random() < 0.8 else part
    radius = np.abs(part[:, :2]).max(axis=1) / np.maximum(np.linalg.norm(part[:, :2], rng.choice([2, 6]), axis=1), 1e-6)
    part[:, :2] *= (radius * (0.8 + 0.2 * part[:, 2]))[:, None]
    part[:, :3] *= size
    return [part]


def _sink(rng: Rng) -> Parts:
    bowl = _lump(rng, (0.5, 0.38, 0.3), rng.uniform(2, 6), 0)
    return [bowl[bowl[:, 2] < 0], _block(rng, (-0.02, 0.1, 0), (0.02, 0.22, rng.uniform(0.02, 0.12)), 0.35)]


def _pillow(rng: Rng) -> Parts:
    part, lean = _lump(rng, (rng.uniform(0.4, 0.7), 0.42, 0.15), 3, 0.008), rng.uniform(0, 1.3)
    part[:, 1:3] = part[:, 1:3] @ np.array([[np.cos(lean), np.sin(lean)], [-np.sin(lean), np.cos(lean)]])
    return [part]


def _office_chair(rng: Rng) -> Parts:
    back, shade = rng.uniform(0.3, 0.6), rng.uniform(0.25, 0.6)
    parts = [
        _shift(_lump(rng, (0.5, 0.48, 0.1), 4, 0.003), 0, 0, 0.46),
        _shift(_lump(rng, (0.46, 0.08, back), rng.uniform(2.5, 6), 0.005), 0, 0.27, rng.uniform(0.5, 0.6) + back / 2),
        _block(rng, (-0.03, -0.03, 0.05), (0.03, 0.03, 0.42), shade),
        _block(rng, (-0.03, 0.27, 0.42), (0.03, 0.31, 0.7), shade),
        _block(rng, (-0.3, -0.025, 0), (0.3, 0.025, 0.09), shade),
        _block(rng, (-0.025, -0.3, 0), (0.025, 0.3, 0.09), shade),
    ]
    for x in (-0.3, 0.25) if rng.random() < 0.7 else ():
        parts += [
            _block(rng, (x, -0.12, 0.65), (x + 0.05, 0.18, 0.69), shade),
            _block(rng, (x, 0.05, 0.45), (x + 0.04, 0.1, 0.66), shade),
        ]
    return parts


def _bed(rng: Rng) -> Parts:
    w, top = rng.uniform(0.95, 1.9), rng.uniform(0.45, 0.75)
    parts = [_shift(_lump(rng, (w, 2, top), 10, rng.uniform(0.005, 0.025)), 0, 0, top / 2)]
    return [*parts, _block(rng, (-w / 2, 1, 0), (w / 2, 1.05, top + rng.uniform(0, 0.6)), rng.uniform(0.15, 0.5))]


def _bag(rng: Rng) -> Parts:
    return [_lump(rng, rng.uniform(0.15, 0.55, 3), rng.uniform(2, 4), rng.uniform(0.01, 0.03))]


_RECIPES: dict[str, Callable[[Rng], Parts]] = {
    "cabinet": _cabinet,
    "table": _table,
    "desk": _desk,
    "shelf": _shelf,
    "books": _books,
    "counter": _counter,
    "screen": _screen,
    "board": _board,
    "picture": lambda rng: _board(rng, (rng.uniform(0.3, 1), rng.uniform(0.3, 0.9)), 0.13),
    "door": _door,
    "doorframe": lambda rng: _frame(rng, 0.95, 2.1, rng.uniform(0.05, 0.1), rng.uniform(0.1, 0.22))[
        : rng.choice([1, 2, 3, 3, 3])
    ],
    "window": _window,
    "curtain": lambda rng: _drape(rng, rng.uniform(0.5, 2.8), rng.uniform(1.2, 2.3), 0.035),
    "towel": lambda rng: _drape(rng, rng.uniform(0.25, 0.6), rng.uniform(0.3, 0.8), 0.015),
    "bin": _bin,
    "sink": _sink,
    "pillow": _pillow,
    "office chair": _office_chair,
    "bed": _bed,
    "box": lambda rng: [_lump(rng, rng.uniform(0.15, 0.6, 3), 14, 0.002)],
    "bag": _bag,
    CLUTTER: _bag,
}
