"""Generate a folder of labelled rooms that training reads."""

import csv
import math
import random
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from rich.progress import track

from vantage3d_training.data.folders import RESEARCH_LICENCE, is_for_tuning, write_scans
from vantage3d_training.data.real_scans import real_scans
from vantage3d_training.data.scans import Row, Scan
from vantage3d_training.data.scene_graph import SceneGraph
from vantage3d_training.data.tables import read_rows, read_tables, room_of
from vantage3d_training.data.workers import each_of
from vantage3d_training.synthesis.rooms.additions import with_additions, with_ceiling
from vantage3d_training.synthesis.rooms.furnishing import scan_layout
from vantage3d_training.synthesis.rooms.layouts import Slot, real_layout
from vantage3d_training.synthesis.rooms.library import Library, crop_shapes
from vantage3d_training.synthesis.rooms.meshes import DEBIAN_CATALOGUES, catalogue_shapes, glb_shapes
from vantage3d_training.synthesis.rooms.primitives import primitive_shapes
from vantage3d_training.synthesis.rooms.procedural import procedural_layout
from vantage3d_training.synthesis.rooms.sensor import Sensor
from vantage3d_training.synthesis.sentences import describe

_PROCEDURAL_EVERY = 12
_FLAWLESS_SHARE = 0.1
_MOST_CROPPED_SCANS = 100
_VARIANTS = 100
"""Of each recipe."""
_ALIKE_EVERY = 3
"""S3DIS's offices have the same furniture, so only one in so many is cut up."""
_SENTENCES = 20
_FURNITURE_LICENCE = "CC-BY-3.0"


def generate_rooms(
    library: Library, count: int, *, data: Path | None, seed: int, fold: int = 0, workers: int = 0
) -> Iterator[Scan]:
    """Rooms on the real layouts of `data`, each once before any is repeated, and one in twelve on a procedural one."""
    tables = read_rows(data / "objects/train.jsonl") if data else {}
    held_out = {room_of(scan.path.stem) for scan in (real_scans(data) if data else []) if scan.is_held_out(fold)}
    sources = [
        scan_id
        for scan_id, rows in tables.items()
        if is_usable(rows) and not is_for_tuning(scan_id) and room_of(scan_id) not in held_out
    ]
    order = np.random.default_rng(seed).permutation(len(sources))

    def room(number: int) -> Scan:
        rng = np.random.default_rng([seed, number])
        if sources and (number + 1) % _PROCEDURAL_EVERY:
            layout = real_layout(tables[sources[order[(number - number // _PROCEDURAL_EVERY) % len(order)]]])
        else:
            layout = procedural_layout(rng)
        layout = with_additions(rng, layout)
        flawless = rng.random() < _FLAWLESS_SHARE
        if rng.random() < (0.5 if flawless else 0.15):
            layout = with_ceiling(rng, layout)
        return any_scan(rng, f"generated{seed}-{number:05d}", layout, library, flawless=flawless)

    return each_of(room, range(count), workers)


def any_scan(
    rng: np.random.Generator, scan_id: str, layout: Sequence[Slot], library: Library, *, flawless: bool = False
) -> Scan:
    """A layout, more or less cluttered, through a more or less worn sensor."""
    wear = rng.uniform(0.1, 0.5) if flawless else rng.uniform(0.55, 1.25)
    sensor = Sensor(wear, density=1000 * 2.8 ** rng.random(), uneven_light=rng.uniform(0.4, 1.1))
    return scan_layout(rng, scan_id, layout, library, sensor=sensor, mess=max(rng.uniform(-0.2, 2), 0))


def is_usable(rows: list[Row]) -> bool:
    """A thick floor is a leaning scan's, whose boxes say little about its objects."""
    return len(rows) > 3 and all(row["size"][2] < 0.65 for row in rows if row["label"] == "floor")


def gather_shapes(
    *, data: Path | None, catalogues: Path, seed: int, variants: int, fold: int = 0, workers: int = 0
) -> Library:
    """Shapes made in code, the catalogues' meshes, and the meshes and real objects of `data`."""
    shapes = [primitive_shapes(np.random.default_rng(seed), variants, workers), catalogue_shapes(catalogues)]
    if data:
        scans = [scan for scan in real_scans(data) if not scan.is_held_out(fold)]
        whole = [scan for scan in scans if not scan.is_partly_labelled]
        alike = [scan for scan in scans if scan.is_partly_labelled][seed % _ALIKE_EVERY :: _ALIKE_EVERY]
        shapes.append(glb_shapes(data / "furniture"))
        cropped = whole[:: len(whole) // _MOST_CROPPED_SCANS + 1] + alike
        shapes.append(chain.from_iterable(each_of(lambda scan: list(crop_shapes(scan.read())), cropped, workers)))
    return Library(chain.from_iterable(shapes))


def synthesize_rooms(
    out: Path,
    count: int,
    *,
    data: Path | None = None,
    catalogues: Path = DEBIAN_CATALOGUES,
    seed: int = 0,
    fold: int = 0,
    workers: int = 0,
) -> None:
    """Write the points, objects and utterances of `count` rooms. Without `data` they owe nothing to research data."""

    def rooms() -> Iterator[Scan]:  # lazily, so that a folder in use is refused before the shapes are gathered
        variants = min(math.ceil(count / 20), _VARIANTS)
        library = gather_shapes(
            data=data, catalogues=catalogues, seed=seed, variants=variants, fold=fold, workers=workers
        )
        yield from generate_rooms(library, count, data=data, seed=seed, fold=fold, workers=workers)

    licence = RESEARCH_LICENCE if data else _FURNITURE_LICENCE
    for _ in track(write_scans(out, "train", rooms(), licence=licence), "Generating rooms", total=count):
        pass
    _write_utterances(out, workers)


def _write_utterances(folder: Path, workers: int) -> None:
    """True sentences about each room's objects, in Sr3D's columns."""
    tables = read_tables(folder / "objects/train.jsonl")

    def rows(scan_id: str) -> list[list[object]]:
        scan, rng = tables[scan_id], random.Random(scan_id)
        graph = SceneGraph(scan)
        return [
            [
                scan_id,
                scan.ids[said.target],
                said.text,
                [scan.ids[row] for row in said.anchors],
                [round(math.degrees(heading)) % 360 for heading in said.headings],
            ]
            for said in (describe(graph, rng) for _ in range(_SENTENCES) if graph.things)
            if said and said.target is not None and said.speaker is None
        ]

    (folder / "language").mkdir(exist_ok=True)
    with (folder / "language/sr3d_train.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["scan_id", "target_id", "utterance", "anchor_ids", "view_headings"])
        table.writerows(chain.from_iterable(each_of(rows, tables, workers)))
