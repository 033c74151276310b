"""How boxes stand to each other. Each relation is a degree of truth from 0 to 1, since boxes are rough."""

from typing import Self

import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit

from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.grounding.resolution.layout import STAIRS, Layout

_MOST_PAIRS = 10_000
_NEAREST = 16
_THIN = 0.35
"""Metres: things hang on what is no deeper, such as a door, a rail or a wall."""


def above_zero(values: Floats | float, softness: Floats | float) -> Floats:
    """A step that is 0.73 at `softness`, and 0.95 at three times that."""
    return np.asarray(expit(np.divide(values, softness)))


class Pairs:
    """Some objects against some others. Every array is `(rows, others)`, and each method says what the first is."""

    def __init__(self, layout: Layout, rows: Ints, others: Ints) -> None:
        """The two index arrays broadcast together."""
        self.layout = layout
        self.rows = rows
        self.others = others
        self._own = layout.sizes[rows]
        self._other = layout.sizes[others]
        self.offsets = layout.centers[rows] - layout.centers[others]
        self._separations = np.abs(self.offsets) - (self._own + self._other) / 2
        stairs = STAIRS * np.abs(layout.storeys[rows] - layout.storeys[others])
        self.gaps = _lengths(np.maximum(self._separations, 0)) + stairs
        """Between their surfaces."""
        self.distances = _lengths(self.offsets) + stairs
        """Between their centres."""
        self.is_another = rows != others

    @classmethod
    def of(cls, layout: Layout, rows: Ints, others: Ints) -> Self:
        """Each against each."""
        return cls(layout, rows[:, None], others)

    @classmethod
    def nearby(cls, layout: Layout, rows: Ints, others: Ints) -> Self:
        """Where the pairs would be too many, each against the others that are nearest to it."""
        if len(rows) * len(others) <= _MOST_PAIRS or len(others) <= _NEAREST:
            return cls.of(layout, rows, others)
        nearest = KDTree(layout.centers[others]).query(layout.centers[rows], k=_NEAREST)[1]
        return cls(layout, rows[:, None], others[nearest])

    @property
    def apart(self) -> Floats:
        """The distance by which people rank: mostly the gap, with the centres to break its ties."""
        return np.asarray(0.7 * self.gaps + 0.3 * self.distances)

    def swapped(self) -> Self:
        """In the same shape, but each method says what the other is."""
        return type(self)(self.layout, self.others, self.rows)

    def on(self) -> Floats:
        """Resting on its top, lying within its height as on a shelf or a sofa, or hanging on it."""
        is_over = above_zero(self._shared_footprint() - 0.3, 0.07)
        rests = above_zero(0.13 + 0.05 * self._other[..., 2] - np.abs(self._rise() + 0.02), 0.03) * self._is_raised()
        within = 0.85 * self._is_within_height() * self._is_smaller()
        is_thin = self._other[..., :2].min(axis=-1) < _THIN
        is_lower = above_zero(-self._rise() - self._own[..., 2] + 0.3, 0.05)
        hangs = 0.85 * is_thin * above_zero(0.1 - self.gaps, 0.03) * self._is_smaller() * is_lower
        is_aloft = above_zero(np.abs(self._rise() + self._other[..., 2]) - 0.15, 0.03)  # and not standing beside it
        is_aloft *= above_zero(self._other[..., 2] - 0.15, 0.03)
        return np.asarray(np.maximum(is_over * np.maximum(rests, within), hangs * is_aloft))

    def inside(self) -> Floats:
        """A sink's or a tray's box may be so shallow that what is in it rests on top."""
        is_in_footprint = above_zero(self._shared_footprint() - 0.45, 0.08) * self._is_smaller()
        is_over_its_base = above_zero(self._rise() + self._other[..., 2] + 0.08, 0.02)
        is_sunk = np.maximum(above_zero(-self._rise() - 0.01, 0.004), 0.7 * above_zero(0.08 - self._rise(), 0.02))
        return np.asarray(is_in_footprint * is_over_its_base * is_sunk)

    def under(self) -> Floats:
        """Wholly lower than it, or tucked between its legs."""
        slack = 0.3 * np.minimum(self._own[..., 2], self._other[..., 2]) + 0.015
        headroom = -self.offsets[..., 2] - (self._own[..., 2] + self._other[..., 2]) / 2
        is_in_line = above_zero(0.1 + 0.2 * headroom.clip(0, 1) - self._separations[..., :2].max(axis=-1), 0.05)
        is_lower = above_zero(headroom + slack, slack / 4) * is_in_line * (self.gaps < STAIRS)
        is_at_its_base = above_zero(0.3 * self._other[..., 2] - self._rise() - self._other[..., 2], 0.03)
        is_tucked = above_zero(self._shared_footprint() - 0.35, 0.08) * is_at_its_base * self._is_smaller()
        return np.asarray(np.maximum(is_lower, is_tucked))

    def _rise(self) -> Floats:
        """From the other's top to its own bottom."""
        return np.asarray(self.offsets[..., 2] - (self._own[..., 2] + self._other[..., 2]) / 2)

    def _is_raised(self) -> Floats:
        """Two things side by side on a table are not on each other, however flat."""
        return above_zero(self.offsets[..., 2], 0.1 * self._own[..., 2])

    def _is_within_height(self) -> Floats:
        from_its_base = self._rise() + self._other[..., 2]
        return np.asarray(above_zero(-self._rise(), 0.02) * above_zero(from_its_base - 0.12, 0.03))

    def _is_smaller(self) -> Floats:
        return above_zero(np.log(self._other.max(axis=-1) / self._own.max(axis=-1)) + 0.35, 0.12)

    def _shared_footprint(self) -> Floats:
        """The share of the smaller one's."""
        least = np.minimum(self._own[..., :2], self._other[..., :2])
        shares = (-self._separations[..., :2] / least).clip(0, 1)
        return np.asarray(shares[..., 0] * shares[..., 1])


def _lengths(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.vecdot(vectors, vectors)))
