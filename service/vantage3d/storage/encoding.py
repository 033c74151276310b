"""A scene as bytes: a NumPy archive, whose checksums catch corruption and which holds no pickle."""

import io
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from vantage3d.clouds.cloud import Cloud
from vantage3d.geometry.frames import Frame
from vantage3d.scene.scene import KeptPoints, Scene
from vantage3d.scene.table import Guesses, ObjectTable
from vantage3d.schemas.answers import FrameInfo, SceneObject

FORMAT_VERSION: Literal[3] = 3


class _Header(BaseModel):
    format_version: Literal[3]
    key: str
    frame: Frame
    frame_info: FrameInfo
    objects: list[SceneObject]
    labels: dict[str, tuple[Guesses, ...]]
    """Those of each table in the archive."""


def encode(scene: Scene) -> bytes:
    tables = {"objects": scene.table} | ({} if scene.structure is None else {"structure": scene.structure})
    header = _Header(
        format_version=FORMAT_VERSION,
        key=scene.key,
        frame=scene.frame,
        frame_info=scene.frame_info,
        objects=scene.objects,
        labels={name: table.labels for name, table in tables.items()},
    )
    arrays: dict[str, NDArray[Any]] = {"header": np.frombuffer(header.model_dump_json().encode(), np.uint8)}
    for name, table in tables.items():
        arrays |= {f"{name}_{column}": array for column, array in table.arrays.items()}
    if scene.points is not None:
        arrays |= {"points": scene.points.cloud.points, "rows": scene.points.rows, "reserve": scene.points.reserve}
        if scene.points.cloud.colors is not None:
            arrays["colors"] = scene.points.cloud.colors
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, **arrays)
    return archive.getvalue()


def decode(content: bytes) -> Scene | None:
    """The scene, or `None` for bytes that are not one."""
    try:
        arrays = dict(np.load(io.BytesIO(content), allow_pickle=False))
        header = _Header.model_validate_json(arrays["header"].tobytes())
        tables = {name: _table(arrays, f"{name}_", labels) for name, labels in header.labels.items()}
        kept = None
        if "rows" in arrays:
            kept = KeptPoints(Cloud(arrays["points"], arrays.get("colors")), arrays["rows"], arrays["reserve"])
    except Exception:  # zipfile, NumPy and pydantic raise many unrelated types between them
        return None
    return Scene(
        header.key, header.frame, header.frame_info, header.objects, tables["objects"], tables.get("structure"), kept
    )


def _table(arrays: dict[str, NDArray[Any]], prefix: str, labels: tuple[Guesses, ...]) -> ObjectTable:
    columns = {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
    return ObjectTable(labels=labels, **columns)
