"""Made-up questions of several shapes, on which a network is traced and its export checked."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from vantage3d.clouds.cloud import Cloud
from vantage3d.geometry.pose import Pose
from vantage3d.language.expansion import expand
from vantage3d.language.lexicon import Lexicon
from vantage3d.runtime.layout import Layout
from vantage3d.runtime.naming import LabellerInputs
from vantage3d.runtime.paper_inputs import PaperReader
from vantage3d.runtime.question import Inputs, stack_fields
from vantage3d.scene.table import ObjectTable
from vantage3d_training.export.exportable import Exportable
from vantage3d_training.grounding.served import Served, ServedLabeller

_NAMES = ("chair", "table", "window", "trash can", "office chair", "wall", "door", "lamp", "bed")
_BATCHES = (
    [(11, "facing the window, the chair on the left"), (5, "the lamp"), (7, "the bin")],
    [(1, "chair")],
    [(40, "the second chair from the right, " * 5), (2, "the door behind me")],
    [(23, "a bed near me")] * 5,
)
"""For each question, its number of objects and its text."""


def exportable(served: Served, lexicon: Lexicon, reader: PaperReader | None = None) -> Exportable:
    """`reader` is that of a `paper` network."""
    examples = []
    for questions in _BATCHES:
        rng = np.random.default_rng(len(questions))
        tables = [(_table(count, rng), text) for count, text in questions]
        if reader is not None:
            arrays = _paper_inputs(lexicon, reader, *tables[0], rng)
        elif isinstance(served, ServedLabeller):
            arrays = stack_fields([LabellerInputs.of(table, {"chair": 1}) for table, _ in tables])
        else:
            arrays = stack_fields([_inputs(lexicon, table, text) for table, text in tables])
        examples.append({name: torch.from_numpy(array) for name, array in arrays.items()})
    return Exportable(served, served.SHAPES, served.OUTPUTS, examples)


def _table(count: int, rng: np.random.Generator) -> ObjectTable:
    return ObjectTable(
        centers=rng.uniform((-3, -2, 0), (3, 2, 1.5), (count, 3)),
        sizes=rng.uniform(0.1, 1.2, (count, 3)),
        yaws=np.zeros(count),
        colors=rng.uniform(0, 255, (count, 3)),
        labels=tuple(((_NAMES[row % len(_NAMES)], 0.9),) for row in range(count)),
    )


def _inputs(lexicon: Lexicon, table: ObjectTable, text: str) -> Inputs:
    pose = Pose(0.5, -1, 2) if text.endswith(" me") else None
    return Inputs.of(lexicon, Layout.of(table), expand(text), np.ones(len(table)), pose)


def _paper_inputs(
    lexicon: Lexicon, reader: PaperReader, table: ObjectTable, text: str, rng: np.random.Generator
) -> dict[str, NDArray[Any]]:
    owners = rng.integers(len(table), size=max(reader.sampling.count, 2000))
    points = table.centers[owners] + table.sizes[owners] * rng.uniform(-0.5, 0.5, (len(owners), 3))
    sets = reader.sampling.of(Layout.of(table), Cloud(points, table.colors[owners].astype(np.uint8)), owners, rng)
    arrays: Mapping[str, NDArray[Any]] = reader.inputs(
        _inputs(lexicon, table, text), sets, np.arange(len(table)), expand(text)
    )
    return {name: array[None] for name, array in arrays.items()}
