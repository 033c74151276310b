"""An answer as an image: the room from above, and as the speaker sees it."""

import textwrap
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
from vantage3d.pictures.splats import spacing_of, splat
from vantage3d.pictures.style import ANSWER, BACKGROUND, DOUBT, QUIET, TEXT, TRUTH, Color, font
from vantage3d.scene.scene import KeptPoints, Scene
from vantage3d.scene.table import ObjectTable
from vantage3d.schemas.answers import Answer

SIDE = 720

_MARGIN, _TITLE, _CAPTION = 16, 48, 26
_CEILING_DEPTH, _HIGHEST_CUT = 0.25, 2.1
_UNIT_CUBE = box_corners([Box((0, 0, 0), (1, 1, 1))])[0]
_FAINT: Color = (84, 96, 116)


@dataclass(frozen=True)
class Sketch:
    """What there is to draw of a room."""

    frame: Frame
    table: ObjectTable
    points: KeptPoints | None = None
    ids: Sequence[int | str] = ()
    """Of the table's rows; needed to light up an object's points."""

    @classmethod
    def from_scene(cls, scene: Scene) -> Self:
        return cls(scene.frame, scene.table, scene.points_by_row(), [one.id for one in scene.objects])

    @property
    def corners(self) -> Floats:
        """`(n, 8, 3)`"""
        boxes = zip(self.table.centers, self.table.sizes, self.table.yaws, strict=True)
        return np.array([center + turn(_UNIT_CUBE * size, yaw) for center, size, yaw in boxes])


class _Mark(NamedTuple):
    corners: Floats
    name: str
    color: Color


def draw_answers(scene: Scene, answers: Sequence[Answer]) -> Image.Image:
    """A row for each answer, under its utterance."""
    sketch, pitch = Sketch.from_scene(scene), _TITLE + _CAPTION + SIDE + _MARGIN
    sheet = Image.new("RGB", (2 * SIDE + 3 * _MARGIN, pitch * len(answers)), BACKGROUND)
    draw, large, small = ImageDraw.Draw(sheet), font(22), font(14)
    for row, answer in enumerate(answers):
        title = f'"{textwrap.shorten(answer.expanded_texts[0], 110)}"'
        draw.text((_MARGIN, row * pitch + _MARGIN), title if answer.found else f"Not found: {title}", TEXT, large)
        captions = "From above", f"As the speaker sees it ({answer.viewpoint.source} viewpoint)"
        for column, (view, caption) in enumerate(zip(draw_views(sketch, answer, SIDE), captions, strict=True)):
            left, top = _MARGIN + column * (SIDE + _MARGIN), row * pitch + _TITLE
            draw.text((left, top + 4), caption, QUIET, small)
            sheet.paste(view, (left, top + _CAPTION))
    return sheet


def draw_views(sketch: Sketch, answer: Answer, side: int, truth: int | None = None) -> tuple[Image.Image, Image.Image]:
    """The plan and the speaker's view. `truth` is the row of the object that was really meant."""
    frame, corners = sketch.frame, sketch.corners
    if sketch.points is not None:
        row = sketch.ids.index(answer.object_id)
        sketch = replace(sketch, points=KeptPoints(sketch.points.cloud, sketch.points.rows_with([row])))
    box = frame.points_to_room(answer.box.corners)
    eyes = frame.points_to_room(answer.viewpoint.position)
    direction = frame.directions_to_room(answer.viewpoint.direction)
    if answer.found:
        marks = [_Mark(box, f"{answer.label} {answer.confidence:.0%}", ANSWER)]
    else:
        marks = [_Mark(box, f"best guess: {answer.label}", DOUBT)]
    if truth is not None:
        marks.append(_Mark(corners[truth], f"meant: {sketch.table.labels[truth][0][0]}", TRUTH))
    room = corners.reshape(-1, 3) if sketch.points is None else sketch.points.cloud.points
    plan = _shapes(Camera.from_above(np.vstack([room, box, eyes]), side), _one_storey(sketch, answer), answer, marks)
    plan.speaker(eyes, direction)
    view = _shapes(Camera.from_eyes(eyes, direction, box, side), sketch, answer, marks)
    return _named(plan, sketch, marks), _named(view, sketch, marks)


def _shapes(camera: Camera, sketch: Sketch, answer: Answer, marks: Sequence[_Mark]) -> Canvas:
    """Where there are no points, every object's box stands for them."""
    canvas = Canvas(camera, None if sketch.points is None else _points(camera, sketch, sketch.points, answer))
    for corners in sketch.corners if sketch.points is None else ():
        canvas.box(corners, _FAINT, width=1, fill=16)
    for mark in marks:
        canvas.box(mark.corners, mark.color, width=3, fill=40 if sketch.points is None else 0)
    return canvas


def _named(canvas: Canvas, sketch: Sketch, marks: Sequence[_Mark]) -> Image.Image:
    for mark in marks:
        canvas.name(*mark)
    for corners, guesses in zip(sketch.corners, sketch.table.labels, strict=True):
        if sketch.points is None and not any(
            np.allclose(corners.mean(axis=0), mark.corners.mean(axis=0)) for mark in marks
        ):
            canvas.name(corners, guesses[0][0])
    return canvas.finish()


def _points(camera: Camera, sketch: Sketch, kept: KeptPoints, answer: Answer) -> Bytes:
    points = kept.cloud.points
    if kept.cloud.colors is None:
        colors = np.interp(points[:, 2], (0, 1.5), (0, 1))[:, None] * [120, 110, 90] + [105, 120, 145]
    else:
        colors = kept.cloud.colors.astype(float)
    if answer.found:
        lit = kept.rows == sketch.ids.index(answer.object_id)
        colors[lit] = 0.6 * colors[lit] + 0.4 * np.array(ANSWER)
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
