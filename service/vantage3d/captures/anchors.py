"""Meta's scene anchors, which its two formats share."""

from collections.abc import Sequence
from typing import NamedTuple

from vantage3d.captures.capture import Capture, as_object
from vantage3d.clouds.mesh import Mesh
from vantage3d.geometry.boxes import Box
from vantage3d.geometry.frames import FrameOptions, Handedness

_STRUCTURE = {"WALL_FACE": "wall", "INNER_WALL_FACE": "wall", "FLOOR": "floor"}
_LEFT_OUT = {"CEILING", "GLOBAL_MESH", "INVISIBLE_WALL_FACE"}
_UNNAMED = {"OTHER", "UNKNOWN", "UNRECOGNIZED"}
_NOUNS = {"DOOR_FRAME": "door", "WINDOW_FRAME": "window"}


class Anchor(NamedTuple):
    uuid: str | None
    classes: Sequence[str]
    box: Box


def capture_of(anchors: Sequence[Anchor], meshes: list[Mesh], handedness: Handedness) -> Capture:
    objects, structure = [], []
    for uuid, classes, box in anchors:
        named = [name.upper() for name in classes if name.upper() not in _UNNAMED]
        if _LEFT_OUT.intersection(named):
            continue
        if named and named[0] in _STRUCTURE:
            structure.append((_STRUCTURE[named[0]], box))
        else:
            label = _NOUNS.get(named[0], named[0].lower().replace("_", " ")) if named else None
            objects.append(as_object(uuid, label, box))
    return Capture(FrameOptions("y", "m", handedness), objects, structure, meshes)
