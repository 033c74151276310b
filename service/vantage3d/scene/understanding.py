"""From what a caller sent to a scene: read, find the frame, then detect objects or take the caller's."""

import hashlib
import itertools
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from vantage3d import __version__
from vantage3d.clouds import Cloud, cloud_from_rows, read_cloud
from vantage3d.errors import InvalidInput
from vantage3d.geometry.boxes import Box
from vantage3d.geometry.frames import AXES, Frame, ScaleSource
from vantage3d.geometry.hashing import hashed
from vantage3d.geometry.upright import hull_sizes
from vantage3d.inference.store import Entry
from vantage3d.scene.detector import Detector
from vantage3d.scene.labeller import Labeller
from vantage3d.scene.scene import KeptPoints, Scene
from vantage3d.scene.table import ObjectTable
from vantage3d.scene.upright import StoodCloud, UprightCloud, upright_boxes
from vantage3d.schemas.answers import BoxInfo, FrameInfo, SceneObject
from vantage3d.schemas.requests import GivenObject, SceneRequest

_FARTHEST_BOXES = 0.5
_NOT_WORTH_REDOING = np.log(1.08)
_POINTS_COMPARED = 50_000
_DESCRIPTION = {"objects", "up", "units", "handedness"}


def scene_key(request: SceneRequest, model_checksum: str) -> str:
    """A digest of the request's scene fields, this release, and the model that detects or names its objects."""
    digest = hashlib.sha256(f"{__version__} {model_checksum} {request.model_dump_json(include=_DESCRIPTION)}".encode())
    if request.point_cloud is not None:
        digest.update(request.point_cloud.suffix.encode(errors="replace"))
        try:
            with request.point_cloud.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise InvalidInput(f"{request.point_cloud} cannot be read: {error.strerror}.") from error
    elif request.points is not None:
        digest.update(f"{request.points.dtype}{request.points.shape}".encode())
        digest.update(np.ascontiguousarray(request.points).data)
    return digest.hexdigest()


def understand_objects(request: SceneRequest, key: str, labeller: Labeller) -> Scene:
    """The scene of a caller's objects that come without points."""
    frame = _frame_of_objects(request)
    boxes, table = _bring_in(request.objects or [], frame)
    info = _frame_info(request, frame, "recognised")
    return _given_scene(request, key, frame, info, boxes, labeller.fill_in(table), None)


def understand_points(request: SceneRequest, key: str, entry: Entry, max_points: int, threads: int) -> Scene:
    """The scene of a scan, with the caller's objects if there are any.

    It loads a detector of its own, on the CPU, so that the service can run all of it in a child process.
    """
    detector = Detector(entry, device="cpu", threads=threads)
    look = partial(_describe, request.objects, detector) if request.objects else partial(_detect, detector)
    seen, source = _at_its_scale(request, _read(request, max_points), look)
    frame, table = seen.frame, seen.table
    info = _frame_info(request, frame, source)
    if request.objects:
        return _given_scene(request, key, frame, info, _bring_in(request.objects, frame)[0], table, seen.points)
    if table.is_reserve.all():
        raise InvalidInput("No object was found in the scan.", "no_objects")
    found_boxes = BoxInfo.from_boxes(frame.boxes_to_caller(*table.boxes))
    objects = [
        SceneObject(id=row, label=guesses[0][0], confidence=confidence, box=box)
        for row, (guesses, confidence, box) in enumerate(zip(table.labels, table.confidences, found_boxes, strict=True))
    ]
    return Scene(key, frame, info, objects, table, seen.structure, seen.points)


class _Seen(NamedTuple):
    """A scan's objects, at some scale."""

    frame: Frame
    table: ObjectTable
    structure: ObjectTable | None
    points: KeptPoints


def _detect(detector: Detector, upright: UprightCloud) -> _Seen:
    found = detector.detect(upright.cloud, upright.floors)
    points = KeptPoints.of(upright.cloud, found.point_objects, found.reserve_points)
    return _Seen(upright.frame, found.objects, found.structure, points)


def _describe(objects: Sequence[GivenObject], detector: Detector, upright: UprightCloud) -> _Seen:
    _, table = _bring_in(objects, upright.frame)
    _check_overlap(upright.cloud, table)
    table, rows = detector.describe(upright.cloud, table, upright.floors)
    return _Seen(upright.frame, table, None, KeptPoints.of(upright.cloud, rows))


