"""Where a scene's objects are: on which storey, in which room, and how far from the walls."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vantage3d.geometry.arrays import Bools, Floats, Ints
from vantage3d.scene.object_features import ObjectFeatures
from vantage3d.scene.orientation.box_storeys import box_floors, storeys_at

DIRECTIONS = np.array([[1.0, 0], [0, 1], [-1, 0], [0, -1]])
STAIRS = 10.0
"""Metres that each storey between two things adds to their distance."""
MOST_TABLED = 128
"""Objects. To measure them all, or all their pairs, takes only a few times as long as one does."""


@dataclass(frozen=True)
class Viewer:
    """Someone from whom things are left, right, near or far. In the room's own axes."""

    place: Floats
    """`(2,)`"""
    gaze: Floats
    """`(2,)` of unit length."""
    storey: int
    is_placed: bool = True
    """Otherwise only the gaze is known, and the place is a guess."""

    @property
    def right(self) -> Floats:
        return right_of(self.gaze)


def right_of(gazes: Floats) -> Floats:
    return np.asarray(gazes[..., ::-1] * (1, -1))


@dataclass(frozen=True)
class Layout:
    """Row for row with a room's objects, in its own axes."""

    centers: Floats
    sizes: Floats
    """Of each box's hull along those axes."""
    sides: Floats
    """`(n, 3)` each box's own longer side, shorter side and height."""
    floors: Floats
    """The height of each storey's floor, rising."""
    storeys: Ints
    rooms: Ints
    """Objects with one number are of one storey and, as far as the caller said, of one room."""
    bounds: Floats
    """`(rooms, 4)` how far each room reaches along each of `DIRECTIONS`."""
    walls: Ints
    tables: dict[str, Floats] = field(default_factory=dict)
    """What has been measured of every object or pair."""

    @classmethod
    def of(cls, objects: ObjectFeatures, is_structure: Bools, room_names: Ints) -> Self:
        """`room_names` has a number for each object's."""
        centers, sizes = np.hsplit(objects.boxes.astype(float), 2)
        given = objects.table.sizes
        sides = np.column_stack([given[:, :2].max(axis=1), given[:, :2].min(axis=1), given[:, 2]]).clip(min=1e-3)
        floors = objects.table.known_floors
        storeys: Ints = np.searchsorted(floors, objects.table.floors)
        if not len(floors):
            floors = box_floors(centers, sizes, is_structure)
            storeys = storeys_at(floors, centers[:, 2] - sizes[:, 2] / 2)
        rooms = np.unique(room_names * len(floors) + storeys, return_inverse=True)[1]
        bounds = np.full((rooms.max() + 1, 4), -np.inf)
        np.maximum.at(bounds, rooms, _reaches(centers, sizes))
        is_wall = is_structure & (sizes[:, 2] > 1) & (sizes[:, :2].min(axis=1) < 0.6)
        return cls(centers, sizes, sides, floors, storeys, rooms, bounds, np.flatnonzero(is_wall))

    def storey_at(self, height: float | None) -> int:
        return 0 if height is None else int(storeys_at(self.floors, np.array(height)))

    def elevations(self, rows: Ints) -> Floats:
        """Of each bottom, above its own floor."""
        return np.asarray(self.centers[rows, 2] - self.sizes[rows, 2] / 2 - self.floors[self.storeys[rows]])

    def room_middles(self, rows: Ints) -> Floats:
        bounds = self.bounds[self.rooms[rows]]
        return np.asarray((bounds[:, :2] - bounds[:, 2:]) / 2)

    def clearances(self, rows: Ints) -> Floats:
        """`(rows, 4)` from each box to the next wall, or to its room's bounds, along each of `DIRECTIONS`."""
        if len(self.centers) > MOST_TABLED:
            return self._clearances(rows)
        if "clearances" not in self.tables:
            self.tables["clearances"] = self._clearances(np.arange(len(self.centers)))
        return self.tables["clearances"][rows]

    def gazes_at_each(self, rows: Ints) -> Floats:
        """`(rows, 2)` the way in which people look at each thing: toward the wall behind it, and at its broad side."""
        depths = _both_ways(self.sizes[rows, :2])
        return np.asarray(DIRECTIONS[(self.clearances(rows) + 0.2 * depths).argmin(axis=1)])

    def gaze_at(self, rows: Ints) -> Floats:
        """`(2,)` the same for several things together: square on to their row, from the side that has more room."""
        if len(rows) == 1:
            return np.asarray(self.gazes_at_each(rows)[0])
        spreads = np.ptp(self.centers[rows, :2], axis=0) + 1e-3
        depths = _both_ways(spreads / spreads.sum())
        return np.asarray(DIRECTIONS[(np.tanh(self.clearances(rows).mean(axis=0) / 3) + 2 * depths).argmin()])

    def _clearances(self, rows: Ints) -> Floats:
        reaches = _reaches(self.centers[rows], self.sizes[rows])
        clearances = self.bounds[self.rooms[rows]] - reaches
        if len(self.walls):
            offsets = self.centers[self.walls, :2] - self.centers[rows, None, :2]
            halves = self.sizes[self.walls, :2] / 2
            is_abreast = _both_ways((np.abs(offsets) < halves + 0.1)[..., ::-1])
            is_across = _both_ways(halves < halves[:, ::-1])
            is_here = np.equal.outer(self.storeys[rows], self.storeys[self.walls])[..., None]
            is_ahead = is_abreast & is_across & is_here & (offsets @ DIRECTIONS.T > -0.05)
            gaps = self.centers[self.walls, :2] @ DIRECTIONS.T - _both_ways(halves) - reaches[:, None]
            clearances = np.minimum(clearances, np.where(is_ahead, gaps, np.inf).min(axis=1))
        return np.asarray(clearances.clip(min=0))


def _both_ways(along_axes: NDArray[Any]) -> NDArray[Any]:
    """From a value for x and for y, one for each of `DIRECTIONS`."""
    return np.concatenate([along_axes, along_axes], axis=-1)


def _reaches(centers: Floats, sizes: Floats) -> Floats:
    return np.asarray(centers[:, :2] @ DIRECTIONS.T + _both_ways(sizes[:, :2]) / 2)
