"""Layouts made by rule, which need no research data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vantage3d.geometry.arrays import Floats
from vantage3d.geometry.upright import turn
from vantage3d_training.synthesis.rooms.layouts import Slot

Rng = np.random.Generator


@dataclass(frozen=True)
class Item:
    """An object in a group. Seen from the group's front, x runs right and y away; the wall is at y = 0."""

    label: str
    size: tuple[float, float, float]
    """Its own width, depth and height."""
    at: tuple[float, float, float] = (0, 0, 0)
    """Its middle along the wall, its distance from the wall, and its height above the floor."""
    quarters: int = 0
    """Quarter turns away from facing into the room."""
    probability: float = 1.0
    shape: str | None = None
    color: tuple[float, float, float] | None = None

    def slot(self, origin: Floats, quarters: int) -> Slot:
        """Its slot, once the group is turned by `quarters` and put at `origin`."""
        size = np.abs(turn(np.array(self.size), self.quarters * np.pi / 2))
        center = np.array([self.at[0], -self.at[1] - size[1] / 2, self.at[2] + size[2] / 2])
        center, size = origin + turn(center, quarters * np.pi / 2), np.abs(turn(size, quarters * np.pi / 2))
        front = (self.quarters + quarters - 1) * np.pi / 2
        color = None if self.color is None else np.array(self.color)
        return Slot(self.label, center - size / 2, center + size / 2, front, color=color, shape=self.shape)


_CHAIR = (0.5, 0.52, 0.88)
_GROUPS: dict[str, list[Item]] = {
    "bed": [
        Item("bed", (1.55, 2.05, 0.95)),
        Item("picture", (0.8, 0.04, 0.55), (0, 0, 1.35), probability=0.5),
        *(Item("pillow", (0.55, 0.35, 0.2), (x, 0.12, 0.58), probability=0.6) for x in (-0.37, 0.37)),
        *(Item("nightstand", (0.48, 0.42, 0.56), (x, 0, 0), probability=0.8) for x in (-1.1, 1.1)),
        Item("lamp", (0.28, 0.28, 0.48), (1.1, 0.07, 0.56), probability=0.7),
    ],
    "desk": [
        Item("desk", (1.4, 0.68, 0.75)),
        Item("office chair", (0.62, 0.62, 0.98), (0, 0.6, 0), quarters=2, probability=0.9),
        Item("monitor", (0.55, 0.18, 0.43), (-0.1, 0.1, 0.75), probability=0.7),
        Item("keyboard", (0.44, 0.15, 0.03), (-0.1, 0.42, 0.75), probability=0.5),
        Item("lamp", (0.22, 0.22, 0.45), (0.52, 0.08, 0.75), probability=0.3),
        Item("trash can", (0.28, 0.28, 0.36), (0.92, 0.1, 0), probability=0.5),
    ],
    "couch": [
        Item("couch", (2.0, 0.9, 0.85)),
        Item("coffee table", (1.05, 0.55, 0.43), (0, 1.3, 0), probability=0.8),
        Item("end table", (0.48, 0.48, 0.55), (1.32, 0.1, 0), probability=0.5),
        Item("lamp", (0.36, 0.36, 1.55), (-1.27, 0.1, 0), probability=0.5),
        Item("picture", (1.0, 0.04, 0.6), (0, 0, 1.3), probability=0.5),
    ],
    "table": [
        Item("table", (1.6, 0.9, 0.75), (0, 1.1, 0)),
        *(Item("chair", _CHAIR, (x, 0.72, 0), probability=0.85) for x in (-0.4, 0.4)),
        *(Item("chair", _CHAIR, (x, 1.88, 0), quarters=2, probability=0.85) for x in (-0.4, 0.4)),
        Item("chair", _CHAIR, (-1.0, 1.3, 0), quarters=1, probability=0.4),
    ],
    "kitchen": [
        Item("kitchen cabinets", (1.7, 0.6, 0.86)),
        Item("kitchen counter", (1.72, 0.63, 0.08), (0, 0, 0.86)),
        Item("sink", (0.55, 0.42, 0.22), (0.4, 0.1, 0.74)),
        Item("microwave", (0.5, 0.36, 0.3), (-0.5, 0.05, 0.93), probability=0.6),
        Item("kitchen cabinets", (1.7, 0.34, 0.7), (0, 0, 1.45), probability=0.8),
        Item("stove", (0.65, 0.63, 0.92), (1.2, 0, 0), probability=0.8),
        Item("refrigerator", (0.75, 0.7, 1.75), (-1.27, 0, 0), probability=0.9),
    ],
    "vanity": [
        Item("bathroom vanity", (0.95, 0.52, 0.84)),
        Item("sink", (0.48, 0.36, 0.2), (0, 0.08, 0.7)),
        Item("mirror", (0.8, 0.03, 0.8), (0, 0, 1.1)),
    ],
    "tv": [Item("tv stand", (1.3, 0.42, 0.5)), Item("tv", (1.05, 0.2, 0.68), (0, 0.08, 0.5))],
    "window": [
        Item("window", (1.3, 0.14, 1.2), (0, -0.1, 0.9)),
        Item("radiator", (1.0, 0.12, 0.58), (0, 0.03, 0.12), probability=0.4),
        *(Item("curtain", (0.5, 0.14, 2.0), (x, 0.05, 0.25), probability=0.35) for x in (-0.88, 0.88)),
    ],
    "door": [Item("door", (0.92, 0.12, 2.05), (0, -0.07, 0))],
    "toilet": [Item("toilet", (0.42, 0.7, 0.78))],
    "bathtub": [Item("bathtub", (1.6, 0.75, 0.52))],
    "towel": [Item("towel", (0.4, 0.08, 0.6), (0, 0.02, 0.9))],
    "wardrobe": [Item("wardrobe closet", (1.15, 0.58, 2.0))],
    "dresser": [Item("dresser", (1.1, 0.48, 0.85)), Item("plant", (0.3, 0.3, 0.4), (0.3, 0.08, 0.85), probability=0.3)],
    "bookshelf": [Item("bookshelf", (0.9, 0.32, 1.85))],
    "cabinet": [Item("file cabinet", (0.45, 0.6, 1.05))],
    "whiteboard": [Item("whiteboard", (1.8, 0.04, 1.1), (0, 0, 0.9))],
    "armchair": [Item("armchair", (0.82, 0.82, 0.86), (0, 0.12, 0))],
    "chair": [Item("chair", _CHAIR, (0, 0.1, 0))],
    "plant": [Item("plant", (0.55, 0.55, 1.15), (0, 0.08, 0))],
    "bin": [Item("trash can", (0.36, 0.3, 0.5), (0, 0.05, 0))],
    "backpack": [Item("backpack", (0.36, 0.28, 0.44), (0, 0.08, 0))],
}
_ROOMS = {
    # least and greatest side, and groups in the order in which they get their place
    "bedroom": (3.6, 5.5, "bed door window desk wardrobe dresser armchair chair backpack plant"),
    "living room": (4.0, 6.5, "couch door window tv armchair armchair bookshelf window table plant"),
    "office": (3.5, 7.0, "desk door window desk whiteboard desk table bookshelf cabinet cabinet chair bin"),
    "kitchen": (3.8, 5.5, "kitchen door table window bin chair dresser"),
    "bathroom": (2.2, 3.2, "door vanity toilet bathtub towel towel bin"),
}


