"""The viewer's colours, a font, and the edges and faces of a box."""

from pathlib import Path

from PIL import ImageFont

Color = tuple[int, int, int]

BACKGROUND: Color = (16, 20, 27)
TEXT: Color = (233, 237, 243)
QUIET: Color = (157, 169, 187)
ANSWER: Color = (255, 176, 32)
DOUBT: Color = (255, 138, 122)
SPEAKER: Color = (56, 200, 240)
TRUTH: Color = (84, 214, 126)
ROLES: dict[str, Color] = {
    "target": ANSWER,
    "landmark": (183, 155, 255),
    "destination": (92, 224, 160),
    "excluded": DOUBT,
}

EDGES = [[corner, corner | bit] for bit in (1, 2, 4) for corner in range(8) if not corner & bit]
"""Pairs of corners, of whose index bits 0, 1 and 2 choose the box's +x, +y and +z."""
FACES = [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]]


def font(size: int) -> ImageFont.FreeTypeFont:
    """DejaVu Sans, which has Latin, Greek and Cyrillic letters."""
    return ImageFont.truetype(Path(__file__).with_name("font") / "DejaVuSans.ttf", size)
