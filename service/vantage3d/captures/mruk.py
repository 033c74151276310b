"""Meta's MR Utility Kit: a scene as `SaveSceneToJsonString` writes it."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field
from pydantic.alias_generators import to_pascal
from scipy.spatial.transform import Rotation

from vantage3d.captures.anchors import Anchor, capture_of
from vantage3d.captures.capture import Capture, Number, Placement, Triple

NAME = "Meta's MRUK scene"
KEYS = ("Rooms",)


class _Pascal(BaseModel, alias_generator=to_pascal):
    pass


class _Transform(_Pascal):
    translation: Triple
    rotation: Triple
    """Degrees about x, y and z, applied as z, then x, then y."""
    scale: Triple = (1, 1, 1)

    @property
    def placement(self) -> Placement:
        x, y, z = self.rotation
        turn = Rotation.from_euler("zxy", (z, x, y), degrees=True)
        return Placement(turn, np.array(self.translation), np.array(self.scale))


class _Plane(_Pascal):
    min: tuple[Number, Number]
    max: tuple[Number, Number]


class _Volume(_Pascal):
    min: Triple
    max: Triple


class _Mesh(_Pascal):
    positions: list[Triple]
    indices: list[Annotated[int, Field(ge=0, lt=2**32)]]


class _Anchor(_Pascal):
    uuid: str | None = Field(None, alias="UUID")
    semantic_classifications: list[str] = []
    transform: _Transform
    plane_bounds: _Plane | None = None
    volume_bounds: _Volume | None = None
    global_mesh: _Mesh | None = None


class _Room(_Pascal):
    anchors: list[_Anchor]


class _Scene(_Pascal):
    rooms: list[_Room]


def read(file: Mapping[str, Any]) -> Capture:
    if (system := file.get("CoordinateSystem")) != "Unity":
        raise ValueError(f"its `CoordinateSystem` is {system!s:.40}, and only Unity's is read: save it with that")
    anchors, meshes = [], []
    for anchor in (anchor for room in _Scene.model_validate(file).rooms for anchor in room.anchors):
        placement = anchor.transform.placement
        if mesh := anchor.global_mesh:
            meshes.append(placement.mesh(np.array(mesh.positions), np.array(mesh.indices, dtype=np.int64)))
        elif volume := anchor.volume_bounds:
            anchors.append(Anchor(anchor.uuid, anchor.semantic_classifications, placement.box(volume.min, volume.max)))
        elif plane := anchor.plane_bounds:
            box = placement.box((*plane.min, 0), (*plane.max, 0))
            anchors.append(Anchor(anchor.uuid, anchor.semantic_classifications, box))
    return capture_of(anchors, meshes, "left")
