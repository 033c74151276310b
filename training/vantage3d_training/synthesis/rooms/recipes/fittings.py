"""What is built into a room, or hangs on its walls."""

import numpy as np

from vantage3d_training.synthesis.rooms.recipes.solids import (
    Parts,
    Recipes,
    Rng,
    block,
    cushion,
    lathe,
    lump,
    rod,
    shift,
)
from vantage3d_training.synthesis.rooms.sensor import ripples


def _board(rng: Rng, size: tuple[float, float] | None = None, pattern: float = 0.02) -> Parts:
    w, h = size or rng.uniform((0.6, 0.6), (2.6, 1.3))
    face = block(rng, (0, 0, 0), (w, 0.015, h))
    face[:, 3:] += pattern * (ripples(rng, face[:, :3], 0.3) + 0.5 * ripples(rng, face[:, :3], 0.4, 3))
    return [face, *(_frame(rng, w, h, rng.uniform(0.015, 0.05), 0.025) if rng.random() < 0.7 else [])]


def _frame(rng: Rng, w: float, h: float, bar: float, depth: float) -> Parts:
    """Its left, right, top and bottom bars."""
    shade = rng.uniform(0.1, 0.8)
    corners = [(0, 0, bar, h), (w - bar, 0, w, h), (0, h - bar, w, h), (0, 0, w, bar)]
    return [block(rng, (x0, -depth / 2, z0), (x1, depth / 2, z1), shade) for x0, z0, x1, z1 in corners]


def _door(rng: Rng) -> Parts:
    parts = [block(rng, (0, 0, 0), (0.9, 0.04, 2.03)), block(rng, (0.72, -0.06, 0.98), (0.85, 0, 1.03), rng.random())]
    return parts + (_frame(rng, 0.9, 2.03, 0.06, rng.uniform(0.08, 0.2))[:3] if rng.random() < 0.6 else [])


def _window(rng: Rng) -> Parts:
    w, h, depth = rng.uniform((0.7, 0.8, 0.1), (2.6, 1.7, 0.3))
    parts = _frame(rng, w, h, 0.04, depth)
    parts += [
        block(rng, (x - 0.03, depth / 2 - 0.04, 0), (x + 0.03, depth / 2, h))
        for x in np.linspace(0, w, rng.integers(2, 5))[1:-1]
    ]
    pane = block(rng, (0, depth / 2 - 0.01, 0), (w, depth / 2, h), rng.uniform(0.3, 0.9))
    pane[:, 1] += 0.012 * ripples(rng, pane[:, :3], 0.3)[:, 0]
    # Glass returns little; blinds hang from the top.
    return [
        *parts,
        pane[(ripples(rng, pane[:, :3], 0.7)[:, 0] > rng.uniform(-1.5, 1)) | (pane[:, 2] > h * rng.uniform(0, 1.4))],
    ]


def _drape(rng: Rng, w: float, h: float, fold: float) -> Parts:
    cloth = block(rng, (0, 0, 0), (w, 0.002, h))
    folds = ripples(rng, cloth[:, :3] * (1, 0, 0.08), rng.uniform(0.15, 0.3))
    cloth[:, 1] += fold * folds[:, 0]
    cloth[:, 3:] += 0.05 * folds
    return [cloth]


def _sink(rng: Rng) -> Parts:
    bowl = lump(rng, (0.5, 0.38, 0.3), rng.uniform(2, 6), 0)
    return [bowl[bowl[:, 2] < 0], block(rng, (-0.02, 0.1, 0), (0.02, 0.22, rng.uniform(0.02, 0.12)), 0.35)]


def _toilet(rng: Rng) -> Parts:
    h, r = rng.uniform((0.38, 0.17), (0.46, 0.2))
    inside = h - rng.choice([0, 0.18])
    bowl = lathe(rng, (0, 0.2, h - 0.05, h, h, inside), (0.7 * r, 0.6 * r, r, r, 0.7 * r, 0))
    parts = [bowl * (1, 1.3, 1, 1, 1, 1), cushion(rng, (-0.11, 0, 0), (0.11, 0.4, h), 5)]
    if rng.random() < 0.7:
        parts.append(cushion(rng, (-0.22, 0.27, h - 0.04), (0.22, 0.46, rng.uniform(0.72, 0.84)), 7))
    if inside < h and rng.random() < 0.7:
        parts.append(cushion(rng, (-r, 0.21, h), (r, 0.25, h + 0.42), 3))
    return parts


