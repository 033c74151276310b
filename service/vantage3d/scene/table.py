"""The object table: all that a grounder knows of a room."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vantage3d.geometry.arrays import Bools, Floats, Ints
from vantage3d.geometry.axes import RoomAxes
from vantage3d.language.words import plain_name

Guesses = tuple[tuple[str, float], ...]
"""What an object may be called, each name with its probability, best first. Empty where nothing is known."""

STRUCTURE = ("wall", "floor", "ceiling")
"""Every room has these, whether or not its objects list them. They are a detector's first labels."""

_NOT_GIVEN: Any = None


@dataclass(frozen=True)
class ObjectTable:
    """Upright boxes in the room frame: metres, z up, right-handed.

    A column with a `fill` is optional. A new one needs only its field: `take`, `joined` and storage carry every column.
    """

    centers: Floats
    """`(n, 3)`"""
    sizes: Floats
    """`(n, 3)` full lengths along each box's own axes, the height last."""
    yaws: Floats
    """`(n,)` radians counter-clockwise about z, box to room."""
    colors: Floats
    """`(n, 3)` mean RGB, 0-255; NaN where unknown."""
    labels: tuple[Guesses, ...]
    confidences: Floats = field(default=_NOT_GIVEN, metadata={"fill": 1.0})
    """`(n,)` the probability that each box is a real object's."""
    is_context: Bools = field(default=_NOT_GIVEN, metadata={"fill": False})
    """`(n,)` true for what a model may read but never choose: a detected wall, the speaker."""
    is_reserve: Bools = field(default=_NOT_GIVEN, metadata={"fill": False})
    """`(n,)` true for a doubtful detection that a scene does not list, but that a sentence may choose."""
    is_detected: Bools = field(default=_NOT_GIVEN, metadata={"fill": False})
    """`(n,)` true for a box of our detector's, which a grounder may refine. A caller's comes back as it was sent."""
    segments: Ints = field(default=_NOT_GIVEN, metadata={"fill": -1})
    """`(n,)` the number by which a scene's kept points know each object; -1 where they do not."""
    source_rows: Ints = field(default=_NOT_GIVEN, metadata={"fill": -1})
    """`(n,)` each object's row in the table that this one was made from; -1 for none."""
    floors: Floats = field(default=_NOT_GIVEN, metadata={"fill": np.nan})
    """`(n,)` the height of the floor of each object's storey; NaN where no scan tells."""
    rooms: NDArray[np.str_] = field(default=_NOT_GIVEN, metadata={"fill": ""})
    """`(n,)` what the caller calls each object's room; empty where it does not say."""

    def __post_init__(self) -> None:
        for name in [name for name, column in vars(self).items() if column is None]:
            object.__setattr__(self, name, np.full(len(self), self.__dataclass_fields__[name].metadata["fill"]))

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def arrays(self) -> dict[str, NDArray[Any]]:
        """Every column but the labels."""
        return {name: column for name, column in vars(self).items() if name != "labels"}

    @property
    def boxes(self) -> tuple[Floats, Floats, Floats]:
        return self.centers, self.sizes, self.yaws

    def take(self, rows: Ints | Sequence[int]) -> Self:
        """The table of the given rows, in their order."""
        index = np.asarray(rows, dtype=np.intp)
        labels = tuple(map(self.labels.__getitem__, index.tolist()))
        return type(self)(labels=labels, **{name: column[index] for name, column in self.arrays.items()})

    def joined(self, other: Self) -> Self:
        """This table's rows, then the other's."""
        arrays = {name: np.concatenate([column, getattr(other, name)]) for name, column in self.arrays.items()}
        return type(self)(labels=self.labels + other.labels, **arrays)

    def raised(self, height: float) -> Self:
        return replace(self, centers=self.centers + np.array([0, 0, height]))

    @property
    def known_floors(self) -> Floats:
        """The rising heights of the storeys that a scan showed."""
        return np.unique(self.floors[~np.isnan(self.floors)])

    def numbered(self) -> Self:
        """The table as the source of those that are made from it."""
        return replace(self, source_rows=np.arange(len(self)))

    def with_plain_names(self) -> Self:
        labels = tuple(tuple((plain_name(name), share) for name, share in guesses) for guesses in self.labels)
        return replace(self, labels=labels)

    def axes(self) -> RoomAxes:
        """The axes that the listed objects define. Their names break a tie of shapes."""
        if self.is_reserve.any() and not self.is_reserve.all():
            return self.take(np.flatnonzero(~self.is_reserve)).axes()
        hashes = [zlib.crc32(guesses[0][0].encode()) / 2**32 if guesses else 0 for guesses in self.labels]
        return RoomAxes.of_boxes(*self.boxes, np.array(hashes))
