"""What every platform's file comes to."""

from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field
from scipy.spatial.transform import Rotation

from vantage3d.clouds.mesh import Mesh
from vantage3d.errors import InvalidInput, TooLarge
from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.geometry.boxes import FARTHEST, Box
from vantage3d.geometry.frames import FrameOptions

MOST_FACES = 2_000_000

Number = Annotated[float, Field(allow_inf_nan=False, ge=-FARTHEST, le=FARTHEST)]
Triple = tuple[Number, Number, Number]


@dataclass(frozen=True)
class Capture:
    """In the platform's own coordinates."""

    frame: FrameOptions
    objects: list[dict[str, Any]]
    """As a request's `objects`."""
    structure: list[tuple[str, Box]] = field(default_factory=list)
    """Each `wall` and `floor`."""
    meshes: list[Mesh] = field(default_factory=list)
    is_frame_fixed: bool = True
    """Otherwise it is only the platform's convention, and the caller may know better."""


class Xyz(BaseModel):
    x: Number = 0
    y: Number = 0
    z: Number = 0

    @property
    def triple(self) -> tuple[float, float, float]:
        return self.x, self.y, self.z


class Xyzw(Xyz):
    w: Number = 0


class Pose(BaseModel):
    """As ROS and WebXR write it."""

    position: Xyz
    orientation: Xyzw = Xyzw()

    @property
    def xyzw(self) -> tuple[float, float, float, float]:
        """All zeros is a message's default, and means that nobody turned it."""
        quaternion = *self.orientation.triple, self.orientation.w
        return quaternion if np.linalg.norm(quaternion) > 1e-6 else (0, 0, 0, 1)

    @property
    def placement(self) -> "Placement":
        return Placement(Rotation.from_quat(self.xyzw), np.array(self.position.triple))


@dataclass(frozen=True)
class Placement:
    """From an anchor's own coordinates to the room's."""

    rotation: Rotation
    translation: Floats
    scale: Floats = field(default_factory=lambda: np.ones(3))

    def points(self, local: Floats) -> Floats:
        return np.asarray(self.rotation.apply(local * self.scale) + self.translation)

    def box(self, low: tuple[float, ...], high: tuple[float, ...]) -> Box:
        """Between two corners."""
        center, size = self.points(np.add(low, high) / 2), np.abs(np.subtract(high, low) * self.scale)
        return Box.from_wxyz(center, size, self.rotation.as_quat(canonical=True, scalar_first=True) + 0.0)

    def mesh(self, vertices: Floats, indices: Ints) -> Mesh:
        if vertices.size % 3 or indices.size % 3:
            raise InvalidInput("The mesh is cut or damaged: its numbers do not come in threes.", "damaged_file")
        if max(vertices.size, indices.size) > 3 * MOST_FACES:
            raise TooLarge(f"A capture's mesh may have {MOST_FACES:,} faces. Send a larger one as PLY or GLB.")
        with np.errstate(all="ignore"):
            placed = self.points(vertices.reshape(-1, 3).astype(float)).astype(np.float32)
        return Mesh(placed, indices.reshape(-1, 3).astype(np.int64))


def as_object(object_id: int | str | None, label: str | None, box: Box, **more: Any) -> dict[str, Any]:
    return {"id": object_id, "label": label, "center": box.center, "size": box.size, "wxyz": box.wxyz, **more}
