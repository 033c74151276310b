"""Triangle meshes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from vantage3d.clouds.columns import Numbers, color_bytes
from vantage3d.clouds.records import BLOCK_ROWS
from vantage3d.errors import InvalidInput
from vantage3d.geometry.arrays import Bools, Bytes, Floats, Ints
from vantage3d.geometry.boxes import FARTHEST


@dataclass(frozen=True)
class Texture:
    image: Bytes
    """`(height, width, 3)`"""
    uv: Floats
    """`(vertices, 2)`, v from the image's bottom. The image repeats."""

    def colors_at(self, uv: Floats, tints: Bytes | None) -> Bytes:
        height, width, _ = self.image.shape
        uv = np.nan_to_num(uv)
        u, v = np.where(uv == 1, 1, uv % 1).T
        rows, columns = ((1 - v) * height).astype(np.intp), (u * width).astype(np.intp)
        colors = np.asarray(self.image[rows.clip(0, height - 1), columns.clip(0, width - 1)])
        return colors if tints is None else np.rint(colors * (tints / 255)).astype(np.uint8)


@dataclass(frozen=True)
class Mesh:
    """Vertices, which need not be finite, and the triangles among them, of which there may be none."""

    vertices: Floats
    triangles: Ints
    colors: Bytes | None = None
    texture: Texture | None = None
    """`colors` tint it."""
    is_only_its_faces: bool = False
    """Whether a vertex that no face uses is no point, as in a format that has another way to say a point."""

    def __post_init__(self) -> None:
        if self.triangles.size and not 0 <= self.triangles.min() <= self.triangles.max() < len(self.vertices):
            raise InvalidInput(
                f"A face names a vertex that is not among the file's {len(self.vertices):,}: it is cut or damaged.",
                code="damaged_file",
            )

    @classmethod
    def from_tables(cls, points: Sequence[Numbers], colors: Sequence[Numbers], triangles: Sequence[Ints]) -> Self:
        """The mesh of blocks of vertices, of their colours on any scale, and of triangles."""
        vertices = np.concatenate([np.empty((0, 3), np.float32), *points])
        rgb = color_bytes(np.concatenate(colors)) if colors else None
        return cls(vertices, np.concatenate([np.empty((0, 3), np.int32), *triangles]), rgb)

    def areas(self) -> Floats:
        """Each triangle's area; zero where a corner is not finite."""
        areas = np.zeros(len(self.triangles))
        for start in range(0, len(areas), BLOCK_ROWS):
            corners = self.vertices[self.triangles[start : start + BLOCK_ROWS]].astype(np.float64)
            area = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1) / 2
            areas[start : start + BLOCK_ROWS] = np.where(area < FARTHEST**2, area, 0)
        return areas

    def quartered(self, chosen: Bools) -> Self:
        """With each chosen triangle cut into four."""
        corners = self.triangles[chosen]
        middles = len(self.vertices) + np.arange(corners.size).reshape(-1, 3)

        def extended(values: Numbers) -> Numbers:
            halfway = (values[corners] / 2 + values[np.roll(corners, -1, axis=1)] / 2).reshape(-1, values.shape[1])
            return np.concatenate([values, halfway.astype(values.dtype)])

        tips = np.stack([corners, middles, np.roll(middles, 1, axis=1)], axis=-1).reshape(-1, 3)
        return replace(
            self,
            vertices=extended(self.vertices),
            triangles=np.concatenate([self.triangles[~chosen], tips, middles]),
            colors=None if self.colors is None else extended(self.colors),
            texture=self.texture and replace(self.texture, uv=extended(self.texture.uv)),
        )


def fan(polygons: Ints) -> Ints:
    """The triangles of `(n, corners)` polygons."""
    second = np.arange(1, polygons.shape[1] - 1)
    return polygons[:, np.stack([np.zeros_like(second), second, second + 1], axis=1)].reshape(-1, 3)


def fan_mixed(polygons: Sequence[Sequence[int]]) -> Ints:
    """The triangles of polygons of any numbers of corners."""
    triangles = [(face[0], face[at], face[at + 1]) for face in polygons for at in range(1, len(face) - 1)]
    return np.array(triangles, dtype=np.int64).reshape(-1, 3)
