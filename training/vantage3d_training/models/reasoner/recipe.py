"""Every number of the reasoner's training."""

from dataclasses import dataclass, field

from vantage3d_training.engine.schedules import Schedule
from vantage3d_training.models.architecture import GrounderRecipe
from vantage3d_training.models.reasoner.network import ReasonerConfig
from vantage3d_training.models.vppnet.recipe import VppNetWeights
from vantage3d_training.samples.mixing import Curriculum, Mix, Phase, TableSampling

_EARLY = Mix(nr3d=36, sr3d=6, scanrefer=24, generated=28, sparse_maps=3, viewpoints=3)
LATE = Mix(nr3d=44, sr3d=5, scanrefer=31, generated=16, sparse_maps=3, viewpoints=1)
_PHASES = (
    Phase(0, Mix(generated=4, viewpoints=4), most_objects=(12,)),
    Phase(0.012, _EARLY, most_objects=(12, 14), expanded_share=0.02),
    Phase(0.24, LATE, most_objects=(12, 16), expanded_share=0.02),
    Phase(0.95, LATE, most_objects=(14, 22), expanded_share=0.1),
)


@dataclass(frozen=True)
class ReasonerWeights(VppNetWeights):
    """The trunk's and VPP-Net's terms, and those of ViewRefer's head."""

    viewrefer_object: float = 1
    viewrefer_view: float = 0.7
    viewrefer_front: float = 0.2
    viewrefer_shape: float = 0.05
    viewrefer_anchor: float = 0.2
    viewrefer_found: float = 0.5


@dataclass(frozen=True)
class ReasonerRecipe(GrounderRecipe):
    schedule: Schedule = field(default_factory=lambda: Schedule(steps=12_500, batch_size=80))
    losses: ReasonerWeights = field(default_factory=ReasonerWeights)
    network: ReasonerConfig = field(default_factory=ReasonerConfig)
    samples: TableSampling = field(default_factory=lambda: TableSampling(_PHASES, Curriculum(0.0048, 0.096)))
    """The first phase is VPP-Net's synthetic pretraining."""
    one_view_until: float = 0.95
    augment_every: int = 20
    true_heading_share: float = 0.7
    uniform_width: int = 16
    """These four are as in the two networks' own recipes."""
