"""The relations of a candidate to other things: on, under, nearest, left of, between."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.grounding.resolution.index import SceneIndex
from vantage3d.grounding.resolution.layout import Viewer, right_of
from vantage3d.grounding.resolution.pairs import Pairs
from vantage3d.grounding.resolution.verdict import Verdict, above_zero, compared, strong

NEGATIONS = frozenset({"not_on", "not_in", "not_under", "without_on", "without_near", "not_near"})
"""They hold where the landmark is missing."""
CLOSE = frozenset({"on", "in", "under", "above", "near", "from", "holding", "containing"})
CLOSE |= {"with_near", "with_above", "with_under"}
"""These put a thing at its landmark."""

_FAR = 99.0
_MOST_ENDS = 12
"""Of each side of "between"."""


@dataclass(frozen=True)
class Landmark:
    """The objects that a mention may mean, the likeliest with a weight of 1."""

    rows: Ints
    """Rising."""
    weights: Floats
    """For each of the scene's objects."""


@dataclass
class Related:
    """Some candidates, and the landmarks of one constraint. Each public method is a relation."""

    index: SceneIndex
    rows: Ints
    weights: Floats
    landmarks: Sequence[Landmark]
    amount: float | None
    viewer: Viewer | None

    def on(self) -> Verdict:
        return Verdict("place", self._any(self._pairs.on()))

    def inside(self) -> Verdict:
        return Verdict("place", self._any(self._pairs.inside()))

    def under(self) -> Verdict:
        return Verdict("place", self._any(np.maximum(self._pairs.under(), 0.8 * self._swapped(Pairs.on))))

    def above(self) -> Verdict:
        return Verdict("place", self._any(np.maximum(self._swapped(Pairs.under), 0.8 * self._pairs.on())))

    def holding(self) -> Verdict:
        return Verdict("place", self._any(np.maximum(self._swapped(Pairs.on), 0.9 * self._swapped(Pairs.inside))))

    def containing(self) -> Verdict:
        return Verdict("place", self._any(np.maximum(self._swapped(Pairs.inside), 0.7 * self._swapped(Pairs.on))))

    def with_under(self) -> Verdict:
        return Verdict("place", self._any(self._swapped(Pairs.under)))

    def source(self) -> Verdict:
        """Where a thing is taken from."""
        pairs = self._pairs
        beside = 0.6 * above_zero(0.6 - pairs.gaps, 0.15)
        return Verdict("place", self._any(np.maximum.reduce([pairs.on(), pairs.inside(), beside])))

    def same_surface(self) -> Verdict:
        layout = self.index.layout
        rows = np.flatnonzero(strong(self.landmarks[0].weights))
        under = Pairs.nearby(layout, rows, np.arange(len(self.index)))
        holds = (under.on() > 0.3) & under.is_another
        surfaces = np.unique(np.broadcast_to(under.others, holds.shape)[holds])
        if not len(surfaces):
            return self.near()
        pairs = Pairs.nearby(layout, self.rows, surfaces)
        return Verdict("place", (pairs.on() * pairs.is_another).max(axis=1) * self._pairs.is_another.any(axis=1))

    def near(self) -> Verdict:
        apart = self._least(self._pairs.apart)
        return Verdict("place", self._any(above_zero(1.4 - self._pairs.gaps, 0.25)), apart, 0.2 + 0.25 * apart.min())

    def not_near(self) -> Verdict:
        """What counts as near is less among cups than among chairs."""
        gaps = self._least(self._pairs.gaps)
        limit = np.clip(0.6 * gaps[strong(self.weights)].max(), 0.2, 1)
        return Verdict("place", above_zero(gaps - limit, limit / 6))

    def far(self) -> Verdict:
        return Verdict("place", self.not_near().truth, -self._least(self._pairs.apart), 0.7)

    def nearest(self, sign: int = 1, rank: float | None = 1) -> Verdict:
        apart = self._least(self._pairs.apart)
        is_another = apart < _FAR
        return Verdict("place" if rank == 1 else "fact", is_another * 1.0, sign * apart, 0.04 + 0.02 * apart, rank)

    def distance(self, comparison: str) -> Verdict:
        """People measure between centres or between surfaces, and do not say which."""
        assert self.amount is not None
        ways = np.column_stack([self._least(self._pairs.distances), self._least(self._pairs.gaps)])
        if comparison != "about":
            return compared(ways.mean(axis=1), comparison, self.amount)
        ways = np.where(self._counts, [self._pairs.distances, self._pairs.gaps], _FAR)
        return compared(np.hstack(list(ways)), comparison, self.amount, least_error=0.3)

    def beside(self, side: int) -> Verdict:
        """On its right for 1, and on its left for -1."""
        pairs = self._pairs
        gazes = self._gazes()
        across = side * (pairs.offsets[..., :2] * right_of(gazes)).sum(axis=-1)
        along = np.abs((pairs.offsets[..., :2] * gazes).sum(axis=-1))
        holds = above_zero(across - 0.15 * along - 0.02, 0.02 + 0.05 * along) * above_zero(4 - pairs.gaps, 0.5)
        order = self._least(pairs.apart + 0.5 * along + 5 * (1 - holds))
        if self.viewer is None:
            return Verdict("view", 0.3 + 0.7 * self._any(holds), order, 0.5 + 0.5 * order.min())
        return Verdict("fact", self._any(holds), order, 0.5 + 0.5 * order.min())

    def beyond(self, side: int) -> Verdict:
        """Behind it for 1, and in front of it for -1: as the speaker sees it, or by its own front."""
        pairs = self._pairs
        sides = []
        for gazes in self._gazes(), self._own_gazes:
            along = side * (pairs.offsets[..., :2] * gazes).sum(axis=-1)
            across = np.abs((pairs.offsets[..., :2] * right_of(gazes)).sum(axis=-1))
            sides.append(above_zero(along - 0.4 * across, 0.02 + 0.1 * pairs.distances))
        is_there = 0.65 * sides[0] + 0.35 * sides[1]
        truth = self._any(above_zero(2.5 - pairs.gaps, 0.4) * (0.6 + 0.4 * is_there))
        return Verdict("view", truth, self._least(pairs.gaps + 2 * (1 - is_there)), 0.7)

    def between(self) -> Verdict:
        """With one landmark, between two of its kind."""
        first, second = (self._likeliest(landmark) for landmark in (self.landmarks[0], self.landmarks[-1]))
        places = self.index.layout.centers
        to_first = (places[first] - places[self.rows, None])[:, :, None]
        to_second = (places[second] - places[self.rows, None])[:, None]
        lengths = np.linalg.norm(to_first, axis=-1), np.linalg.norm(to_second, axis=-1)
        cosines = (to_first * to_second).sum(axis=-1) / (lengths[0] * lengths[1] + 1e-9)
        holds = above_zero(-cosines - 0.25, 0.1)
        order = cosines + 0.1 * (lengths[0] + lengths[1]) + 3 * (1 - holds)
        return Verdict("place", holds.max(axis=(1, 2)), order.min(axis=(1, 2)), 0.3)

    def nearer_than(self) -> Verdict:
        other = Related(self.index, self.rows, self.weights, self.landmarks[-1:], None, None)
        margins = other._least(other._pairs.apart) - self._least(self._pairs.apart)
        return Verdict("place", above_zero(margins + 0.03, 0.03) if len(self.landmarks) > 1 else 1.0)

    def opposite(self) -> Verdict:
        offsets = np.abs(self._pairs.offsets[..., :2])
        return Verdict("view", 1.0, self._least(offsets.min(axis=-1) + above_zero(0.3 - self._pairs.gaps, 0.1)), 0.6)

    def facing(self) -> Verdict:
        backs = self.index.layout.gazes_at_each(self.rows)[:, None]
        cosines = (self._pairs.offsets[..., :2] * backs).sum(axis=-1) / (self._pairs.distances + 1e-6)
        return Verdict("view", 1.0, self._least(1 - cosines + 0.1 * self._pairs.gaps), 0.6)

    def exceeds(self, amounts: Floats, softness: float) -> Verdict:
        """`amounts` are of all the scene's objects."""
        margins = amounts[self.rows, None] - amounts[self._pairs.others]
        return Verdict("fact", self._any(above_zero(margins - softness, softness / 2)))

    def same_color(self) -> Verdict:
        colors = self.index.objects.table.colors
        differences = np.linalg.norm(colors[self.rows, None] - colors[self._pairs.others], axis=-1)
        differences = np.nan_to_num(differences, nan=50)
        return Verdict("attribute", self._any(above_zero(80 - differences, 15)), self._least(differences), 25)

    @cached_property
    def _pairs(self) -> Pairs:
        return Pairs.nearby(self.index.layout, self.rows, self.landmarks[0].rows)

    @property
    def _counts(self) -> Floats:
        return np.asarray(self._pairs.is_another & strong(self.landmarks[0].weights)[self._pairs.others])

    def _swapped(self, relation: Callable[[Pairs], Floats]) -> Floats:
        return relation(self._pairs.swapped())

    def _any(self, truths: Floats) -> Floats:
        return np.asarray((truths * self._pairs.is_another * self.landmarks[0].weights[self._pairs.others]).max(axis=1))

    def _least(self, amounts: Floats) -> Floats:
        return np.asarray(np.where(self._counts, amounts, _FAR).min(axis=1))

    def _gazes(self) -> Floats:
        return self._own_gazes if self.viewer is None else self.viewer.gaze

    @cached_property
    def _own_gazes(self) -> Floats:
        rows = self.landmarks[0].rows
        return np.asarray(self.index.layout.gazes_at_each(rows)[np.searchsorted(rows, self._pairs.others)])

    def _likeliest(self, landmark: Landmark) -> Ints:
        rows = np.flatnonzero(strong(landmark.weights))
        apart = Pairs.of(self.index.layout, rows, self.rows[strong(self.weights)][:_MOST_ENDS]).apart.min(axis=1)
        return np.asarray(rows[np.argsort(apart, kind="stable")[:_MOST_ENDS]])


