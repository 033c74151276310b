"""Binary glTF, through trimesh and DracoPy. Only what is inside the file is read."""

import io
import json
import shutil
import struct
from typing import Any, BinaryIO

import DracoPy  # noqa: F401  Without it, trimesh gives a compressed mesh as zeros.
import numpy as np
from trimesh.exchange.gltf import load_glb

from vantage3d.clouds.formats.glb_paint import Painter
from vantage3d.clouds.limits import check_complete, check_count
from vantage3d.clouds.mesh import Mesh
from vantage3d.clouds.records import bytes_left
from vantage3d.errors import InvalidInput, UnknownFormat

_UNREAD_EXTENSIONS = ("EXT_meshopt_compression", "KHR_meshopt_compression", "EXT_mesh_gpu_instancing")


def read(stream: BinaryIO, max_points: int) -> list[Mesh]:
    document = _read_document(stream)
    _check_size(document, max_points)
    is_normalized = any(accessor.get("normalized") for accessor in _positions(document))
    painter = Painter(document)
    for node in document.get("nodes", ()):
        node.pop("camera", None)  # trimesh would leave its node out, and with it its children's place
    scene = load_glb(_with_document(stream, document), resolver=None)
    placed = []
    poses = {scene["base_frame"]: np.eye(4)}
    for edge in scene["graph"]:  # A node comes after its parent.
        pose = poses[edge["frame_to"]] = poses[edge["frame_from"]] @ edge["matrix"]
        if "geometry" in edge and "entities" not in scene["geometry"][edge["geometry"]]:
            placed.append((scene["geometry"][edge["geometry"]], pose))
    check_count(sum(len(part["vertices"]) for part, _ in placed), max_points)
    check_count(sum(len(part.get("faces", ())) for part, _ in placed) // 2, max_points, "pairs of faces")

    meshes = []
    for part, pose in placed:
        vertices = np.asarray(part["vertices"])
        if len(vertices) > 2 and not vertices.any():
            raise ValueError("a mesh's vertices could not be decoded")
        scale = 1 / np.iinfo(vertices.dtype).max if is_normalized and vertices.dtype.kind in "iu" else 1
        triangles = np.asarray(part.get("faces", np.empty((0, 3), np.int32)))
        meshes.append(
            Mesh(
                vertices @ (pose[:3, :3].T * scale) + pose[:3, 3],
                triangles,
                *painter.paint(part),
                is_only_its_faces=len(triangles) > 0,
            )
        )
    return meshes


def _read_document(stream: BinaryIO) -> dict[str, Any]:
    """The file's JSON, unless it needs what cannot be loaded."""
    size = bytes_left(stream)
    declared_size, json_size = struct.unpack_from("<II", stream.read(20), 8)
    check_complete(size, max(declared_size, 20 + json_size), "bytes")
    document: dict[str, Any] = json.loads(stream.read(json_size))
    for extension in _UNREAD_EXTENSIONS:
        if extension in document.get("extensionsUsed", ()):
            raise UnknownFormat(f"The GLB file uses {extension}. Export it plain, or with Draco compression.")
    if any(not buffer.get("uri", "data:").startswith("data:") for buffer in document.get("buffers", ())):
        raise InvalidInput("The GLB file keeps its data in another file, which is never read.", code="damaged_file")
    return document


def _positions(document: dict[str, Any]) -> list[dict[str, Any]]:
    primitives = [primitive for mesh in document.get("meshes", ()) for primitive in mesh["primitives"]]
    return [document["accessors"][at] for at in {primitive["attributes"]["POSITION"] for primitive in primitives}]


def _check_size(document: dict[str, Any], max_points: int) -> None:
    check_count(sum(accessor["count"] for accessor in _positions(document)), max_points)
    # Six corner indices and a few attributes for each vertex.
    check_count(sum(accessor["count"] for accessor in document.get("accessors", ())) // 12, max_points)


def _with_document(stream: BinaryIO, document: dict[str, Any]) -> BinaryIO:
    """The file with this JSON in place of its own."""
    stream.seek(8)
    size, json_size = struct.unpack("<II", stream.read(8))
    stream.seek(20 + json_size)
    text = json.dumps(document).encode()
    edited = io.BytesIO()
    edited.write(struct.pack("<4sIII4s", b"glTF", 2, size - json_size + len(text), len(text), b"JSON") + text)
    shutil.copyfileobj(stream, edited)
    edited.seek(0)
    return edited