def _at_its_scale(
    request: SceneRequest, cloud: Cloud, look: Callable[[UprightCloud], _Seen]
) -> tuple[_Seen, ScaleSource]:
    """The surfaces suggest a scale, and the furniture that is seen at it confirms or corrects it."""
    options = request.frame_options
    try:
        stood = StoodCloud.of(cloud, options)
        sizes = None if options.metres_per_unit else stood.sizes()
        guess = sizes.first_guess() if sizes else options.metres_per_unit or 1
        upright = stood.at(guess)
    except InvalidInput as error:
        if error.code != "not_a_room" or not request.objects:
            raise
        return look(_by_its_objects(request, cloud)), "recognised"
    seen = look(upright)
    if sizes is None:
        return seen, "recognised"
    scale, source = sizes.with_furniture(seen.table, guess).scale()
    is_close = source == "estimated" and abs(np.log(scale / guess)) < _NOT_WORTH_REDOING
    return (seen if scale == guess or is_close else look(stood.at(scale))), source


def _read(request: SceneRequest, max_points: int) -> Cloud:
    if request.point_cloud is not None:
        cloud = read_cloud(request.point_cloud, filename=request.point_cloud.name, max_points=max_points)
        if cloud.declared_up is not None and request.frame_options.handedness == "left":
            raise InvalidInput(
                "A GLB is always right-handed, even one from Unity or Unreal, whose exporters convert it."
                " Leave `handedness` out, and give any `viewpoint` and `objects` in the GLB's own coordinates."
            )
        return cloud
    return cloud_from_rows(np.asarray(request.points), max_points=max_points)


def _by_its_objects(request: SceneRequest, cloud: Cloud) -> UprightCloud:
    """Where the points are too few to be a room, the caller's objects give the frame."""
    frame = _frame_of_objects(request)
    cloud = cloud.take(np.argsort(hashed(cloud.points)))  # so that the file's order has no say
    inside = Cloud(frame.points_to_room(cloud.points).astype(np.float32), cloud.colors)
    return UprightCloud(frame, inside, [0.0])


def _frame_of_objects(request: SceneRequest) -> Frame:
    options, objects = request.frame_options, request.objects or []
    up = options.up_vector or AXES["z"]
    return upright_boxes([given.box(up) for given in objects], [given.label for given in objects], options)


def _bring_in(objects: Sequence[GivenObject], frame: Frame) -> tuple[list[Box], ObjectTable]:
    boxes = [given.box(frame.up) for given in objects]
    colors = np.array([given.color or (np.nan,) * 3 for given in objects])
    labels = tuple(
        () if given.label is None else ((given.label, 1.0 if given.score is None else given.score),)
        for given in objects
    )
    rooms = np.array([(given.room or "").strip().lower() for given in objects])
    return boxes, ObjectTable(*frame.boxes_to_room(boxes), colors, labels, rooms=rooms)


def _check_overlap(cloud: Cloud, table: ObjectTable) -> None:
    """Refuse boxes of which none is near a point: they are in another frame, or another unit."""
    points = cloud.points[:: 1 + len(cloud.points) // _POINTS_COMPARED]
    halves = hull_sizes(table.sizes, table.yaws) / 2
    to_bounds = np.abs(table.centers - table.centers.clip(points.min(axis=0), points.max(axis=0))) - halves
    for row in np.flatnonzero(to_bounds.max(axis=1) <= _FARTHEST_BOXES):
        outside = np.maximum(np.abs(points - table.centers[row]) - halves[row], 0)
        if np.vecdot(outside, outside).min() <= _FARTHEST_BOXES**2:
            return
    raise InvalidInput(f"No box is within {_FARTHEST_BOXES} m of the points. Send both in one frame and one unit.")


def _given_scene(
    request: SceneRequest,
    key: str,
    frame: Frame,
    info: FrameInfo,
    boxes: Sequence[Box],
    table: ObjectTable,
    points: KeptPoints | None,
) -> Scene:
    ids = _ids(request.objects or [])
    objects = [
        SceneObject(id=object_id, label=guesses[0][0], confidence=guesses[0][1], box=box)
        for object_id, guesses, box in zip(ids, table.labels, BoxInfo.from_boxes(boxes), strict=True)
    ]
    return Scene(key, frame, info, objects, table, None, points)


def _ids(objects: Sequence[GivenObject]) -> list[int | str]:
    """An object with no id gets its index, or a number past the last index if the caller used that for another."""
    taken = {str(given.id) for given in objects}
    spare = (number for number in itertools.count(len(objects)) if str(number) not in taken)
    return [
        given.id if given.id is not None else next(spare) if str(row) in taken else row
        for row, given in enumerate(objects)
    ]


def _frame_info(request: SceneRequest, frame: Frame, found_by: ScaleSource) -> FrameInfo:
    options = request.frame_options
    scale = found_by if options.metres_per_unit is None else "given"
    return FrameInfo(up=frame.up, metres_per_unit=frame.metres_per_unit, scale=scale, handedness=options.handedness)
