"""Every number of the decider's training."""

from dataclasses import dataclass, field

from vantage3d_training.engine.recipes import Recipe
from vantage3d_training.engine.schedules import AdamSchedule
from vantage3d_training.models.decider.network import DeciderConfig
from vantage3d_training.samples.evidence import EvidenceSampling

_SCHEDULE = AdamSchedule(steps=3000, batch_size=128, rate=4e-3, adam_weight_decay=0.35, decay=0.8)


@dataclass(frozen=True)
class DeciderWeights:
    which: float = 1
    fits: float = 0.7
    present: float = 1


@dataclass(frozen=True)
class DeciderRecipe(Recipe):
    schedule: AdamSchedule = _SCHEDULE
    losses: DeciderWeights = field(default_factory=DeciderWeights)
    network: DeciderConfig = field(default_factory=DeciderConfig)
    samples: EvidenceSampling = field(default_factory=EvidenceSampling)
    precision: float = 0.925
    """How often a `found` answer to the set-aside descriptions is right. It decides when to ask back."""
    least_present: float = 0.3
    """A doubtful detail asks back, and only what is less likely than this is refused."""
