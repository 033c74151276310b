"""Layouts: where each object of a room stands. Real ones come from the object tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vantage3d.geometry.arrays import Floats
from vantage3d_training.data.scans import Row, bounds
from vantage3d_training.synthesis.rooms.kinds import SEATS, kind_of


@dataclass(frozen=True)
class Slot:
    """The axis-aligned box that an object is to fill, and what else is known of it."""

    label: str
    low: Floats
    high: Floats
    front: float = np.nan
    """Radians."""
    centroid: Floats | None = None
    color: Floats | None = None
    """Mean RGB, 0-1. `None` keeps the shape's own."""
    shape: str | None = None
    """The name of the one shape to use, as it is: neither warped nor patterned."""

    @cached_property
    def kind(self) -> str:
        return kind_of(self.label)

    @cached_property
    def size(self) -> Floats:
        return np.maximum(self.high - self.low, 0.01)

    @cached_property
    def center(self) -> Floats:
        return (self.low + self.high) / 2

    @cached_property
    def core(self) -> Floats:
        """Where its surface is, on average."""
        return self.center if self.centroid is None else self.centroid

    @cached_property
    def thin_axis(self) -> int:
        """The level axis along which it is shorter."""
        return int(self.size[:2].argmin())


def real_layout(rows: Sequence[Row]) -> list[Slot]:
    """The layout of an object table. An object with its back to a wall is taken to face away from it."""
    slots = [
        Slot(
            row["label"],
            low,
            high,
            front=np.radians(row.get("front_deg", np.nan)),
            centroid=np.array(row["centroid"]) if "centroid" in row else None,
            color=np.array(row["color"]) / 255 if row.get("color") else None,
        )
        for row, low, high in zip(rows, *bounds(rows), strict=True)
    ]
    return [
        replace(slot, front=_away_from_wall(slot, slots)) if np.isnan(slot.front) and slot.kind not in SEATS else slot
        for slot in slots
    ]


def wall_behind(slot: Slot, layout: Sequence[Slot], axis: int) -> tuple[float, Slot] | None:
    """The nearest wall that lies across `axis` and alongside the slot, with the gap between them."""
    gaps = [
        (abs(wall.core[axis] - slot.center[axis]) - slot.size[axis] / 2, wall)
        for wall in layout
        if wall.label == "wall"
        and wall is not slot
        and wall.thin_axis == axis
        and wall.size[axis] < 0.7
        and wall.low[1 - axis] - 0.3 < slot.center[1 - axis] < wall.high[1 - axis] + 0.3
    ]
    return min(gaps, key=lambda pair: pair[0], default=None)


def room_middle(layout: Sequence[Slot]) -> Floats:
    """A place inside the room."""
    return np.asarray(np.mean([slot.core for slot in [s for s in layout if s.label == "floor"] or layout], axis=0))


def _away_from_wall(slot: Slot, layout: Sequence[Slot]) -> float:
    back = 1 - slot.thin_axis if slot.kind in ("bed", "toilet") else slot.thin_axis
    for axis in (back, 1 - back) if slot.size[:2].max() < 1.5 * slot.size[:2].min() else (back,):
        if (found := wall_behind(slot, layout, axis)) and found[0] < 0.2:
            inside = slot.center if slot.size[axis] > 0.25 and slot.kind != "window" else room_middle(layout)
            return float(axis * np.pi / 2 + (np.pi if inside[axis] < found[1].core[axis] else 0))
    return np.nan
