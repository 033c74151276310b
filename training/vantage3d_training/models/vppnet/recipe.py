"""Every number of VPP-Net's training."""

from dataclasses import dataclass, field

from vantage3d_training.engine.schedules import Schedule
from vantage3d_training.models.architecture import GrounderRecipe
from vantage3d_training.models.vppnet.network import VppNetConfig
from vantage3d_training.samples.mixing import Curriculum, Mix, Phase, TableSampling

_LATE = Mix(nr3d=54, sr3d=9, scanrefer=1.5, generated=32, sparse_maps=3, viewpoints=2)
_PHASES = (
    Phase(0, Mix(generated=4, viewpoints=4)),  # synthetic pretraining: 2% of the steps, where the paper has half
    Phase(0.023, Mix(nr3d=42, sr3d=9, scanrefer=2, generated=42, sparse_maps=3, viewpoints=4)),
    Phase(0.38, _LATE),
    Phase(0.92, _LATE, most_objects=(20, 40)),
)


@dataclass(frozen=True)
class VppNetWeights:
    object: float = 1
    query: float = 0.3
    box: float = 1
    heading: float = 0.3
    """Eq. 9, on the prediction of every step."""
    last_heading: float = 0.6
    location: float = 0.2
    place: float = 0.3
    """The location, given the true target."""
    uniform: float = 0.1
    uniform_class: float = 0.01
    kind: float = 0.5
    """Not in the paper, nor are those below."""
    noun: float = 0.2
    front: float = 0.3
    anchor: float = 0.3
    found: float = 1


@dataclass(frozen=True)
class VppNetRecipe(GrounderRecipe):
    schedule: Schedule = field(default_factory=lambda: Schedule(steps=9000, batch_size=80, seed=1))
    losses: VppNetWeights = field(default_factory=VppNetWeights)
    network: VppNetConfig = field(default_factory=VppNetConfig)
    samples: TableSampling = field(default_factory=lambda: TableSampling(_PHASES, Curriculum(0.009, 0.185)))
    """The first phase is the synthetic pretraining."""
    augment_every: int = 20
    """Steps between viewpoint augmentations. The paper has one in every step."""
    true_heading_share: float = 0.7
    """The decoder learns what "left" means from true headings, and how far to trust one from predicted ones."""
    uniform_width: int = 16
