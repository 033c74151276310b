"""Real rooms and real utterances: Nr3D's test set with its true labels, and one dev scan made dense."""

import csv
import json
import os
import random
import sys
from dataclasses import dataclass
from pathlib import Path

import laspy
import numpy as np

from vantage3d.clouds import Cloud, read_cloud, write_ply
from vantage3d_training.data.tables import read_rows

_FIELDS = ("id", "label", "center", "size", "color")


def question_body(scene_id, utterance):
    return json.dumps({"scene_id": scene_id, "utterance": utterance}).encode()


@dataclass(frozen=True)
class Workload:
    rooms: dict[str, list[dict]]
    """The `objects` of each room."""
    questions: list[tuple[str, str]]
    """A room and an utterance, shuffled; no two are the same."""
    scans: dict[str, Path]
    """The dev scans, which have points."""
    capture: Path
    """A RoomPlan file."""

    @classmethod
    def read(cls):
        data = Path(os.environ.get("VANTAGE3D_DATA") or sys.exit("Set VANTAGE3D_DATA to the research data.")).resolve()
        with (data / "language/nr3d_test.csv").open(encoding="utf-8") as lines:
            questions = sorted({(row["scan_id"], row["utterance"]) for row in csv.DictReader(lines)})
        random.Random(0).shuffle(questions)
        tables = read_rows(data / "objects/val.jsonl")
        rooms = {room: [{name: one[name] for name in _FIELDS} for one in tables[room]] for room in dict(questions)}
        scans = {path.stem: path for path in sorted(data.glob("scans/dev/*.ply"))}
        return cls(rooms, questions, scans, min(data.glob("captures/*roomplan*.json")))

    def bodies(self, scene_ids):
        """The JSON body of each question, given the id under which each room is stored."""
        return [question_body(scene_ids[room], text) for room, text in self.questions]

    def write_large_inputs(self, folder, points):
        """A PLY and a LAZ of `points` points, and a JSON body of a tenth as many."""
        scan, random = read_cloud(next(iter(self.scans.values()))), np.random.default_rng(0)
        chosen = random.integers(len(scan.points), size=points)
        xyz = scan.points[chosen].astype(np.float32) + 0.005 * random.standard_normal((points, 3), np.float32)
        colors = scan.colors[chosen]
        paths = [folder / name for name in ("large.ply", "large.laz", "large.json")]
        paths[0].write_bytes(write_ply(Cloud(xyz, colors)))
        las = laspy.create(point_format=2)
        las.header.scales = [0.001] * 3
        las.xyz = xyz
        las.red, las.green, las.blue = colors.T.astype(np.uint16) * 257
        las.write(paths[1])
        rows = np.column_stack([xyz[: points // 10].astype(float).round(3), colors[: points // 10]])
        paths[2].write_text(json.dumps({"points": rows.tolist()}))
        return paths
