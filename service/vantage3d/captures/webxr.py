"""A Quest's room, as the scene capture of Meta's WebXR emulator saves it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import Base64Bytes, BaseModel, Field
from scipy.spatial import KDTree

from vantage3d.captures.anchors import Anchor, capture_of
from vantage3d.captures.capture import Capture, Number, Pose, Xyz

NAME = "Meta's WebXR capture"
KEYS = ("spatialEntities",)

_SAME_PLACE = 0.05
"""Metres between the origins of one thing's plane and its volume."""


class _Extent(BaseModel):
    width: Number
    height: Number
    depth: Number = 0


class _Bounds(BaseModel):
    offset: Xyz
    extent: _Extent


class _Mesh(BaseModel):
    vertices: Base64Bytes
    indices: Base64Bytes


class _Entity(BaseModel):
    uuid: str | None = None
    label: str = Field("OTHER", alias="semanticLabel_META")
    pose: Pose = Field(alias="locatable_META")
    plane: _Bounds | None = Field(None, alias="bounded2D_META")
    volume: _Bounds | None = Field(None, alias="bounded3D_META")
    mesh: _Mesh | None = Field(None, alias="triangleMesh_META")

    def anchor(self, bounds: _Bounds) -> Anchor:
        """A plane lies in its own xz plane, as WebXR's do."""
        low, (width, height, depth) = bounds.offset.triple, vars(bounds.extent).values()
        if bounds is self.plane:
            low, height, depth = (low[0], 0, low[1]), 0, height
        high = tuple(np.add(low, (width, height, depth)))
        return Anchor(self.uuid, [self.label], self.pose.placement.box(low, high))


class _Scene(BaseModel):
    entities: list[_Entity] = Field(alias="spatialEntities")


def read(file: Mapping[str, Any]) -> Capture:
    """A table or a couch is listed twice, as its top and as a volume. The volume stands for it."""
    entities = _Scene.model_validate(file).entities
    solids = [entity for entity in entities if entity.volume]
    origins = KDTree(np.reshape([entity.pose.position.triple for entity in solids], (-1, 3)))
    anchors, meshes = [], []
    for entity in entities:
        if mesh := entity.mesh:
            vertices, indices = np.frombuffer(mesh.vertices, "<f4"), np.frombuffer(mesh.indices, "<u4")
            meshes.append(entity.pose.placement.mesh(vertices, indices))
        elif entity.volume:
            anchors.append(entity.anchor(entity.volume))
        elif entity.plane:
            near = origins.query_ball_point(entity.pose.position.triple, _SAME_PLACE)
            if all(solids[row].label != entity.label for row in near):
                anchors.append(entity.anchor(entity.plane))
    return capture_of(anchors, meshes, "right")
