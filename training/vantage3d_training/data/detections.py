"""What a detector found in each training scan's room, tied to the true objects that its sentences are about."""

import json
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from vantage3d.scene.table import Guesses, ObjectTable
from vantage3d_training.data.json_lines import read_lines

FILE = "detections.jsonl"
"""In a folder of runs."""


class _Line(BaseModel):
    scan_id: str
    detector: str
    """The checksum of its entry."""
    labels: list[Guesses]
    columns: dict[str, list[float | bool | list[float] | str]]


def as_line(scan_id: str, detector: str, table: ObjectTable) -> str:
    """`source_rows` are the true rows, and walls and floor are context."""
    columns = {
        name: (array.round(3) if array.dtype.kind == "f" else array).tolist() for name, array in table.arrays.items()
    }
    labels = [[(name, round(share, 4)) for name, share in guesses] for guesses in table.labels]
    return json.dumps({"scan_id": scan_id, "detector": detector, "labels": labels, "columns": columns}) + "\n"


def read_detections(path: Path, detector: str | None = None) -> dict[str, ObjectTable]:
    """By scan; only those of one `detector`, if its checksum is given. None, where there is no file."""
    lines = read_lines(path, _Line, whole_only=True) if path.exists() else []
    return {
        line["scan_id"]: ObjectTable(
            labels=tuple(tuple(map(tuple, guesses)) for guesses in line["labels"]),
            **{name: np.array(values) for name, values in line["columns"].items()},
        )
        for line in lines
        if detector in (None, line["detector"])
    }
