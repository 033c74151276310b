"""Pictures and overlays as files. A path is checked when it is given, before the slow work."""

import io
from collections.abc import Collection, Sequence
from pathlib import Path

from vantage3d.errors import InvalidInput
from vantage3d.pictures.drawing import draw_answers
from vantage3d.pictures.overlay import overlay_glb, overlay_ply
from vantage3d.scene.scene import Scene
from vantage3d.schemas.answers import Answer

IMAGES = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
OVERLAYS = {".glb": overlay_glb, ".ply": overlay_ply}
MOST_ROWS = 50
"""The answers that one image holds."""


def check_output(path: Path, suffixes: Collection[str], inputs: Collection[Path] = ()) -> None:
    if path.suffix.lower() not in suffixes:
        raise InvalidInput(f"{path} should end in {' or '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise InvalidInput(f"{path} cannot be written: there is no folder {path.parent}.")
    if path.exists() and any(given.exists() and path.samefile(given) for given in inputs):
        raise InvalidInput(f"{path} is the input, which would be lost. Choose another name.")


def check_rows(count: int) -> None:
    if count > MOST_ROWS:
        raise InvalidInput(f"An image holds at most {MOST_ROWS} answers, not {count}.")


def save_image(path: Path, scene: Scene, answers: Sequence[Answer], *, names_all: bool = False) -> None:
    """The room from above and as the speaker sees it, a row for each answer."""
    check_output(path, IMAGES)
    check_rows(len(answers))
    encoded = io.BytesIO()
    draw_answers(scene, answers, names_all=names_all).save(encoded, IMAGES[path.suffix.lower()], quality=90)
    _write(path, encoded.getvalue())


def save_overlay(path: Path, answers: Sequence[Answer]) -> None:
    """The boxes and speakers as one mesh in the scan's own frame."""
    check_output(path, OVERLAYS)
    _write(path, OVERLAYS[path.suffix.lower()](answers))


def _write(path: Path, content: bytes) -> None:
    try:
        path.write_bytes(content)
    except OSError as error:
        raise InvalidInput(f"{path} cannot be written: {error.strerror}.") from error
