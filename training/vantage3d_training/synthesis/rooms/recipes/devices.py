"""Appliances, screens and lamps."""

import numpy as np

from vantage3d_training.synthesis.rooms.recipes.solids import (
    Parts,
    Place,
    Recipes,
    Rng,
    block,
    cushion,
    lathe,
    leaning,
    lump,
    rod,
    shift,
)


def _screen(rng: Rng) -> Parts:
    w = rng.uniform(0.45, 1.1)
    parts = [block(rng, (-w / 2, 0, 0.1), (w / 2, 0.04, 0.1 + 0.6 * w))]
    if rng.random() < 0.6:
        parts += [
            block(rng, (-0.04, 0.04, 0), (0.04, 0.08, 0.25)),
            block(rng, (-0.11, -0.04, 0), (0.11, 0.13, 0.015)),
        ]
    return parts


def _appliance(rng: Rng, least: Place, most: Place, window: float = 0, panel: float = 0) -> Parts:
    """A case with a door and a handle. `window` and `panel` are the probabilities of glass, and of raised controls."""
    w, d, h = rng.uniform(least, most)
    body = cushion(rng, (0, 0, 0), (w, d, h), rng.uniform(12, 30))
    seam, shade = h * rng.uniform(0.3, 0.85), rng.uniform(0.05, 0.5)
    is_front = body[:, 1] < 0.03
    body[is_front & (np.abs(body[:, 2] - seam) < 0.012), 3:] = 0.15
    if rng.random() < window:
        offsets = (body[:, [0, 2]] - (w / 2, h / 2)) / (w, h)
        body[is_front & (np.linalg.norm(offsets, rng.choice([2, 10]), axis=1) < 0.32), 3:] = 0.1
    end = (0.9 * w, -0.03, seam) if rng.random() < 0.5 else (0.1 * w, -0.03, min(h, seam + 0.3 * h))
    parts = [body, rod(rng, (0.1 * w, -0.03, seam), end, 0.012, shade)]
    if rng.random() < panel:
        parts.append(block(rng, (0, d - 0.09, h), (w, d, h + rng.uniform(0.1, 0.25)), shade))
    return parts


def _printer(rng: Rng) -> Parts:
    w, d, h = rng.uniform((0.35, 0.3, 0.18), (0.6, 0.55, 0.5))
    gap, shade = h * rng.uniform(0.5, 0.7), rng.uniform(0.2, 0.7)
    return [
        cushion(rng, (0, 0, 0), (w, d, gap), 10),
        cushion(rng, (0, d * rng.uniform(0, 0.5), gap + 0.04), (w, d, h + 0.04), 8, shade),
        block(rng, (0.2 * w, -rng.uniform(0, 0.12), 0.03), (0.8 * w, d, 0.06), shade),
    ]


def _laptop(rng: Rng) -> Parts:
    w = rng.uniform(0.3, 0.4)
    lid = leaning(block(rng, (0, 0.7 * w, 0), (w, 0.7 * w + 0.01, 0.65 * w), 0.3), rng.uniform(0.1, 0.6))
    return [block(rng, (0, 0, 0), (w, 0.7 * w, 0.02)), *([lid] if rng.random() < 0.75 else [])]


def _telephone(rng: Rng) -> Parts:
    base = block(rng, (0, 0, 0), (0.2, 0.18, 0.04))
    base[:, 2] *= 1 + rng.uniform(3, 14) * base[:, 1]
    return [base, rod(rng, (0.03, 0, 0.06), (0.03, 0.18, base[:, 2].max() + 0.02), 0.024, 0.4)]


def _coffee_maker(rng: Rng) -> Parts:
    w, d, h = rng.uniform((0.15, 0.2, 0.26), (0.3, 0.35, 0.42))
    jug = shift(lathe(rng, (0.03, 0.1, 0.5 * h), (0.06, 0.075, 0.05), rng.random()), w / 2, 0.08, 0)
    return [block(rng, (0, d / 2, 0), (w, d, h)), cushion(rng, (0, 0, 0.65 * h), (w, d, h), 6), jug]


def _lamp(rng: Rng) -> Parts:
    h = rng.choice([rng.uniform(0.35, 0.8), rng.uniform(1.3, 1.85)])
    r, rise, foot = rng.uniform((0.08, 0.12, 0.06), (0.24, 0.3, 0.15))
    belly = rng.uniform(0.012, 0.1 if h < 1 else 0.025)
    stem = lathe(rng, (0, 0.03, 0.04, h / 3, h - rise), (foot, foot, belly / 2, belly, 0.012), rng.uniform(0.1, 0.6))
    reach = rng.choice([0, 0, rng.uniform(0.1, 0.35)])
    hood = lathe(rng, (h - rise, h), r * rng.permutation([1, rng.uniform(0.4, 1)]), rng.uniform(0.5, 0.9))
    if rng.random() < 0.2:
        hood = shift(lump(rng, np.full(3, 2 * r), 2, 0, 0.8), 0, 0, h - r)
    return [stem, rod(rng, (0, 0, h - rise), (0, -reach, h - rise / 2), 0.012), shift(hood, 0, -reach, 0)]


def _fan(rng: Rng) -> Parts:
    r, h = rng.uniform((0.13, 0.2), (0.24, 1.1))
    head = shift(lump(rng, (2 * r, 0.13, 2 * r), rng.choice([2, 8]), 0.003), 0, 0, h)
    return [head, lathe(rng, (0, 0.03, 0.05, h), (0.8 * r, 0.8 * r, 0.025, 0.025))]


RECIPES: Recipes = {
    "screen": [_screen],
    "refrigerator": [lambda rng: _appliance(rng, (0.55, 0.58, 1.4), (0.92, 0.8, 1.9))],
    "stove": [lambda rng: _appliance(rng, (0.55, 0.6, 0.86), (0.8, 0.68, 0.93), window=0.8, panel=0.7)],
    "washer": [lambda rng: _appliance(rng, (0.58, 0.58, 0.83), (0.72, 0.72, 1.0), window=0.7, panel=0.5)],
    "microwave": [lambda rng: _appliance(rng, (0.42, 0.3, 0.24), (0.76, 0.45, 0.4), window=0.9)],
    "printer": [_printer],
    "laptop": [_laptop],
    "keyboard": [lambda rng: [lump(rng, rng.uniform((0.3, 0.12, 0.015), (0.48, 0.2, 0.035)), 10, 0.001)]],
    "telephone": [_telephone],
    "coffee maker": [_coffee_maker],
    "lamp": [_lamp],
    "fan": [_fan],
}
