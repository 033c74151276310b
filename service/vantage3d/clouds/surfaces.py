"""The points that stand for meshes' surfaces. They do not depend on the order of the vertices or the faces."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vantage3d.clouds.cloud import Cloud
from vantage3d.clouds.columns import Numbers, gather, join_clouds
from vantage3d.clouds.mesh import Mesh
from vantage3d.errors import InvalidInput
from vantage3d.geometry.arrays import Floats
from vantage3d.geometry.boxes import FARTHEST
from vantage3d.geometry.ground import Site
from vantage3d.geometry.hashing import Hashes, hashed, uniform
from vantage3d.geometry.own_axes import OwnAxes

SURFACE_POINTS = 500_000
"""How many points cover a file's surfaces: one in every 1.5 cm square of a large room."""

_FACES_SURVEYED = 20_000
_FINEST_CUT = 1 / 16
"""Of a site's width."""
_MOST_CUTS = 20
_MOST_FACES_CUT = 2000


def sample_surfaces(meshes: Sequence[Mesh], count: int = SURFACE_POINTS) -> Cloud:
    """The meshes' vertices, and an even spread of points over the triangles that are large enough to need them.

    Of a ground plane, which would take nearly all the points, only the part under the rest is kept.
    """
    meshes = [mesh for mesh in meshes if len(mesh.vertices)]
    if not meshes:
        raise InvalidInput("The file holds no vertices.", code="no_points")
    faces = _measured(meshes)
    if site := _site(faces):
        faces = _measured([_within(mesh, site) for mesh in meshes if site.meets(mesh.vertices[None])[0]])
    total = sum(float(each.areas.sum()) for each in faces)
    return join_clouds([_sample(each, count / total if total > FARTHEST**-2 else 0) for each in faces])


@dataclass(frozen=True)
class _Faces:
    """A mesh, with each triangle's area and a number that is drawn by where it lies."""

    mesh: Mesh
    areas: Floats
    draws: Hashes


def _measured(meshes: Sequence[Mesh]) -> list[_Faces]:
    if not any(len(mesh.triangles) for mesh in meshes):
        return [_Faces(mesh, np.zeros(0), np.zeros(0, np.uint64)) for mesh in meshes]
    vertices = np.concatenate([mesh.vertices for mesh in meshes])
    vertices[~(np.abs(vertices) <= FARTHEST)] = 0
    ends = np.cumsum([len(mesh.vertices) for mesh in meshes])
    by_vertex = np.split(OwnAxes.of(vertices).draws(vertices), ends[:-1])
    return [
        _Faces(mesh, mesh.areas(), hashed(own[mesh.triangles])) for mesh, own in zip(meshes, by_vertex, strict=True)
    ]


def _site(faces: Sequence[_Faces]) -> Site | None:
    """Judged on the large triangles and on a share of the others."""
    count, total = sum(len(each.areas) for each in faces), sum(each.areas.sum() for each in faces)
    if not total > FARTHEST**-2:
        return None
    parts, weights = [], []
    for each in faces:
        probabilities = np.minimum(1, _FACES_SURVEYED * np.maximum(1 / count, each.areas / total))
        rows = np.flatnonzero((uniform(each.draws) < probabilities) & (each.areas > FARTHEST**-4))
        parts.append(each.mesh.vertices[each.mesh.triangles[rows]].astype(np.float64))
        weights.append(each.areas[rows] / probabilities[rows])
    corners = np.concatenate(parts)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    return Site.find(corners, normals / np.linalg.norm(normals, axis=1, keepdims=True), np.concatenate(weights))


def _within(mesh: Mesh, site: Site) -> Mesh:
    """The mesh without the triangles that lie off a site. Those that reach far beyond it are cut up first."""
    for _ in range(_MOST_CUTS):
        mesh = replace(mesh, triangles=mesh.triangles[site.meets(mesh.vertices[mesh.triangles])])
        plan = mesh.vertices[mesh.triangles] @ site.axes.T
        beyond = np.maximum(site.low - plan, plan - site.high).max(axis=(1, 2))
        is_long = beyond > _FINEST_CUT * (site.high - site.low).max()
        if not 0 < is_long.sum() < _MOST_FACES_CUT:
            break
        mesh = mesh.quartered(is_long)
    return replace(mesh, is_only_its_faces=bool(len(mesh.triangles)))


def _sample(faces: _Faces, density: float) -> Cloud:
    mesh = faces.mesh
    # A triangle of a closed mesh already has half a vertex to its name.
    counts = ((faces.areas * density - 0.5).clip(0) + uniform(faces.draws)).astype(np.intp)
    corners = np.repeat(mesh.triangles, counts, axis=0)
    numbers = np.arange(len(corners)) - np.repeat(counts.cumsum() - counts, counts)
    first = hashed(np.column_stack([np.repeat(faces.draws, counts), numbers.astype(np.uint64)]))
    one, other = uniform(first), uniform(hashed(first[:, None]))
    weights = np.column_stack([np.minimum(one, other), np.abs(one - other), 1 - np.maximum(one, other)])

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
