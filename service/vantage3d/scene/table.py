"""The object table: all that a grounder knows of a room."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from vantage3d.geometry.arrays import Floats, Ints

Guesses = tuple[tuple[str, float], ...]
"""What an object may be called, each name with its chance, best first. Empty where nothing is known."""


@dataclass(frozen=True)
class ObjectTable:
    """Upright boxes in the room frame: metres, z up, right-handed."""

    centers: Floats
    """`(n, 3)`"""
    sizes: Floats
    """`(n, 3)` full lengths along each box's own axes, the height last."""
    yaws: Floats
    """`(n,)` radians counter-clockwise about z, box to room."""
    colors: Floats
    """`(n, 3)` mean RGB, 0-255; NaN where unknown."""
    labels: tuple[Guesses, ...]

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Ints | Sequence[int]) -> Self:
        """The table of the given rows, in their order."""
        index = np.asarray(rows, dtype=np.intp)
        labels = tuple(self.labels[row] for row in index.tolist())
        return type(self)(self.centers[index], self.sizes[index], self.yaws[index], self.colors[index], labels)

    def joined(self, other: Self) -> Self:
        """This table's rows, then the other's."""
        return type(self)(
            np.concatenate([self.centers, other.centers]),
            np.concatenate([self.sizes, other.sizes]),
            np.concatenate([self.yaws, other.yaws]),
            np.concatenate([self.colors, other.colors]),
            self.labels + other.labels,
        )