def _bathtub(rng: Rng) -> Parts:
    w, d, h = rng.uniform((1.4, 0.68, 0.35), (1.75, 0.85, 0.58))
    shell = block(rng, (-w / 2, -d / 2, 0), (w / 2, d / 2, h))
    basin = shift(lump(rng, (w - 0.14, d - 0.14, 2 * h - 0.12), 5, 0), 0, 0, h)
    is_open = np.linalg.norm(shell[:, :2] / (w / 2 - 0.07, d / 2 - 0.07), 5, axis=1) < 1
    return [shell[~is_open], basin[basin[:, 2] < h]]


def _radiator(rng: Rng) -> Parts:
    w, d, h = rng.uniform((0.5, 0.08, 0.3), (2.2, 0.28, 0.75))
    part = block(rng, (0, 0, 0), (w, d, h))
    ribs = np.sin(part[:, rng.choice([0, 2])] * rng.uniform(50, 130)) * rng.integers(2)
    return [part + np.outer(ribs, [0, 0.008, 0, 0.05, 0.05, 0.05])]


def _stairs(rng: Rng) -> Parts:
    w, run, rise = rng.uniform((0.8, 0.24, 0.16), (1.6, 0.3, 0.2))
    return [
        block(rng, (0, at * run, at * rise), (w, (at + 1) * run, (at + 1) * rise)) for at in range(rng.integers(2, 11))
    ]


def _bar(rng: Rng) -> Parts:
    length, radius = rng.uniform((0.4, 0.015), (1.6, 0.04))
    end = length * np.array([(1, 0, 0), (1, 0, 0), (0, 0, 1), (0.8, 0, 0.55)])[rng.integers(4)]
    return [
        rod(rng, (0, 0, 0), end, radius),
        *(rod(rng, at, np.add(at, (0, 0.06, 0)), radius) for at in (0 * end, end)),
    ]


def _light(rng: Rng) -> Parts:
    if rng.random() < 0.5:
        return [lump(rng, rng.uniform((0.3, 0.1, 0.04), (1.3, 0.6, 0.12)), 10, 0)]
    r, h, cord = rng.uniform((0.1, 0.08, 0), (0.25, 0.25, 0.5))
    return [lathe(rng, (0, 0, h), (0, r, r * rng.uniform(0.2, 1))), rod(rng, (0, 0, h), (0, 0, h + cord), 0.008)]


def _rug(rng: Rng) -> Parts:
    w, d = rng.uniform((0.6, 0.5), (2.4, 1.8))
    part = block(rng, (-w / 2, -d / 2, 0), (w / 2, d / 2, 0.015))
    edge = np.linalg.norm(part[:, :2] / (w / 2, d / 2), rng.choice([2, 40, 40, 40]), axis=1)
    part[:, 3:] += rng.uniform(0, 0.1) * ripples(rng, part[:, :3], rng.uniform(0.15, 0.6), 3)
    part[edge > rng.uniform(0.8, 1.1), 3:] = rng.random()
    return [part[edge < 1]]


RECIPES: Recipes = {
    "board": [_board],
    "picture": [lambda rng: _board(rng, (rng.uniform(0.3, 1), rng.uniform(0.3, 0.9)), 0.13)],
    "door": [_door],
    "doorframe": [
        lambda rng: _frame(rng, 0.95, 2.1, rng.uniform(0.05, 0.1), rng.uniform(0.1, 0.22))[
            : rng.choice([1, 2, 3, 3, 3])
        ]
    ],
    "window": [_window],
    "curtain": [lambda rng: _drape(rng, rng.uniform(0.5, 2.8), rng.uniform(1.2, 2.3), 0.035)],
    "towel": [lambda rng: _drape(rng, rng.uniform(0.25, 0.6), rng.uniform(0.3, 0.8), 0.015)],
    "sink": [_sink],
    "toilet": [_toilet],
    "bathtub": [_bathtub],
    "radiator": [_radiator],
    "stairs": [_stairs],
    "bar": [_bar],
    "light": [_light],
    "column": [lambda rng: [lathe(rng, (0, 2.4), np.full(2, rng.uniform(0.12, 0.3)), squareness=rng.choice([2, 30]))]],
    "mat": [_rug],
}
