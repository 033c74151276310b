"""What is said of a candidate with no landmark: its size, its place among its kind and from the speaker."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.grounding.resolution.index import SceneIndex
from vantage3d.grounding.resolution.layout import STAIRS, Layout, Viewer, right_of
from vantage3d.grounding.resolution.pairs import Pairs
from vantage3d.grounding.resolution.verdict import Family, Verdict, above_zero, compared, strong

_STANDING_ON_END = 3
"""A thing that is so many times higher than wide has its height for its length, and the other way round."""
_UNSEEN = 0.65
"""The least truth of what boxes cannot show for sure, since a scene may list no walls."""


@dataclass(frozen=True)
class Candidates:
    """Some candidates, for one constraint. Each public method is a relation."""

    index: SceneIndex
    rows: Ints
    weights: Floats
    amount: float | None
    viewer: Viewer | None

    @property
    def _layout(self) -> Layout:
        return self.index.layout

    @property
    def _ordinal(self) -> float:
        return self.amount or 1

    def by_size(self, size: str, sign: int, rank: float | None = None) -> Verdict:
        """The largest first for -1."""
        tolerance = 0.1 if size == "volume" else 0.04
        rank = rank or self._ordinal
        return Verdict("place" if rank == 1 else "fact", 1.0, sign * np.log(self._sizes(size)[:, 0]), tolerance, rank)

    def measured(self, size: str, comparison: str) -> Verdict:
        """Where the labels state sizes, those are meant, and exactly."""
        assert self.amount is not None
        if comparison == "about":
            errors = np.abs(self.index.stated_sizes[self.rows] / max(self.amount, 1e-9) - 1)
            if not np.isnan(errors[strong(self.weights)]).any():
                return Verdict("fact", (errors < 0.02) * 1.0)
            if size in ("area", "volume"):  # the sides' errors multiply
                return compared(np.sqrt(self._sizes(size)), comparison, self.amount**0.5)
        return compared(self._sizes(size), comparison, self.amount, least_error=0.1 * (size == "elevation"))

    def shaped(self, shape: str) -> Verdict:
        long, short, height = np.log(self._layout.sides[self.rows]).T
        errors = {
            "square": long - short,
            "elongated": short - long,
            "flat": height - (long + short) / 2,
            "cubic": np.ptp([long, short, height], axis=0),
            "upright": long - height,
        }
        return Verdict("place", 1.0, errors[shape], 0.2)

    def by_lightness(self, sign: int) -> Verdict:
        lightness = self.index.objects.table.colors[self.rows].mean(axis=1)
        return Verdict("attribute", 1.0, sign * np.nan_to_num(lightness, nan=128), 15, 1)

    def from_the_side(self, sign: int) -> Verdict:
        """From the left for 1."""
        gaze = self._layout.gaze_at(self.rows[strong(self.weights)]) if self.viewer is None else self.viewer.gaze
        family: Family = "view" if self.viewer is None and self._ordinal == 1 else "fact"
        return Verdict(family, 1.0, sign * self._layout.centers[self.rows, :2] @ right_of(gaze), 0.04, self._ordinal)

    def by_level(self, sign: int) -> Verdict:
        family: Family = "place" if self._ordinal == 1 else "fact"
        return Verdict(family, 1.0, sign * self._layout.centers[self.rows, 2], 0.04, self._ordinal)

    def middle(self) -> Verdict:
        places = self._layout.centers[self.rows]
        row = places[strong(self.weights)]
        if len(row) < 3:
            return self.room_centre()
        along = np.linalg.eigh(np.cov(row.T))[1][:, -1]
        return Verdict("place", 1.0, places @ along, 0.04, 0.5)

    def alone(self) -> Verdict:
        pairs = Pairs.nearby(self._layout, self.rows, self.rows[strong(self.weights)])
        return Verdict("place", 1.0, -np.log(np.where(pairs.is_another, pairs.apart, 9).min(axis=1) + 0.1), 0.25)

    def bare(self) -> Verdict:
        pairs = Pairs.nearby(self._layout, self.rows, np.flatnonzero(self.index.structure < 0.5)).swapped()
        return Verdict("place", above_zero(0.5 - (pairs.on() * pairs.is_another).max(axis=1, initial=0), 0.08))

    def off_floor(self, sign: int) -> Verdict:
        return Verdict("place", above_zero(sign * (self._layout.elevations(self.rows) - 0.2), 0.04))

    def against_wall(self) -> Verdict:
        clearances = self._layout.clearances(self.rows).min(axis=1)
        return Verdict("place", _UNSEEN + (1 - _UNSEEN) * above_zero(0.5 - clearances, 0.1), clearances, 0.3)

    def on_wall(self) -> Verdict:
        layout = self._layout
        is_aloft = above_zero(layout.elevations(self.rows) - 0.2, 0.05)
        pairs = Pairs.nearby(
            layout, self.rows, np.flatnonzero((self.index.structure < 0.5) & (layout.sides[:, 1] > 0.35))
        )
        is_supported = (pairs.on() * pairs.is_another).max(axis=1, initial=0)
        order = layout.clearances(self.rows).min(axis=1) + is_supported + 1 - is_aloft
        return Verdict("place", 0.3 + 0.7 * is_aloft, order, 0.35)

    def in_corner(self) -> Verdict:
        clearances = self._layout.clearances(self.rows)
        distances = np.hypot(*np.minimum(clearances[:, :2], clearances[:, 2:]).T)
        return Verdict("place", _UNSEEN + (1 - _UNSEEN) * above_zero(1 - distances, 0.2), distances, 0.35)

    def room_centre(self) -> Verdict:
        offsets = self._layout.centers[self.rows, :2] - self._layout.room_middles(self.rows)
        return Verdict("place", 1.0, np.hypot(*offsets.T), 0.4)

    def on_storey(self, which: str) -> Verdict:
        """A scene of one storey may be any. The first floor is the lowest to some people, and the next to others."""
        storeys = self._layout.storeys[self.rows]
        top = len(self._layout.floors) - 1
        own = None if self.viewer is None else self.viewer.storey
        holds = {
            "upstairs": storeys > (0 if own is None else min(own, top - 1)),
            "downstairs": storeys < (own or 1),
            "ground_floor": storeys == 0,
            "top_floor": storeys == top,
            "this_storey": storeys == own,
            "on_storey": (storeys == self.amount) | (storeys + 1 == self.amount),
        }
        return Verdict("fact", holds[which] * 1.0 if top else 1.0)

    def in_own_room(self, is_wanted: bool) -> Verdict:
        distances = self._from_viewer(np.arange(len(self.index)))[0]
        if not self.index.has_rooms:
            return Verdict("fact", 1.0, distances[self.rows] * (1 if is_wanted else -1), 1.5)
        rooms = self._layout.rooms
        return Verdict("fact", ((rooms[self.rows] == rooms[distances.argmin()]) == is_wanted) * 1.0)

    def by_distance(self, sign: int) -> Verdict:
        distances = self._from_viewer(self.rows)[0]
        return Verdict("fact", 1.0, sign * distances, 0.04 + 0.02 * distances.clip(max=5), self._ordinal)

    def near_viewer(self) -> Verdict:
        distances = self._from_viewer(self.rows)[0]
        return Verdict("fact", 0.5 + 0.5 * above_zero(3 - distances, 0.4), distances, 0.3 + 0.2 * distances.min())

    def at_distance(self, comparison: str) -> Verdict:
        assert self.amount is not None
        return compared(self._from_viewer(self.rows)[0], comparison, self.amount, least_error=0.3)

    def toward(self, quarter_turns: int) -> Verdict:
        """Ahead for 0, and on the left for 1. Whatever is at all to one side is on that side."""
        distances, bearings = self._from_viewer(self.rows)
        errors = np.abs((bearings - quarter_turns * np.pi / 2 + np.pi) % (2 * np.pi) - np.pi)
        is_a_side = quarter_turns % 2
        truth = above_zero((1.52 if is_a_side else 1.3) - errors, 0.03 if is_a_side else 0.1) * (distances < STAIRS)
        return Verdict("fact", truth, errors + 0.08 * distances, 0.3 if quarter_turns == 0 else 0.6)

    def on_your_side(self, quarter_turns: int) -> Verdict:
        return self.from_the_side(quarter_turns) if self.viewer is None else self.toward(quarter_turns)

    def _from_viewer(self, rows: Ints) -> tuple[Floats, Floats]:
        """Each one's distance, and its bearing to the left of the gaze."""
        assert self.viewer is not None
        layout = self._layout
        offsets = layout.centers[rows, :2] - self.viewer.place
        gaps = (np.abs(offsets) - layout.sizes[rows, :2] / 2).clip(min=0)
        stairs = STAIRS * np.abs(layout.storeys[rows] - self.viewer.storey)
        distances = (np.hypot(*offsets.T) + np.hypot(*gaps.T)) / 2 + stairs
        return distances, np.arctan2(-offsets @ self.viewer.right, offsets @ self.viewer.gaze)

    def _sizes(self, size: str) -> Floats:
        """`(rows, ways)` the usual way of measuring first."""
        long, short, height = self._layout.sides[self.rows].T
        if size == "elevation":
            bottoms = self._layout.elevations(self.rows).clip(min=0)
            return np.column_stack([bottoms, bottoms + height / 2])
        ways = {
            "height": [height],
            "shortness": [np.where(long > (_STANDING_ON_END + 1) * height, long, height)],
            "length": [np.where(height > _STANDING_ON_END * long, height, long), np.maximum(long, height), long],
            "width": [long, short],
            "thickness": [np.minimum(short, height)],
            "area": [long * short, long * np.maximum(short, height)],
            "volume": [long * short * height],
        }
        return np.column_stack(ways[size])


