"""Apple's RoomPlan: a `CapturedRoom` or `CapturedStructure`, as `JSONEncoder` writes it."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, BeforeValidator, Field

from vantage3d.captures.capture import Capture, Number, Triple, as_object
from vantage3d.geometry.arrays import Bools, Floats
from vantage3d.geometry.boxes import Box, box_corners
from vantage3d.geometry.frames import FrameOptions
from vantage3d.language.words import plain_name

NAME = "RoomPlan's CapturedRoom"
KEYS = ("walls", "objects")

_SCORES = {"high": 1.0, "medium": 0.95, "low": 0.85}
"""Even its low ones are mostly right."""
_NOUNS = {"opening": "doorway"}
_NOUNS_BY_ATTRIBUTE = {
    ("ChairType", "dining"): "dining chair",
    ("ChairType", "stool"): "stool",
    ("ChairType", "swivel"): "swivel chair",
    ("SofaType", "singleSeat"): "armchair",
    ("SofaType", "lShaped"): "corner sofa",
    ("StorageType", "cabinet"): "cabinet",
    ("StorageType", "shelf"): "shelf",
    ("TableType", "coffee"): "coffee table",
    ("TableType", "dining"): "dining table",
}
_SHAPES = {"circularElliptic": "round", "lShaped": "corner"}
_UNIDENTIFIED = "unidentified"
_IN_THE_WALL = 0.15
"""Metres within which a door or a picture is of its wall, and so on both sides of it."""


def _case(value: object) -> object:
    """Swift writes an enumeration's case as the one key of an object."""
    return next(iter(value)) if isinstance(value, Mapping) and len(value) == 1 else value


def _flat(matrix: object) -> object:
    is_nested = isinstance(matrix, list) and all(isinstance(column, list) for column in matrix)
    return [number for column in matrix for number in column] if is_nested else matrix  # type: ignore[attr-defined]


_Case = Annotated[str, BeforeValidator(_case)]


class _Part(BaseModel):
    identifier: str | None = None
    category: _Case
    confidence: _Case = "high"
    attributes: Annotated[dict[str, _Case], BeforeValidator(lambda given: given or {})] = {}
    dimensions: Triple
    transform: Annotated[list[Number], Field(min_length=16, max_length=16), BeforeValidator(_flat)]
    """Column by column."""
    story: int = 0

    @property
    def box(self) -> Box:
        matrix = np.reshape(self.transform, (4, 4)).T
        axes, scales = matrix[:3, :3], np.linalg.norm(matrix[:3, :3], axis=0)
        volume = np.linalg.det(axes)
        if not abs(volume) > 1e-6:
            raise ValueError(f"the `transform` of a {self.category} is no rotation")
        sizes = np.abs(self.dimensions) * scales.round(4)
        return Box.from_matrices(matrix[None, :3, 3], sizes[None], (axes / scales * np.sign(volume))[None])[0]

    @property
    def label(self) -> str:
        stated = (_NOUNS_BY_ATTRIBUTE.get(attribute) for attribute in self.attributes.items())
        noun = next(filter(None, stated), None) or _NOUNS.get(self.category) or plain_name(self.category)
        return f"{_SHAPES.get(self.attributes.get('TableShapeType', ''), '')} {noun}".strip()


class _Section(BaseModel):
    label: _Case
    center: Triple
    story: int = 0


class _Room(BaseModel):
    objects: list[_Part]
    walls: list[_Part]
    floors: list[_Part] = []
    doors: list[_Part] = []
    windows: list[_Part] = []
    openings: list[_Part] = []
    sections: Annotated[list[_Section], Field(max_length=256)] = []


def read(file: Mapping[str, Any]) -> Capture:
    room = _Room.model_validate(file)
    parts = [*room.objects, *room.doors, *room.windows, *room.openings]
    walls = [wall.box for wall in room.walls]
    feet = box_corners(walls)[:, :2, ::2] if walls else np.zeros((0, 2, 2))
    stories = np.array([wall.story for wall in room.walls], dtype=int)
    objects = []
    for part in parts:
        box = part.box
        name = _room_name(box, part.story, room.sections, feet[stories == part.story])
        objects.append(as_object(part.identifier, part.label, box, score=_SCORES.get(part.confidence), room=name))
    structure = [("wall", box) for box in walls] + [("floor", floor.box) for floor in room.floors]
    return Capture(FrameOptions("y", "m"), objects, structure)


def _room_name(box: Box, story: int, sections: list[_Section], walls: Floats) -> str | None:
    """A section has only its centre. An object's is the nearest on its storey with the fewest walls between."""
    if all(section.label == _UNIDENTIFIED for section in sections):
        return None
    place = np.array(box.center[::2])

    def remoteness(section: _Section) -> tuple[bool, int, float]:
        way = np.array(section.center[::2]) - place
        return section.story != story, int(_crosses(place, way, walls).sum()), float(np.hypot(*way))

    label = min(sections, key=remoteness).label
    return "other" if label in (_UNIDENTIFIED, "") else plain_name(label)


def _crosses(start: Floats, way: Floats, walls: Floats) -> Bools:
    """Which of the `(n, 2, 2)` ends of walls lie across a straight way on the plan."""
    offsets, spans = walls[:, 0] - start, walls[:, 1] - walls[:, 0]
    with np.errstate(all="ignore"):
        across = way[0] * spans[:, 1] - way[1] * spans[:, 0]
        along_way = (offsets[:, 0] * spans[:, 1] - offsets[:, 1] * spans[:, 0]) / across
        along_wall = (offsets[:, 0] * way[1] - offsets[:, 1] * way[0]) / across
        is_ahead = (along_way * np.hypot(*way) > _IN_THE_WALL) & (along_way < 1)
    return np.asarray(is_ahead & (along_wall >= 0) & (along_wall <= 1))
