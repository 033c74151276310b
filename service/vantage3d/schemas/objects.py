"""A caller's objects, and changes to a scene's."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

from vantage3d.errors import InvalidInput
from vantage3d.geometry.boxes import Box, Vector
from vantage3d.geometry.frames import AXES
from vantage3d.schemas.answers import SceneObject
from vantage3d.schemas.values import Channel, Label, Number, ObjectId, Quadruple, Sent, Triple

_ROTATIONS = ("wxyz", "xyzw", "yaw_deg")
_BOX_FIELDS = ("center", "size", *_ROTATIONS)


class _ObjectFields(Sent):
    center: Triple | None = None
    size: Triple | None = None
    wxyz: Quadruple | None = None
    """Box to scene. At most one of `wxyz`, `xyzw` and `yaw_deg`."""
    xyzw: Quadruple | None = None
    yaw_deg: Number | None = None
    """About the up axis: x toward y for z, z toward x for y, y toward z for x."""
    id: ObjectId | None = None
    """Returned as it came."""
    label: Label = None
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

    def box(self, up: Vector, former: Box = Box((0, 0, 0), (0, 0, 0))) -> Box:  # noqa: B008
        """The box, in a scene whose up is the unit vector `up`. What is not given is as in `former`."""
        center, size = self.center or former.center, self.size or former.size
        if self.yaw_deg is not None:
            return Box.from_yaw_deg(center, size, self.yaw_deg, up)
        if self.xyzw is not None:
            return Box.from_xyzw(center, size, self.xyzw)
        return Box(center, size, self.wxyz or former.wxyz)


class GivenObject(_ObjectFields):
    """One of the caller's own detections, in the caller's frame."""

    center: Triple
    size: Triple
    """Full lengths along the box's own x, y and z. All may be zero: the object is then a point."""


class ObjectUpdate(_ObjectFields):
    """The fields of one object that change."""

    id: ObjectId

    @property
    def moves(self) -> bool:
        return any(getattr(self, name) is not None for name in _BOX_FIELDS)


def _unnested(given: Any) -> Any:
    """An object as a scene returns it, with a `box` and a `confidence`, in the fields of one that is sent."""
    if isinstance(given, BaseModel) and not isinstance(given, _ObjectFields):
        given = given.model_dump()
    if not isinstance(given, Mapping) or not ("box" in given or "confidence" in given):
        return given
    fields = dict(given)
    box, confidence = fields.pop("box", None), fields.pop("confidence", None)
    if fields.get("score") is None:
        fields["score"] = confidence
    if box is None:
        return fields
    if not isinstance(box, Mapping) or not box.keys() <= {*_BOX_FIELDS, "corners"}:
        raise ValueError("its `box` should have a `center` and a `size`, and may have a rotation")
    if twice := [name for name in _BOX_FIELDS if fields.get(name) is not None]:
        raise ValueError(f"has both a `box` and a `{twice[0]}`")
    return fields | {name: value for name, value in box.items() if name != "corners"}


def _unnested_update(given: Any) -> Any:
    """A returned object's `confidence` was in its old label, so it is no score for a new one."""
    fields = given.model_dump() if isinstance(given, SceneObject) else given
    if isinstance(fields, Mapping) and fields.get("label") is not None:
        fields = {name: value for name, value in fields.items() if name != "confidence"}
    return _unnested(fields)


def check_distinct(ids: Iterable[int | str | None]) -> None:
    for object_id, count in Counter(str(each) for each in ids if each is not None).items():
        if count > 1:
            raise ValueError(f"the id {object_id!r} is a duplicate")


def _distinct(objects: list[Any]) -> list[Any]:
    check_distinct(each.id for each in objects)
    return objects


GivenObjects = Annotated[
    list[Annotated[GivenObject, BeforeValidator(_unnested, json_schema_input_type=GivenObject | SceneObject)]],
    Field(fail_fast=True),
    AfterValidator(_distinct),
]
ObjectUpdates = Annotated[
    list[Annotated[ObjectUpdate, BeforeValidator(_unnested_update)]], Field(fail_fast=True), AfterValidator(_distinct)
]
