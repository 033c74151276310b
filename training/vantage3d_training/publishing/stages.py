"""The networks round the grounders as entries of a store, and back."""

from collections.abc import Iterable
from pathlib import Path

from vantage3d.errors import InvalidInput
from vantage3d.inference.manifest import Runtime
from vantage3d.inference.store import Entry, ModelStore
from vantage3d_training.engine.checkpoints import Checkpoint
from vantage3d_training.models.decider.export import DECIDER
from vantage3d_training.models.labeller.export import LABELLER
from vantage3d_training.models.linker.export import LINKER
from vantage3d_training.models.reader.export import READER
from vantage3d_training.models.stage import Stage
from vantage3d_training.models.text.training import read_files
from vantage3d_training.publishing.entries import add_checkpoint, pins, with_calibration

STAGES = {stage.kind: stage for stage in (LABELLER, READER, LINKER, DECIDER)}


def add_stage(store: ModelStore, stage: Stage, runs: Path, runtime: Runtime, members: Iterable[Entry] = ()) -> Entry:
    checkpoint = Checkpoint.read(runs / stage.checkpoint)
    networks = stage.exportables(stage.from_checkpoint(checkpoint))
    declared = {"features_version": stage.features_version, "members": pins(members)}
    entry = add_checkpoint(store, stage.kind, stage.kind, checkpoint, networks, runtime, **declared)
    calibration = checkpoint.info.calibrations.get(stage.kind)
    return entry if calibration is None else with_calibration(store, entry, calibration)


def add_interpreter(store: ModelStore, runs: Path, runtime: Runtime) -> list[Entry]:
    """The word vectors of the store's grounders, and the reader and the linker of `runs`."""
    text = store.member(store.entries("grounder")[0], "text")
    if read_files(runs / "text") != text.read_all():
        raise InvalidInput(f"{runs} holds other word vectors than the grounders read: train those there too.")
    return [text, add_stage(store, READER, runs, runtime), add_stage(store, LINKER, runs, runtime)]


def add_decider(store: ModelStore, runs: Path, runtime: Runtime) -> None:
    """Add the next version of each model that reads object tables, which pins the decider of `runs`."""
    decider = add_stage(store, DECIDER, runs, runtime, add_interpreter(store, runs, runtime))
    licences = {entry.manifest.licence for entry in (decider, *store.members(decider)) if entry.manifest.kind != "text"}
    for entry in [*store.entries("grounder"), *store.entries("ensemble")]:
        manifest = entry.manifest
        if "points" in manifest.inputs:
            continue
        members = [member for member in store.members(entry) if member.manifest.kind != "decider"]
        members = [store.entry(each.name) for each in members] if manifest.kind == "ensemble" else [*members, decider]
        licence = ", ".join(sorted({part for each in (manifest.licence, *licences) for part in each.split(", ")}))
        changed = {"members": pins(members), "licence": licence, "accuracy": {}}
        store.add(entry.name, manifest.model_copy(update=changed), entry.read_all())
