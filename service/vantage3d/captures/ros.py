"""ROS 2's `vision_msgs/Detection3DArray`, as JSON."""

from collections.abc import Mapping
from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field

from vantage3d.captures.capture import Capture, Number, Pose, Xyz, as_object
from vantage3d.geometry.boxes import Box
from vantage3d.geometry.frames import AxisName, FrameOptions

NAME = "ROS 2's Detection3DArray"
KEYS = ("detections",)


class _Result(BaseModel):
    """Up to Foxy, the hypothesis was not nested."""

    label: int | str = Field(validation_alias=AliasChoices(AliasPath("hypothesis", "class_id"), "id"))
    score: Number = Field(0, validation_alias=AliasChoices(AliasPath("hypothesis", "score"), "score"))


class _Box(BaseModel):
    center: Pose
    size: Xyz


class _Stamped(BaseModel):
    frame_id: str = Field("", validation_alias=AliasPath("header", "frame_id"))


class _Detection(_Stamped):
    id: int | str | None = Field(None, validation_alias=AliasChoices("id", "tracking_id"))
    results: list[_Result] = []
    bbox: _Box


class _Array(_Stamped):
    detections: list[_Detection]


def read(file: Mapping[str, Any]) -> Capture:
    """By REP 103 z is up, but in a camera's optical frame, where y is down."""
    array = _Array.model_validate(file)
    frames = sorted({each.frame_id or array.frame_id for each in array.detections} - {""})
    if len(frames) > 1:
        raise ValueError(
            f"its detections are in the frames {frames[0]!r:.60} and {frames[1]!r:.60}: transform them to one"
        )
    up: AxisName = "-y" if frames and "optical" in frames[0].lower() else "z"
    return Capture(FrameOptions(up, "m"), list(map(_object, array.detections)), is_frame_fixed=False)


def _object(detection: _Detection) -> dict[str, Any]:
    """A score of zero is the message's default, so it is none."""
    pose = detection.bbox.center
    box = Box.from_xyzw(pose.position.triple, detection.bbox.size.triple, pose.xyzw)
    best = max(detection.results, key=lambda result: result.score, default=None)
    return as_object(detection.id, None, box) | ({"label": best.label, "score": best.score or None} if best else {})
