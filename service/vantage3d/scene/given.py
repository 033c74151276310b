"""A caller's objects as an object table, and a table as the objects that a caller sees."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vantage3d.geometry.arrays import Floats
from vantage3d.geometry.boxes import Box, Vector
from vantage3d.geometry.frames import Frame
from vantage3d.geometry.upright import hull_sizes
from vantage3d.scene.orientation.box_storeys import own_floors
from vantage3d.scene.table import STRUCTURE, ObjectTable
from vantage3d.schemas.answers import BoxInfo, SceneObject
from vantage3d.schemas.objects import GivenObject


def given_table(objects: Sequence[GivenObject], boxes: Sequence[Box], frame: Frame) -> ObjectTable:
    """In the room frame. `boxes` are theirs, in the caller's."""
    colors = np.array([given.color or (np.nan,) * 3 for given in objects])
    labels = tuple(
        () if given.label is None else ((given.label, 1.0 if given.score is None else given.score),)
        for given in objects
    )
    rooms = np.array([(given.room or "").strip().lower() for given in objects])
    return ObjectTable(*frame.boxes_to_room(boxes), colors, labels, rooms=rooms)


def given_boxes(objects: Sequence[GivenObject], up: Vector) -> list[Box]:
    return [given.box(up) for given in objects]


def structure_table(structure: Sequence[tuple[str, Box]], frame: Frame) -> ObjectTable:
    """A platform's walls and floors."""
    names, boxes = zip(*structure, strict=True)
    labels = tuple(((name, 1.0),) for name in names)
    return ObjectTable(*frame.boxes_to_room(boxes), np.full((len(boxes), 3), np.nan), labels)


def on_floors(table: ObjectTable, scanned: Floats) -> ObjectTable:
    """With each box's storey, where a scan showed floors at these heights."""
    is_structure = np.isin([guesses[0][0].lower() if guesses else "" for guesses in table.labels], STRUCTURE)
    return replace(table, floors=own_floors(table.centers, hull_sizes(table.sizes, table.yaws), is_structure, scanned))


def given_ids(objects: Sequence[GivenObject]) -> list[int | str]:
    """An object with no id gets its index, or a number past the last index if the caller used that for another."""
    taken = {str(given.id) for given in objects}
    spare = (number for number in itertools.count(len(objects)) if str(number) not in taken)
    return [
        given.id if given.id is not None else next(spare) if str(row) in taken else row
        for row, given in enumerate(objects)
    ]


def scene_objects(
    ids: Sequence[int | str], boxes: Sequence[BoxInfo], table: ObjectTable, rows: list[int]
) -> list[SceneObject]:
    """A detector's confidence is in the box; that of any other object is in its one label."""
    colors = [None if color[0] != color[0] else color for color in table.colors[rows].round(1).tolist()]
    labels = [table.labels[row] for row in rows]
    columns = labels, table.confidences[rows].tolist(), table.rooms[rows].tolist(), colors, boxes
    return [
        SceneObject(
            id=object_id,
            label=guesses[0][0],
            confidence=confidence if confidence < 1 else guesses[0][1],
            box=box,
            room=room or None,
            color=color,
        )
        for object_id, guesses, confidence, room, color, box in zip(ids, *columns, strict=True)
    ]
