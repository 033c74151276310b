"""An answer as an image: the room from above, and as the speaker sees it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from PIL import Image, ImageDraw

from vantage3d.geometry.arrays import Bytes, Floats
from vantage3d.geometry.boxes import Box, box_corners
from vantage3d.geometry.frames import Frame
from vantage3d.geometry.upright import turn
from vantage3d.pictures.cameras import Camera
from vantage3d.pictures.canvas import Canvas
from vantage3d.pictures.sentence import draw_sentence
from vantage3d.pictures.splats import spacing_of, splat
from vantage3d.pictures.style import ANSWER, BACKGROUND, DOUBT, QUIET, ROLES, TEXT, TRUTH, Color, font
from vantage3d.scene.scene import KeptPoints, Scene
from vantage3d.scene.table import ObjectTable
from vantage3d.schemas.answers import Answer

SIDE = 720

_MARGIN, _TITLE, _CAPTION = 16, 64, 26
_CEILING_DEPTH, _HIGHEST_CUT = 0.25, 2.1
_UNIT_CUBE = box_corners([Box((0, 0, 0), (1, 1, 1))])[0]
_MOST_NAMED = 24
_FAINT: Color = (84, 96, 116)


@dataclass(frozen=True)
class Sketch:
    """What there is to draw of a room."""

    frame: Frame
    table: ObjectTable
    points: KeptPoints | None = None
    ids: Sequence[int | str] = ()
    """Of the table's rows; needed to light up an object's points."""
    names_all: bool = False
    """Whether every object is drawn with its name even where there are points."""

    @classmethod
    def from_scene(cls, scene: Scene, *, names_all: bool = False) -> Self:
        return cls(scene.frame, scene.table, scene.points_by_row(), scene.ids, names_all)

    @property
    def corners(self) -> Floats:
        """`(n, 8, 3)`"""
        boxes = zip(self.table.centers, self.table.sizes, self.table.yaws, strict=True)
        return np.array([center + turn(_UNIT_CUBE * size, yaw) for center, size, yaw in boxes])


class _Mark(NamedTuple):
    corners: Floats
    name: str
    color: Color
    lit: int | None = None
    """The row of the object whose points take its colour."""


def draw_answers(scene: Scene, answers: Sequence[Answer], *, names_all: bool = False) -> Image.Image:
    """A row for each answer, under its utterance."""
    sketch, pitch = Sketch.from_scene(scene, names_all=names_all), _TITLE + _CAPTION + SIDE + _MARGIN
    sheet = Image.new("RGB", (2 * SIDE + 3 * _MARGIN, pitch * len(answers)), BACKGROUND)
    draw, small = ImageDraw.Draw(sheet), font(14)
    for row, answer in enumerate(answers):
        draw_sentence(draw, answer, (_MARGIN, row * pitch + _MARGIN), sheet.width - 2 * _MARGIN)
        captions = "From above", f"As the speaker sees it ({answer.viewpoint.source} viewpoint)"
        for column, (view, caption) in enumerate(zip(draw_views(sketch, answer, SIDE), captions, strict=True)):
            left, top = _MARGIN + column * (SIDE + _MARGIN), row * pitch + _TITLE
            draw.text((left, top + 4), caption, QUIET, small)
            sheet.paste(view, (left, top + _CAPTION))
    return sheet


def draw_views(sketch: Sketch, answer: Answer, side: int, truth: int | None = None) -> tuple[Image.Image, Image.Image]:
    """The plan and the speaker's view. `truth` is the row of the object that was really meant."""
    frame, corners = sketch.frame, sketch.corners
    marks = _marks(sketch, answer)
    if sketch.points is not None:
        rows = sketch.points.rows_with(mark.lit for mark in marks if mark.lit is not None)
        sketch = replace(sketch, points=KeptPoints(sketch.points.cloud, rows))
    box = frame.points_to_room(answer.box.corners)
    eyes = frame.points_to_room(answer.viewpoint.position)
    direction = frame.directions_to_room(answer.viewpoint.direction)
    if truth is not None:
        marks.append(_Mark(corners[truth], f"meant: {sketch.table.labels[truth][0][0]}", TRUTH))
    room = corners.reshape(-1, 3) if sketch.points is None else sketch.points.cloud.points
    plan = _shapes(Camera.from_above(np.vstack([room, box, eyes]), side), _one_storey(sketch, answer), marks)
    plan.speaker(eyes, direction)
    view = _shapes(Camera.from_eyes(eyes, direction, box, side), sketch, marks)
    return _named(plan, sketch, marks), _named(view, sketch, marks)


