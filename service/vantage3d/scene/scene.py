"""A room, once understood: all that is kept of it."""

from collections.abc import Iterable
from dataclasses import dataclass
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
    """`(n,)` the row of each point's object; -1 for none."""

    @classmethod
    def of(cls, cloud: Cloud, rows: Ints) -> Self:
        kept = np.sort(np.random.default_rng(0).choice(len(rows), min(len(rows), KEPT_POINTS), replace=False))
        colors = None if cloud.colors is None else cloud.colors[kept]
        return cls(Cloud(cloud.points[kept].astype(np.float32), colors), rows[kept].astype(np.int32))


@dataclass(frozen=True)
class Scene:
    """A room's objects twice over, row for row: as the caller sees them, and as the models do."""

    key: str
    """A digest of everything that the scene depends on."""
    frame: Frame
    frame_info: FrameInfo
    objects: list[SceneObject]
    table: ObjectTable
    structure: ObjectTable | None
    """The walls and floor that came with detected objects; `None` where the objects are the caller's."""
    points: KeptPoints | None

    @property
    def is_detected(self) -> bool:
        return self.structure is not None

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
        arrays = () if kept is None else (kept.cloud.points, kept.cloud.colors, kept.rows)
        return _BYTES_PER_OBJECT * len(self.objects) + sum(array.nbytes for array in arrays if array is not None)
