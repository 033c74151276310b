"""Every number of the detector's training."""

from dataclasses import dataclass, field

from vantage3d_training.engine.recipes import Recipe
from vantage3d_training.engine.schedules import Schedule
from vantage3d_training.models.detector.network import DetectorConfig
from vantage3d_training.samples.patches import PatchAugmentation, PatchSampling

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
    proposals: int = 140
    """Of a room, the most that the proposal network learns on."""
    label_smoothing: float = 0.05
    most_labels: int = 160


RECIPES = {
    "compact": DetectorRecipe(),
    "large": DetectorRecipe(
        Schedule(steps=12_000, batch_size=32_000, rate=4e-3, weight_decay=0.08, warmup_steps=200, decay=0.55),
        samples=PatchSampling(
            real_share=0.05,
            real_examples=600,
            most_variants=24,
            partly_labelled_variants=5,
            coarseness=((0.35, 0.7), (0.7, 1.3), (1.3, 2.2)),
            augmentation=PatchAugmentation(
                stretch=0.08, object_tint_spread=0.025, texture_gains=(0.6, 2), no_color=0.1
            ),
        ),
        network=DetectorConfig(
            (),
            width=192,
            message_width=96,
            pair_width=48,
            ranges=(0, 1, 0, 2, 1, 0, 2, 1, 0, 1, 2, 0, 1, 2),
            first_vote_after=7,
            completes_boxes=True,
            block_dropout=0.08,
            is_quantized=True,
        ),
        proposals=300,
    ),
}
"""`compact` takes an hour of one core. `large` sees twenty times the patches with five times the weights."""
