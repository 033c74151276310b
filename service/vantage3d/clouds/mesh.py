"""Triangle meshes, and the points that stand for their surfaces."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from vantage3d.clouds.cloud import Cloud
from vantage3d.clouds.columns import Numbers, color_bytes, gather, join_clouds
from vantage3d.clouds.records import BLOCK_ROWS
from vantage3d.errors import InvalidInput
from vantage3d.geometry.arrays import Bytes, Floats, Ints
from vantage3d.geometry.boxes import FARTHEST

SURFACE_POINTS = 500_000
"""How many points cover a file's surfaces: one in every 1.5 cm square of a large room."""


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


def fan(polygons: Ints) -> Ints:
    """The triangles of `(n, corners)` polygons."""
    second = np.arange(1, polygons.shape[1] - 1)
    return polygons[:, np.stack([np.zeros_like(second), second, second + 1], axis=1)].reshape(-1, 3)


def fan_mixed(polygons: Sequence[Sequence[int]]) -> Ints:
    """The triangles of polygons of any numbers of corners."""
    triangles = [(face[0], face[at], face[at + 1]) for face in polygons for at in range(1, len(face) - 1)]
    return np.array(triangles, dtype=np.int64).reshape(-1, 3)


def sample_surfaces(meshes: Sequence[Mesh]) -> Cloud:
    """The meshes' vertices, and an even spread of points over the triangles that are large enough to need them."""
    meshes = [mesh for mesh in meshes if len(mesh.vertices)]
    if not meshes:
        raise InvalidInput("The file holds no vertices.", code="no_points")
    areas = [mesh.areas() for mesh in meshes]
    total = sum(float(area.sum()) for area in areas)
    density = SURFACE_POINTS / total if total > FARTHEST**-2 else 0.0
    random = np.random.default_rng(0)
    # A triangle of a closed mesh already has half a vertex to its name.
    return join_clouds(
        [_sample(mesh, (area * density - 0.5).clip(0), random) for mesh, area in zip(meshes, areas, strict=True)]
    )


def _sample(mesh: Mesh, shares: Floats, random: np.random.Generator) -> Cloud:
    counts = np.diff(np.rint(shares.cumsum()).astype(np.intp), prepend=0)
    corners = np.repeat(mesh.triangles, counts, axis=0)
    weights = random.dirichlet(np.ones(3), len(corners))

    def spread(values: Numbers) -> Floats:
        return np.asarray(sum(weights[:, corner, None] * values[corners[:, corner]] for corner in range(3)))

    colors = None if mesh.colors is None else np.rint(spread(mesh.colors)).astype(np.uint8)
    vertex_colors = mesh.colors
    if mesh.texture is not None:
        vertex_colors = mesh.texture.colors_at(mesh.texture.uv, vertex_colors)
        colors = mesh.texture.colors_at(spread(mesh.texture.uv), colors)
    used = (
        np.bincount(mesh.triangles.ravel(), minlength=len(mesh.vertices)) > 0 if mesh.is_only_its_faces else slice(None)
    )
    vertices = mesh.vertices[used], None if vertex_colors is None else vertex_colors[used]
    return gather([vertices, (spread(mesh.vertices).astype(mesh.vertices.dtype), colors)])
