"""What people sit and lie on."""

import numpy as np

from vantage3d_training.synthesis.rooms.recipes.solids import (
    Parts,
    Recipes,
    Rng,
    block,
    cushion,
    lathe,
    leaning,
    legs,
    lump,
    rod,
    shift,
)
from vantage3d_training.synthesis.rooms.sensor import ripples


def _chair(rng: Rng) -> Parts:
    w, d, h = rng.uniform((0.4, 0.4, 0.42), (0.56, 0.52, 0.49))
    top, slope, shade = rng.uniform(0.74, 1.05), rng.uniform(0.02, 0.28), rng.uniform(0.2, 0.7)
    seat = cushion(rng, (-w / 2, -d / 2, h - rng.uniform(0.03, 0.1)), (w / 2, d / 2, h), rng.uniform(3, 10))
    start = h + rng.choice([0, rng.uniform(0.25, 0.75)]) * (top - h)
    back = [cushion(rng, (-w / 2, d / 2 - rng.uniform(0.03, 0.08), start), (w / 2, d / 2, top), rng.uniform(3, 10))]
    posts = np.linspace(0.02 - w / 2, w / 2 - 0.02, rng.choice([2, 2, 4, 5]))
    back += [rod(rng, (x, d / 2 - 0.02, h), (x, d / 2 - 0.02, top - 0.03), 0.014, shade) for x in posts]
    whole = leaning(np.concatenate(back), slope)
    whole[:, 1] -= rng.uniform(0, 1.6) * whole[:, 0] ** 2
    parts = [seat, whole, *legs(rng, w, d, h - 0.03)]
    for x in (-w / 2, w / 2) if rng.random() < 0.35 else ():
        elbow = (x, -0.4 * d, h + 0.2)
        parts += [rod(rng, elbow, (x, d / 2, h + 0.2), 0.022, shade), rod(rng, elbow, (x, -0.4 * d, h), 0.016, shade)]
    return parts


def _office_chair(rng: Rng) -> Parts:
    back, shade = rng.uniform(0.3, 0.6), rng.uniform(0.25, 0.6)
    parts = [
        shift(lump(rng, (0.5, 0.48, 0.1), 4, 0.003), 0, 0, 0.46),
        shift(lump(rng, (0.46, 0.08, back), rng.uniform(2.5, 6), 0.005), 0, 0.27, rng.uniform(0.5, 0.6) + back / 2),
        block(rng, (-0.03, -0.03, 0.05), (0.03, 0.03, 0.42), shade),
        block(rng, (-0.03, 0.27, 0.42), (0.03, 0.31, 0.7), shade),
        block(rng, (-0.3, -0.025, 0), (0.3, 0.025, 0.09), shade),
        block(rng, (-0.025, -0.3, 0), (0.025, 0.3, 0.09), shade),
    ]
    for x in (-0.3, 0.25) if rng.random() < 0.7 else ():
        parts += [
            block(rng, (x, -0.12, 0.65), (x + 0.05, 0.18, 0.69), shade),
            block(rng, (x, 0.05, 0.45), (x + 0.04, 0.1, 0.66), shade),
        ]
    return parts


def _upholstered(rng: Rng, places: int) -> Parts:
    """A couch, or with one place an armchair."""
    each, d, h, top = rng.uniform((0.5, 0.7, 0.4, 0.68), (0.8, 1.0, 0.5, 1.0))
    w, feet, soft = each * places, rng.choice([0.02, rng.uniform(0.05, 0.22)]), rng.uniform(3.5, 12)
    thick, arm = rng.uniform(0.1, 0.28), rng.uniform(0.06, 0.26) * (rng.random() < 0.88)
    parts = [block(rng, (-arm, 0.03, feet), (w + arm, d, h - 0.12))]
    parts += [leaning(cushion(rng, (-arm, d - thick, feet), (w + arm, d, top), soft + 3), rng.uniform(0, 0.15))]
    parts += [shift(leg, w / 2, d / 2, 0) for leg in legs(rng, w + arm, d, feet)]
    has_cushions = rng.random() < 0.6
    for x in np.arange(places) * each:
        parts.append(cushion(rng, (x, 0, h - 0.17), (x + each, d - thick, h), soft))
        if has_cushions:
            parts.append(leaning(cushion(rng, (x, d - thick - 0.2, h), (x + each, d - thick, top + 0.04), soft), 0.25))
    rest = min(top, h + rng.uniform(0.1, 0.35))
    parts += [cushion(rng, (x, 0, feet), (x + arm, d, rest), soft + 2) for x in ((-arm, w) if arm else ())]
    if places > 2 and rng.random() < 0.45:  # it turns a corner
        reach = rng.uniform(0.6, 1.5)
        parts.append(cushion(rng, (0, -reach, feet), (0.8, 0.1, h), soft + 4))
        if rng.random() < 0.6:
            parts.append(cushion(rng, (-0.2, -reach, feet), (0.05, d, top), soft + 2))
    return parts


