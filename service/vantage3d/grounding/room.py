"""What every question about one scene shares."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from vantage3d.geometry.arrays import Bools, Ints
from vantage3d.grounding.interpreter import Interpreter
from vantage3d.grounding.point_sets import PointSets, Sampling
from vantage3d.grounding.resolution.index import SceneIndex
from vantage3d.grounding.resolution.pairs import table_bytes
from vantage3d.grounding.viewpoint_grid import FreeFloor
from vantage3d.scene.labeller import Labeller
from vantage3d.scene.object_features import ObjectFeatures
from vantage3d.scene.scene import KeptPoints
from vantage3d.scene.table import ObjectTable

_BYTES_PER_OBJECT = 2000
_BYTES_PER_NAME = 7000


@dataclass(frozen=True)
class Room:
    """A scene, prepared for a model."""

    table: ObjectTable
    """The scene's own, whose rows predictions have."""
    objects: ObjectFeatures
    """Each real object once, with its `source_rows` in `table`; and the context."""
    free_floors: list[FreeFloor]
    """Of each storey."""
    unsure_share: float
    """Of the objects, those whose label is not sure."""
    point_sets: dict[Sampling, PointSets]
    """Empty where the scene has no points."""
    index: SceneIndex | None
    """Of `objects`, for a model that has a reader."""

    @classmethod
    def prepare(
        cls,
        labeller: Labeller,
        table: ObjectTable,
        structure: ObjectTable | None = None,
        points: KeptPoints | None = None,
        samplings: Iterable[Sampling] = (),
        interpreter: Interpreter | None = None,
    ) -> Self:
        """`structure` is the walls and floor that come with detected objects or a platform's."""
        read = table.numbered().with_plain_names()
        if interpreter is None:  # with no shortlist, the networks would read the whole reserve
            read = read.take(np.flatnonzero(~read.is_reserve))
        read = labeller.consolidate(read)
        if structure is not None:
            read = read.joined(replace(structure, is_context=np.ones(len(structure), dtype=bool)))
        objects = ObjectFeatures.of(read)
        objects = objects.take(np.lexsort(objects.boxes.round(3).T))  # so that ties do not fall by the caller's order
        is_unsure = objects.probabilities[~objects.table.is_context].max(axis=1) < 1
        point_sets = {}
        if points is not None:
            point_sets = {sampling: sampling.of(objects, points, np.random.default_rng(0)) for sampling in samplings}
        index = None if interpreter is None else interpreter.index(objects, table)
        storeys = np.zeros(len(objects), int) if index is None else index.layout.storeys
        is_listed = ~objects.table.is_reserve
        floors = [
            FreeFloor.of(objects.boxes[is_listed & (storeys == at)], objects.axes) for at in range(storeys.max() + 1)
        ]
        return cls(table, objects, floors, float(is_unsure.mean()), point_sets, index)

    @cached_property
    def is_thing(self) -> Bools:
        """Which of `objects` are no context."""
        return ~self.objects.table.is_context

    @cached_property
    def has_detections(self) -> bool:
        return bool(self.table.is_detected.any())

    def count_read(self, rows: Ints) -> int:
        """How many of the scene's listed objects these rows stand for. A duplicate counts as read."""
        return self._duplicates + int(np.count_nonzero(self._is_listed[rows]))

    @cached_property
    def _is_listed(self) -> Bools:
        return self.is_thing & ~self.objects.table.is_reserve

    @cached_property
    def _duplicates(self) -> int:
        return int(np.count_nonzero(~self.table.is_reserve) - np.count_nonzero(self._is_listed))

    @property
    def nbytes(self) -> int:
        arrays = [
            self.objects.boxes,
            self.objects.features,
            self.objects.probabilities,
            *(array for floor in self.free_floors for array in vars(floor).values()),
        ]
        arrays += [array for sets in self.point_sets.values() for array in (sets.points, sets.groups)]
        count = len(self.objects)
        for_index = 0 if self.index is None else _BYTES_PER_NAME * len(self.objects.names) + table_bytes(count)
        return sum(array.nbytes for array in arrays) + _BYTES_PER_OBJECT * count + for_index
