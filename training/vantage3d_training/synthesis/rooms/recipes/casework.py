"""Tables, cabinets and shelves."""

import numpy as np

from vantage3d_training.synthesis.rooms.recipes.solids import (
    Parts,
    Place,
    Recipes,
    Rng,
    block,
    lathe,
    legs,
    lump,
    shift,
)


def _cabinet(rng: Rng) -> Parts:
    w, d, h = rng.uniform((0.4, 0.3, 0.5), (2.0, 0.65, 1.4))
    columns, rows = max(1, round(w / rng.uniform(0.4, 0.8))), int(rng.integers(1, 5))
    parts = [block(rng, (0, 0, 0), (w, d, h), rng.uniform(0.35, 0.55))]
    handle = rng.random()
    for x in np.arange(columns) * w / columns:
        for z in np.arange(rows) * h / rows:
            parts.append(block(rng, (x + 0.015, -0.02, z + 0.015), (x + w / columns - 0.015, 0, z + h / rows - 0.015)))
            middle = x + w / columns / 2
            parts.append(
                block(
                    rng,
                    (middle - 0.05, -0.04, z + 0.7 * h / rows),
                    (middle + 0.05, -0.02, z + 0.7 * h / rows + 0.02),
                    handle,
                )
            )
    return parts


def _cupboard(rng: Rng, least: Place, most: Place) -> Parts:
    """On legs or a plinth, with doors, drawers and open compartments."""
    w, d, h = rng.uniform(least, most)
    feet, lip = rng.choice([0, 0.08, rng.uniform(0.1, 0.25)]), rng.uniform(0, 0.03)
    body = block(rng, (0, 0, feet), (w, d, h))
    parts = [block(rng, (-lip, -lip, h - 0.03), (w + lip, d, h), rng.choice([0.5, rng.random()]))]
    parts += [shift(leg, w / 2, d / 2, 0) for leg in legs(rng, w, d, feet)] if feet > 0.09 else []
    columns = max(1, round(w / rng.uniform(0.4, 0.7)))
    for x in np.arange(columns) * w / columns:
        rows = int(rng.choice([1, 2, max(1, round((h - feet) / 0.25))]))
        step = np.array([w / columns, 0, (h - feet) / rows])
        for z in feet + np.arange(rows) * step[2]:
            low, high = np.array([x + 0.02, -0.015, z + 0.02]), np.array([x - 0.02, 0.001, z - 0.02]) + step
            if rng.random() < 0.15:
                body = body[((body[:, :3] < low) | (body[:, :3] > high)).any(axis=1)]
                parts.append(block(rng, (low[0], 0, z), (high[0], d, z + 0.02), 0.35))
            else:
                parts.append(block(rng, low, high, rng.normal(0.5, 0.02)))
    return [body, *parts]


def _table(rng: Rng) -> Parts:
    w, d, h = rng.uniform((0.7, 0.6, 0.7), (2.6, 1.2, 0.76))
    top, leg, shade = (
        block(rng, (-w / 2, -d / 2, h - rng.uniform(0.03, 0.08)), (w / 2, d / 2, h)),
        rng.uniform(0.02, 0.04),
        rng.uniform(0.1, 0.6),
    )
    if rng.random() < 0.3:
        return [
            top[np.hypot(top[:, 0] / w, top[:, 1] / d) < 0.5],
            block(rng, (-0.06, -0.06, 0), (0.06, 0.06, h - 0.03), shade),
        ]
    feet = [(x * (w / 2 - 0.08), y * (d / 2 - 0.08)) for x in (-1, 1) for y in (-1, 1)]
    return [top] + [block(rng, (x - leg, y - leg, 0), (x + leg, y + leg, h - 0.03), shade) for x, y in feet]


def _top_on_legs(rng: Rng, least: Place, most: Place) -> Parts:
    w, d, h = rng.uniform(least, most)
    thick, squareness = rng.uniform(0.02, 0.06), rng.choice([2, 4, 30, 30, 30])
    top = lathe(rng, (h - thick, h - thick, h, h), (0, 0.5, 0.5, 0), squareness=squareness)
    top = np.concatenate([top + rng.normal(0, 0.004, top.shape) * (1, 1, 0, 0, 0, 0) for _ in range(int(w * d) + 1)])
    inset = 1 - 0.6 / squareness
    parts = [top * (w, d, 1, 1, 1, 1), *legs(rng, w * inset, d * inset, h - thick)]
    if rng.random() < 0.4:  # an apron, or a shelf
        z, rise = (h - thick - 0.08, 0.08) if h > 0.65 or rng.random() < 0.5 else (0.12, 0.02)
        half = np.array([w, d]) * inset / 2 - 0.04
        parts.append(block(rng, (*-half, z), (*half, z + rise), 0.42))
    return parts


