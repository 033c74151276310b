"""A robot's sparse map: a few like objects in a row, a ring or a scatter, and little else."""

import math
import random

import numpy as np

from vantage3d.geometry.upright import turn
from vantage3d.scene.table import ObjectTable
from vantage3d_training.data.scene_graph import SceneGraph
from vantage3d_training.data.tables import LabelledScan


def sparse_map(source: SceneGraph, rng: random.Random) -> LabelledScan | None:
    """Copies of one of a real scan's objects, laid out anew with a few of its others."""
    if not source.things:
        return None
    model, count = rng.choice(source.things), rng.choice([2, 2, 3, 3, 4, 5, 6])
    others = rng.sample(source.singles, min(len(source.singles), rng.choice([0, 0, 1, 2, 4])))
    rows = [model] * count + [row for row in others if source.names[row] != source.names[model]]
    table = source.scan.table.take(rows)
    step = source.sizes[model, :2].max() + rng.uniform(0.05, 1.2)
    places = np.array([[rng.uniform(-3, 3), rng.uniform(-3, 3)] for _ in rows])
    form = rng.random()
    if form < 0.7:
        line = [[(index - count / 2 + rng.gauss(0, 0.04)) * step, rng.gauss(0, 0.04)] for index in range(count)]
        places[:count] = turn(np.array(line), rng.choice([0, math.pi / 2, rng.uniform(0, math.pi)]))
    elif form < 0.85:
        angles = np.arange(count) * 2 * math.pi / count + rng.choice([0, rng.random()])
        places[:count] = (step + 0.5) * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    centers = np.column_stack([places, table.centers[:, 2]])
    names = tuple(source.names[row] for row in rows)
    return LabelledScan(
        scan_id="sparse map",
        ids=tuple(range(len(rows))),
        names=names,
        table=ObjectTable(centers, table.sizes, table.yaws, table.colors, table.labels),
        predicted_names=names,
        fronts=np.full(len(rows), np.nan),
    )
