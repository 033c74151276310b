"""Clutter: the small things in a lived-in room that its object table does not list."""

from collections.abc import Iterator, Sequence

import numpy as np

from vantage3d.geometry.arrays import Floats
from vantage3d.geometry.groups import voxel_of
from vantage3d_training.synthesis.rooms.kinds import SURFACES
from vantage3d_training.synthesis.rooms.layouts import Slot, room_middle

Rng = np.random.Generator
NOBODY = -1
_THINGS = ("object", "box", "bag", "bottle", "books")
_THINGS_PER_SQUARE_METRE = {
    **dict.fromkeys(("desk", "counter", "vanity", "nightstand", "shelf"), 5.0),
    **dict.fromkeys(("table", "coffee table", "cabinet", "refrigerator", "stove"), 2.5),
    **dict.fromkeys(("bed", "couch", "bench"), 0.5),
}
_CELL = 0.1


def scatter(rng: Rng, layout: Sequence[Slot], surfaces: Sequence[Floats], mess: float) -> Iterator[tuple[Slot, int]]:
    """Slots for clutter, each with the row of the object that it counts as part of, or `NOBODY`.

    `surfaces` has the points of each slot of the layout. A `mess` of 1 is an average real room's.
    """
    listed = [slot for slot in layout if slot.kind not in SURFACES]
    for row, (host, points) in enumerate(zip(layout, surfaces, strict=True)):
        if not len(points):
            continue
        if host.kind in _THINGS_PER_SQUARE_METRE:
            found = _on_top(rng, host, points, mess)
        elif host.label == "wall":
            found = _by_wall(rng, host, points, room_middle(layout), mess)
        else:
            continue
        for slot, is_part in found:
            if not any(_overlap(slot, other) for other in listed if other is not host):
                yield slot, row if is_part else NOBODY


def strays(rng: Rng, layout: Sequence[Slot], mess: float) -> Iterator[Slot]:
    """Things at the edge of a scan or beyond it, of which a sensor catches scraps that nobody labels."""
    middle, walls = room_middle(layout), [slot for slot in layout if slot.label == "wall"]
    for index in rng.integers(max(len(walls), 1), size=rng.poisson(0.5 * mess * len(walls))):
        wall = walls[index]
        axis, size = wall.thin_axis, np.exp(rng.uniform(np.log(0.25), np.log(1.3), 3))
        center = rng.uniform(wall.low - 0.3, wall.high + 0.3)
        center[axis] = wall.core[axis] + np.sign(wall.core[axis] - middle[axis]) * (
            size[axis] / 2 + rng.uniform(0, 0.5)
        )
        center[2] = max(center[2], middle[2] + size[2] / 2)
        slot = _thing(rng, center - size / 2, size, wall, rng.random())
        if not any(_overlap(slot, other) for other in layout):
            yield slot


def _on_top(rng: Rng, host: Slot, points: Floats, mess: float) -> Iterator[tuple[Slot, bool]]:
    """Where a host's box is taller than its top, what stood there was labelled with it."""
    points = points[np.argsort(-points[:, 2])]
    tops = points[np.unique(voxel_of(points * (1, 1, 0), _CELL), return_index=True)[1]]
    tops = tops[np.abs(tops[:, 2] - np.quantile(tops[:, 2], 0.5, method="lower")) < 0.04]
    count = rng.poisson(mess * _THINGS_PER_SQUARE_METRE[host.kind] * len(tops) * _CELL**2)
    for place in tops[rng.integers(len(tops), size=count)]:
        headroom = host.high[2] - place[2]
        size = np.exp(rng.uniform(np.log((0.08, 0.08, 0.02)), np.log((0.4, 0.4, 0.3))))
        if headroom > 0.06:
            size[2] = min(headroom, 0.4) * rng.uniform(0.3, 1)
        low = np.r_[place[:2] - size[:2] / 2, place[2] - 0.01]
        low[:2] = low[:2].clip(host.low[:2], np.maximum(host.high - size, host.low)[:2])
        yield _thing(rng, low, size, host, rng.random()), bool(size[2] < headroom + 0.06)


def _by_wall(rng: Rng, wall: Slot, points: Floats, middle: Floats, mess: float) -> Iterator[tuple[Slot, bool]]:
    """Fixtures, which mostly count as the wall, and things left at its foot."""
    axis = wall.thin_axis
    for place in points[rng.integers(len(points), size=rng.poisson(0.7 * mess * wall.size[1 - axis]))]:
        is_fixture = rng.random() < 0.7
        size = np.exp(rng.uniform(np.log(0.1), np.log(0.7 if is_fixture else 0.4), 3))
        if is_fixture:
            size[axis] = rng.uniform(0.02, 0.14)
            size[2] = wall.size[2] if rng.random() < 0.12 else size[2]  # a pipe or a pier
        low = (place - size / 2).clip(wall.low, np.maximum(wall.high - size, wall.low))
        low[axis] = place[axis] - size[axis] * (middle[axis] < place[axis])
        low[2] = low[2] if is_fixture else middle[2]
        yield (
            _thing(rng, low, size, wall, rng.random() ** (3 if is_fixture else 0.5)),
            is_fixture and rng.random() < 0.7,
        )


def _thing(rng: Rng, low: Floats, size: Floats, host: Slot, contrast: float) -> Slot:
    color = rng.uniform(0.1, 0.85) + rng.normal(0, 0.07, 3)
    if host.color is not None:
        color = host.color + contrast * (color - host.color)
    return Slot(_THINGS[rng.integers(len(_THINGS))], low, low + size, color=color.clip(0, 1))


def _overlap(one: Slot, other: Slot) -> bool:
    shared = (np.minimum(one.high, other.high) - np.maximum(one.low, other.low)).clip(0)
    return bool(shared.prod() > 0.25 * min(one.size.prod(), other.size.prod()))
