"""Every number of ViewRefer's training."""

from dataclasses import dataclass, field

from vantage3d_training.engine.schedules import Schedule
from vantage3d_training.models.architecture import GrounderRecipe
from vantage3d_training.models.viewrefer.network import ViewReferConfig
from vantage3d_training.samples.mixing import Mix, Phase, TableSampling

_EARLY = Mix(nr3d=42, sr3d=9, scanrefer=2, generated=42, sparse_maps=3, viewpoints=2)
_LATE = Mix(nr3d=54, sr3d=9, scanrefer=1.5, generated=32, sparse_maps=3, viewpoints=1)
"""Generated sentences are soon learned, so people's take some of their share."""
_PHASES = (
    # The dictionary's four texts cost half as much again as one and teach little more, so most steps do without.
    Phase(0, _EARLY, expanded_share=0.04),
    Phase(0.38, _LATE, expanded_share=0.04),
    Phase(0.92, _LATE, most_objects=(20, 40), expanded_share=0.5),
)


@dataclass(frozen=True)
class ViewReferWeights:
    object: float = 1
    kind: float = 0.5
    """With `noun`, Eq. 1's text loss, in an open vocabulary."""
    noun: float = 0.2
    shape: float = 0.05
    """The paper's is 0.5. Here a label is an input, so it counts only for objects whose label is unsure."""
    view: float = 0.7
    """Not in the paper, nor are those below."""
    front: float = 0.3
    anchor: float = 0.3
    found: float = 1


@dataclass(frozen=True)
class ViewReferRecipe(GrounderRecipe):
    schedule: Schedule = field(default_factory=lambda: Schedule(steps=9000, batch_size=80))
    losses: ViewReferWeights = field(default_factory=ViewReferWeights)
    network: ViewReferConfig = field(default_factory=ViewReferConfig)
    samples: TableSampling = field(default_factory=lambda: TableSampling(_PHASES))
    one_view_until: float = 0.92
    """The share of the steps in which a batch that needs no choice of view gets one view, at half the cost."""
