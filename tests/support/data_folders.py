"""A small data folder, made in code."""

import csv
import json

import numpy as np

from vantage3d.clouds import Cloud, write_ply

FURNITURE = {
    "bed": (1.6, 2, 0.6),
    "desk": (1.4, 0.7, 0.75),
    "couch": (2, 0.9, 0.8),
    "lamp": (0.3, 0.3, 1.5),
    "chair": (0.5, 0.5, 0.9),
    "trash can": (0.3, 0.3, 0.4),
}
JARGON = {"bed": "zorb", "desk": "quill", "couch": "marlin", "lamp": "tango"}


def write_rooms(folder, count, seed):
    """A data folder of furnished rooms with points, and sentences that call the furniture by a site's own words."""
    rng, names = np.random.default_rng(seed), [*FURNITURE, "chair", "chair", "trash can"]
    for part in ("objects", "language", "scans/train"):
        (folder / part).mkdir(parents=True)
    tables, sentences = [], [("scan_id", "target_id", "utterance")]
    for scan_id in (f"room{seed}-{number}" for number in range(count)):
        sizes = np.array([FURNITURE[name] for name in names]) * rng.uniform(0.9, 1.1, (9, 3))
        places = 2.2 * np.column_stack(np.divmod(rng.permutation(9), 3)) + rng.uniform(-0.1, 0.1, (9, 2))
        centers, colors = np.column_stack([places, sizes[:, 2] / 2]), rng.integers(30, 230, (9, 3), np.uint8)
        rows = zip(names, centers.tolist(), sizes.tolist(), colors.tolist(), strict=True)
        objects = [
            {"id": at, **dict(zip(("label", "center", "size", "color"), row, strict=True))}
            for at, row in enumerate(rows)
        ]
        tables.append(json.dumps({"scan_id": scan_id, "objects": objects}) + "\n")
        owners = np.repeat(np.arange(9), 150)
        offsets = rng.normal(size=(len(owners), 3))
        points = centers[owners] + sizes[owners] * offsets / np.abs(offsets).max(axis=1, keepdims=True) / 2
        (folder / f"scans/train/{scan_id}.ply").write_bytes(write_ply(Cloud(points, colors[owners]), owners))
        sentences += [(scan_id, names.index(name), f"go to the {word}") for name, word in JARGON.items()]
    (folder / "objects/train.jsonl").write_text("".join(tables))
    with (folder / "language/sentences.csv").open("w", newline="") as file:
        csv.writer(file).writerows(sentences)
    return folder
