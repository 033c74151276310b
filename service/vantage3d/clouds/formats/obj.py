"""Wavefront OBJ: vertices, their colours and faces. Materials are other files, and are never read.

Read with numpy, since trimesh holds the whole text many times over and does not notice a cut file.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO, TextIO

import numpy as np

from vantage3d.clouds.columns import Numbers, split_table
from vantage3d.clouds.limits import check_complete, check_count
from vantage3d.clouds.mesh import Mesh, fan_mixed
from vantage3d.clouds.records import as_text, parse_columns

_BLOCK_CHARACTERS = 1 << 22
_DECLARED = re.compile(r"#\s*(Vertices|Faces):\s*(\d{1,18})\s*$")
"""The counts that MeshLab writes in a comment; the format itself has none."""


def read(stream: BinaryIO, max_points: int) -> list[Mesh]:
    text = as_text(stream)
    tables: list[Numbers] = []
    triangles = []
    declared: dict[str, int] = {}
    vertex_count = face_count = 0
    has_points = False
    for lines in _joined_lines(text):
        vertices, faces = [], []
        for line in lines:
            keyword = line.lstrip()[:2].rstrip()
            if keyword == "v":
                vertices.append(line)
            elif keyword == "f":
                faces.append(_corners(line, vertex_count + len(vertices)))
            elif keyword == "p":
                has_points = True
            elif comment := _DECLARED.match(line):
                declared.setdefault(comment[1], int(comment[2]))
        vertex_count, face_count = vertex_count + len(vertices), face_count + len(faces)
        check_count(max(vertex_count, declared.get("Vertices", 0)), max_points)
        check_count(face_count // 2, max_points, "pairs of faces")
        if vertices:
            has_color = all(len(line.partition("#")[0].split()) >= 7 for line in vertices)
            tables.append(parse_columns(vertices, range(1, 7 if has_color else 4)))
        triangles.append(fan_mixed(faces))
    check_complete(vertex_count, declared.get("Vertices", 0), "vertices")
    check_complete(face_count, declared.get("Faces", 0), "faces")
    blocks = [split_table(table) for table in tables]
    colors = [rgb.astype(np.float32) for _, rgb in blocks if rgb is not None]
    mesh = Mesh.from_tables([xyz for xyz, _ in blocks], colors if len(colors) == len(blocks) else [], triangles)
    return [replace(mesh, is_only_its_faces=face_count > 0 and not has_points)]


def _joined_lines(text: TextIO) -> Iterator[list[str]]:
    """In blocks. A backslash after a vertex's or a face's numbers says that they go on in the next line."""
    begun: list[str] = []
    while lines := text.readlines(_BLOCK_CHARACTERS):
        whole = []
        for line in lines:
            if "\\" in line and line.rstrip().endswith("\\") and (begun or line.split()[0] in ("v", "f")):
                begun.append(line.rstrip()[:-1])
            else:
                whole.append(" ".join([*begun, line]) if begun else line)
                begun.clear()
        yield whole
    check_complete(0, len(begun), "continued lines")


def _corners(line: str, vertices_so_far: int) -> list[int]:
    """A face's vertices from 0. The file counts them from 1, or backward from the latest."""
    numbers = [int(word.partition("/")[0]) for word in line.partition("#")[0].split()[1:]]
    check_complete(len(numbers), 3, "corners or more for a face")
    return [number + vertices_so_far if number < 0 else number - 1 for number in numbers]
