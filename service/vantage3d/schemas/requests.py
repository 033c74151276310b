"""What a caller sends, checked."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
    field_validator,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import ErrorDetails

from vantage3d.errors import InvalidInput, TooLarge
from vantage3d.geometry.arrays import Floats
from vantage3d.geometry.boxes import FARTHEST, Box, Vector
from vantage3d.geometry.frames import AXES, METRES_PER_UNIT, AxisName, FrameOptions, Handedness, UnitName
from vantage3d.settings import variable

_FAULTS_SHOWN = 3
_EXAMPLE: dict[str, Any] = {
    "objects": [
        {"label": "desk", "center": [0, 0, 0.4], "size": [1.4, 0.7, 0.8]},
        {"label": "chair", "center": [0, 0.7, 0.45], "size": [0.5, 0.5, 0.9]},
        {"label": "chair", "center": [3, 2, 0.45], "size": [0.5, 0.5, 0.9]},
    ]
}


def _explained(message: str) -> WrapValidator:
    """One message for a value that fits no member of a union, in place of one for each member."""

    def validate(value: object, handler: ValidatorFunctionWrapHandler) -> object:
        try:
            return handler(value)
        except ValidationError:
            raise ValueError(message) from None

    return WrapValidator(validate)


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def _noun(label: object) -> object:
    if not isinstance(label, str | int | float | np.number):
        return label
    if isinstance(label, str) and not label.strip():
        return None
    if not isinstance(label, str) or not any(character.isalpha() for character in label):
        raise ValueError("should be an English noun such as 'chair', not a class number")
    return label


def _rows(value: Any) -> Floats:
    try:
        rows = np.asarray(value)
    except ValueError:
        raise ValueError("every row should have the same length, 3 or 6") from None
    if rows.size == 0:
        raise ValueError("holds no point")
    if rows.dtype.kind not in "iuf" or rows.ndim != 2 or rows.shape[1] not in (3, 6):
        raise ValueError("should be rows of numbers, [x, y, z] or [x, y, z, r, g, b]")
    return rows


Number = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=-FARTHEST, le=FARTHEST)]
Triple = tuple[Number, Number, Number]
Quadruple = tuple[Number, Number, Number, Number]
Channel = Annotated[float, Field(strict=True, ge=0, le=255)]
ObjectId = Annotated[
    Annotated[int, Field(strict=True)] | Annotated[str, Field(strict=True, max_length=256)],
    BeforeValidator(_plain),
    _explained("should be an integer or a string of at most 256 characters"),
    AfterValidator(lambda value: None if value == "" else value),
]
Up = Annotated[AxisName | Triple, BeforeValidator(_plain), _explained(f"should be auto, {', '.join(AXES)} or a vector")]
Units = Annotated[UnitName | Number, _explained(f"should be auto, {', '.join(METRES_PER_UNIT)} or a number")]
_ROW = {"type": "array", "items": {"type": "number"}, "minItems": 3, "maxItems": 6}
Rows = Annotated[Any, PlainValidator(_rows), WithJsonSchema({"type": "array", "items": _ROW, "minItems": 1})]


class _Sent(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class GivenObject(_Sent):
    """One of the caller's own detections, in the caller's frame."""

    center: Triple
    size: Triple
    """Full lengths along the box's own x, y and z. All may be zero: the object is then a point."""
    wxyz: Quadruple | None = None
    """Box to scene. At most one of `wxyz`, `xyzw` and `yaw_deg`."""
    xyzw: Quadruple | None = None
    yaw_deg: Number | None = None
    """About the up axis: x toward y for z, z toward x for y, y toward z for x."""
    id: ObjectId | None = None
    """Returned as it came."""
    label: Annotated[Annotated[str, Field(max_length=256)] | None, BeforeValidator(_noun)] = None
    """Any English noun. Its adjectives and numbers count. A missing label is predicted."""
    room: Annotated[str, Field(strict=True, max_length=64)] | None = None
    """Any English name, such as `kitchen`. Without it, rooms are told from their furniture."""
    color: tuple[Channel, Channel, Channel] | None = None
    """Mean RGB."""
    score: Annotated[float, Field(strict=True, ge=0, le=1)] | None = None
    """The detector's confidence in the label. A label with no score is taken as sure."""

    @model_validator(mode="after")
    def _is_a_box(self) -> Self:
        if [self.wxyz, self.xyzw, self.yaw_deg].count(None) < 2:
            raise ValueError("give at most one of wxyz, xyzw and yaw_deg")
        try:
            self.box(AXES["z"])
        except InvalidInput as error:
            raise ValueError(str(error)) from None
        return self

    def box(self, up: Vector) -> Box:
        """The box, in a scene whose up is the unit vector `up`."""
        if self.yaw_deg is not None:
            return Box.from_yaw_deg(self.center, self.size, self.yaw_deg, up)
        if self.xyzw is not None:
            return Box.from_xyzw(self.center, self.size, self.xyzw)
        return Box(self.center, self.size) if self.wxyz is None else Box(self.center, self.size, self.wxyz)


