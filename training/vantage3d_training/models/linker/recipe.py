"""Every number of the linker's training."""

from dataclasses import dataclass, field

from vantage3d_training.engine.recipes import Recipe
from vantage3d_training.engine.schedules import AdamSchedule
from vantage3d_training.models.linker.network import LinkerSize
from vantage3d_training.samples.names import NameSampling

_SCHEDULE = AdamSchedule(
    steps=5000, batch_size=512, rate=2.5e-3, other_rates=(("network.known", 4e-2),), gradient_limit=10, decay=0.5
)


@dataclass(frozen=True)
class LinkerWeights:
    fits: float = 1
    same: float = 0.5
    needs: float = 0.5
    found_in: float = 0.5
    room_type: float = 1
    values: float = 1


@dataclass(frozen=True)
class LinkerRecipe(Recipe):
    schedule: AdamSchedule = _SCHEDULE
    losses: LinkerWeights = field(default_factory=LinkerWeights)
    network: LinkerSize = field(default_factory=LinkerSize)
    samples: NameSampling = field(default_factory=NameSampling)
