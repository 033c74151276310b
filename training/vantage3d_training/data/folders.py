"""Folders of labelled scans: `objects/SPLIT.jsonl` beside `scans/SPLIT/ID.ply`."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from vantage3d.clouds import write_ply
from vantage3d.errors import InvalidInput
from vantage3d_training.data.scans import Row, Scan
from vantage3d_training.data.tables import is_set_aside, read_rows, room_of

FORMAT_VERSION = 1
RESEARCH_LICENCE = "non-commercial research"
TUNING_ROOMS = ("scene0005", "scene0016", "scene0470", "scene0706")
"""Set aside besides the one room in 16, which takes none of the few rooms that the shipped detector had points for."""


def is_for_tuning(scan_id: str) -> bool:
    """Whether the detector must never train on a scan, nor on anything cut from it."""
    return is_set_aside(scan_id) or room_of(scan_id) in TUNING_ROOMS


def training_scans(folder: Path) -> list[tuple[Path, list[Row]]]:
    """Each training scan of a folder that has both points and a table."""
    table = folder / "objects/train.jsonl"
    if (version := _marker(folder)["format_version"]) > FORMAT_VERSION:
        raise InvalidInput(f"{folder} has format {version}; this release reads up to {FORMAT_VERSION}.")
    if not table.is_file():
        raise InvalidInput(f"{folder} has no objects/train.jsonl.")
    tables = read_rows(table)
    return [(path, tables[path.stem]) for path in sorted(folder.glob("scans/train/*.ply")) if tables.get(path.stem)]


def write_scans(folder: Path, split: str, scans: Iterable[Scan], *, licence: str = RESEARCH_LICENCE) -> Iterator[Scan]:
    """Write each scan as it passes through. A table that is already there is never replaced."""
    table = folder / "objects" / f"{split}.jsonl"
    if table.exists():
        raise InvalidInput(f"{table} already exists. Choose another folder, or remove it.")
    table.parent.mkdir(parents=True, exist_ok=True)
    (folder / "scans" / split).mkdir(parents=True, exist_ok=True)
    (folder / "format.json").write_text(json.dumps({"format_version": FORMAT_VERSION, "licence": licence}) + "\n")
    draft = table.with_suffix(".draft")
    with draft.open("w", encoding="utf-8") as lines:
        for scan in scans:
            (folder / "scans" / split / f"{scan.scan_id}.ply").write_bytes(write_ply(scan.cloud, scan.point_rows))
            lines.write(json.dumps({"scan_id": scan.scan_id, "objects": scan.rows}) + "\n")
            yield scan
    draft.replace(table)


def licence_of(folder: Path) -> str:
    """The terms that weights trained on a folder inherit: research terms, unless its `format.json` gives others."""
    return str(_marker(folder)["licence"])


def _marker(folder: Path) -> dict[str, Any]:
    path = folder / "format.json"
    stated = json.loads(path.read_bytes()) if path.exists() else {}
    return {"format_version": FORMAT_VERSION, "licence": RESEARCH_LICENCE, **stated}