def _desk(rng: Rng) -> Parts:
    w, d, h = rng.uniform((1.0, 0.55, 0.72), (2.0, 0.8, 0.78))
    left, right = rng.choice([0.03, 0.4], 2)
    parts = [
        block(rng, (0, 0, h - 0.04), (w, d, h)),
        block(rng, (0, 0.02, 0), (left, d, h), 0.4),
        block(rng, (w - right, 0.02, 0), (w, d, h), 0.4),
    ]
    if rng.random() < 0.25:
        parts += [
            block(rng, (w - 0.6, -0.9, h - 0.04), (w, 0, h)),
            block(rng, (w - 0.6, -0.9, 0), (w, -0.87, h), 0.4),
        ]
    return parts


def row_of_books(rng: Rng, width: float | None = None) -> Parts:
    edges = np.cumsum(rng.uniform(0.03, 0.09, 40))
    edges = edges[edges < (width or rng.uniform(0.3, 0.9))]
    return [
        block(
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
    parts = [block(rng, (x, 0, 0), (x + 0.025, d, h)) for x in np.linspace(0, w, round(w / 0.9) + 1)]
    parts += [block(rng, (0, 0, z), (w, d, z + 0.025)) for z in levels] + [block(rng, (0, d, 0), (w, d + 0.01, h), 0.3)]
    return parts + [
        shift(book, 0, 0.04, z)
        for z in levels[:-1]
        if rng.random() < full
        for book in row_of_books(rng, w * rng.uniform(0.5, 1))
    ]


def _stocked_shelf(rng: Rng) -> Parts:
    """Cubbies or open racks, with boxes and bundles in them."""
    w, d, h = rng.uniform((0.5, 0.25, 0.4), (2.2, 0.5, 2.1))
    levels = np.linspace(0, h, max(2, round(h / rng.uniform(0.3, 0.5)) + 1))
    parts = [block(rng, (0, 0, z), (w, d, z + 0.025)) for z in levels]
    is_open, fullness = rng.random() < 0.4, rng.uniform(0, 3)
    for x in np.linspace(0, w, max(2, round(w / rng.uniform(0.35, 1)) + 1)):
        spans = [(0, 0.03), (d - 0.03, d)] if is_open else [(0, d)]
        parts += [block(rng, (x - 0.012, near, 0), (x + 0.012, far, h)) for near, far in spans]
    for z in np.repeat(levels[:-1], rng.poisson(fullness * w, len(levels) - 1)):
        size = rng.uniform((0.08, 0.1, 0.06), (0.4, d, 0.8 * levels[1]))
        thing = lump(rng, size, rng.uniform(2, 12), 0.004, rng.uniform(0.1, 0.8) + rng.normal(0, 0.1, 3))
        parts.append(shift(thing, rng.uniform(0.2, w - 0.2), d / 2, z + size[2] / 2 + 0.02))
    return parts


def _counter(rng: Rng) -> Parts:
    w = rng.uniform(0.8, 3)
    return [block(rng, (0, 0, 0), (w, 0.6, 0.05)), block(rng, (0, 0.58, 0), (w, 0.6, rng.uniform(0.06, 0.18)))]


RECIPES: Recipes = {
    "cabinet": [_cabinet, lambda rng: _cupboard(rng, (0.4, 0.3, 0.45), (2.2, 0.65, 1.3))],
    "nightstand": [lambda rng: _cupboard(rng, (0.35, 0.33, 0.45), (0.7, 0.5, 0.72))],
    "wardrobe": [lambda rng: _cupboard(rng, (0.6, 0.5, 1.6), (2, 0.65, 2.2))],
    "vanity": [lambda rng: _cupboard(rng, (0.55, 0.45, 0.78), (1.7, 0.6, 0.9))],
    "table": [_table, lambda rng: _top_on_legs(rng, (0.6, 0.6, 0.7), (2.6, 1.3, 0.78))],
    "coffee table": [lambda rng: _top_on_legs(rng, (0.4, 0.4, 0.36), (1.3, 0.75, 0.6))],
    "desk": [_desk, lambda rng: _top_on_legs(rng, (1.0, 0.55, 0.71), (1.9, 0.85, 0.78))],
    "shelf": [_shelf, _stocked_shelf],
    "books": [row_of_books],
    "counter": [_counter],
}
