"""VPP-Net's synthetic viewpoint supervision (its section 3.1)."""

import json
import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vantage3d.geometry.arrays import Bools, Floats
from vantage3d.geometry.pose import Pose
from vantage3d.grounding.viewpoint_grid import CELLS, GRID, HEADINGS, is_free, is_unwalled
from vantage3d_training.data.scene_graph import SceneGraph
from vantage3d_training.data.utterances import Utterance

FORMAT_VERSION = 1
THRESHOLD = 0.5
"""Eq. 2's cosine. The paper prints 0.3 and its code uses 0.5."""

_RELATIONS = ("to the right of", "behind", "to the left of", "in front of")
"""In the order of a quarter turn each from the observer's right."""
_MOST_RELATIONS = 4
_HALF_FIELD_OF_VIEW = np.radians(65)
_NEIGHBOURHOOD = 2.5


def synthesize_viewpoint(graph: SceneGraph, rng: random.Random) -> Utterance | None:
    """A sentence of up to four relations as seen from a drawn viewpoint, with every viewpoint from which it is true."""
    if len(graph.things) < 2:
        return None
    places = graph.middle + CELLS * (graph.bounds[1] - graph.bounds[0]) / 2
    free = is_free(places, np.concatenate([graph.centers, graph.sizes], axis=1))
    if not free.any():
        return None
    cell, heading = rng.choice(np.flatnonzero(free).tolist()), rng.choice(HEADINGS.tolist())
    visible = np.array(graph.things)[_in_sight(graph, graph.things, places[[cell]], heading)[0]].tolist()
    if len(visible) < 2:
        return None
    target = rng.choice(visible)
    near = [
        row for row in visible if graph.names[row] != graph.names[target] and graph.gaps[target, row] < _NEIGHBOURHOOD
    ]
    if not near:
        return None

    anchors = rng.sample(near, min(len(near), rng.randint(1, _MOST_RELATIONS)))
    valid_headings, clauses = np.ones(len(HEADINGS), dtype=bool), list[str]()
    for anchor in anchors:
        if graph.above[target, anchor] or graph.above[anchor, target]:
            relation = "above" if graph.above[target, anchor] else "below"
        else:
            x, y = graph.centers[target, :2] - graph.centers[anchor, :2]
            from_right = np.arctan2(y, x) + np.pi / 2 - np.arange(4)[:, None] * np.pi / 2
            side = rng.choice(np.flatnonzero(np.cos(from_right[:, 0] - heading) > THRESHOLD).tolist())
            valid_headings &= np.cos(from_right[side] - HEADINGS) > THRESHOLD
            relation = _RELATIONS[side]
        subject = "It" if clauses and rng.random() < 0.5 else f"The {graph.names[target]}"
        clauses.append(f"{subject} is {relation} the {graph.names[anchor]}.")

    # Eq. 2 compares differences of positions, which every place satisfies alike. So a place has a rule of its own.
    valid_cells = free & _in_sight(graph, [target, *anchors], places, heading).all(axis=1)
    return Utterance(
        graph.scan,
        " ".join(clauses),
        target,
        tuple(anchors),
        headings=tuple(HEADINGS[valid_headings].tolist()),
        camera=Pose(float(places[cell, 0]), float(places[cell, 1]), heading),
        valid_cells=valid_cells.reshape(GRID, GRID),
    )


def write_viewpoints(rooms: Sequence[SceneGraph], path: Path, *, per_scan: int, seed: int) -> int:
    """Write up to `per_scan` samples of each scan as JSON lines, and return their number."""
    rng, written = random.Random(seed), 0
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        for sample in filter(None, (synthesize_viewpoint(graph, rng) for graph in rooms for _ in range(per_scan))):
            assert sample.target is not None and sample.camera is not None and sample.valid_cells is not None
            row = {
                "format_version": FORMAT_VERSION,
                "scan_id": sample.scan.scan_id,
                "utterance": sample.text,
                "target_id": sample.scan.ids[sample.target],
                "anchor_ids": [sample.scan.ids[anchor] for anchor in sample.anchors],
                "position": [sample.camera.x, sample.camera.y],
                "heading_deg": round(np.degrees(sample.camera.heading)),
                "valid_headings_deg": [round(np.degrees(heading)) for heading in sample.headings],
                "valid_cells": sample.valid_cells.astype(int).tolist(),
            }
            file.write(json.dumps(row) + "\n")
            written += 1
    return written


def _in_sight(graph: SceneGraph, rows: Sequence[int], places: Floats, heading: float) -> Bools:
    """`(places, rows)`: ahead, within the field of view, and with no wall between."""
    rays = graph.centers[rows, :2] - places[:, None]
    ahead = rays @ [np.cos(heading), np.sin(heading)] > np.cos(_HALF_FIELD_OF_VIEW) * np.linalg.norm(rays, axis=-1)
    walls = [row for row, name in enumerate(graph.names) if name == "wall" and graph.sizes[row, :2].min() < 0.5]
    boxes = np.concatenate([graph.centers[walls], graph.sizes[walls]], axis=1)
    return np.asarray(ahead & is_unwalled(places, graph.centers[rows, :2], boxes))
