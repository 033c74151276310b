"""ViewRefer's published training."""

from dataclasses import dataclass, field

from vantage3d_training.engine.schedules import PublishedSchedule
from vantage3d_training.models.paper_viewrefer.network import PaperViewReferConfig
from vantage3d_training.models.point_training import PointRecipe
from vantage3d_training.samples.points import PointSampling

_SCHEDULE = PublishedSchedule(
    steps=0,
    epochs=100,
    batch_size=24,
    rate=5e-4,
    other_rates=(("network.fusion", 5e-5), ("network.text.", 5e-5)),
    adam_weight_decay=1e-3,
    decay=0.6,
)


@dataclass(frozen=True)
class PaperViewReferWeights:
    object: float = 1
    text: float = 0.5
    shape: float = 0.5
    view: float = 0.5
    """Not in the paper: it ties a view's score to the speaker's heading."""


@dataclass(frozen=True)
class PaperViewReferRecipe(PointRecipe):
    schedule: PublishedSchedule = _SCHEDULE
    losses: PaperViewReferWeights = field(default_factory=PaperViewReferWeights)
    network: PaperViewReferConfig = field(default_factory=PaperViewReferConfig)
    samples: PointSampling = field(default_factory=lambda: PointSampling(center_jitter=0.03))
