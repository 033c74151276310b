"""ScanNet, as it is released, to the folder of labelled scans that training reads."""

import json
import shutil
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from rich.progress import track

from vantage3d.clouds.cloud import Cloud
from vantage3d.errors import InvalidInput
from vantage3d_training.data.folders import write_scans
from vantage3d_training.data.scans import Row, Scan, read_vertices

LABEL_TABLE = "scannetv2-labels.combined.tsv"
_SPLITS = ("train", "val")


def released_scans(source: Path, splits: Path | None = None) -> dict[str, list[Path]]:
    """The folder of every labelled scan under `source`, by split.

    `splits` is the folder of the benchmark's `scannetv2_train.txt` and `scannetv2_val.txt`, by default `source`.
    Where `source` has none, every scan is for training.
    """
    found = source.glob("**/*_vh_clean_2.ply")
    folders = {mesh.parent.name: mesh.parent for mesh in found if any(mesh.parent.glob("*.aggregation.json"))}
    if not folders:
        raise InvalidInput(f"{source} holds no ScanNet scan: no folder has a *_vh_clean_2.ply and *.aggregation.json.")
    lists = {split: (splits or source) / f"scannetv2_{split}.txt" for split in _SPLITS}
    wanted = {split: path.read_text(encoding="utf-8-sig").split() for split, path in lists.items() if path.is_file()}
    if splits and not wanted:
        raise InvalidInput(f"{splits} has neither scannetv2_train.txt nor scannetv2_val.txt.")
    return {
        split: [folders[scan_id] for scan_id in sorted(folders.keys() & scan_ids)]
        for split, scan_ids in (wanted or {"train": list(folders)}).items()
    }


def prepare_scannet(source: Path, folders: Mapping[str, Sequence[Path]], out: Path) -> None:
    """Convert the scans of each split. After a failure no table is left, so that the same command can be run again."""
    with ExitStack() as undo:
        for split, own in folders.items():
            for _ in write_scans(out, split, map(read_released, track(own, f"Preparing {split} scans"))):
                pass
            undo.callback((out / f"objects/{split}.jsonl").unlink)
        undo.pop_all()
    if (source / LABEL_TABLE).is_file() and not (out / LABEL_TABLE).exists():
        shutil.copyfile(source / LABEL_TABLE, out / LABEL_TABLE)


def read_released(folder: Path) -> Scan:
    """One scan's mesh vertices, turned by its `axisAlignment`, with its objects."""
    scan_id = folder.name
    try:
        cloud, _ = read_vertices(folder / f"{scan_id}_vh_clean_2.ply")
        lines = (folder / f"{scan_id}.txt").read_text(encoding="utf-8-sig").splitlines()
        settings = {key.strip(): value for key, _, value in (line.partition("=") for line in lines)}
        alignment = np.array(settings["axisAlignment"].split(), float).reshape(4, 4)
        segments = json.loads((folder / f"{scan_id}_vh_clean_2.0.010000.segs.json").read_bytes())["segIndices"]
        groups = json.loads((folder / f"{scan_id}.aggregation.json").read_bytes())["segGroups"]
    except (OSError, ValueError, LookupError) as error:
        raise InvalidInput(f"{folder} is not a whole ScanNet scan: {error!r}") from error
    if len(segments) != len(cloud.points):
        raise InvalidInput(f"{folder} has {len(cloud.points):,} vertices but segments for {len(segments):,}.")
    segments, point_objects = np.array(segments), np.full(len(segments), -1)
    objects: list[Row] = []
    for group in groups:  # the first to claim a segment has it: one released scan lists each object twice
        point_objects[np.isin(segments, group["segments"]) & (point_objects < 0)] = len(objects)
        objects.append({"id": group["objectId"], "label": group["label"]})
    points = (cloud.points @ alignment[:3, :3].T + alignment[:3, 3]).astype(np.float32)
    return Scan.from_points(scan_id, Cloud(points, cloud.colors), point_objects, objects)
