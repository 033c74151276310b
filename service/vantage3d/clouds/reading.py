"""Files and arrays to clouds."""

import importlib
import io
import os
import re
from dataclasses import replace
from pathlib import Path, PurePath
from types import ModuleType
from typing import BinaryIO

import numpy as np
from numpy.typing import ArrayLike

from vantage3d.clouds.cloud import Cloud
from vantage3d.clouds.columns import gather, split_table
from vantage3d.clouds.limits import MAX_POINTS, check_count
from vantage3d.clouds.mesh import Mesh
from vantage3d.clouds.surfaces import sample_surfaces
from vantage3d.errors import InvalidInput, TooLarge, UnknownFormat, VantageError
from vantage3d.geometry.frames import AXES

Source = str | os.PathLike[str] | bytes

_READABLE = "PLY, PCD, LAS, LAZ, E57, GLB, OBJ, NPY, text as XYZ, PTS, CSV or TXT, and RoomPlan, Quest or ROS JSON"
_SIGNATURES = {
    "ply": re.compile(rb"(?:\xef\xbb\xbf)?\s*ply\s", re.IGNORECASE),
    "las": re.compile(rb"LASF"),
    "e57": re.compile(rb"ASTM-E57"),
    "glb": re.compile(rb"glTF"),
    "npy": re.compile(rb"\x93NUMPY"),
    "pcd": re.compile(rb"(?:\xef\xbb\xbf)?(?:#[^\n]*\n|\s)*(?:# \.PCD|VERSION\s+0?\.\d|FIELDS\s)"),
}
_TEXT_SUFFIXES = (".xyz", ".xyzn", ".xyzrgb", ".pts", ".csv", ".tsv", ".txt", ".asc")
_OBJ_VERTEX = re.compile(rb"^v[ \t]+[-+.\d]", re.MULTILINE)
_OFF_SIGNATURE = re.compile(rb"[A-Z]*OFF\s")
_DECLARED_UP = {"glb": AXES["y"]}

READER_MODULES = tuple(f"vantage3d.clouds.formats.{name}" for name in (*_SIGNATURES, "obj", "text"))
"""What a server may import ahead of the first upload."""


def read_cloud(source: Source, *, filename: str | None = None, max_points: int = MAX_POINTS) -> Cloud:
    """The finite points of a scan, from its path or its bytes. A mesh's surfaces are sampled.

    The content tells the format; the suffix of `filename`, or else of the path, decides only among text formats.
    No other file is opened, whatever this one refers to.
    """
    name, contents = read_contents(source, filename=filename, max_points=max_points)
    with np.errstate(all="ignore"):
        cloud = contents if isinstance(contents, Cloud) else sample_surfaces(contents)
    return replace(cloud, declared_up=_DECLARED_UP.get(name))


def read_contents(
    source: Source, *, filename: str | None = None, max_points: int = MAX_POINTS
) -> tuple[str, Cloud | list[Mesh]]:
    """A file's format, and what it holds: points, or meshes in their places."""
    if filename is None and not isinstance(source, bytes):
        filename = os.fspath(source)
    with _open(source) as stream:
        name = _format_of(stream.read(1 << 16), PurePath(filename or "").suffix.lower())
        stream.seek(0)
        reader = _reader(name)
        try:
            with np.errstate(all="ignore"):
                contents: Cloud | list[Mesh] = reader.read(stream, max_points)
        except UnknownFormat as error:
            raise unknown_format(str(error)) from None
        except (VantageError, KeyboardInterrupt, SystemExit):
            raise
        except MemoryError:
            raise TooLarge("The file needs more memory to read than there is.") from None
        except BaseException as error:  # The libraries raise all kinds, and a panic in Rust is no `Exception`.
            cause = " ".join(str(error).split())[:200] or type(error).__name__
            raise InvalidInput(f"The {name.upper()} file is damaged: {cause}", code="damaged_file") from error
    return name, contents


def cloud_from_rows(rows: ArrayLike, *, max_points: int = MAX_POINTS) -> Cloud:
    """The finite points among rows of `x y z` or `x y z r g b`. Colours are 0-255, or 0-1 if none exceeds 1."""
    try:
        table = np.asarray(rows)
    except ValueError:
        table = np.empty(0)
    if table.ndim != 2 or table.shape[1] not in (3, 6) or table.dtype.kind not in "fiu":
        raise InvalidInput("Points are rows of numbers: all [x, y, z], or all [x, y, z, r, g, b].")
    check_count(len(table), max_points)
    points, colors = split_table(table)
    if colors is not None and ((colors < 0) | (colors > 255)).any():
        raise InvalidInput("The colours of points are 0-255, or 0-1.")
    return gather([(points, colors)])


def _reader(name: str) -> ModuleType:
    try:
        return importlib.import_module(f"vantage3d.clouds.formats.{name}")
    except ModuleNotFoundError as error:
        if error.name != "pye57":
            raise
        raise UnknownFormat(
            "E57 needs the pye57 package, which has no wheel for Linux on Arm. Build it, or send LAZ or PLY."
        ) from None


def _open(source: Source) -> BinaryIO:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    try:
        return Path(source).open("rb")
    except OSError as error:
        raise InvalidInput(f"Cannot open {os.fspath(source)}: {error.strerror}.") from error


def _format_of(head: bytes, suffix: str) -> str:
    if not head:
        raise InvalidInput("The file is empty.", code="no_points")
    for name, signature in _SIGNATURES.items():
        if signature.match(head):
            return name
    if suffix == ".obj" or (not suffix and _OBJ_VERTEX.search(head)):
        return "obj"
    if suffix in (*_TEXT_SUFFIXES, "") and not _OFF_SIGNATURE.match(head):
        return "text"
    raise unknown_format("The file's format is not known.")


def unknown_format(cause: str) -> UnknownFormat:
    return UnknownFormat(f"{cause} The formats that can be read are {_READABLE}.")
