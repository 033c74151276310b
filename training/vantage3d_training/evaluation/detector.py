"""Measure the detector on exactly what the public pipeline returns."""

from pathlib import Path
from typing import Literal

import numpy as np

from vantage3d.clouds import read_cloud
from vantage3d.errors import InvalidInput
from vantage3d.grounder import Grounder
from vantage3d.inference.store import ModelStore
from vantage3d_training.data.real_scans import OTHER_SENSORS, ScanFile, real_scans
from vantage3d_training.data.scannet import LABEL_TABLE
from vantage3d_training.data.scans import Row
from vantage3d_training.data.tables import read_rows
from vantage3d_training.evaluation.detection_scores import ScanResult, figures, read_classes

ScanSplit = Literal["dev", "val", "other", "sensors", "tuning"]


def evaluate_detector(
    data: Path, store: ModelStore, split: ScanSplit = "dev", *, color: bool = True, fold: int = 0
) -> dict[str, float]:
    """The figures of a store's detector on a split of `data`. Each scan is sent as it is, with no options."""
    scans = labelled_scans(data, split, fold)
    if not scans:
        raise InvalidInput(f"{data} has no labelled scan of the split '{split}'.")
    with Grounder(model_store=store.root) as grounder:
        results = [detect(grounder, path if color else read_cloud(path).points, rows) for path, rows in scans]
    table = next(data.glob(f"**/{LABEL_TABLE}"), None)
    return figures(results, read_classes(table) if table else {})


def detect(grounder: Grounder, scan: Path | np.ndarray, rows: list[Row]) -> ScanResult:
    """What `POST /scenes` returns for a scan, beside its true objects."""
    objects = sorted(grounder.add_scene(scan).objects, key=lambda found: -found.confidence)
    corners = np.array([found.box.corners for found in objects])
    lows, highs = corners.min(axis=1), corners.max(axis=1)
    confidences = np.array([found.confidence for found in objects])
    return ScanResult((lows + highs) / 2, highs - lows, confidences, [found.label for found in objects], rows)


def labelled_scans(data: Path, split: ScanSplit, fold: int = 0) -> list[tuple[Path, list[Row]]]:
    """The split's PLY files that have a table. A file is named for its scan, perhaps with a suffix (`_from_video`)."""
    if split == "tuning":
        held_out = [scan for scan in real_scans(data) if scan.is_held_out(fold)]
        return [(scan.path, scan.rows) for scan in held_out if scan.is_room and not scan.is_partly_labelled]
    if split == "sensors":
        table = data / OTHER_SENSORS / "objects/dev.jsonl"
        files = [ScanFile(table.parents[1] / f"scans/dev/{name}.ply", rows) for name, rows in read_rows(table).items()]
        return [(scan.path, scan.rows) for scan in files if not scan.is_partly_labelled]
    paths = [path for name in ("val", "other") if (path := data / f"objects/{name}.jsonl").is_file()]
    tables = {scan_id: rows for path in paths for scan_id, rows in read_rows(path).items()}
    return [
        (path, rows)
        for path in sorted(data.glob(f"scans/{split}/*.ply"))
        for scan_id, rows in tables.items()
        if path.stem == scan_id or path.stem.startswith(f"{scan_id}_")
    ]
