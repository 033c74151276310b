"""Nr3D, Sr3D and ScanRefer as utterances about labelled scans."""

import ast
import csv
import json
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vantage3d.geometry.arrays import Bools
from vantage3d.geometry.pose import Pose
from vantage3d_training.data.tables import LabelledScan

Scans = Mapping[str, LabelledScan]


@dataclass(frozen=True)
class Utterance:
    """A sentence about one object. Objects are rows of the scan's table."""

    scan: LabelledScan
    text: str
    target: int | None
    """`None` where the room has nothing that fits."""
    anchors: tuple[int, ...] = ()
    """The other objects that it mentions, where they are known."""
    headings: tuple[float, ...] = ()
    """The headings from which it is true, in radians; empty where it is true from anywhere, or nobody knows."""
    camera: Pose | None = None
    """Where the person who said it stood."""
    speaker: Pose | None = None
    """A pose that comes with the question."""
    valid_cells: Bools | None = None
    """`(10, 10)` the places from which it is true, by x and y over the room's bounds."""
    human_guessed: bool = True
    """Whether Nr3D's listener picked the right object."""
    tokens: tuple[str, ...] = ()
    """The data set's own, spelling corrected, which its view-dependent split is defined on."""


def read_referit(path: Path, scans: Scans) -> list[Utterance]:
    """The rows of an Nr3D or Sr3D file that are about the given scans."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["scan_id"] in scans]
    utterances = []
    for row in rows:
        scan = scans[row["scan_id"]]
        headings = ast.literal_eval(row.get("view_headings") or "[]")
        anchors = [scan.ids.index(id_) for id_ in ast.literal_eval(row.get("anchor_ids") or "[]") if id_ in scan.ids]
        if int(row["target_id"]) in scan.ids:
            utterances.append(
                Utterance(
                    scan,
                    row["utterance"],
                    scan.ids.index(int(row["target_id"])),
                    anchors=tuple(anchors),
                    headings=tuple(map(math.radians, headings)) if len(headings) < 4 else (),
                    human_guessed=row.get("correct_guess", "True") == "True",
                    tokens=tuple(ast.literal_eval(row.get("tokens") or "[]")),
                )
            )
    return utterances


def read_scanrefer(path: Path, scans: Scans) -> list[Utterance]:
    """The rows of a ScanRefer file that are about the given scans."""
    rows = json.loads(path.read_text(encoding="utf-8-sig"))
    return [
        Utterance(scan, row["description"], target, camera=_camera(row["camera"]) if "camera" in row else None)
        for scan, target, row in _about(rows, scans)
    ]


def read_cameras(path: Path, scans: Scans) -> dict[tuple[str, int], list[Pose]]:
    """Where people stood to describe each object, by scan and row."""
    cameras = defaultdict(list)
    for scan, target, row in _about(_json_lines(path), scans):
        cameras[scan.scan_id, target].append(_camera(row))
    return dict(cameras)


def read_phrases(path: Path, scans: Scans) -> dict[tuple[str, int], list[str]]:
    """What people called each object ("tall cabinet"), by scan and row."""
    return {(scan.scan_id, target): row["phrases"] for scan, target, row in _about(_json_lines(path), scans)}


def _json_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]


def _about(rows: list[dict[str, Any]], scans: Scans) -> Iterator[tuple[LabelledScan, int, dict[str, Any]]]:
    for row in rows:
        scan = scans.get(row["scene_id"])
        if scan is not None and int(row["object_id"]) in scan.ids:
            yield scan, scan.ids.index(int(row["object_id"])), row


def _camera(camera: Mapping[str, list[float]]) -> Pose:
    (x, y, _), (to_x, to_y, _) = camera["position"], camera["lookat"]
    return Pose(x, y, math.atan2(to_y - y, to_x - x))
