"""Batches of rooms with wrong and missing labels, for the labeller."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from vantage3d.scene.labeller import LabellerInputs, labeller_inputs
from vantage3d.scene.table import STRUCTURE
from vantage3d_training.data.tables import LabelledScan
from vantage3d_training.engine import distributed
from vantage3d_training.engine.schedules import Schedule
from vantage3d_training.samples.augmentation import TableAugmentation, mirrored_table
from vantage3d_training.samples.batches import Batch
from vantage3d_training.samples.detection_noise import DetectionNoise, NoiseRates, Perception

Array = TypeVar("Array")


@dataclass(frozen=True)
class LabelTargets(Generic[Array]):
    classes: Annotated[Array, "objects"]
    """Counted from 1 in the vocabulary; 0 for a false box."""


@dataclass(frozen=True)
class LabelSampling:
    """A recipe's samples, for the labeller."""

    perceptions: tuple[Perception, ...] = (
        Perception("classified", 55),
        Perception("unlabelled", 23),
        Perception("detected", 11, roughness=(0, 0.25)),
        Perception("detected", 11, roughness=(0.25, 1)),
    )
    noise: NoiseRates = field(default_factory=NoiseRates)
    table: TableAugmentation = field(default_factory=lambda: TableAugmentation(jitter=3, askew=0, no_color=0.15))
    mirror: float = 0.5
    kept: float = 0.85
    """The share of a room's objects that a sample has."""
    partial_map: float = 0.2
    """The probability that it has no walls or floor, and any share of the rest."""
    size_window: float = 0.2
    """The rooms of a batch come from this share of all, in order of size, so that little of it is padding."""


class LabelSamples:
    """The `Samples` of a `LabelSampling`."""

    pool_size = 1

    def __init__(
        self,
        recipe: LabelSampling,
        schedule: Schedule,
        scans: Sequence[LabelledScan],
        noise: DetectionNoise,
        vocabulary: Sequence[str],
    ) -> None:
        self._recipe = recipe
        self._schedule = schedule
        self._by_size = sorted(scans, key=lambda scan: len(scan.names))
        self._noise = noise
        self._numbers = {name: number for number, name in enumerate(vocabulary, start=1)}

    def draw(self, number: int) -> list[Batch]:
        rng = np.random.default_rng([distributed.own_seed(self._schedule.seed), number])
        count = len(self._by_size)
        window = max(1, int(count * self._recipe.size_window))
        picks = np.abs(rng.integers(count) + rng.integers(-window // 2, window // 2 + 1, self._schedule.batch_size))
        return [Batch.of([self._sample(self._by_size[min(pick, 2 * count - 1 - pick)], rng) for pick in picks])]

    def _sample(
        self, scan: LabelledScan, rng: np.random.Generator
    ) -> tuple[LabellerInputs[NDArray[Any]], LabelTargets[NDArray[Any]]]:
        recipe = self._recipe
        shares = np.array([perception.share for perception in recipe.perceptions])
        table = self._noise.perceive(
            scan, recipe.perceptions[rng.choice(len(shares), p=shares / shares.sum())], rng
        ).table
        if rng.random() < recipe.partial_map:
            is_furniture = np.array([row < 0 or scan.names[row] not in STRUCTURE for row in table.source_rows])
            kept = is_furniture & (rng.random(len(table)) < rng.uniform(0.2, 1.5))
        else:
            kept = rng.random(len(table)) < recipe.kept
        table = recipe.table(table.take(np.flatnonzero(kept)) if kept.any() else table, rng)
        if rng.random() < recipe.mirror:
            table = mirrored_table(table)
        classes = [self._numbers.get(scan.names[row], 0) if row >= 0 else 0 for row in table.source_rows]
        return labeller_inputs(table, self._numbers), LabelTargets(np.array(classes))