Trait = Callable[[Candidates], Verdict]

_COMPARISONS = ("about", "under", "over")

TRAITS: dict[str, Trait] = {
    "biggest": partial(Candidates.by_size, size="volume", sign=-1),
    "smallest": partial(Candidates.by_size, size="volume", sign=1),
    "medium": partial(Candidates.by_size, size="volume", sign=1, rank=0.5),
    "tallest": partial(Candidates.by_size, size="height", sign=-1),
    "shortest": partial(Candidates.by_size, size="shortness", sign=1),
    "longest": partial(Candidates.by_size, size="length", sign=-1),
    "least_long": partial(Candidates.by_size, size="length", sign=1),
    "widest": partial(Candidates.by_size, size="width", sign=-1),
    "narrowest": partial(Candidates.by_size, size="width", sign=1),
    "thinnest": partial(Candidates.by_size, size="thickness", sign=1),
    **{shape: partial(Candidates.shaped, shape=shape) for shape in ("square", "elongated", "flat", "cubic", "upright")},
    "darkest": partial(Candidates.by_lightness, sign=1),
    "lightest": partial(Candidates.by_lightness, sign=-1),
    "leftmost": partial(Candidates.from_the_side, sign=1),
    "rightmost": partial(Candidates.from_the_side, sign=-1),
    "your_left": partial(Candidates.on_your_side, quarter_turns=1),
    "your_right": partial(Candidates.on_your_side, quarter_turns=-1),
    "top": partial(Candidates.by_level, sign=-1),
    "bottom": partial(Candidates.by_level, sign=1),
    "middle": Candidates.middle,
    "alone": Candidates.alone,
    "bare": Candidates.bare,
    "on_floor": partial(Candidates.off_floor, sign=-1),
    "off_floor": partial(Candidates.off_floor, sign=1),
    "on_wall": Candidates.on_wall,
    "against_wall": Candidates.against_wall,
    "in_corner": Candidates.in_corner,
    "room_centre": Candidates.room_centre,
    **{
        which: partial(Candidates.on_storey, which=which)
        for which in ("upstairs", "downstairs", "ground_floor", "top_floor", "this_storey")
    },
    "this_room": partial(Candidates.in_own_room, is_wanted=True),
    "other_room": partial(Candidates.in_own_room, is_wanted=False),
    "nearest_me": partial(Candidates.by_distance, sign=1),
    "farthest_me": partial(Candidates.by_distance, sign=-1),
    "near_me": Candidates.near_viewer,
    "ahead": partial(Candidates.toward, quarter_turns=0),
    "my_left": partial(Candidates.toward, quarter_turns=1),
    "behind_me": partial(Candidates.toward, quarter_turns=2),
    "my_right": partial(Candidates.toward, quarter_turns=-1),
}
WITH_AN_AMOUNT: dict[str, Trait] = {
    "nth_biggest": TRAITS["biggest"],
    "nth_smallest": TRAITS["smallest"],
    "nth_tallest": TRAITS["tallest"],
    "nth_from_left": TRAITS["leftmost"],
    "nth_from_right": TRAITS["rightmost"],
    "nth_from_top": TRAITS["top"],
    "nth_from_bottom": TRAITS["bottom"],
    "nth_nearest_me": TRAITS["nearest_me"],
    "on_storey": partial(Candidates.on_storey, which="on_storey"),
    **{f"me_distance_{each}": partial(Candidates.at_distance, comparison=each) for each in _COMPARISONS},
    **{
        f"{size}_{each}": partial(Candidates.measured, size=size, comparison=each)
        for size in ("height", "length", "width", "area", "volume", "elevation")
        for each in _COMPARISONS
    },
}
FROM_A_GAZE = frozenset({"ahead", "my_left", "behind_me", "my_right"})
"""These need to know which way the speaker looks."""
FROM_A_PLACE = frozenset(
    {"nearest_me", "farthest_me", "near_me", "nth_nearest_me", "this_room", "other_room", "this_storey"}
    | {f"me_distance_{each}" for each in _COMPARISONS}
)
"""And these where the speaker is."""
