"""How boxes stand to each other. Each relation is a degree of truth from 0 to 1, since boxes are rough."""

from functools import cached_property

import numpy as np

from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.grounding.resolution.layout import STAIRS, Layout
from vantage3d.grounding.resolution.verdict import above_zero

_THIN = 0.35
"""Metres: things hang on what is no deeper, such as a door, a rail or a wall."""


class Contact:
    """Of pairs of objects, whose index arrays broadcast together. Each relation says what the first is.

    Inside, x, y and z come first: NumPy is slow along a last axis of three.
    """

    def __init__(self, layout: Layout, rows: Ints, others: Ints) -> None:
        rows, others = np.atleast_2d(rows, others)
        self._own = layout.sizes.T.take(rows, axis=1)
        self._other = layout.sizes.T.take(others, axis=1)
        self._offsets = layout.centers.T.take(rows, axis=1) - layout.centers.T.take(others, axis=1)
        self._reach = (self._own + self._other) / 2
        self._separations = np.abs(self._offsets) - self._reach
        self._stairs = STAIRS * np.abs(layout.storeys[rows] - layout.storeys[others]) if len(layout.floors) > 1 else 0

    @cached_property
    def gaps(self) -> Floats:
        """Between their surfaces."""
        return _lengths(np.maximum(self._separations, 0)) + self._stairs

    @cached_property
    def distances(self) -> Floats:
        """Between their centres."""
        return _lengths(self._offsets) + self._stairs

    @cached_property
    def apart(self) -> Floats:
        """The distance by which people rank: mostly the gap, with the centres to break its ties."""
        return np.asarray(0.7 * self.gaps + 0.3 * self.distances)

    @property
    def on(self) -> Floats:
        """Resting on its top, lying within its height as on a shelf or a sofa, or hanging on it."""
        height, its_height, rise, is_smaller = self._own[2], self._other[2], self._rise(), self._is_smaller()
        from_its_base = rise + its_height
        is_over = above_zero(self._shared_footprint() - 0.3, 0.07)
        is_raised = above_zero(self._offsets[2], 0.1 * height)  # flat things side by side are not on each other
        rests = above_zero(0.13 + 0.05 * its_height - np.abs(rise + 0.02), 0.03) * is_raised
        within = 0.85 * above_zero(-rise, 0.02) * above_zero(from_its_base - 0.12, 0.03) * is_smaller
        is_thin = np.minimum(*self._other[:2]) < _THIN
        is_lower = above_zero(0.3 - height - rise, 0.05)
        hangs = 0.85 * is_thin * above_zero(0.1 - self.gaps, 0.03) * is_smaller * is_lower
        is_aloft = above_zero(np.abs(from_its_base) - 0.15, 0.03)  # and not standing beside it
        is_aloft *= above_zero(its_height - 0.15, 0.03)
        return np.asarray(np.maximum(is_over * np.maximum(rests, within), hangs * is_aloft))

    @property
    def inside(self) -> Floats:
        """A sink's or a tray's box may be so shallow that what is in it rests on top."""
        rise = self._rise()
        is_in_footprint = above_zero(self._shared_footprint() - 0.45, 0.08) * self._is_smaller()
        is_over_its_base = above_zero(rise + self._other[2] + 0.08, 0.02)
        is_sunk = np.maximum(above_zero(-0.01 - rise, 0.004), 0.7 * above_zero(0.08 - rise, 0.02))
        return np.asarray(is_in_footprint * is_over_its_base * is_sunk)

    @property
    def under(self) -> Floats:
        """Wholly lower than it, or tucked between its legs."""
        slack = 0.3 * np.minimum(self._own[2], self._other[2]) + 0.015
        headroom = -self._offsets[2] - self._reach[2]
        is_in_line = above_zero(0.1 + 0.2 * headroom.clip(0, 1) - np.maximum(*self._separations[:2]), 0.05)
        is_lower = above_zero(headroom + slack, slack / 4) * is_in_line * (self.gaps < STAIRS)
        is_at_its_base = above_zero(-0.7 * self._other[2] - self._rise(), 0.03)
        is_tucked = above_zero(self._shared_footprint() - 0.35, 0.08) * is_at_its_base * self._is_smaller()
        return np.asarray(np.maximum(is_lower, is_tucked))

    def _rise(self) -> Floats:
        """From the other's top to its own bottom."""
        return np.asarray(self._offsets[2] - self._reach[2])

    def _is_smaller(self) -> Floats:
        return above_zero(np.log(self._other.max(axis=0)) + 0.35 - np.log(self._own.max(axis=0)), 0.12)

    def _shared_footprint(self) -> Floats:
        """The share of the smaller one's."""
        along_x, along_y = (-self._separations[:2] / np.minimum(self._own[:2], self._other[:2])).clip(0, 1)
        return np.asarray(along_x * along_y)


def _lengths(vectors: Floats) -> Floats:
    x, y, z = vectors * vectors
    return np.asarray(np.sqrt(x + y + z))
