"""Made-up rooms and questions of several shapes, on which a network is traced and its export checked."""

from typing import Any

import numpy as np
import torch

from vantage3d.clouds.cloud import Cloud
from vantage3d.geometry.pose import Pose
from vantage3d.grounding.features import Featurizer
from vantage3d.grounding.interface import Inputs
from vantage3d.inference.padding import present_fields, stack
from vantage3d.language.expansion import expand
from vantage3d.scene.labeller import labeller_inputs
from vantage3d.scene.object_features import ObjectFeatures
from vantage3d.scene.scene import KeptPoints
from vantage3d.scene.table import ObjectTable
from vantage3d_training.export.exportable import Tensors
from vantage3d_training.samples.batches import as_tensors

_NAMES = ("chair", "table", "window", "trash can", "office chair", "wall", "door", "lamp", "bed")
_BATCHES = (
    [(11, "facing the window, the chair on the left"), (5, "the lamp"), (7, "the bin")],
    [(1, "chair")],
    [(40, "the second chair from the right, " * 5), (2, "the door behind me")],
    [(23, "a bed near me")] * 5,
)
"""For each question, its number of objects and its text."""
_LEAST_POINTS = 2000


def grounder_examples(featurizer: Featurizer) -> list[Tensors]:
    """A network that reads points takes one question at a time, since the points of many would not fit in memory."""
    rng = np.random.default_rng(0)
    most = None if featurizer.sampling is None else 1
    return [
        _batch([_question(featurizer, _table(count, rng), text, number % 2 == 0, rng) for count, text in each[:most]])
        for number, each in enumerate(_BATCHES)
    ]


def labeller_examples() -> list[Tensors]:
    rng = np.random.default_rng(0)
    return [_batch([labeller_inputs(_table(count, rng), {"chair": 1}) for count, _ in each]) for each in _BATCHES]


def _batch(records: list[Any]) -> Tensors:
    return present_fields(as_tensors(stack(records), "cpu"))


def _table(count: int, rng: np.random.Generator) -> ObjectTable:
    return ObjectTable(
        centers=rng.uniform((-3, -2, 0), (3, 2, 1.5), (count, 3)),
        sizes=rng.uniform(0.1, 1.2, (count, 3)),
        yaws=np.zeros(count),
        colors=rng.uniform(0, 255, (count, 3)),
        labels=tuple(((_NAMES[row % len(_NAMES)], 0.9),) for row in range(count)),
    ).numbered()


def _question(featurizer: Featurizer, table: ObjectTable, text: str, has_llm: bool, rng: np.random.Generator) -> Inputs:
    objects = ObjectFeatures.of(table)
    sets = None
    if featurizer.sampling is not None:
        owners = rng.integers(len(table), size=max(featurizer.sampling.count, _LEAST_POINTS))
        points = table.centers[owners] + table.sizes[owners] * rng.uniform(-0.5, 0.5, (len(owners), 3))
        cloud = Cloud(points, table.colors[owners].astype(np.uint8))
        sets = featurizer.sampling.of(objects, KeptPoints(cloud, owners), rng)
    texts = featurizer.worth_reading(expand(text), has_llm)
    return featurizer(objects.select(), texts, Pose(0.5, -1, 2) if text.endswith(" me") else None, sets)


def ragged_mask(batch: int, length: int) -> torch.Tensor:
    """Each row after the first has more padding, and none is all padding."""
    return torch.arange(length) < (length - torch.arange(batch)).clamp(min=1)[:, None]
