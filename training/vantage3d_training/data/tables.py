"""The labelled object tables, and the split of their rooms."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, NonNegativeFloat

from vantage3d.errors import InvalidInput
from vantage3d.geometry.arrays import Floats
from vantage3d.language.words import plain_name
from vantage3d.scene.table import ObjectTable
from vantage3d_training.data.json_lines import read_lines

CLASSIFIER_SCORE = 0.65
"""The `score` that goes with a `predicted_label`."""


@dataclass(frozen=True)
class LabelledScan:
    """The true objects of one scan."""

    scan_id: str
    ids: tuple[int | str, ...]
    names: tuple[str, ...]
    table: ObjectTable
    """Each object under its true name."""
    predicted_names: tuple[str | None, ...]
    """A point classifier's guesses."""
    fronts: Floats
    """`(n,)` radians that each object faces; NaN where unknown."""


class _Object(BaseModel, allow_inf_nan=False):
    id: int | str
    label: str
    center: tuple[float, float, float]
    size: tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat]
    yaw_deg: float = 0
    color: tuple[float, float, float] | None = None


class _Line(BaseModel):
    scan_id: str
    objects: list[_Object]


def read_rows(path: Path) -> dict[str, list[dict[str, Any]]]:
    """The objects of each scan of a `.jsonl` table, as they are written."""
    scans = {}
    for scan in read_lines(path, _Line):
        if scan["scan_id"] in scans:
            raise InvalidInput(f"{path}: the scan '{scan['scan_id']}' is listed twice.")
        scans[scan["scan_id"]] = scan["objects"]
    return scans


def read_tables(path: Path) -> dict[str, LabelledScan]:
    """The scans of a `.jsonl` table by id."""
    return {scan_id: _scan(scan_id, objects) for scan_id, objects in read_rows(path).items() if objects}


def room_of(scan_id: str) -> str:
    """The room that a scan shows: `scene0012` for `scene0012_01`."""
    room, _, scan = scan_id.rpartition("_")
    return room if room and len(scan) == 2 and scan.isdecimal() else scan_id


def is_set_aside(scan_id: str) -> bool:
    """Whether a training scan is of the one room in 16 that is kept for tuning and calibration."""
    return zlib.crc32(room_of(scan_id).encode()) % 16 == 0


def _scan(scan_id: str, objects: list[dict[str, Any]]) -> LabelledScan:
    names = tuple(plain_name(row["label"]) for row in objects)
    table = ObjectTable(
        centers=np.array([row["center"] for row in objects], dtype=float),
        sizes=np.array([row["size"] for row in objects], dtype=float),
        yaws=np.radians([row.get("yaw_deg", 0.0) for row in objects]),
        colors=np.array([row.get("color") or [np.nan] * 3 for row in objects], dtype=float),
        labels=tuple(((name, 1.0),) for name in names),
    )
    return LabelledScan(
        scan_id=scan_id,
        ids=tuple(row["id"] for row in objects),
        names=names,
        table=table,
        predicted_names=tuple(plain_name(guess) if (guess := row.get("predicted_label")) else None for row in objects),
        fronts=np.radians([row.get("front_deg", np.nan) for row in objects]),
    )
