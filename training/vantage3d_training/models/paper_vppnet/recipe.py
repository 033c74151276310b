"""VPP-Net's published training."""

from dataclasses import dataclass, field

from vantage3d_training.engine.schedules import PublishedSchedule
from vantage3d_training.models.paper_vppnet.network import PaperVppNetConfig
from vantage3d_training.models.point_training import PointRecipe
from vantage3d_training.samples.detection_noise import Perception
from vantage3d_training.samples.mixing import Curriculum
from vantage3d_training.samples.points import PointSampling

_EPOCHS = 300
_SCHEDULE = PublishedSchedule(
    steps=0,
    epochs=_EPOCHS,
    batch_size=24,
    seed=1,
    rate=2e-4,
    other_rates=(("network.backbone", 2e-3),),
    adam_weight_decay=5e-4,
    decay=0,
    gradient_limit=0.1,
)
_SAMPLES = PointSampling(
    # The box stream never sees the truth. As in BUTD-DETR, it has a detector's boxes or a classifier's labels.
    perceptions=(Perception("detected", 2, versions=8, roughness=(0, 0.6)), Perception("classified", 1, versions=8)),
    synthetic_share=0.5,
    pretraining=0.5,
    curriculum=Curriculum(40 / _EPOCHS, 110 / _EPOCHS),
)


@dataclass(frozen=True)
class PaperVppNetWeights:
    token: float = 1
    l1: float = 5
    giou: float = 1
    alignment: float = 0.5
    seed: float = 8
    heading: float = 30
    """The paper gives no alpha; this is its code's."""
    location: float = 30
    uniform: float = 1
    uniform_class: float = 1


@dataclass(frozen=True)
class PaperVppNetRecipe(PointRecipe):
    schedule: PublishedSchedule = _SCHEDULE
    losses: PaperVppNetWeights = field(default_factory=PaperVppNetWeights)
    network: PaperVppNetConfig = field(default_factory=PaperVppNetConfig)
    samples: PointSampling = _SAMPLES
    unmatched_weight: float = 0.1
    """Of a query that has no box, in the token and alignment terms."""
    temperature: float = 0.07
    seeds_of_an_object: int = 4
