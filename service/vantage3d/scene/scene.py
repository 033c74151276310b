"""A room, once understood: all that is kept of it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from vantage3d.clouds.cloud import Cloud
from vantage3d.errors import InvalidInput, NotFound
from vantage3d.geometry.arrays import Ints
from vantage3d.geometry.frames import Frame
from vantage3d.scene.table import ObjectTable
from vantage3d.schemas.answers import FrameInfo, SceneObject

KEPT_POINTS = 200_000
_BYTES_PER_OBJECT = 4096
"""What one object's Python values take, rounded up."""


@dataclass(frozen=True)
class KeptPoints:
    """A bounded sample of a scan's points."""

    cloud: Cloud
    """In the room frame."""
    rows: Ints
    """`(n,)` the row of each point's listed object; -1 for none."""
    reserve: Ints = field(default_factory=lambda: np.zeros((0, 2), np.int32))
    """`(pairs, 2)` a point, and the row of a reserve object that it is part of. Those overlap the listed ones."""

    @classmethod
    def of(cls, cloud: Cloud, rows: Ints, reserve: Ints | None = None) -> Self:
        is_kept = np.zeros(len(rows), bool)
        is_kept[np.random.default_rng(0).choice(len(rows), min(len(rows), KEPT_POINTS), replace=False)] = True
        kept = cloud.take(is_kept)
        pairs = np.zeros((0, 2), np.intp) if reserve is None else reserve[is_kept[reserve[:, 0]]]
        pairs[:, 0] = is_kept.cumsum()[pairs[:, 0]] - 1
        return cls(
            Cloud(kept.points.astype(np.float32), kept.colors), rows[is_kept].astype(np.int32), pairs.astype(np.int32)
        )

    def rows_with(self, chosen: Iterable[int]) -> Ints:
        """`rows`, but where the points of any reserve objects among the chosen are theirs."""
        rows = self.rows.copy()
        for row in chosen:
            rows[self.reserve[self.reserve[:, 1] == row, 0]] = row
        return rows


@dataclass(frozen=True)
class Scene:
    """A room's objects twice over, row for row: as the caller sees them, and as the models do."""

    key: str
    """A digest of everything that the scene depends on."""
    frame: Frame
    frame_info: FrameInfo
    objects: list[SceneObject]
    """The reserve, if there is one, comes last."""
    table: ObjectTable
    structure: ObjectTable | None
    """The walls and floor that came with detected objects; `None` where the objects are the caller's."""
    points: KeptPoints | None

    @property
    def is_detected(self) -> bool:
        return self.structure is not None

    @property
    def listed(self) -> list[SceneObject]:
        return self.objects[: len(self.objects) - int(self.table.is_reserve.sum())]

    @property
    def floors(self) -> list[float]:
        """How far along the caller's up each storey's floor is, in the caller's units."""
        origin = float(np.dot(self.frame.origin, self.frame.up))
        return [origin + height / self.frame.metres_per_unit for height in self.table.known_floors.tolist()]

    def row_of(self, object_id: int | str) -> int:
        """The row of an object. An id and its digits are the same, since a URL cannot tell them apart."""
        for row, one in enumerate(self.objects):
            if str(one.id) == str(object_id):
                return row
        raise NotFound("The scene has no object with this `object_id`.", "object_not_found")

    def rows_of(self, object_ids: Iterable[int | str]) -> tuple[int, ...]:
        """The rows of a request's `exclude`, rising."""
        rows = {str(one.id): row for row, one in enumerate(self.objects)}
        try:
            return tuple(sorted({rows[str(object_id)] for object_id in object_ids}))
        except KeyError as error:
            raise InvalidInput(f"`exclude`: the scene has no object with the id {error}.", "unknown_object") from None

    @property
    def nbytes(self) -> int:
        kept = self.points
        arrays = () if kept is None else (kept.cloud.points, kept.cloud.colors, kept.rows, kept.reserve)
        return _BYTES_PER_OBJECT * len(self.objects) + sum(array.nbytes for array in arrays if array is not None)
