"""Run the detector on each training scan's room, so that the grounders can learn from its real mistakes.

Few scans have points. So each room is generated from its table, with the table's own objects in their own places, and
people's sentences about it stay true.
"""

import os
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
from rich.progress import track
from scipy.optimize import linear_sum_assignment

from vantage3d.clouds.cloud import Cloud
from vantage3d.geometry.arrays import Ints
from vantage3d.geometry.upright import aligned_iou, hull_sizes
from vantage3d.inference.store import Entry
from vantage3d.scene.detector import Detector
from vantage3d.scene.table import STRUCTURE, ObjectTable
from vantage3d_training.data.detections import as_line, read_detections
from vantage3d_training.data.scans import Row, bounds
from vantage3d_training.data.tables import is_set_aside, read_rows
from vantage3d_training.synthesis.rooms.furnishing import scan_layout
from vantage3d_training.synthesis.rooms.generation import gather_shapes, is_usable
from vantage3d_training.synthesis.rooms.layouts import real_layout
from vantage3d_training.synthesis.rooms.library import Library
from vantage3d_training.synthesis.rooms.sensor import Sensor
from vantage3d_training.synthesis.sensors.phone import smoothed

_VARIANTS = 12
_SEED = 1_000_003
"""No rooms that a detector learns from have it, so the shapes that are made in code are new to it."""
_LEAST_IOU = 0.25


def write_detections(data: Path, entry: Entry, to: Path, catalogues: Path) -> int:
    """Add the scans that `to` lacks for this detector, the set-aside ones first, and return their number."""
    done = read_detections(to, entry.checksum)
    tables = read_rows(data / "objects/train.jsonl")
    wanted = [scan_id for scan_id, rows in tables.items() if scan_id not in done and is_usable(rows)]
    if not wanted:
        return 0
    wanted.sort(key=lambda scan_id: (not is_set_aside(scan_id), zlib.crc32(scan_id.encode())))
    variants = min(_VARIANTS, 1 + len(tables) // 20)
    library, detector = gather_shapes(data=data, catalogues=catalogues, seed=_SEED, variants=variants), Detector(entry)
    to.parent.mkdir(parents=True, exist_ok=True)
    if to.exists():  # a run that was stopped may have left half a line
        os.truncate(to, to.read_bytes().rfind(b"\n") + 1)
    with to.open("a", encoding="utf-8", buffering=1) as lines:
        for scan_id in track(wanted, "Detecting"):
            rng = np.random.default_rng([_SEED, zlib.crc32(scan_id.encode())])
            lines.write(as_line(scan_id, entry.checksum, _detected(rng, tables[scan_id], library, detector)))
    return len(wanted)


def _detected(rng: np.random.Generator, rows: list[Row], library: Library, detector: Detector) -> ObjectTable:
    """Generated rooms are easier than real ones, so these are of the worn and cluttered kind."""
    sensor = Sensor(rng.uniform(0.9, 1.4), density=rng.uniform(700, 1400))
    scan = scan_layout(rng, "", real_layout(rows), library, sensor=sensor, mess=rng.uniform(0.8, 2.5))
    floor = scan.floor_height
    cloud = Cloud(scan.cloud.points - np.array([0, 0, floor], np.float32), scan.cloud.colors)
    found = detector.detect(smoothed(rng, cloud) if rng.random() < 0.4 else cloud)
    objects = found.objects.raised(floor)
    structure = replace(found.structure.raised(floor), is_context=np.ones(len(found.structure), dtype=bool))
    return replace(objects, source_rows=_true_rows(objects, rows)).joined(structure).with_plain_names()


def _true_rows(found: ObjectTable, rows: list[Row]) -> Ints:
    """One to one; -1 for a box that is no object's best. Of two that fit alike, the surer is the object's."""
    lows, highs = bounds(rows)
    ious = aligned_iou(found.centers, hull_sizes(found.sizes, found.yaws), (lows + highs) / 2, highs - lows)
    ious *= (ious >= _LEAST_IOU) & [row["label"] not in STRUCTURE for row in rows]
    boxes, matches = linear_sum_assignment(ious * found.confidences[:, None] ** 0.3, maximize=True)
    sources = np.full(len(found), -1)
    sources[boxes] = np.where(ious[boxes, matches] > 0, matches, -1)
    return sources
