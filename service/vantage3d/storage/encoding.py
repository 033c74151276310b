"""A scene as bytes: a NumPy archive, whose checksums catch corruption and which holds no pickle."""

import io
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from vantage3d.clouds.cloud import Cloud
from vantage3d.geometry.boxes import Box
from vantage3d.geometry.frames import Frame
from vantage3d.scene.scene import KeptPoints, Scene
from vantage3d.scene.table import Guesses, ObjectTable
from vantage3d.schemas.answers import FrameInfo

FORMAT_VERSION: Literal[4] = 4


class _Header(BaseModel):
    format_version: Literal[4]
    key: str
    frame: Frame
    frame_info: FrameInfo
    ids: list[int | str]
    boxes: list[Box]
    points_key: str
    has_points: bool
    next_id: int
    labels: dict[str, tuple[Guesses, ...]]
    """Those of each table in the archive."""


def encode(scene: Scene) -> bytes:
    """Without its points, which its edits share."""
    tables = {"objects": scene.table} | ({} if scene.structure is None else {"structure": scene.structure})
    header = _Header(
        format_version=FORMAT_VERSION,
        key=scene.key,
        frame=scene.frame,
        frame_info=scene.frame_info,
        ids=scene.ids,
        boxes=scene.boxes,
        points_key=scene.points_key,
        has_points=scene.points is not None,
        next_id=scene.next_id,
        labels={name: table.labels for name, table in tables.items()},
    )
    arrays: dict[str, NDArray[Any]] = {"header": np.frombuffer(header.model_dump_json().encode(), np.uint8)}
    for name, table in tables.items():
        arrays |= {f"{name}_{column}": array for column, array in table.arrays.items()}
    return _archive(arrays)


def encode_points(points: KeptPoints) -> bytes:
    colors = {} if points.cloud.colors is None else {"colors": points.cloud.colors}
    return _archive({"points": points.cloud.points, "rows": points.rows, "reserve": points.reserve, **colors})


def decode(content: bytes, points_of: Callable[[str], KeptPoints | None]) -> Scene | None:
    """The scene, or `None` for bytes that are not one or whose points are not to be had."""
    try:
        arrays = dict(np.load(io.BytesIO(content), allow_pickle=False))
        header = _Header.model_validate_json(arrays["header"].tobytes())
        tables = {name: _table(arrays, f"{name}_", labels) for name, labels in header.labels.items()}
    except Exception:  # zipfile, NumPy and pydantic raise many unrelated types between them
        return None
    points = points_of(header.points_key) if header.has_points else None
    if header.has_points and points is None:
        return None
    described = header.key, header.frame, header.frame_info, header.ids, header.boxes
    return Scene(*described, tables["objects"], tables.get("structure"), points, header.points_key, header.next_id)


def decode_points(content: bytes) -> KeptPoints | None:
    try:
        arrays = dict(np.load(io.BytesIO(content), allow_pickle=False))
        return KeptPoints(Cloud(arrays["points"], arrays.get("colors")), arrays["rows"], arrays["reserve"])
    except Exception:
        return None


def _archive(arrays: dict[str, NDArray[Any]]) -> bytes:
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, **arrays)
    return archive.getvalue()


def _table(arrays: dict[str, NDArray[Any]], prefix: str, labels: tuple[Guesses, ...]) -> ObjectTable:
    columns = {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
    return ObjectTable(labels=labels, **columns)
