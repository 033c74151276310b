"""Shapes from furniture meshes: Sweet Home 3D catalogues, and folders of GLB files."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

import numpy as np
import trimesh
from trimesh.visual.color import uv_to_color

from vantage3d.errors import InvalidInput
from vantage3d.geometry.arrays import Floats
from vantage3d_training.synthesis.rooms.kinds import kind_of_mesh
from vantage3d_training.synthesis.rooms.shapes import DENSITY, Shape

DEBIAN_CATALOGUES = Path("/usr/share/sweethome3d/furniture")
"""Where Debian's `sweethome3d-furniture` puts them."""
_Y_UP_TO_Z_UP = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
_GLB_SCALE = 2.0


def catalogue_shapes(folder: Path, only: Collection[str] | None = None) -> Iterator[Shape]:
    """The indoor furniture of each `.sh3f` file in a folder, at its real size; or just the pieces with these ids."""
    if not folder.is_dir():
        raise InvalidInput(
            f"There is no furniture at {folder}. Install Debian's sweethome3d-furniture, or give --catalogues a folder "
            "of .sh3f files (an empty one, for shapes made in code alone)."
        )
    for path in sorted(folder.glob("*.sh3f")):
        with zipfile.ZipFile(path) as archive:
            pieces: dict[str, dict[str, str]] = defaultdict(dict)
            listing = archive.read("PluginFurnitureCatalog.properties").decode("latin-1")
            for key, number, value in re.findall(r"^(\w+)#(\d+)=(.*)$", listing, re.MULTILINE):
                pieces[number][key] = value.strip()
            for piece in pieces.values():
                kind = kind_of_mesh(piece["name"])
                if kind and (piece["id"] in only if only is not None else piece["category"] != "Exterior"):
                    yield _catalogue_shape(archive, piece, kind)


def glb_shapes(folder: Path) -> Iterator[Shape]:
    """The furniture among a folder's y-up, half-size GLB files, known by their names (`tableCoffee.glb`)."""
    for path in sorted(folder.glob("*.glb")):
        if kind := kind_of_mesh(re.sub(r"(?=[A-Z])", " ", path.stem)):
            scene = trimesh.load_scene(io.BytesIO(path.read_bytes()), "glb", process=False)
            yield Shape.from_solid(path.stem, kind, *_sample(scene, _Y_UP_TO_Z_UP * _GLB_SCALE))


def _catalogue_shape(archive: zipfile.ZipFile, piece: dict[str, str], kind: str) -> Shape:
    model = PurePosixPath(piece["model"].lstrip("/"))
    beside = {
        PurePosixPath(name).name: name for name in archive.namelist() if PurePosixPath(name).parent == model.parent
    }
    if piece.get("multiPartModel") != "true":  # it shares its folder with every other such model
        beside = {model.name: str(model)}
    resolver = trimesh.resolvers.ZipResolver({name: io.BytesIO(archive.read(path)) for name, path in beside.items()})
    scene = trimesh.load_scene(io.BytesIO(archive.read(str(model))), "obj", resolver=resolver, process=False)
    turn = np.array(piece.get("modelRotation", "1 0 0 0 1 0 0 0 1").split(), float).reshape(3, 3).T @ _Y_UP_TO_Z_UP
    size = np.array([piece["width"], piece["depth"], piece["height"]], float) / 100
    stretch = size / np.maximum(np.ptp(scene.bounds @ turn, axis=0), 1e-6)
    return Shape.from_solid(piece["id"], kind, *_sample(scene, turn * stretch))


def _sample(scene: trimesh.Scene, transform: Floats) -> tuple[Floats, Floats]:
    """Points and colours spread evenly over a model, once its rows of coordinates are multiplied by `transform`."""
    rng = np.random.default_rng(0)
    points, colors = [], []
    for node in scene.graph.nodes_geometry:
        placement, name = scene.graph[node]
        mesh = scene.geometry[name]
        if not isinstance(mesh, trimesh.Trimesh) or not len(mesh.faces):
            continue
        triangles = (trimesh.transform_points(mesh.vertices, placement) @ transform)[mesh.faces]
        areas = trimesh.triangles.area(triangles)  # type: ignore[no-untyped-call]
        faces = np.repeat(np.arange(len(areas)), rng.poisson(areas * 2.5 * DENSITY))
        weights = rng.dirichlet(np.ones(3), len(faces))
        points.append(np.einsum("nk,nkc->nc", weights, triangles[faces]))
        material, uv = getattr(mesh.visual, "material", None), getattr(mesh.visual, "uv", None)
        if uv is not None and len(faces) and (image := getattr(material, "image", None)) is not None:
            color = uv_to_color(np.einsum("nk,nkc->nc", weights, uv[mesh.faces[faces]]), image)
        else:
            color = np.tile((170, 170, 170) if material is None else material.main_color, (len(faces), 1))
        colors.append(color[:, :3] / 255)
    return np.concatenate(points), np.concatenate(colors)
