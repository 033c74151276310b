"""What a caller sends, checked."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    SkipValidation,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from vantage3d.captures import Capture
from vantage3d.errors import InvalidInput, TooLarge, describe_fault
from vantage3d.geometry.frames import FrameOptions, Handedness
from vantage3d.schemas.captured import check_frame, with_capture
from vantage3d.schemas.objects import GivenObjects, ObjectUpdates
from vantage3d.schemas.values import ObjectId, Rows, Sent, Triple, Units, Up, plain
from vantage3d.settings import variable

ObjectIds = Annotated[list[ObjectId], Field(fail_fast=True, max_length=10_000), BeforeValidator(plain)]
_LONGEST_UTTERANCE = 4000
Utterance = Annotated[str, Field(strict=True, min_length=1, max_length=_LONGEST_UTTERANCE)]

MAX_UTTERANCES = 1000

_UTTERANCE = TypeAdapter[str](Utterance)
_FAULTS_SHOWN = 3
_EXAMPLE: dict[str, Any] = {
    "objects": [
        {"label": "desk", "center": [0, 0, 0.4], "size": [1.4, 0.7, 0.8]},
        {"label": "chair", "center": [0, 0.7, 0.45], "size": [0.5, 0.5, 0.9]},
        {"label": "chair", "center": [3, 2, 0.45], "size": [0.5, 0.5, 0.9]},
    ]
}


class Request(Sent):
    """The body of a route."""

    @classmethod
    def parse(cls, fields: Mapping[str, Any], *, max_objects: int) -> Self:
        """The request, or an `InvalidInput` that names the fields at fault."""
        for name in "objects", "add", "update":
            if isinstance(objects := fields.get(name), list | tuple):
                check_object_count(len(objects), max_objects)
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise InvalidInput(" ".join(map(describe_fault, error.errors()[:_FAULTS_SHOWN]))) from None


def check_object_count(count: int, most: int) -> None:
    if count > most:
        raise TooLarge(f"{count:,} objects are more than {most:,} ({variable('max_objects')}).")


class GivenViewpoint(Sent):
    """A speaker whose pose is known, in the scene's frame."""

    position: Triple
    direction: Triple
    """The gaze, of any length. It may not be vertical."""


class SceneRequest(Request):
    """A scene: a scan file or points, the caller's own objects, or both."""

    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    point_cloud: SkipJsonSchema[Path | None] = Field(None, strict=True)
    """Only a `Path` passes, which no JSON is: a request can never name one of the server's files."""
    points: Rows | None = None
    """Rows of [x, y, z] or [x, y, z, r, g, b]. Colours are 0-255, or 0-1 if none exceeds 1."""
    objects: GivenObjects | None = None
    """The caller's own detections, which replace detection; or a RoomPlan, MRUK, WebXR or ROS file, as it is."""
    up: Up | None = None
    """`auto` by default."""
    units: Units | None = None
    """A name, or the metres in one unit; `auto` by default."""
    handedness: Handedness | None = None
    """`right` by default; `left` for Unity and Unreal. Never inferred."""
    _capture: Capture | None = PrivateAttr(None)

    @field_validator("point_cloud", mode="before")
    @classmethod
    def _is_a_file(cls, value: object) -> object:
        if value is not None and not isinstance(value, Path):
            raise ValueError("should be a file in a multipart body (curl -F point_cloud=@room.ply); JSON has `points`")
        return value

    @property
    def capture(self) -> Capture | None:
        """The platform's file that the objects, or the points, came from."""
        return self._capture

    @property
    def has_points(self) -> bool:
        return self.point_cloud is not None or self.points is not None or bool(self._capture and self._capture.meshes)

    @property
    def frame_options(self) -> FrameOptions:
        return FrameOptions(self.up or "auto", "auto" if self.units is None else self.units, self.handedness or "right")

    @classmethod
    def parse(cls, fields: Mapping[str, Any], *, max_objects: int) -> Self:
        fields, capture = with_capture(fields, max_objects)
        request = super().parse(fields, max_objects=max_objects)
        if capture is not None:
            request._capture = capture
            check_frame(request.frame_options, capture)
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


class QuestionRequest(SceneRequest):
    """All of a question but its words: its scene or the id of a stored one, and what is known of the speaker."""

    scene_id: str | None = Field(None, strict=True, max_length=256)
    """A scene sent before, in place of every other scene field."""
    viewpoint: GivenViewpoint | None = None
    model: str | None = Field(None, strict=True, max_length=64)
    """One that `GET /models` lists: ensemble, viewrefer or vppnet as shipped. By default the first."""
    top_k: Annotated[int, Field(strict=True, ge=1), BeforeValidator(plain)] | None = None
    """How many `candidates`; 5 by default."""
    exclude: ObjectIds | None = None
    """The ids of objects that are not the answer. They still serve as landmarks."""

    def _check_scene(self) -> None:
        if self.scene_id is None:
            super()._check_scene()
        elif extra := [name for name in _SCENE_FIELDS if getattr(self, name) is not None]:
            raise InvalidInput(f"`scene_id` names a scene that never changes, so `{extra[0]}` cannot go with it.")


class GroundRequest(QuestionRequest):
    """An utterance, and its scene or the id of a stored one."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"utterance": "the chair next to the desk", **_EXAMPLE}]})

    utterance: Utterance
    """English."""


class BatchRequest(QuestionRequest):
    """Several utterances about one scene."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"utterances": ["the desk", "a chair"], **_EXAMPLE}]})

    utterances: list[SkipValidation[Utterance]]
    """Up to 1,000. One that cannot be read has a problem in its answer's place, and fails no other."""

    def utterance(self, index: int) -> str:
        try:
            return _UTTERANCE.validate_python(self.utterances[index])
        except ValidationError as error:
            raise InvalidInput(describe_fault({**error.errors()[0], "loc": ("utterances", index)})) from None

    @field_validator("utterances", mode="before")
    @classmethod
    def _are_bounded(cls, given: object) -> object:
        """Of one that will be refused, only enough is kept to refuse it: a child process sends them to the server."""
        if not isinstance(given, list):
            return given
        if len(given) > MAX_UTTERANCES:
            raise TooLarge(f"{len(given):,} `utterances` are more than {MAX_UTTERANCES:,}.")
        return [each[: _LONGEST_UTTERANCE + 1] if isinstance(each, str) else None for each in given]


class EditRequest(Request):
    """Changes to a stored scene's objects, in its own frame."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"update": [{"id": 1, "label": "stool"}], "remove": [2]}]}
    )

    add: GivenObjects | None = None
    """One with no `id` gets a new number."""
    update: ObjectUpdates | None = None
    """Each has an `id`, and the fields that change. A new label is sure unless it comes with a `score`."""
    remove: ObjectIds | None = None

    @model_validator(mode="after")
    def _are_apart(self) -> Self:
        if both := {str(each.id) for each in self.update or ()}.intersection(map(str, self.remove or ())):
            raise ValueError(f"the id {min(both)!r} is in both `update` and `remove`")
        return self


_SCENE_FIELDS = tuple(SceneRequest.model_fields)
