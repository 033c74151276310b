"""A GLB's colours are those that a viewer shows."""

import io
import json
import struct

import numpy as np
import pytest
from PIL import Image

from vantage3d.clouds import read_cloud, surfaces

CORNERS = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 0, 0), (1, 1, 0), (0, 1, 0)], np.float32)
RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)
COMPONENTS = {"float32": 5126, "uint16": 5123, "uint8": 5121}


@pytest.fixture(autouse=True)
def few_surface_points(monkeypatch):
    monkeypatch.setattr(surfaces, "SURFACE_POINTS", 200)


def square(attributes=(), material=None, pixels=None, nodes=({"mesh": 0},)):
    """A unit square. Integer attributes are normalised."""
    attributes = {"POSITION": CORNERS, **dict(attributes)}
    blobs = [each.tobytes() for each in attributes.values()]
    document = {"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": list(nodes)}
    document["cameras"] = [{"type": "perspective", "perspective": {"yfov": 1, "znear": 0.1, "aspectRatio": 1}}]
    document["accessors"] = [
        {"bufferView": at, "count": 6, "type": f"VEC{each.shape[1]}", "componentType": COMPONENTS[each.dtype.name]}
        | {"normalized": each.dtype.kind == "u"}
        for at, each in enumerate(attributes.values())
    ]
    primitive = {"attributes": {name: at for at, name in enumerate(attributes)}}
    if material is not None:
        document["materials"] = [{"pbrMetallicRoughness": material}]
        primitive["material"] = 0
    if pixels is not None:
        Image.fromarray(np.array(pixels, np.uint8)).save(png := io.BytesIO(), "PNG")
        document |= {"images": [{"bufferView": len(blobs), "mimeType": "image/png"}], "textures": [{"source": 0}]}
        blobs.append(png.getvalue())
    starts = np.cumsum([0, *map(len, blobs)]).tolist()
    document["bufferViews"] = [
        {"buffer": 0, "byteOffset": at, "byteLength": len(blob)} for at, blob in zip(starts, blobs, strict=False)
    ]
    document |= {"meshes": [{"primitives": [primitive]}], "buffers": [{"byteLength": starts[-1]}]}
    chunks = (b"JSON", json.dumps(document).encode()), (b"BIN\0", b"".join(blobs))
    body = b"".join(struct.pack("<I4s", len(content), kind) + content for kind, content in chunks)
    return read_cloud(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)


def quadrants(cloud):
    """The colours at low x and low y, high x and low y, low x and high y, and high x and high y."""
    middles = (0.25, 0.25), (0.75, 0.25), (0.25, 0.75), (0.75, 0.75)
    return [tuple(cloud.colors[np.linalg.norm(cloud.points[:, :2] - each, axis=1).argmin()]) for each in middles]


@pytest.mark.parametrize(
    ("name", "uv", "transform", "expected"),
    [
        ("TEXCOORD_0", CORNERS[:, :2], {}, [RED, GREEN, BLUE, WHITE]),
        ("TEXCOORD_0", (CORNERS[:, :2] * 4095).astype(np.uint16), {"scale": [16, 16]}, [RED, GREEN, BLUE, WHITE]),
        ("TEXCOORD_0", CORNERS[:, :2], {"offset": [0.5, 0]}, [GREEN, RED, WHITE, BLUE]),
        ("TEXCOORD_0", CORNERS[:, :2], {"rotation": np.pi / 2}, [BLUE, RED, WHITE, GREEN]),
        ("TEXCOORD_1", CORNERS[:, :2], {"texCoord": 1}, [RED, GREEN, BLUE, WHITE]),
    ],
)
def test_texture_coordinates_may_be_quantised_and_transformed(name, uv, transform, expected):
    material = {"baseColorTexture": {"index": 0, "extensions": {"KHR_texture_transform": transform}}}
    assert quadrants(square({name: uv}, material, [[RED, GREEN], [BLUE, WHITE]])) == expected


def test_a_factor_and_vertex_colours_tint_a_texture():
    attributes = {"TEXCOORD_0": CORNERS[:, :2], "COLOR_0": np.tile(np.float32([1, 0, 1]), (6, 1))}
    material = {"baseColorTexture": {"index": 0}, "baseColorFactor": [1, 1, 0, 1]}
    assert quadrants(square(attributes, material, [[WHITE]])) == [RED] * 4


@pytest.mark.parametrize("linear", [np.float32(0.2159), np.uint16(14146), np.uint8(55)])
def test_vertex_colours_are_linear(linear):
    assert quadrants(square({"COLOR_0": np.full((6, 3), linear)})) == [(128, 128, 128)] * 4


def test_a_cameras_child_is_read_in_its_place():
    cloud = square(nodes=[{"camera": 0, "translation": [5, 0, 0], "children": [1]}, {"mesh": 0}])
    assert cloud.points.min(axis=0).tolist() == [5, 0, 0]
