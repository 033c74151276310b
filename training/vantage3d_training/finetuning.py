"""Going on from the weights of a model store."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from vantage3d.errors import InvalidInput, ModelStoreError
from vantage3d.grounding.catalogue import network_entry
from vantage3d.inference.store import Entry, ModelStore
from vantage3d.language.lexicon import Lexicon
from vantage3d.language.linker import VOCABULARY_FILE
from vantage3d.language.reader import Reader
from vantage3d_training.data.corpus import Corpus
from vantage3d_training.data.folders import licence_of
from vantage3d_training.engine.checkpoints import Provenance
from vantage3d_training.engine.recipes import overridden
from vantage3d_training.engine.schedules import AdamSchedule, Schedule
from vantage3d_training.models import registry
from vantage3d_training.models.architecture import GrounderRun, StartingPoint
from vantage3d_training.models.decider.export import DECIDER
from vantage3d_training.models.labeller.export import LABELLER
from vantage3d_training.models.linker.export import LINKER
from vantage3d_training.models.linker.recipe import LinkerRecipe
from vantage3d_training.models.linker.training import train_linker
from vantage3d_training.models.reader.export import READER
from vantage3d_training.models.stage import Stage
from vantage3d_training.models.text.training import read_files, write_files
from vantage3d_training.synthesis.requests.links import own_names

SCHEDULE = Schedule(steps=200, batch_size=48, rate=1e-3, weight_decay=0)
LINKER_SCHEDULE = AdamSchedule(
    steps=150, batch_size=256, rate=6e-4, warmup_steps=15, adam_weight_decay=0, gradient_limit=10
)


def adopt_text_and_labeller(store: ModelStore, runs: Path) -> None:
    """Put those of the store's grounders into `runs` as if they had been trained there, unless it has its own."""
    grounder = _grounders(store)[0]
    if not (runs / "text").exists():
        write_files(runs / "text", store.member(grounder, "text").read_all())
    _adopt(LABELLER, store.member(grounder, "labeller"), runs)


def adopt_interpreter(store: ModelStore, runs: Path) -> None:
    """The same for the reader and the linker, where the store has them."""
    if decider := _decider(store):
        _adopt(READER, store.member(decider, "reader"), runs)
        if read_files(runs / "text") == store.member(decider, "text").read_all():
            _adopt(LINKER, store.member(decider, "linker"), runs)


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
    """Train the store's grounders and linker on. Their licence passes to the new weights, beside that of the data."""
    corpus = Corpus.read(data)
    set_aside = Corpus.read(data, set_aside=True)
    adopt_text_and_labeller(store, runs)
    for entry in networks_of(store):
        architecture = registry.architecture_of(entry)
        if not architecture.can_fine_tune:
            raise InvalidInput(
                f"{entry.folder} holds a `{architecture.configuration}` network, which is not fine-tuned."
            )
        if read_files(runs / "text") != store.member(entry, "text").read_all():
            raise InvalidInput(f"{runs} holds other word vectors than the store: choose another --runs folder.")
        provenance = continued(entry, command, corpus.summary, data)
        start = starting_point(store, entry)
        recipe = overridden(replace(architecture.recipe, schedule=schedule, network=start.network.config), overrides)
        if recipe.network != start.network.config:
            raise InvalidInput("Fine-tuning keeps the network as it is, so --set cannot change it.")
        architecture.train(recipe, GrounderRun(architecture, runs, data, corpus, set_aside, provenance, workers, start))
    if decider := _decider(store):
        reader = store.member(decider, "reader")
        linker = store.member(decider, "linker")
        _adopt(READER, reader, runs)
        _adopt(DECIDER, decider, runs)
        network = LINKER.rebuild(linker)
        train_linker(
            LinkerRecipe(replace(LINKER_SCHEDULE, seed=schedule.seed), network=network.config.size),
            corpus,
            Lexicon.open(store.member(decider, "text")),
            runs,
            continued(linker, command, corpus.summary, data),
            workers,
            start=(network, linker.read(VOCABULARY_FILE).decode().splitlines()),
            jargon=own_names(corpus.nr3d, Reader.open(reader)),
        )


def networks_of(store: ModelStore) -> list[Entry]:
    """The entries that hold its grounders' weights, each once."""
    return list({each.folder: each for each in map(partial(network_entry, store), _grounders(store))}.values())


def starting_point(store: ModelStore, entry: Entry) -> StartingPoint:
    models = store.entries("grounder", "ensemble")
    calibrations = {each.name: each.manifest.config.get("calibration", {}) for each in models}
    return StartingPoint(registry.rebuild(entry), entry.checksum, calibrations)


def continued(entry: Entry, command: str, learned_from: str, data: Path) -> Provenance:
    return Provenance(
        command=f"{entry.manifest.command} && {command}",
        data=f"{entry.manifest.data}; then {learned_from}",
        licence=", ".join(sorted({entry.manifest.licence, licence_of(data)})),
    )


def _adopt(stage: Stage, entry: Entry, runs: Path) -> None:
    if not (runs / stage.checkpoint).exists():
        stage.as_checkpoint(entry).write(runs / stage.checkpoint)


def _decider(store: ModelStore) -> Entry | None:
    return store.optional_member(_grounders(store)[0], "decider")


def _grounders(store: ModelStore) -> list[Entry]:
    grounders = store.entries("grounder")
    if not grounders:
        raise ModelStoreError(f"The model store {store.root} has no grounder.")
    return grounders