def _negated(relation: Callable[[Related], Verdict]) -> Callable[[Related], Verdict]:
    return lambda related: Verdict("place", above_zero(0.45 - np.asarray(relation(related).truth), 0.08))


def _exceeds(amounts: Callable[[Related], Floats], sign: int, softness: float) -> Callable[[Related], Verdict]:
    return lambda related: related.exceeds(sign * amounts(related), softness)


def _log_volumes(related: Related) -> Floats:
    return np.asarray(np.log(related.index.layout.sides).sum(axis=1))


def _log_heights(related: Related) -> Floats:
    return np.asarray(np.log(related.index.layout.sides[:, 2]))


def _levels(related: Related) -> Floats:
    return related.index.layout.centers[:, 2]


RELATIONS: dict[str, Callable[[Related], Verdict]] = {
    "on": Related.on,
    "in": Related.inside,
    "under": Related.under,
    "above": Related.above,
    "holding": Related.holding,
    "containing": Related.containing,
    "with_above": Related.under,
    "with_under": Related.with_under,
    "from": Related.source,
    "same_surface": Related.same_surface,
    "near": Related.near,
    "with_near": Related.near,
    "far": Related.far,
    "nearest": Related.nearest,
    "farthest": lambda related: related.nearest(-1),
    "left_of": lambda related: related.beside(-1),
    "right_of": lambda related: related.beside(1),
    "in_front_of": lambda related: related.beyond(-1),
    "behind": lambda related: related.beyond(1),
    "between": Related.between,
    "nearer_than": Related.nearer_than,
    "opposite": Related.opposite,
    "facing": Related.facing,
    "not_on": _negated(Related.on),
    "not_in": _negated(Related.inside),
    "not_under": _negated(Related.under),
    "without_on": _negated(Related.holding),
    "not_near": Related.not_near,
    "without_near": Related.not_near,
    "bigger_than": _exceeds(_log_volumes, 1, 0.05),
    "smaller_than": _exceeds(_log_volumes, -1, 0.05),
    "taller_than": _exceeds(_log_heights, 1, 0.02),
    "shorter_than": _exceeds(_log_heights, -1, 0.02),
    "higher_than": _exceeds(_levels, 1, 0.03),
    "lower_than": _exceeds(_levels, -1, 0.03),
    "same_colour_as": Related.same_color,
}
WITH_AN_AMOUNT: dict[str, Callable[[Related], Verdict]] = {
    "nth_nearest": lambda related: related.nearest(1, related.amount),
    "nth_farthest": lambda related: related.nearest(-1, related.amount),
    "distance_about": lambda related: related.distance("about"),
    "distance_under": lambda related: related.distance("under"),
    "distance_over": lambda related: related.distance("over"),
}
