"""Teach a store's grounder the mistakes of its own detector."""

import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path

from vantage3d.errors import InvalidInput
from vantage3d.inference.store import ModelStore
from vantage3d_training import finetuning
from vantage3d_training.data.corpus import Corpus
from vantage3d_training.data.detections import FILE, read_detections
from vantage3d_training.engine.checkpoints import Provenance
from vantage3d_training.engine.schedules import Schedule
from vantage3d_training.models import registry
from vantage3d_training.models.architecture import GrounderRun
from vantage3d_training.models.decider.recipe import DeciderRecipe
from vantage3d_training.models.decider.training import gather_trials, learned_from, train_decider
from vantage3d_training.models.labeller.training import fold_paths
from vantage3d_training.models.reasoner.recipe import LATE, ReasonerRecipe, ReasonerWeights
from vantage3d_training.publishing.store import undecided_model
from vantage3d_training.samples.detection_noise import Perception
from vantage3d_training.samples.mixing import Phase, TableSampling
from vantage3d_training.synthesis.detections import write_detections

_PERCEPTIONS = (
    Perception("exact", 26),
    Perception("classified", 21, versions=10),
    Perception("detected", 8, versions=3, roughness=(0, 0.6)),
    Perception("unlabelled", 1),
    Perception("scanned", 44),
)
_SCHEDULE = Schedule(steps=2000, batch_size=80, rate=8e-4, weight_decay=0.05, decay=0.8)
_SAMPLES = TableSampling((Phase(0, LATE, most_objects=(14, 20), expanded_share=0.05),), perceptions=_PERCEPTIONS)
_LOSSES = ReasonerWeights(uniform=0, uniform_class=0, viewrefer_shape=0)
"""These have weights of their own, which a store does not keep."""


@dataclass(frozen=True)
class AdaptRecipe(ReasonerRecipe):
    schedule: Schedule = _SCHEDULE
    losses: ReasonerWeights = _LOSSES
    samples: TableSampling = _SAMPLES
    one_view_until: float = 0.75
    decider: DeciderRecipe = field(default_factory=DeciderRecipe)


def adapt(
    store: ModelStore,
    data: Path,
    runs: Path,
    recipe: AdaptRecipe,
    *,
    catalogues: Path,
    command: str,
    workers: int | None,
) -> None:
    """Detect in each training room, train the reasoner on with what was found, and then train a new decider."""
    entry = finetuning.networks_of(store)[0]
    architecture = registry.architecture_of(entry)
    if not isinstance(architecture.recipe, ReasonerRecipe):
        raise InvalidInput(f"{store.root} has no reasoner, and only that reads a detector's reserve.")
    detector = store.entries("detector")[0]
    write_detections(data, detector, runs / FILE, catalogues)
    detections = read_detections(runs / FILE, detector.checksum)
    corpus, set_aside = (replace(Corpus.read(data, set_aside=which), detections=detections) for which in (False, True))
    finetuning.adopt_text_and_labeller(store, runs)
    finetuning.adopt_interpreter(store, runs)
    for path in fold_paths(runs.parent):
        if path.exists():
            shutil.copy(path, runs)
    provenance = finetuning.continued(
        entry, command, f"its detector's output on {len(detections)} generated rooms", data
    )
    start = finetuning.starting_point(store, entry)
    recipe = replace(recipe, network=start.network.config)
    architecture.train(recipe, GrounderRun(architecture, runs, data, corpus, set_aside, provenance, workers, start))
    gathered = gather_trials(recipe.decider, undecided_model(runs, store, data), corpus, set_aside, workers)
    provenance = Provenance(command=command, data=learned_from(set_aside), licence=provenance.licence)
    train_decider(recipe.decider, gathered, runs, provenance)
