"""Points to a binary PLY."""

import numpy as np

from vantage3d.clouds.cloud import Cloud
from vantage3d.clouds.columns import Numbers
from vantage3d.geometry.arrays import Ints

_TYPE_NAMES = {"<f4": "float", "<f8": "double", "|u1": "uchar", "<i4": "int"}


def write_ply(cloud: Cloud, object_index: Ints | None = None) -> bytes:
    """A little-endian PLY in the precision of the cloud's points, with its colours and each point's `object_index`."""
    precision = "<f4" if cloud.points.dtype == np.float32 else "<f8"
    columns: list[tuple[str, str, Numbers]] = [
        (name, precision, cloud.points[:, axis]) for axis, name in enumerate("xyz")
    ]
    if cloud.colors is not None:
        columns += [(name, "|u1", cloud.colors[:, band]) for band, name in enumerate(("red", "green", "blue"))]
    if object_index is not None:
        columns.append(("object_index", "<i4", object_index))
    records = np.empty(len(cloud.points), dtype=[(name, kind) for name, kind, _ in columns])
    for name, _, values in columns:
        records[name] = values
    properties = "".join(f"property {_TYPE_NAMES[kind]} {name}\n" for name, kind, _ in columns)
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(records)}\n{properties}end_header\n"
    return header.encode() + records.tobytes()
