"""From what a caller sent to a scene: read, find the frame, then detect objects or take the caller's."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from vantage3d import __version__
from vantage3d.clouds import Cloud, cloud_from_rows, read_cloud
from vantage3d.clouds.surfaces import SURFACE_POINTS, sample_surfaces
from vantage3d.errors import InvalidInput
from vantage3d.geometry.boxes import Box
from vantage3d.geometry.frames import AXES, Frame, ScaleSource
from vantage3d.geometry.hashing import hashed
from vantage3d.geometry.upright import hull_sizes
from vantage3d.scene.detector import Detector
from vantage3d.scene.given import given_boxes, given_ids, given_table, on_floors, structure_table
from vantage3d.scene.labeller import Labeller
from vantage3d.scene.orientation.box_storeys import storeys_at
from vantage3d.scene.scene import KEPT_POINTS, KeptPoints, Scene
from vantage3d.scene.table import ObjectTable
from vantage3d.scene.upright import StoodCloud, UprightCloud, upright_boxes
from vantage3d.schemas.answers import FrameInfo
from vantage3d.schemas.objects import GivenObject
from vantage3d.schemas.requests import SceneRequest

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
    if request.capture is not None:
        digest.update(repr(request.capture.structure).encode())
        for mesh in request.capture.meshes:
            digest.update(mesh.vertices.tobytes() + mesh.triangles.tobytes())
    return digest.hexdigest()


def understand_objects(request: SceneRequest, key: str, labeller: Labeller) -> Scene:
    """The scene of a caller's objects that come without points."""
    frame, boxes = _frame_of_objects(request)
    table = given_table(request.objects or [], boxes, frame)
    info = _frame_info(request, frame, "recognised")
    return _given_scene(request, key, info, boxes, _Seen(frame, labeller.fill_in(table), None, None))


def understand_points(request: SceneRequest, key: str, detector: Detector, max_points: int) -> Scene:
    """The scene of a scan, with the caller's objects if there are any. The service runs it in a child process."""
    look = partial(_describe, request.objects, detector) if request.objects else partial(_detect, detector)
    seen, source = _at_its_scale(request, _read(request, max_points), look)
    frame, table = seen.frame, seen.table
    info = _frame_info(request, frame, source)
    if request.objects:
        return _given_scene(request, key, info, given_boxes(request.objects, frame.up), seen)
    if table.is_reserve.all():
        raise InvalidInput("No object was found in the scan.", "no_objects")
    boxes = frame.boxes_to_caller(*table.boxes)
    return Scene.new(key, frame, info, range(len(table)), boxes, table, seen.structure, seen.points)


class _Seen(NamedTuple):
    """A scene's objects, at some scale."""

    frame: Frame
    table: ObjectTable
    structure: ObjectTable | None
    points: KeptPoints | None


def _detect(detector: Detector, upright: UprightCloud) -> _Seen:
    found = detector.detect(upright.cloud, upright.floors)
    points = KeptPoints.of(upright.cloud, found.point_objects, found.reserve_points)
    return _Seen(upright.frame, found.objects, found.structure, points)


def _describe(objects: Sequence[GivenObject], detector: Detector, upright: UprightCloud) -> _Seen:
    table = given_table(objects, given_boxes(objects, upright.frame.up), upright.frame)
    _check_overlap(upright.cloud, table)
    table, rows = detector.describe(upright.cloud, table, upright.floors)
    return _Seen(upright.frame, on_floors(table, np.array(upright.floors)), None, KeptPoints.of(upright.cloud, rows))


def _at_its_scale(
    request: SceneRequest, cloud: Cloud, look: Callable[[UprightCloud], _Seen]
) -> tuple[_Seen, ScaleSource]:
    """The surfaces suggest a scale, and the furniture that is seen at it confirms or corrects it."""
    options = request.frame_options
    if request.objects and _has_only_its_mesh(request):
        return look(_by_its_objects(request, cloud)), "given"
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
    if request.capture and _has_only_its_mesh(request):
        return sample_surfaces(request.capture.meshes, KEPT_POINTS if request.objects else SURFACE_POINTS)
    return cloud_from_rows(np.asarray(request.points), max_points=max_points)


def _has_only_its_mesh(request: SceneRequest) -> bool:
    return request.point_cloud is None and request.points is None


def _by_its_objects(request: SceneRequest, cloud: Cloud) -> UprightCloud:
    """Where the points are too few to be a room, or a platform has marked its walls, the objects give the frame."""
    frame, _ = _frame_of_objects(request)
    cloud = cloud.take(np.argsort(hashed(cloud.points)))  # so that the file's order has no say
    inside = Cloud(frame.points_to_room(cloud.points).astype(np.float32), cloud.colors)
    return UprightCloud(frame, inside, [0.0])


def _frame_of_objects(request: SceneRequest) -> tuple[Frame, list[Box]]:
    """With their boxes."""
    options, objects = request.frame_options, request.objects or []
    boxes = given_boxes(objects, options.up_vector or AXES["z"])
    structure = request.capture.structure if request.capture else ()
    labels = [given.label for given in objects] + [label for label, _ in structure]
    return upright_boxes(boxes + [box for _, box in structure], labels, options), boxes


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


def _given_scene(request: SceneRequest, key: str, info: FrameInfo, boxes: list[Box], seen: _Seen) -> Scene:
    structure = None
    if request.capture and request.capture.structure:
        structure = structure_table(request.capture.structure, seen.frame)
        if len(floors := seen.table.known_floors):
            structure = replace(structure, floors=floors[storeys_at(floors, structure.centers[:, 2])])
    return Scene.new(key, seen.frame, info, given_ids(request.objects or []), boxes, seen.table, structure, seen.points)


def _frame_info(request: SceneRequest, frame: Frame, found_by: ScaleSource) -> FrameInfo:
    options = request.frame_options
    scale = found_by if options.metres_per_unit is None else "given"
    return FrameInfo(up=frame.up, metres_per_unit=frame.metres_per_unit, scale=scale, handedness=options.handedness)
