"""Binary glTF, through trimesh and DracoPy. Only what is inside the file is read."""

import json
import struct
from contextlib import suppress
from typing import Any, BinaryIO

import DracoPy  # noqa: F401  Without it, trimesh gives a compressed mesh as zeros.
import numpy as np
from PIL import Image
from trimesh.exchange.gltf import load_glb

from vantage3d.clouds.columns import Numbers, color_bytes
from vantage3d.clouds.limits import check_complete, check_count
from vantage3d.clouds.mesh import Mesh, Texture
from vantage3d.clouds.records import bytes_left
from vantage3d.errors import InvalidInput, UnknownFormat
from vantage3d.geometry.arrays import Bytes

_UNREAD_EXTENSIONS = ("EXT_meshopt_compression", "KHR_meshopt_compression", "EXT_mesh_gpu_instancing")
_IMAGE_FORMATS = ("PNG", "JPEG", "WEBP")
_TEXTURE_SIDE = 1024


def read(stream: BinaryIO, max_points: int) -> list[Mesh]:
    document = _read_document(stream)
    _check_size(document, max_points)
    is_normalized = any(accessor.get("normalized") for accessor in _positions(document))
    # trimesh leaves no trace of a texture that it cannot load, and a material's colour then only tints that texture.
    lacks_textures = any(
        not image.get("uri", "data:").startswith("data:") or image.get("mimeType") == "image/ktx2"
        for image in document.get("images", ())
    )
    stream.seek(0)
    scene = load_glb(stream, resolver=None)
    placed = []
    poses = {scene["base_frame"]: np.eye(4)}
    for edge in scene["graph"]:  # A node comes after its parent.
        pose = poses[edge["frame_to"]] = poses[edge["frame_from"]] @ edge["matrix"]
        if "geometry" in edge and "entities" not in scene["geometry"][edge["geometry"]]:
            placed.append((scene["geometry"][edge["geometry"]], pose))
    check_count(sum(len(part["vertices"]) for part, _ in placed), max_points)
    check_count(sum(len(part.get("faces", ())) for part, _ in placed) // 2, max_points, "pairs of faces")

    images: dict[int, Bytes | None] = {}
    meshes = []
    for part, pose in placed:
        vertices = np.asarray(part["vertices"])
        if len(vertices) > 2 and not vertices.any():
            raise ValueError("a mesh's vertices could not be decoded")
        scale = 1 / np.iinfo(vertices.dtype).max if is_normalized and vertices.dtype.kind in "iu" else 1
        triangles = np.asarray(part.get("faces", np.empty((0, 3), np.int32)))
        paint = _paint(part, images, use_material_color=not lacks_textures)
        meshes.append(Mesh(vertices @ (pose[:3, :3].T * scale) + pose[:3, 3], triangles, *paint))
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


def _paint(
    part: dict[str, Any], images: dict[int, Bytes | None], *, use_material_color: bool
) -> tuple[Bytes | None, Texture | None]:
    """A part's texture, or else its vertex colours, or else its material's colour."""
    visual = part.get("visual")
    image = getattr(getattr(visual, "material", None), "baseColorTexture", None)
    if visual is not None and image is not None:
        if id(image) not in images:
            images[id(image)] = _decode(image)
        pixels = images[id(image)]
        if pixels is not None and visual.uv is not None and len(visual.uv) == len(part["vertices"]):
            return None, Texture(pixels, np.asarray(visual.uv))
    colors: Numbers | None = part.get("vertex_colors") if visual is None else visual.vertex_attributes.get("color")
    if colors is not None:
        return color_bytes(np.asarray(colors)[:, :3]), None
    linear = None if visual is None or image is not None or not use_material_color else visual.material.baseColorFactor
    if linear is None or min(linear[:3]) == 255:  # White is the default, and says nothing.
        return None, None
    srgb = np.rint(255 * (linear[:3] / 255) ** (1 / 2.2)).astype(np.uint8)
    return np.broadcast_to(srgb, (len(part["vertices"]), 3)), None


def _decode(image: Image.Image) -> Bytes | None:
    """A texture's pixels, or None for a broken one: the shape is still worth having."""
    if image.format in _IMAGE_FORMATS:
        with suppress(OSError, SyntaxError), image:
            image.thumbnail((_TEXTURE_SIDE, _TEXTURE_SIDE), Image.Resampling.NEAREST)
            return np.asarray(image.convert("RGB"))
    return None