class GivenViewpoint(_Sent):
    """A speaker whose pose is known, in the scene's frame."""

    position: Triple
    direction: Triple
    """The gaze, of any length. It may not be vertical."""


class SceneRequest(_Sent):
    """A scene: a scan file or points, the caller's own objects, or both."""

    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    point_cloud: SkipJsonSchema[Path | None] = Field(None, strict=True)
    """Only a `Path` passes, which no JSON is: a request can never name one of the server's files."""
    points: Rows | None = None
    """Rows of [x, y, z] or [x, y, z, r, g, b]. Colours are 0-255, or 0-1 if none exceeds 1."""
    objects: Annotated[list[GivenObject], Field(fail_fast=True)] | None = None
    """The caller's own detections. They replace detection."""
    up: Up | None = None
    """`auto` by default."""
    units: Units | None = None
    """A name, or the metres in one unit; `auto` by default."""
    handedness: Handedness | None = None
    """`right` by default; `left` for Unity and Unreal. Never inferred."""

    @field_validator("point_cloud", mode="before")
    @classmethod
    def _is_a_file(cls, value: object) -> object:
        if value is not None and not isinstance(value, Path):
            raise ValueError("should be a file in a multipart body (curl -F point_cloud=@room.ply); JSON has `points`")
        return value

    @field_validator("objects")
    @classmethod
    def _ids_differ(cls, objects: list[GivenObject] | None) -> list[GivenObject] | None:
        counts = Counter(str(given.id) for given in objects or () if given.id is not None)
        for object_id, count in counts.items():
            if count > 1:
                raise ValueError(f"the id {object_id!r} is a duplicate")
        return objects

    @property
    def has_points(self) -> bool:
        return self.point_cloud is not None or self.points is not None

    @property
    def frame_options(self) -> FrameOptions:
        return FrameOptions(self.up or "auto", "auto" if self.units is None else self.units, self.handedness or "right")

    @classmethod
    def parse(cls, fields: Mapping[str, Any], *, max_objects: int) -> Self:
        """The request, or an `InvalidInput` that names the fields at fault."""
        objects = fields.get("objects")
        if isinstance(objects, list | tuple) and len(objects) > max_objects:
            raise TooLarge(f"{len(objects):,} objects are more than {max_objects:,} ({variable('max_objects')}).")
        try:
            request = cls.model_validate(fields)
        except ValidationError as error:
            raise InvalidInput(" ".join(map(describe_fault, error.errors()[:_FAULTS_SHOWN]))) from None
        request._check_scene()
        return request

    def _check_scene(self) -> None:
        if self.point_cloud is not None and self.points is not None:
            raise InvalidInput("Send `point_cloud` or `points`, not both.")
        if self.objects == []:
            raise InvalidInput("`objects` is empty: the scene has no object. Leave it out to detect.", "no_objects")
        if not self.has_points and self.objects is None:
            raise InvalidInput("No scene was sent: give `point_cloud`, `points` or `objects`, or ask by `scene_id`.")
        _ = self.frame_options


class GroundRequest(SceneRequest):
    """An utterance, and its scene or the id of a stored one."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"utterance": "the chair next to the desk", **_EXAMPLE}]})

    utterance: str = Field(strict=True, min_length=1, max_length=4000)
    """English."""
    scene_id: str | None = Field(None, strict=True, max_length=256)
    """A scene sent before, in place of every other scene field."""
    viewpoint: GivenViewpoint | None = None
    model: str | None = Field(None, strict=True, max_length=64)
    """One that `GET /models` lists: ensemble, viewrefer or vppnet as shipped. By default the first."""
    top_k: Annotated[int, Field(strict=True, ge=1), BeforeValidator(_plain)] | None = None
    """How many `candidates`; 5 by default."""
    exclude: Annotated[list[ObjectId], Field(fail_fast=True, max_length=10_000), BeforeValidator(_plain)] | None = None
    """The ids of objects that are not the answer. They still serve as landmarks."""

    def _check_scene(self) -> None:
        if self.scene_id is None:
            super()._check_scene()
        elif extra := [name for name in _SCENE_FIELDS if getattr(self, name) is not None]:
            raise InvalidInput(f"`scene_id` names a scene that never changes, so `{extra[0]}` cannot go with it.")


_SCENE_FIELDS = tuple(SceneRequest.model_fields)


def describe_fault(fault: ErrorDetails) -> str:
    """One of pydantic's errors as a sentence that starts with its field, such as `objects[2].size`."""
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step[:64]}" for step in fault["loc"]).lstrip(".")
    reason = {"missing": "is missing", "extra_forbidden": "is an unknown field"}.get(fault["type"], fault["msg"])
    return f"`{path or 'body'}`: {reason.removeprefix('Value error, ').rstrip('.')}."
