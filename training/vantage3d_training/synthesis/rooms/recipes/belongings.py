"""Loose things, plants and people."""

import numpy as np

from vantage3d_training.synthesis.rooms.kinds import CLUTTER
from vantage3d_training.synthesis.rooms.recipes.solids import (
    Parts,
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
from vantage3d_training.synthesis.rooms.sensor import ripples


def _bin(rng: Rng) -> Parts:
    size = rng.uniform((0.25, 0.22, 0.28), (0.5, 0.4, 0.75))
    part = block(rng, (-0.5, -0.5, 0), (0.5, 0.5, 1))[::3]
    part = part[part[:, 2] < 1] if rng.random() < 0.8 else part
    radius = np.abs(part[:, :2]).max(axis=1) / np.maximum(np.linalg.norm(part[:, :2], rng.choice([2, 6]), axis=1), 1e-6)
    part[:, :2] *= (radius * (0.8 + 0.2 * part[:, 2]))[:, None]
    part[:, :3] *= size
    return [part]


def _bag(rng: Rng) -> Parts:
    return [lump(rng, rng.uniform(0.15, 0.55, 3), rng.uniform(2, 4), rng.uniform(0.01, 0.03))]


def _backpack(rng: Rng) -> Parts:
    w, d, h = rng.uniform((0.28, 0.15, 0.36), (0.4, 0.28, 0.52))
    body = lump(rng, (w, d, h), rng.uniform(2.3, 3.5), rng.uniform(0.004, 0.015))
    pocket = shift(lump(rng, (0.8 * w, 0.1, 0.5 * h), 3, 0.005, rng.uniform(0.3, 0.7)), 0, -d / 2, -0.15 * h)
    part = leaning(np.concatenate([body, pocket]), rng.uniform(0, 0.5))
    return [part[:, [0, 2, 1, 3, 4, 5]] * (1, 1, -1, 1, 1, 1) if rng.random() < 0.3 else part]


def _suitcase(rng: Rng) -> Parts:
    w, d, h = np.array([0.42, 0.25, 0.62]) * rng.uniform(0.8, 1.25) * rng.uniform(0.9, 1.1, 3)
    parts = [cushion(rng, (-w / 2, 0, 0.04), (w / 2, d, h), rng.uniform(5, 10))]
    if rng.random() < 0.3:
        return [parts[0][:, [0, 2, 1, 3, 4, 5]]]
    grip = h + rng.choice([0.03, rng.uniform(0.2, 0.4)])
    parts += [rod(rng, (x, d - 0.03, h), (x, d - 0.03, grip), 0.01, 0.3) for x in (-0.08, 0.08)]
    parts += [
        shift(lump(rng, (0.05, 0.05, 0.05), 2, 0, 0.15), x * w, y * d, 0.02) for x in (-0.4, 0.4) for y in (0.1, 0.9)
    ]
    return [*parts, rod(rng, (-0.08, d - 0.03, grip), (0.08, d - 0.03, grip), 0.014, 0.2)]


def _box(rng: Rng) -> Parts:
    size = rng.uniform(0.15, 0.6, 3)
    part = lump(rng, size, 14, 0.002)
    style = rng.random()
    if style < 0.3:  # open, with something in it
        is_lid = (part[:, 2] > size[2] / 2 - 0.01) & (np.abs(part[:, :2]) < size[:2] / 2 - 0.02).all(axis=1)
        part[is_lid, 2] -= size[2] * rng.uniform(0.1, 0.9) + 0.02 * ripples(rng, part[is_lid, :3], 0.2)[:, 0]
    elif style < 0.5:
        part[part[:, 2] > size[2] / 2 - 0.04] *= (1.05, 1.05, 1, *np.full(3, rng.uniform(0.4, 1.6)))
    return [part]


def _garment(rng: Rng) -> Parts:
    """Hung up, in a row or alone, or dropped."""
    if rng.random() < 0.4:
        return [lump(rng, rng.uniform((0.3, 0.3, 0.08), (0.9, 0.7, 0.3)), 2.3, rng.uniform(0.015, 0.035))]
    parts = []
    for at in range(rng.choice([1, 1, 2, 4, 7])):
        size = rng.uniform((0.35, 0.08, 0.55), (0.55, 0.2, 1.0))
        color = rng.uniform(0.2, 0.8) + rng.normal(0, 0.08, 3)
        parts.append(shift(lump(rng, size, 3, 0.014, color), 0, 0.09 * at, -size[2] / 2))
    return parts


def _vessel(rng: Rng) -> Parts:
    r, h = rng.uniform((0.03, 0.08), (0.08, 0.32))
    neck = r * rng.choice([0.35, 1])
    return [lathe(rng, (0, h * rng.uniform(0.5, 0.8), 0.9 * h, h, h), (r * rng.uniform(0.7, 1), r, neck, neck, 0))]


def _shoes(rng: Rng) -> Parts:
    heel = rng.choice([0.05, 0.1, 0.1, 0.25])
    shoe = np.concatenate(
        [cushion(rng, (0, 0, 0), (0.1, 0.28, 0.07), 3), cushion(rng, (0, 0.15, 0), (0.1, 0.28, heel), 3)]
    )
    return [
        shift(shoe, at * rng.uniform(0.1, 0.14), rng.normal(0, 0.04), 0) for at in range(rng.choice([1, 2, 2, 2, 4]))
    ]


def _plant(rng: Rng) -> Parts:
    h = np.exp(rng.uniform(np.log(0.3), np.log(1.9)))
    pot, r = h * rng.uniform(0.15, 0.4), 0.05 + h * rng.uniform(0.05, 0.12)
    parts = [lathe(rng, (0, pot, pot - 0.02), (r * rng.uniform(0.6, 1), r, 0), rng.random())]
    crown = (0.1 + h * rng.uniform(0.1, 0.3)) * np.array([1, 1, 0]) + (0, 0, (h - pot) * rng.uniform(0.25, 0.5))
    leaf, green = rng.uniform(0.05, 0.12) * (1 + h / 2), np.array([0.3, 0.45, 0.25])
    for place in rng.uniform(-1, 1, (rng.integers(12, 50), 3)):
        tip = place / max(1, np.linalg.norm(place)) * crown + (0, 0, h - crown[2])
        parts.append(shift(lump(rng, leaf * rng.uniform(0.2, 1.3, 3), 2, 0.01, green * rng.uniform(0.7, 1.3)), *tip))
        if rng.random() < 0.2:
            parts.append(rod(rng, (0, 0, pot), tip, 0.008, green))
    return parts


def _person(rng: Rng) -> Parts:
    """Standing, walking or seated."""
    is_seated, build = rng.random() < 0.35, rng.uniform(0.85, 1.3)
    shirt, trousers = rng.uniform(0.1, 0.8, (2, 1)) + rng.normal(0, 0.1, (2, 3))
    skin = np.array([0.8, 0.62, 0.52]) * rng.uniform(0.4, 1.05)
    hips, stoop, stride = 0.55 if is_seated else 0.92, rng.uniform(-0.25, 0.1), rng.normal(0, 0.12)
    trunk = leaning(
        cushion(rng, (-0.18 * build, -0.12 * build, hips - 0.1), (0.18 * build, 0.12 * build, hips + 0.56), 3, shirt),
        stoop,
    )
    head = shift(lump(rng, (0.16, 0.2, 0.24), 2.2, 0.002, skin), 0, 0.75 * stoop, hips + 0.69)
    head[head[:, 2] + head[:, 1] - 0.75 * stoop > hips + 0.7, 3:] = rng.uniform(0.05, 0.4)
    parts = [trunk, head]
    for side in (-1, 1):
        x = side * rng.uniform(0.08, 0.14)
        knee = np.array((x, -0.45, 0.52) if is_seated else (x, side * stride - 0.03, 0.5))
        ankle = np.array([x, knee[1] + side * stride + 0.03, 0.06])
        shoulder = np.array([side * 0.2 * build, 0.6 * stoop, hips + 0.48])
        elbow = shoulder + rng.normal((side * 0.04, -0.03, -0.28), 0.04)
        bend = rng.choice([0.15, rng.uniform(0.8, 2.2)])
        hand = elbow + 0.32 * np.array([-0.2 * side * np.sin(bend), -np.sin(bend), -np.cos(bend)])
        parts += [
            rod(rng, (side * 0.09, 0, hips), knee, 0.08 * build, trousers),
            rod(rng, knee, ankle, 0.058 * build, trousers),
            rod(rng, ankle, ankle - (0, 0.16, 0.02), 0.042, 0.2),
            rod(rng, shoulder, elbow, 0.05 * build, shirt),
            rod(rng, elbow, hand, 0.04, skin if rng.random() < 0.5 else shirt),
        ]
    return parts


def _ladder(rng: Rng) -> Parts:
    h = rng.uniform(0.9, 2)
    parts = [rod(rng, (x, 0, 0), (x, 0, h), 0.022) for x in (0, 0.42)]
    parts += [rod(rng, (0, 0, z), (0.42, 0, z), 0.02) for z in np.arange(0.28, h, 0.28)]
    return [leaning(np.concatenate(parts), rng.uniform(0, 0.3))]


def _guitar(rng: Rng) -> Parts:
    d = rng.uniform(0.06, 0.15)
    bouts = [cushion(rng, (-w, 0, z), (w, d, z + 1.8 * w), 2.6) for w, z in ((0.19, 0), (0.14, 0.25))]
    return [leaning(np.concatenate([*bouts, rod(rng, (0, 0.03, 0.45), (0, 0.03, 1), rng.uniform(0.03, 0.07))]), 0.2)]


def _contraption(rng: Rng) -> Parts:
    """A few solids stuck together: a thing of no known kind."""
    parts = []
    for _ in range(rng.integers(1, 5)):
        size, place = np.exp(rng.uniform(np.log(0.06), np.log(0.4), 3)), rng.normal(0, 0.06, 3)
        color = rng.uniform(0.25, 0.75) + rng.normal(0, 0.05, 3)
        if rng.random() < 0.25:
            parts.append(rod(rng, place, place + size * rng.normal(0, 1, 3), rng.uniform(0.012, 0.04), color))
        else:
            parts.append(shift(lump(rng, size, rng.choice([2, 4, 12]), rng.uniform(0, 0.008), color), *place))
    return parts


RECIPES: Recipes = {
    "bin": [_bin],
    "box": [_box],
    "bag": [_bag, _backpack],
    "suitcase": [_suitcase],
    "clothes": [_garment],
    "bottle": [_vessel],
    "shoes": [_shoes],
    "plant": [_plant],
    "person": [_person],
    "ladder": [_ladder],
    "guitar": [_guitar],
    CLUTTER: [_bag, _contraption, _contraption],
}
