"""Files and arrays to clouds."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from vantage3d.clouds.cloud import Cloud
from vantage3d.clouds.limits import MAX_POINTS, check_count
from vantage3d.errors import InvalidInput, UnknownFormat

_TYPES = {"float": "<f4", "double": "<f8", "uchar": "u1", "int": "<i4", "short": "<i2", "ushort": "<u2"}


def read_cloud(
    source: str | os.PathLike[str] | bytes, *, filename: str | None = None, max_points: int = MAX_POINTS
) -> Cloud:
    """Read a scan from a path or from a file's bytes."""
    data = source if isinstance(source, bytes) else Path(source).read_bytes()
    header, _, body = data.partition(b"end_header\n")
    if b"binary_little_endian" not in header[:100]:
        raise UnknownFormat(f"{filename} is no binary PLY.")
    count, *lines = header.decode().split("element vertex ")[1].split("element")[0].splitlines()
    check_count(int(count), max_points)
    records = np.frombuffer(body, [(line.split()[2], _TYPES[line.split()[1]]) for line in lines], int(count))
    names = [name for name in ("x", "y", "z", "red", "green", "blue") if name in (records.dtype.names or ())]
    return cloud_from_rows(np.stack([records[name] for name in names], axis=1))


def cloud_from_rows(rows: ArrayLike, *, max_points: int = MAX_POINTS) -> Cloud:
    """The cloud of rows of `x y z` or `x y z r g b`. Colours are 0-255, or 0-1 if none exceeds 1."""
    table = np.asarray(rows, dtype=np.float64)
    if table.ndim != 2 or table.shape[1] not in (3, 6):
        raise InvalidInput("Points are rows of [x, y, z] or [x, y, z, r, g, b].")
    check_count(len(table), max_points)
    colors = table[:, 3:]
    return Cloud(table[:, :3], (colors * (255 if colors.max() <= 1 else 1)).astype(np.uint8) if colors.size else None)
