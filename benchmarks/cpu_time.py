"""The CPU time of one question through `ground_many`, on Nr3D's test utterances and their stored rooms.

    python benchmarks/cpu_time.py DATA

It uses only the public interface, so that it can also time another release.
"""

import csv
import json
import sys
import time
from pathlib import Path

from vantage3d import Grounder

EVERY = 10
FIELDS = ("id", "label", "center", "size", "color")

data = Path(sys.argv[1])
rooms = {
    scan["scan_id"]: scan["objects"] for scan in map(json.loads, (data / "objects/val.jsonl").read_text().splitlines())
}
with (data / "language/nr3d_test.csv").open(newline="") as file:
    rows = list(csv.DictReader(file))

with Grounder(device="cpu") as grounder:
    scenes = {
        scan_id: grounder.add_scene([{name: each[name] for name in FIELDS} for each in rooms[scan_id]]).scene_id
        for scan_id in {row["scan_id"] for row in rows}
    }
    list(grounder.ground_many({"scene_id": scene_id, "utterance": "the door"} for scene_id in scenes.values()))
    requests = [{"scene_id": scenes[row["scan_id"]], "utterance": row["utterance"]} for row in rows[::EVERY]]
    started = time.process_time()
    list(grounder.ground_many(requests))
    print(f"{1000 * (time.process_time() - started) / len(requests):.1f} ms for each of {len(requests)} questions")
