"""One view of a room, on which boxes, names and a speaker are drawn."""

import numpy as np
from PIL import Image, ImageDraw

from vantage3d.geometry.arrays import Bytes, Floats
from vantage3d.geometry.upright import turn
from vantage3d.pictures.cameras import NEAR, Camera
from vantage3d.pictures.style import BACKGROUND, EDGES, FACES, SPEAKER, TEXT, Color, font

OVERSAMPLING = 2
"""Pillow's lines are jagged, so they are drawn at this many times the size and then reduced."""

_LONGEST_NAME = 40


class Canvas:
    """Takes places in the room frame, and widths in the finished picture's pixels."""

    def __init__(self, camera: Camera, backdrop: Bytes | None = None) -> None:
        self._camera = camera
        image = Image.new("RGB", (1, 1), BACKGROUND) if backdrop is None else Image.fromarray(backdrop)
        self._image = image.resize((camera.side * OVERSAMPLING,) * 2, Image.Resampling.NEAREST)
        self._draw = ImageDraw.Draw(self._image, "RGBA")
        self._font = font(14 * OVERSAMPLING)
        self._names: list[tuple[float, float, float, float]] = []

    def finish(self) -> Image.Image:
        return self._image.reduce(OVERSAMPLING)

    def box(self, corners: Floats, color: Color, *, width: int, fill: int = 0) -> None:
        """The edges of a box, and with a `fill` from 1 to 255 its faces, as opaque as that."""
        for face in FACES if fill else ():
            if len(outline := self._outline(corners[face])) > 2:
                self._draw.polygon(outline, (*color, fill))
        for edge in EDGES:
            if outline := self._outline(corners[edge]):
                self._draw.line(outline, color, width * OVERSAMPLING)

    def speaker(self, position: Floats, direction: Floats) -> None:
        """A dot with a wedge of sight, for a plan."""
        gaze = np.array([*direction[:2], 0]) / np.hypot(*direction[:2]) * 0.16 * self._camera.side / self._camera.scale
        wedge = self._outline(position + np.array([np.zeros(3), *(turn(gaze, at) for at in np.linspace(-0.5, 0.5, 9))]))
        self._draw.polygon(wedge, (*SPEAKER, 90), SPEAKER, OVERSAMPLING)
        self._draw.circle(wedge[0], 9 * OVERSAMPLING, SPEAKER, BACKGROUND, 2 * OVERSAMPLING)

    def name(self, corners: Floats, text: str, color: Color | None = None) -> None:
        """A name over a box: on a coloured plate, or with no colour faintly and only where there is room."""
        seen = self._camera.see(corners)
        if seen[:, 2].mean() < NEAR:
            return
        pixels, side = self._camera.pixels(seen[seen[:, 2] >= NEAR]) * OVERSAMPLING, self._image.width
        low, high = pixels.min(axis=0), pixels.max(axis=0)
        if (high < 0).any() or (low > side).any():
            return
        text = " ".join(text.split())[:_LONGEST_NAME]
        width, height = self._font.getlength(text) + 12 * OVERSAMPLING, 20 * OVERSAMPLING
        left = float(np.clip((low[0] + high[0] - width) / 2, 0, side - width))
        rows = [low[1] - 1.2 * height, high[1] + 0.2 * height] if color else [(low[1] + high[1] - height) / 2]
        plates = [(left, top, left + width, top + height) for top in np.clip(rows, 0, side - height).tolist()]
        free = [plate for plate in plates if not any(_overlap(plate, other) for other in self._names)]
        if free or color:
            self._names.append(plate := (free or plates)[0])
            self._draw.rounded_rectangle(plate, 4 * OVERSAMPLING, color or (*BACKGROUND, 200))
            middle = left + width / 2, plate[1] + height / 2
            self._draw.text(middle, text, BACKGROUND if color else TEXT, self._font, "mm")

    def _outline(self, polygon: Floats) -> list[tuple[float, float]]:
        return [(column * OVERSAMPLING, row * OVERSAMPLING) for column, row in self._camera.outline(polygon)]


def _overlap(one: tuple[float, ...], other: tuple[float, ...]) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]