def _marks(sketch: Sketch, answer: Answer) -> list[_Mark]:
    """Every match, and what the other mentions name. Each object has one, and the most important come first."""
    row_of = {object_id: row for row, object_id in enumerate(sketch.ids)}
    marks: dict[int | str, _Mark] = {}
    for number, match in enumerate(answer.matches, start=1):
        sureness = f" {match.confidence:.0%}" * (len(answer.matches) == 1)
        name = match.label + sureness if answer.status == "found" else f"{number} · {match.label}?"
        corners = sketch.frame.points_to_room(match.box.corners)
        marks[match.object_id] = _Mark(corners, name, ANSWER, row_of.get(match.object_id))
    boxes = sketch.corners
    for mention in answer.mentions:
        for object_id in mention.object_ids if mention.role != "target" else ():
            if (row := row_of.get(object_id)) is not None:
                name = f"{mention.role}: {sketch.table.labels[row][0][0]}"
                marks.setdefault(object_id, _Mark(boxes[row], name, ROLES[mention.role], row))
    guess = _Mark(sketch.frame.points_to_room(answer.box.corners), f"best guess: {answer.label}", DOUBT)
    return list(({answer.object_id: guess} | marks).values())


def _others(sketch: Sketch, marks: Sequence[_Mark]) -> list[tuple[Floats, str]]:
    """The corners and names of the listed objects that have no mark. Where there are no points, they stand for them."""
    if sketch.points is not None and not sketch.names_all:
        return []
    corners, is_drawn = sketch.corners, ~sketch.table.is_reserve
    for mark in marks:
        is_drawn &= ~np.isclose(corners.mean(axis=1), mark.corners.mean(axis=0)).all(axis=1)
    is_drawn[[mark.lit for mark in marks if mark.lit is not None]] = False
    return [(corners[row], sketch.table.labels[row][0][0]) for row in np.flatnonzero(is_drawn)]


def _shapes(camera: Camera, sketch: Sketch, marks: Sequence[_Mark]) -> Canvas:
    is_bare = sketch.points is None
    canvas = Canvas(camera, None if sketch.points is None else _points(camera, sketch.points, marks))
    for corners, _ in _others(sketch, marks):
        canvas.box(corners, _FAINT if is_bare else TEXT, width=1, fill=16 * is_bare)
    for mark in reversed(marks):
        canvas.box(mark.corners, mark.color, width=3, fill=40 * is_bare)
    return canvas


def _named(canvas: Canvas, sketch: Sketch, marks: Sequence[_Mark]) -> Image.Image:
    for mark in marks[:_MOST_NAMED]:
        canvas.name(mark.corners, mark.name, mark.color)
    for corners, name in _others(sketch, marks):
        canvas.name(corners, name)
    return canvas.finish()


def _points(camera: Camera, kept: KeptPoints, marks: Sequence[_Mark]) -> Bytes:
    points = kept.cloud.points
    if kept.cloud.colors is None:
        colors = np.interp(points[:, 2], (0, 1.5), (0, 1))[:, None] * [120, 110, 90] + [105, 120, 145]
    else:
        colors = kept.cloud.colors.astype(float)
    for color in {mark.color for mark in marks}:
        lit = np.isin(kept.rows, [mark.lit for mark in marks if mark.color == color and mark.lit is not None])
        colors[lit] = 0.6 * colors[lit] + 0.4 * np.array(color)
    return splat(camera, points, colors, spacing_of(points), BACKGROUND)


def _one_storey(sketch: Sketch, answer: Answer) -> Sketch:
    """The answer's, without its ceiling."""
    if sketch.points is None:
        return sketch
    cloud, rows = sketch.points.cloud, sketch.points.rows
    floor = np.nan_to_num(sketch.table.floors[sketch.ids.index(answer.object_id)])
    heights = cloud.points[:, 2] - floor
    cut = min(float(np.quantile(heights, 0.997)) - _CEILING_DEPTH, _HIGHEST_CUT) if heights.max() > 2 else np.inf
    shown = (heights < cut) & (heights > (-_CEILING_DEPTH if floor else -np.inf))
    return replace(sketch, points=KeptPoints(cloud.take(shown), rows[shown])) if shown.any() else sketch
