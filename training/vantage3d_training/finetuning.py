"""Going on from the weights of a model store."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from vantage3d.errors import InvalidInput, ModelStoreError
from vantage3d.inference.store import Entry, ModelStore
from vantage3d_training.data.corpus import Corpus
from vantage3d_training.data.folders import licence_of
from vantage3d_training.engine.checkpoints import Checkpoint, Provenance, RunInfo
from vantage3d_training.engine.recipes import overridden
from vantage3d_training.engine.schedules import Schedule
from vantage3d_training.models import registry
from vantage3d_training.models.architecture import GrounderRun, StartingPoint
from vantage3d_training.models.labeller import export as labeller_export
from vantage3d_training.models.text.training import read_files, write_files

SCHEDULE = Schedule(steps=200, batch_size=48, rate=1e-3, weight_decay=0)


def adopt_text_and_labeller(store: ModelStore, runs: Path) -> None:
    """Put those of the store's grounders into `runs` as if they had been trained there, unless it has its own."""
    grounder = _grounders(store)[0]
    if not (runs / "text").exists():
        write_files(runs / "text", store.member(grounder, "text").read_all())
    path = runs / labeller_export.CHECKPOINT
    if not path.exists():
        labeller = store.member(grounder, "labeller")
        manifest = labeller.manifest
        info = RunInfo(
            architecture="labeller",
            provenance=Provenance.model_validate(manifest.model_dump()),
            seed=manifest.seed,
            config={"network": manifest.config["network"]},
            recipe=manifest.recipe,
        )
        weights = labeller_export.rebuild(labeller).state_dict(prefix="network.")
        Checkpoint(info, manifest.config["steps_done"], weights).write(path)


def finetune(
    store: ModelStore,
    data: Path,
    runs: Path,
    schedule: Schedule,
    *,
    command: str,
    overrides: Sequence[str] = (),
    workers: int | None = None,
) -> None:
    """Train the store's grounders on. Their licence passes to the new weights, beside that of the data."""
    corpus = Corpus.read(data)
    set_aside = Corpus.read(data, set_aside=True)
    adopt_text_and_labeller(store, runs)
    models = store.entries("grounder", "ensemble")
    calibrations = {entry.name: entry.manifest.config.get("calibration", {}) for entry in models}
    for entry in _grounders(store):
        architecture = registry.architecture_of(entry)
        if not architecture.can_fine_tune:
            raise InvalidInput(
                f"{entry.folder} holds a `{architecture.configuration}` network, which is not fine-tuned."
            )
        if read_files(runs / "text") != store.member(entry, "text").read_all():
            raise InvalidInput(f"{runs} holds other word vectors than the store: choose another --runs folder.")
        provenance = Provenance(
            command=f"{entry.manifest.command} && {command}",
            data=f"{entry.manifest.data}; then {corpus.summary}",
            licence=", ".join(sorted({entry.manifest.licence, licence_of(data)})),
        )
        start = StartingPoint(registry.rebuild(entry), entry.checksum, calibrations)
        recipe = overridden(replace(architecture.recipe, schedule=schedule, network=start.network.config), overrides)
        if recipe.network != start.network.config:
            raise InvalidInput("Fine-tuning keeps the network as it is, so --set cannot change it.")
        architecture.train(recipe, GrounderRun(architecture, runs, data, corpus, set_aside, provenance, workers, start))


def _grounders(store: ModelStore) -> list[Entry]:
    grounders = store.entries("grounder")
    if not grounders:
        raise ModelStoreError(f"The model store {store.root} has no grounder.")
    return grounders
