"""Some of a room's objects against some others. A small room works each measure out once, for all its pairs."""

from functools import cached_property
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.grounding.resolution.contact import Contact
from vantage3d.grounding.resolution.layout import MOST_TABLED, Layout

_MOST_PAIRS = 10_000
_NEAREST = 16
_MEASURES = [name for name in vars(Contact) if not name.startswith("_")]


def table_bytes(objects: int) -> int:
    """The most that a room's tables will take."""
    return 8 * len(_MEASURES) * objects**2 if objects <= MOST_TABLED else 0


class Pairs:
    """Every array is `(rows, others)`, and is what `Contact` says it is."""

    def __init__(self, layout: Layout, rows: Ints, others: Ints) -> None:
        """The two index arrays broadcast together."""
        self.layout = layout
        self.rows = rows
        self.others = others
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

    def swapped(self) -> Self:
        """In the same shape, but each method says what the other is."""
        return type(self)(self.layout, self.others, self.rows)

    @property
    def offsets(self) -> Floats:
        """`(rows, others, 3)` from the other's centre."""
        return np.asarray(self.layout.centers[self.rows] - self.layout.centers[self.others])

    @property
    def gaps(self) -> Floats:
        return self._measured("gaps")

    @property
    def distances(self) -> Floats:
        return self._measured("distances")

    @property
    def apart(self) -> Floats:
        return self._measured("apart")

    def on(self) -> Floats:
        return self._measured("on")

    def inside(self) -> Floats:
        return self._measured("inside")

    def under(self) -> Floats:
        return self._measured("under")

    def _measured(self, name: str) -> Floats:
        layout = self.layout
        if name not in layout.tables:
            if len(layout.centers) > MOST_TABLED:
                return np.asarray(getattr(self._contact, name))
            rows = np.arange(len(layout.centers))
            layout.tables[name] = getattr(Contact(layout, rows[:, None], rows), name)
        return layout.tables[name][self.rows, self.others]

    @cached_property
    def _contact(self) -> Contact:
        return Contact(self.layout, self.rows, self.others)
