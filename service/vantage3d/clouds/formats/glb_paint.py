"""The colours of a glTF primitive: its material's factor, times its vertices' colours, times its texture."""

from contextlib import suppress
from typing import Any

import numpy as np
from PIL import Image

from vantage3d.clouds.columns import Numbers, color_bytes
from vantage3d.clouds.mesh import Texture
from vantage3d.geometry.arrays import Bytes, Floats

_UV = {False: "_PLAIN_UV", True: "_NORMALIZED_UV"}
"""trimesh passes on attributes with such names as they are. It would flip `TEXCOORD_0` as if it were floats."""
_IMAGE_FORMATS = ("PNG", "JPEG", "WEBP")
_TEXTURE_SIDE = 1024
_SRGB_WRITERS = ("trimesh", "open3d")
"""These write a scan's sRGB colours where the format asks for linear ones."""
_UNSET_GREY = 0.4
"""The factor that trimesh gives a texture unless it is told another."""


class Painter:
    """It changes the document, so that what trimesh makes of that can be traced back to it."""

    def __init__(self, document: dict[str, Any]) -> None:
        self._materials = [each.get("pbrMetallicRoughness", {}) for each in document.get("materials", ())]
        self._is_linear = not any(name in document["asset"].get("generator", "").lower() for name in _SRGB_WRITERS)
        self._images: dict[int, Bytes | None] = {}
        for number, material in enumerate(document.get("materials", ())):
            material["name"] = str(number)
        for mesh in document.get("meshes", ()):
            for primitive in mesh["primitives"]:
                if "material" in primitive:
                    self._pass_on_uv(primitive, document["accessors"])

    def paint(self, part: dict[str, Any]) -> tuple[Bytes | None, Texture | None]:
        """Of one of trimesh's parts. Where there are both, they multiply."""
        visual = part.get("visual")
        material = {} if visual is None else self._materials[int(visual.material.name)]
        texture = self._texture(part, material) if "baseColorTexture" in material else None
        colors = part.get("vertex_colors") if visual is None else visual.vertex_attributes.get("color")
        factor = np.array(material.get("baseColorFactor", (1, 1, 1))[:3], dtype=float)
        if texture is not None and np.allclose(factor, _UNSET_GREY):
            factor = np.ones(3)
        if colors is not None and np.any(colors[:, :3]):
            return self._vertex_colors(np.asarray(colors)[:, :3], factor), texture
        is_only_a_tint = texture is None and "baseColorTexture" in material
        if is_only_a_tint or factor.min() >= 1:  # White is the default, and says nothing.
            return None, texture
        return np.broadcast_to(_srgb(factor), (len(part["vertices"]), 3)), texture

    def _pass_on_uv(self, primitive: dict[str, Any], accessors: list[dict[str, Any]]) -> None:
        use = self._materials[primitive["material"]].get("baseColorTexture", {})
        name = f"TEXCOORD_{_transform(use).get('texCoord', use.get('texCoord', 0))}"
        attributes = primitive["attributes"]
        if name in attributes:
            attributes[_UV[bool(accessors[attributes[name]].get("normalized"))]] = attributes[name]

    def _texture(self, part: dict[str, Any], material: dict[str, Any]) -> Texture | None:
        image = part["visual"].material.baseColorTexture
        given = part.get("vertex_attributes", {})
        name = next((name for name in _UV.values() if name in given), None)
        if image is None or name is None or len(given[name]) != len(part["vertices"]):
            return None
        if id(image) not in self._images:
            self._images[id(image)] = _decode(image)
        pixels = self._images[id(image)]
        uv = _shares(given[name]) if name == _UV[True] else np.asarray(given[name], dtype=float)
        transform = _transform(material["baseColorTexture"])
        cos, sin = np.cos(transform.get("rotation", 0)), np.sin(transform.get("rotation", 0))
        uv = (uv * transform.get("scale", 1)) @ [[cos, -sin], [sin, cos]] + transform.get("offset", 0)
        return None if pixels is None else Texture(pixels, uv * (1, -1) + (0, 1))

    def _vertex_colors(self, colors: Numbers, factor: Floats) -> Bytes | None:
        if not self._is_linear or (colors.dtype.kind == "f" and np.nanmax(colors) > 1.5):
            as_given = color_bytes(colors)
            return None if as_given is None else (as_given * (_srgb(factor) / 255)).round().astype(np.uint8)
        return _srgb(_shares(colors) * factor.astype(np.float32))


def _transform(use: dict[str, Any]) -> dict[str, Any]:
    transform: dict[str, Any] = use.get("extensions", {}).get("KHR_texture_transform", {})
    return transform


def _shares(values: Numbers) -> Floats:
    """Normalised integers as floats."""
    return np.asarray(values / np.float32(np.iinfo(values.dtype).max if values.dtype.kind in "iu" else 1))


def _srgb(linear: Floats) -> Bytes:
    linear = np.nan_to_num(linear).clip(0, 1)
    encoded = np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    return np.asarray(np.rint(255 * encoded), dtype=np.uint8)


def _decode(image: Image.Image) -> Bytes | None:
    """A texture's pixels, or None for a broken one: the shape is still worth having."""
    if image.format in _IMAGE_FORMATS:
        with suppress(OSError, SyntaxError), image:
            image.thumbnail((_TEXTURE_SIDE, _TEXTURE_SIDE), Image.Resampling.NEAREST)
            return np.asarray(image.convert("RGB"))
    return None