def procedural_layout(rng: Rng) -> list[Slot]:
    """A random bedroom, living room, office, kitchen or bathroom."""
    least, greatest, groups = list(_ROOMS.values())[rng.integers(len(_ROOMS))]
    size = np.array([*rng.uniform(least, greatest, 2), rng.uniform(2.35, 2.8)])
    placed: list[Slot] = []
    for name in groups.split():
        scale = rng.uniform(0.88, 1.12, 3)
        items = [
            replace(item, size=tuple(item.size * scale), at=tuple(item.at * scale))
            for item in _GROUPS[name]
            if rng.random() < item.probability
        ]
        for _ in range(20):
            group = against_wall(items, size, int(rng.integers(4)), rng.uniform(-0.5, 0.5))
            if all(_fits(slot, size, placed) for slot in group):
                placed += group
                break
    wall_color = rng.uniform(0.55, 0.9) + rng.normal(0, 0.03, 3)
    return shell(size, wall_color, rng.uniform(0.25, 0.7) * np.array([1.1, 1, 0.85]) ** rng.uniform(0, 2)) + placed


def against_wall(items: Sequence[Item], room_size: Floats, wall: int, along: float) -> list[Slot]:
    """A group on a wall (0 is at +y, then counter-clockwise), `along` it from -0.5 to 0.5 of its length."""
    length, depth = room_size[:2] if wall % 2 == 0 else room_size[1::-1]
    origin = turn(np.array([along * length, depth / 2 - 0.01, 0]), wall * np.pi / 2)
    return [item.slot(origin, wall) for item in items]


def shell(size: Floats, wall_color: Floats, floor_color: Floats) -> list[Slot]:
    """The floor and the four walls of a room about the origin."""
    low, high = size * (-0.5, -0.5, 0), size * (0.5, 0.5, 1)
    slots = [Slot("floor", low, high * (1, 1, 0), color=floor_color)]
    for axis in (0, 1):
        for side in (low, high):
            across = np.arange(3) == axis
            slots.append(Slot("wall", np.where(across, side, low), np.where(across, side, high), color=wall_color))
    return slots


def _fits(slot: Slot, room_size: Floats, placed: Sequence[Slot]) -> bool:
    indoors = (np.abs(slot.center[:2]) + slot.size[:2] / 2 < room_size[:2] / 2 + 0.12 * (slot.size[:2] < 0.2)).all()
    return bool(indoors) and not any(((slot.low < o.high + 0.12) & (o.low < slot.high + 0.12)).all() for o in placed)
