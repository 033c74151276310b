"""A room, once understood: all that is kept of it."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic_core import to_json

from vantage3d.clouds.cloud import Cloud
from vantage3d.errors import InvalidInput, NotFound
from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.geometry.boxes import Box, box_corners
from vantage3d.geometry.frames import Frame
from vantage3d.scene.detection.boxes import points_inside
from vantage3d.scene.given import scene_objects
from vantage3d.scene.table import ObjectTable
from vantage3d.schemas.answers import BoxInfo, FrameInfo, SceneObject, Structure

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

    @property
    def nbytes(self) -> int:
        arrays = self.cloud.points, self.cloud.colors, self.rows, self.reserve
        return sum(array.nbytes for array in arrays if array is not None)

    def rows_with(self, chosen: Iterable[int]) -> Ints:
        """`rows`, but where the points of any reserve objects among the chosen are theirs."""
        rows = self.rows.copy()
        for row in chosen:
            rows[self.reserve[self.reserve[:, 1] == row, 0]] = row
        return rows


@dataclass(frozen=True)
class Scene:
    """A room's objects, row for row: their ids and boxes as the caller has them, and their table for the models."""

    key: str
    """A digest of everything that the scene depends on."""
    frame: Frame
    frame_info: FrameInfo
    ids: list[int | str]
    """The reserve, if there is one, comes last."""
    boxes: list[Box]
    table: ObjectTable
    structure: ObjectTable | None
    """The walls and floors, from the detector or from a platform."""
    points: KeptPoints | None
    """They know objects by the table's `segments`, so that they stay as they are through every edit."""
    points_key: str
    """The key of the scene that they came with."""
    next_id: int
    """No object that was given its id here has had this number or a higher one."""

    @classmethod
    def new(
        cls,
        key: str,
        frame: Frame,
        frame_info: FrameInfo,
        ids: Iterable[int | str],
        boxes: list[Box],
        table: ObjectTable,
        structure: ObjectTable | None,
        points: KeptPoints | None,
    ) -> Self:
        """Its points know objects by their rows."""
        table = replace(table, segments=np.arange(len(table)))
        return cls(key, frame, frame_info, list(ids), boxes, table, structure, points, key, len(table))

    def points_by_row(self) -> KeptPoints | None:
        """The points, knowing objects by their rows. One that an edit put in its place has those in its box."""
        points, segments = self.points, self.table.segments
        if points is None or self.key == self.points_key:
            return points
        row_of = np.full(max(segments.max(), points.rows.max(), points.reserve[:, 1].max(initial=0)) + 2, -1, np.int32)
        row_of[segments[segments >= 0]] = np.flatnonzero(segments >= 0)
        rows, reserve = row_of[points.rows], np.column_stack([points.reserve[:, 0], row_of[points.reserve[:, 1]]])
        reserve = reserve[reserve[:, 1] >= 0]
        promoted = reserve[~self.table.is_reserve[reserve[:, 1]]]
        rows[promoted[:, 0]] = promoted[:, 1]
        placed = np.flatnonzero(segments < 0)
        if len(placed):
            volumes = np.append(self.table.sizes.prod(axis=1), np.inf)
            for row, inside in zip(placed, points_inside(points.cloud.points, self.table.take(placed)), strict=True):
                rows[inside[volumes[rows[inside]] >= volumes[row]]] = row
        return KeptPoints(points.cloud, rows, reserve)

    def objects_at(self, rows: Sequence[int]) -> list[SceneObject]:
        """As the caller sees them."""
        return scene_objects([self.ids[row] for row in rows], list(map(self._box_info, rows)), self.table, list(rows))

    def json_of(self, row: int) -> tuple[bytes, bytes, bytes]:
        """An object's id, label and box. Each is written when it is first wanted, since an answer names only a few."""
        if (written := self._written.get(row)) is None:
            label = self.table.labels[row][0][0]
            written = self._written[row] = to_json(self.ids[row]), to_json(label), to_json(self._box_info(row))
        return written

    @cached_property
    def listed_count(self) -> int:
        return len(self.ids) - int(self.table.is_reserve.sum())

    @cached_property
    def listed(self) -> list[SceneObject]:
        return self.objects_at(range(self.listed_count))

    @property
    def floors(self) -> list[float]:
        """How far along the caller's up each storey's floor is, in the caller's units."""
        origin = float(np.dot(self.frame.origin, self.frame.up))
        return [origin + height / self.frame.metres_per_unit for height in self.table.known_floors.tolist()]

    @property
    def walls_and_floors(self) -> list[Structure]:
        if not self.structure:
            return []
        boxes = BoxInfo.from_boxes(self.frame.boxes_to_caller(*self.structure.boxes))
        return [
            Structure(label=guesses[0][0], box=box) for guesses, box in zip(self.structure.labels, boxes, strict=True)
        ]

    def row_of(self, object_id: int | str) -> int:
        """The row of an object. An id and its digits are the same, since a URL cannot tell them apart."""
        if str(object_id) not in self._rows:
            raise NotFound("The scene has no object with this `object_id`.", "object_not_found")
        return self._rows[str(object_id)]

    def rows_of(self, object_ids: Iterable[int | str], field_name: str) -> tuple[int, ...]:
        """The rows of the ids in a request's field, rising."""
        rows = self._rows
        try:
            return tuple(sorted({rows[str(object_id)] for object_id in object_ids}))
        except KeyError as error:
            raise InvalidInput(
                f"`{field_name}`: the scene has no object with the id {error}.", "unknown_object"
            ) from None

    @property
    def nbytes(self) -> int:
        """Without its points."""
        return _BYTES_PER_OBJECT * len(self.ids)

    def as_table_line(self) -> dict[str, Any]:
        """A line of a data folder's `objects/train.jsonl`: metres, z up and the walls along the axes."""
        table = self.table.take(range(self.listed_count))
        ids = self.ids[: self.listed_count]
        if self.structure is not None:
            table = table.joined(self.structure)
            spare = (number for number in itertools.count(self.next_id) if str(number) not in self._rows)
            ids += itertools.islice(spare, len(self.structure))
        columns = table.centers.round(3), table.sizes.round(3), np.degrees(table.yaws).round(1), table.colors.round()
        rows = zip(ids, table.labels, *(column.tolist() for column in columns), strict=True)
        return {
            "scan_id": self.points_key[:12],
            "objects": [
                {"id": object_id, "label": guesses[0][0], "center": center, "size": size, "yaw_deg": yaw}
                | ({} if np.isnan(color[0]) else {"color": color})
                for object_id, guesses, center, size, yaw, color in rows
            ],
        }

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {str(object_id): row for row, object_id in enumerate(self.ids)}

    @cached_property
    def _corners(self) -> Floats:
        return box_corners(self.boxes)

    @cached_property
    def _written(self) -> dict[int, tuple[bytes, bytes, bytes]]:
        return {}

    def _box_info(self, row: int) -> BoxInfo:
        return BoxInfo.of(self.boxes[row], self._corners[row].tolist())
