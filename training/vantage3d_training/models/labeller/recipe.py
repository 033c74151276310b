"""Every number of the labeller's training."""

from dataclasses import dataclass, field

from vantage3d_training.engine.recipes import Recipe
from vantage3d_training.engine.schedules import Schedule
from vantage3d_training.samples.labels import LabelSampling


@dataclass(frozen=True)
class LabellerWeights:
    label: float = 1


@dataclass(frozen=True)
class LabellerRecipe(Recipe):
    schedule: Schedule = field(default_factory=lambda: Schedule(2100, batch_size=16, rate=4e-3, weight_decay=0.4))
    losses: LabellerWeights = field(default_factory=LabellerWeights)
    samples: LabelSampling = field(default_factory=LabelSampling)
    fold_steps: float = 1 / 3
    """Of the steps, the share that the labeller of each fold gets."""
