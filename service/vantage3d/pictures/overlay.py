"""Answers as a mesh in the caller's frame and units, to open over the scan in MeshLab or CloudCompare."""

from collections.abc import Iterator, Sequence

import numpy as np
import trimesh
from trimesh.creation import cylinder, icosphere
from trimesh.visual import ColorVisuals

from vantage3d.geometry.arrays import Floats
from vantage3d.pictures.style import ANSWER, DOUBT, EDGES, SPEAKER, Color
from vantage3d.schemas.answers import Answer

_BAR, _HEAD, _SIGHT = 0.012, 0.1, 0.6
"""Metres: the radius of an edge and of the speaker's head, and the length of the view cone."""


def overlay_glb(answers: Sequence[Answer]) -> bytes:
    """Each part's place is its node's translation, since a GLB's vertices are too coarse for survey coordinates."""
    scene = trimesh.Scene()
    for name, mesh, color, place in _parts(answers):
        mesh.visual = ColorVisuals(mesh, vertex_colors=color)
        transform = np.eye(4)
        transform[:3, 3] = place
        scene.add_geometry(mesh, node_name=name, geom_name=name, transform=transform)
    return bytes(scene.export(file_type="glb"))  # type: ignore[no-untyped-call]


def overlay_ply(answers: Sequence[Answer]) -> bytes:
    """Written here as text with every digit, because trimesh would round the vertices to float32."""
    vertices: list[str] = []
    faces: list[str] = []
    for _, mesh, (red, green, blue), place in _parts(answers):
        faces += [f"3 {a} {b} {c}" for a, b, c in (mesh.faces + len(vertices)).tolist()]
        vertices += [f"{x} {y} {z} {red} {green} {blue}" for x, y, z in (mesh.vertices + place).tolist()]
    header = [
        "ply",
        "format ascii 1.0",
        f"element vertex {len(vertices)}",
        *(f"property double {axis}" for axis in "xyz"),
        *(f"property uchar {band}" for band in ("red", "green", "blue")),
        f"element face {len(faces)}",
        "property list uchar int vertex_indices",
        "end_header",
    ]
    return "\n".join([*header, *vertices, *faces, ""]).encode()


def _parts(answers: Sequence[Answer]) -> Iterator[tuple[str, trimesh.Trimesh, Color, Floats]]:
    """Each answer's box and speaker: a name, a mesh about the origin, its colour, and where that origin belongs."""
    for number, answer in enumerate(answers, 1):
        metre, center = 1 / answer.frame.metres_per_unit, np.array(answer.box.center)
        edges = (np.array(answer.box.corners) - center)[EDGES]
        yield f"box {number}", _joined(_bars(edges, _BAR * metre)), ANSWER if answer.found else DOUBT, center
        cone = _bars(
            _view_cone(np.array(answer.viewpoint.direction), np.array(answer.frame.up)) * metre, _BAR * metre / 2
        )
        head = icosphere(2, _HEAD * metre)
        yield f"speaker {number}", _joined([head, *cone]), SPEAKER, np.array(answer.viewpoint.position)


def _view_cone(gaze: Floats, up: Floats) -> Floats:
    """The `(8, 2, 3)` edges of a pyramid whose tip is the origin."""
    aside = np.cross(gaze, up) / np.linalg.norm(np.cross(gaze, up))
    rim = _SIGHT * (gaze + np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]]) @ [0.5 * aside, 0.35 * np.cross(aside, gaze)])
    return np.concatenate([np.stack([0 * rim, rim], axis=1), np.stack([rim, np.roll(rim, 1, axis=0)], axis=1)])


def _bars(edges: Floats, radius: float) -> list[trimesh.Trimesh]:
    """A flat box has edges of no length."""
    return [
        cylinder(radius, segment=edge, sections=8) for edge in edges if np.linalg.norm(edge[1] - edge[0]) > radius / 100
    ]


def _joined(meshes: list[trimesh.Trimesh]) -> trimesh.Trimesh:
    vertices, faces = trimesh.util.append_faces([one.vertices for one in meshes], [one.faces for one in meshes])
    return trimesh.Trimesh(vertices, faces, process=False)
