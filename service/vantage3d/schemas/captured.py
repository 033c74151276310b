"""A platform's file among a request's fields, as the fields that it stands for."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vantage3d.captures import Capture, is_capture, is_json_file, read_capture, read_json_file
from vantage3d.clouds.reading import unknown_format
from vantage3d.errors import InvalidInput
from vantage3d.geometry.frames import FrameOptions

_FRAME_FIELDS = {"up": "up_vector", "units": "metres_per_unit", "handedness": "handedness"}


def with_capture(fields: Mapping[str, Any], max_objects: int) -> tuple[Mapping[str, Any], Capture | None]:
    """It may come as `objects` or as `point_cloud`. Objects that come beside it take the place of its own."""
    objects, scan = fields.get("objects"), fields.get("point_cloud")
    is_json = isinstance(scan, Path) and is_json_file(scan)
    if not is_json and not isinstance(objects, Mapping):
        return fields, None
    fields, file = dict(fields), objects
    if isinstance(scan, Path) and is_json:
        file, fields["point_cloud"] = read_json_file(scan), None
        if isinstance(file, Mapping) and "asset" in file:
            raise unknown_format("A .gltf keeps its data in other files.")
        if objects is not None and not (is_capture(file) and not isinstance(objects, Mapping)):
            raise InvalidInput(
                "`point_cloud` is JSON that describes the objects, so these `objects` cannot go with it."
            )
    if isinstance(file, list) and all(isinstance(each, Mapping) for each in file[:1]):
        return fields | {"objects": file}, None
    capture = read_capture(file, max_objects)
    if objects is None or objects is file:
        has_points = capture.meshes or fields.get("point_cloud") is not None or fields.get("points") is not None
        fields["objects"] = capture.objects or (None if has_points else [])
    for name in _FRAME_FIELDS:
        if fields.get(name) is None or (isinstance(fields[name], str) and fields[name] == "auto"):
            fields[name] = getattr(capture.frame, name)
    return fields, capture


def check_frame(options: FrameOptions, capture: Capture) -> None:
    for name, meaning in _FRAME_FIELDS.items() if capture.is_frame_fixed else ():
        if getattr(options, meaning) != getattr(capture.frame, meaning):
            raise InvalidInput(f"`{name}`: this file's format says {getattr(capture.frame, name)}. Leave it out.")
