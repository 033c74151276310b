"""Every number of the detector's training."""

from dataclasses import dataclass, field

from vantage3d_training.engine.recipes import Recipe
from vantage3d_training.engine.schedules import Schedule
from vantage3d_training.models.detector.network import DetectorConfig
from vantage3d_training.samples.patches import PatchSampling

_SCHEDULE = Schedule(steps=13_000, batch_size=1500, rate=4e-3, weight_decay=0.05, decay=0.55)


@dataclass(frozen=True)
class DetectorWeights:
    label: float = 0.5
    structure: float = 1
    vote_iou: float = 1
    first_vote_iou: float = 0.5
    vote_offset: float = 2
    affinity: float = 5
    quality: float = 2
    name: float = 0.5
    refinement: float = 2


@dataclass(frozen=True)
class DetectorRecipe(Recipe):
    schedule: Schedule = _SCHEDULE
    """Rooms join a batch until it has `batch_size` patches."""
    losses: DetectorWeights = field(default_factory=DetectorWeights)
    samples: PatchSampling = field(default_factory=PatchSampling)
    network: DetectorConfig = field(
        default_factory=lambda: DetectorConfig((), first_vote_after=4, completes_boxes=True)
    )
    """Its labels come from the rooms."""
    fold: int = 0
    """Of the real rooms that are held out."""
    proposals: int = 320
    """Of a batch, those that the proposal network learns on."""
    label_smoothing: float = 0.05
    most_labels: int = 160