def _tub_chair(rng: Rng) -> Parts:
    r, h, top = rng.uniform((0.32, 0.4, 0.7), (0.42, 0.47, 0.9))
    feet, squareness = rng.uniform(0, 0.3), rng.uniform(2, 4)
    part = lathe(rng, (feet, top, top, h, h), (0.9 * r, r, r - 0.08, r - 0.11, 0), squareness=squareness)
    return [part[part[:, 2] < np.maximum(h + 0.01, top + (part[:, 1] - 0.1) * 0.9)], *legs(rng, 1.4 * r, 1.4 * r, feet)]


def _stool(rng: Rng) -> Parts:
    r, h = rng.uniform((0.15, 0.4), (0.22, 0.8))
    seat = lathe(rng, (h - rng.uniform(0.03, 0.08), h, h), (r, r, 0), squareness=rng.choice([2, 8]))
    return [seat, *legs(rng, 2 * r, 2 * r, h - 0.03)]


def _padded(rng: Rng, w: float) -> Parts:
    d, h = rng.uniform((0.35, 0.36), (0.65, 0.5))
    feet = rng.choice([0.02, 0.1, h - 0.07])
    return [cushion(rng, (-w / 2, -d / 2, feet), (w / 2, d / 2, h), rng.uniform(3, 12)), *legs(rng, w, d, feet + 0.02)]


def _bed(rng: Rng) -> Parts:
    w, top = rng.uniform(0.95, 1.9), rng.uniform(0.45, 0.75)
    parts = [shift(lump(rng, (w, 2, top), 10, rng.uniform(0.005, 0.025)), 0, 0, top / 2)]
    return [*parts, block(rng, (-w / 2, 1, 0), (w / 2, 1.05, top + rng.uniform(0, 0.6)), rng.uniform(0.15, 0.5))]


def _made_bed(rng: Rng) -> Parts:
    w, top, feet = rng.uniform((0.9, 0.45, 0), (2.0, 0.9, 0.3))
    cover = cushion(rng, (-w / 2, -1, feet), (w / 2, 1, top), 14)
    heap = ripples(rng, cover[:, :3] * (1, 1, 0), rng.uniform(0.3, 0.9))[:, 0].clip(0)
    cover[:, 2] += rng.uniform(0, 0.07) * heap * (cover[:, 2] > top - 0.05)
    cover[cover[:, 1] > rng.uniform(-0.5, 1), 3:] = rng.uniform(0.3, 0.9)
    shade = rng.uniform(0.15, 0.6)
    parts = [cover, *legs(rng, w, 2, feet + 0.05)]
    for y, rise in ((1, rng.uniform(-0.2, 0.6)), (-1.05, rng.uniform(-0.6, 0.2))):
        if rise > -0.1:
            parts.append(block(rng, (-w / 2, y, rng.uniform(0, 0.3)), (w / 2, y + 0.05, top + rise), shade))
    return parts


def _pillow(rng: Rng) -> Parts:
    part, lean = lump(rng, (rng.uniform(0.4, 0.7), 0.42, 0.15), 3, 0.008), rng.uniform(0, 1.3)
    part[:, 1:3] = part[:, 1:3] @ np.array([[np.cos(lean), np.sin(lean)], [-np.sin(lean), np.cos(lean)]])
    return [part]


RECIPES: Recipes = {
    "chair": [_chair, _chair],
    "office chair": [_office_chair],
    "armchair": [lambda rng: _upholstered(rng, 1), _tub_chair],
    "couch": [lambda rng: _upholstered(rng, int(rng.integers(2, 5)))],
    "stool": [_stool],
    "ottoman": [lambda rng: _padded(rng, rng.uniform(0.4, 0.9))],
    "bench": [lambda rng: _padded(rng, rng.uniform(0.8, 2))],
    "bed": [_bed, _made_bed],
    "pillow": [_pillow],
}
