"""What homes have and the object tables seldom list: rugs, plants, luggage, people, and walls that jut out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vantage3d.geometry.arrays import Floats
from vantage3d_training.synthesis.rooms.kinds import SEATS, SURFACES
from vantage3d_training.synthesis.rooms.layouts import Slot, room_middle

Rng = np.random.Generator
_TRIES = 25
_ON_RUGS = ("coffee table", "couch", "bed", "table", "armchair")
_CARRY_SCREENS = ("cabinet", "desk", "table")


def with_additions(rng: Rng, layout: Sequence[Slot]) -> list[Slot]:
    """The layout with some of each addition, where there is room."""
    slots = list(layout)
    for propose, mean in _ADDITIONS:
        for _ in range(rng.poisson(mean)):
            groups = (propose(rng, slots) for _ in range(_TRIES))
            slots += next((group for group in groups if _has_room(group, slots)), [])
    return slots


def with_ceiling(rng: Rng, layout: Sequence[Slot]) -> list[Slot]:
    """The layout under a whole ceiling, which hand-held scans seldom have and others do. Its walls rise to it."""
    low, high = np.min([slot.low for slot in layout], axis=0), np.max([slot.high for slot in layout], axis=0)
    height = max(high[2] - 0.03, 2.3 + rng.exponential(0.4))
    slots = [
        replace(slot, high=np.r_[slot.high[:2], height]) if slot.label == "wall" and slot.size[2] > 1.2 else slot
        for slot in layout
        if slot.label != "ceiling"
    ]
    slots.append(Slot("ceiling", np.r_[low[:2], height], np.r_[high[:2], height], color=np.full(3, 0.75)))
    for place in rng.uniform(low[:2] + 0.5, np.maximum(high[:2] - 0.5, low[:2] + 0.6), (rng.poisson(0.7), 2)):
        size = rng.uniform((0.25, 0.25, 0.06), (0.8, 0.5, 0.45))
        slots.append(_standing("light", place, size, height - size[2], color=np.full(3, 0.85)))
    return slots


def _has_room(group: Sequence[Slot], slots: Sequence[Slot]) -> bool:
    """A rug may lie under anything but another, and a seated person reaches into the seat."""
    return bool(group) and not any(
        ((new.low + 0.03 < old.high) & (old.low < new.high - 0.03)).all()
        for new in group
        for old in slots
        if old.kind not in SURFACES
        and (old.kind == "mat") == (new.kind == "mat")
        and not (new.kind == "person" and new.size[2] < 1.45)
    )


def _standing(label: str, place: Floats, size: Floats, bottom: float, **known: Floats | float) -> Slot:
    low = np.r_[place[:2] - size[:2] / 2, bottom]
    return Slot(label, low, low + size, **known)  # type: ignore[arg-type]


def _any_color(rng: Rng) -> Floats:
    return np.asarray((rng.uniform(0.1, 0.7) + rng.normal(0, 0.07, 3)).clip(0.02, 1))


def _any_of(rng: Rng, slots: Sequence[Slot]) -> Slot | None:
    return slots[int(rng.integers(len(slots)))] if slots else None


def _on_the_floor(rng: Rng, slots: list[Slot], label: str, size: Floats, color: Floats | None) -> list[Slot]:
    floor = _any_of(
        rng, [slot for slot in slots if slot.label == "floor" and slot.size[:2].min() > size[:2].max() + 0.6]
    )
    if floor is None:
        return []
    place = rng.uniform(floor.low[:2] + size[:2] / 2 + 0.25, floor.high[:2] - size[:2] / 2 - 0.25)
    return [replace(_standing(label, place, size, floor.core[2]), color=color)]


def _rug(rng: Rng, slots: list[Slot]) -> list[Slot]:
    size = np.r_[rng.permutation(rng.uniform((1.1, 0.7), (2.9, 2))), rng.uniform(0.02, 0.04)]
    host = _any_of(rng, [slot for slot in slots if slot.kind in _ON_RUGS])
    rugs = _on_the_floor(rng, slots, "rug", size, _any_color(rng))
    return [rug for rug in rugs if host is not None and np.linalg.norm((rug.center - host.center)[:2]) < 1.3]


def _suitcase(rng: Rng, slots: list[Slot]) -> list[Slot]:
    size = np.array([0.44, 0.28, 0.66]) * rng.uniform(0.8, 1.3, 3)
    size = size[[0, 2, 1]] if rng.random() < 0.25 else np.r_[rng.permutation(size[:2]), size[2]]
    return _on_the_floor(rng, slots, "suitcase", size, _any_color(rng))


def _plant(rng: Rng, slots: list[Slot]) -> list[Slot]:
    height = rng.uniform(0.6, 1.9)
    size = np.r_[(0.2 + height * rng.uniform(0.15, 0.45)) * rng.uniform(0.85, 1.15, 2), height]
    return _on_the_floor(rng, slots, "plant", size, np.array([0.3, 0.37, 0.24]) * rng.uniform(0.6, 1.4))


def _floor_lamp(rng: Rng, slots: list[Slot]) -> list[Slot]:
    return _on_the_floor(rng, slots, "lamp", rng.uniform((0.3, 0.3, 1.35), (0.5, 0.5, 1.85)), None)


def _person(rng: Rng, slots: list[Slot]) -> list[Slot]:
    seat = _any_of(rng, [slot for slot in slots if slot.kind in SEATS and not np.isnan(slot.front)])
    if seat is None or rng.random() < 0.7:
        return _on_the_floor(rng, slots, "person", rng.uniform((0.42, 0.42, 1.52), (0.7, 0.7, 1.92)), None)
    ahead = np.array([np.cos(seat.front), np.sin(seat.front)])
    size = np.r_[0.52 + 0.25 * np.abs(ahead), rng.uniform(1.2, 1.38)]
    return [_standing("person", seat.center[:2] + 0.18 * ahead, size, 0.02, front=seat.front)]


def _television(rng: Rng, slots: list[Slot]) -> list[Slot]:
    host = _any_of(rng, [s for s in slots if s.kind in _CARRY_SCREENS and s.high[2] < 1 and s.size[:2].max() > 1.1])
    if host is None:
        return []
    width = rng.uniform(0.8, min(1.7, host.size[:2].max()))
    size = np.r_[np.roll([rng.uniform(0.08, 0.22), width], host.thin_axis), 0.58 * width + 0.06]
    return [
        _standing("tv", host.center, size, host.high[2], front=host.front, color=np.full(3, rng.uniform(0.05, 0.2)))
    ]


def _chimney_breast(rng: Rng, slots: list[Slot]) -> list[Slot]:
    """Three walls round what would otherwise pass for a wardrobe."""
    wall = _any_of(rng, [s for s in slots if s.label == "wall" and s.size[:2].min() < 0.5 < 1.5 < np.median(s.size)])
    if wall is None:
        return []
    axis, along = wall.thin_axis, 1 - wall.thin_axis
    width = rng.uniform(0.3, min(1.8, wall.size[along]))
    start = np.clip(rng.uniform(wall.low[along] - 1, wall.high[along]), wall.low[along], wall.high[along] - width)
    face = wall.core[axis] + np.sign(room_middle(slots)[axis] - wall.core[axis]) * rng.uniform(0.12, 0.7)

    def sheet(across: Sequence[float], between: Sequence[float]) -> Slot:
        plan = np.roll([sorted(across), sorted(between)], axis, axis=0)
        return Slot("wall", np.r_[plan[:, 0], wall.low[2]], np.r_[plan[:, 1], wall.high[2]], color=wall.color)

    sides = [sheet((wall.core[axis], face), (end - 0.005, end + 0.005)) for end in (start, start + width)]
    group = [sheet((face - 0.005, face + 0.005), (start, start + width)), *sides]
    return group if _has_room([sheet((wall.core[axis], face), (start, start + width))], slots) else []


_ADDITIONS = (
    (_chimney_breast, 0.35),
    (_rug, 0.2),
    (_suitcase, 0.08),
    (_plant, 0.15),
    (_floor_lamp, 0.08),
    (_television, 0.1),
    (_person, 0.15),
)
"""Each with its mean number in a room."""
