"""A scene with objects added, changed and removed. It shares its points with the one that it was made from."""

import hashlib
import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vantage3d.errors import InvalidInput
from vantage3d.geometry.arrays import Bools, Ints
from vantage3d.geometry.boxes import Box
from vantage3d.geometry.frames import FrameOptions
from vantage3d.geometry.upright import aligned_iou, hull_sizes
from vantage3d.scene.detection.boxes import points_inside
from vantage3d.scene.given import given_boxes, given_table, on_floors
from vantage3d.scene.labeller import Labeller
from vantage3d.scene.scene import Scene
from vantage3d.scene.table import ObjectTable
from vantage3d.scene.upright import upright_boxes
from vantage3d.schemas.objects import GivenObject, ObjectUpdate
from vantage3d.schemas.requests import EditRequest, check_object_count

_SECOND_READING = 0.2
"""The IoU from which a reserve object is another reading of one that the caller has corrected."""
_POINTS_FOR_A_COLOR = 20_000


def edit_key(scene: Scene, edits: EditRequest) -> str:
    return hashlib.sha256(f"{scene.key} {edits.model_dump_json()}".encode()).hexdigest()


def edited(scene: Scene, edits: EditRequest, key: str, labeller: Labeller, max_objects: int) -> Scene:
    """An object keeps its id and its place in the list. One from the reserve is listed once it is updated."""
    updates, added = edits.update or [], edits.add or []
    updated = np.array([scene.rows_of([each.id], "update")[0] for each in updates], dtype=int)
    removed = np.array(scene.rows_of(edits.remove or (), "remove"), dtype=int)
    added_ids, next_id = _new_ids(scene, added, removed)
    ids = scene.ids + added_ids
    boxes = list(scene.boxes)
    table, is_moved = _updated(scene, updates, updated, boxes)
    if added:
        new = given_boxes(added, scene.frame.up)
        boxes, table = boxes + new, table.joined(_colored(given_table(added, new, scene.frame), scene))
    is_moved = np.r_[is_moved, np.ones(len(added), bool)]

    is_kept = ~np.isin(np.arange(len(table)), removed)
    if not (is_kept & ~table.is_reserve).any():
        raise InvalidInput("The edit would leave the scene with no object.", "no_objects")
    frame = scene.frame
    if scene.points is None and scene.structure is None:  # its frame came from its boxes
        known = scene.frame_info
        options = FrameOptions(known.up, known.metres_per_unit, known.handedness)
        frame = upright_boxes(list(itertools.compress(boxes, is_kept)), (), options)
    centers, sizes, yaws = frame.boxes_to_room(boxes)
    table = replace(table, centers=centers, sizes=sizes, yaws=yaws)
    if len(scene.table.known_floors) and is_moved.any():
        table = replace(
            table, floors=np.where(is_moved, on_floors(table, scene.table.known_floors).floors, table.floors)
        )

    corrected = scene.table.take([*updated, *removed]).joined(table.take(np.flatnonzero(is_moved)))
    is_kept &= ~(table.is_reserve & (_overlaps(table, corrected) | np.isin(_texts(ids), _texts(added_ids))))
    rows = np.flatnonzero(is_kept)[np.argsort(table.is_reserve[is_kept], kind="stable")]
    check_object_count(int((~table.is_reserve[rows]).sum()), max(max_objects, scene.listed_count))
    table = labeller.fill_in(table.take(rows))
    ids, boxes = [ids[row] for row in rows.tolist()], [boxes[row] for row in rows.tolist()]
    return replace(scene, key=key, frame=frame, ids=ids, boxes=boxes, table=table, next_id=next_id)


def _updated(scene: Scene, updates: Sequence[ObjectUpdate], rows: Ints, boxes: list[Box]) -> tuple[ObjectTable, Bools]:
    """The table but for its geometry, which changes in `boxes`; and which rows that is."""
    table = scene.table.take(np.arange(len(scene.table)))
    labels, rooms, is_moved = list(table.labels), table.rooms.tolist(), np.zeros(len(table), bool)
    for row, update in zip(rows.tolist(), updates, strict=True):
        if update.label is not None or update.score is not None:
            labels[row] = ((update.label or labels[row][0][0], 1.0 if update.score is None else update.score),)
            table.confidences[row] = 1
        if update.room is not None:
            rooms[row] = update.room.strip().lower()
        if update.color is not None:
            table.colors[row] = update.color
        box = update.box(scene.frame.up, boxes[row])
        is_moved[row], boxes[row] = box != boxes[row], box
        table.is_detected[row] &= not update.moves
    table.is_reserve[rows] = False
    table.segments[is_moved] = -1
    return replace(table, labels=tuple(labels), rooms=np.array(rooms)), is_moved


def _new_ids(scene: Scene, added: Sequence[GivenObject], removed: Ints) -> tuple[list[int | str], int]:
    """One with no id gets a number that no object of the scene, or of those that it came from, has had."""
    taken = set(_texts(scene.ids[: scene.listed_count])) - {str(scene.ids[row]) for row in removed.tolist()}
    for given in added:
        if given.id is not None and str(given.id) in taken:
            raise InvalidInput(f"`add`: the scene already has an object with the id {given.id!r}. Use `update`.")
    taken = set(_texts(scene.ids)) | {str(given.id) for given in added}
    numbers = itertools.count(scene.next_id)
    spare = (number for number in numbers if str(number) not in taken)
    return [next(spare) if given.id is None else given.id for given in added], next(numbers)


def _colored(table: ObjectTable, scene: Scene) -> ObjectTable:
    """With the mean colour of the points in each box that has none."""
    lacking = np.flatnonzero(np.isnan(table.colors[:, 0]))
    if scene.points is None or scene.points.cloud.colors is None or not len(lacking):
        return table
    some = slice(None, None, 1 + len(scene.points.rows) // _POINTS_FOR_A_COLOR)
    points, colors = scene.points.cloud.points[some], scene.points.cloud.colors[some]
    for row, inside in zip(lacking, points_inside(points, table.take(lacking)), strict=True):
        if len(inside):
            table.colors[row] = colors[inside].mean(axis=0)
    return table


def _overlaps(table: ObjectTable, others: ObjectTable) -> Bools:
    """Only the reserve's rows are judged."""
    overlaps = np.zeros(len(table), bool)
    if table.is_reserve.any() and len(others):
        own, other = ((each.centers, hull_sizes(each.sizes, each.yaws)) for each in (table, others))
        ious = aligned_iou(own[0][table.is_reserve], own[1][table.is_reserve], *other)
        overlaps[table.is_reserve] = ious.max(axis=1) > _SECOND_READING
    return overlaps


def _texts(ids: Sequence[int | str]) -> list[str]:
    return list(map(str, ids))
