"""The grounders' checkpoints, with their labeller and word vectors, as entries of a store."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from vantage3d.errors import InvalidInput
from vantage3d.grounding.catalogue import open_models
from vantage3d.grounding.ensemble import Calibration
from vantage3d.grounding.features import Featurizer
from vantage3d.inference.manifest import Manifest, Runtime
from vantage3d.inference.sessions import NETWORK
from vantage3d.inference.store import Entry, ModelStore
from vantage3d.language.lexicon import Lexicon
from vantage3d.scene.object_features import FEATURES_VERSION
from vantage3d_training.data.corpus import Corpus
from vantage3d_training.engine.checkpoints import Checkpoint
from vantage3d_training.models.architecture import prefix_of
from vantage3d_training.models.labeller.export import LABELLER
from vantage3d_training.models.registry import architectures
from vantage3d_training.models.text.training import ENCODER, read_files
from vantage3d_training.publishing.calibration import calibrate, run_trials
from vantage3d_training.publishing.entries import add_checkpoint, pins, with_calibration
from vantage3d_training.publishing.stages import add_stage

ENSEMBLE = "ensemble"

_NETWORK_PRIORITY = 1
_ENSEMBLE_PRIORITY = 2


def trained_grounders(runs: Path) -> list[str]:
    return sorted({each.model for each in architectures().values() if (runs / f"{each.model}.pt").exists()})


def export_grounders(runs: Path, set_aside: Corpus | None, store: ModelStore, runtime: Runtime = "onnx") -> None:
    """Put what `runs` holds into an empty store, calibrated on the set-aside rooms if there are enough.

    Several networks also make an ensemble.
    """
    about = Manifest(
        kind="text", licence="Apache-2.0", data=f"word vectors of {ENCODER}", command="vantage3d train text"
    )
    text = store.add("text", about, read_files(runs / "text"))
    labeller = add_stage(store, LABELLER, runs, runtime)
    checkpoints = {name: Checkpoint.read(runs / f"{name}.pt") for name in trained_grounders(runs)}
    _refuse_namesakes(runs, checkpoints)
    added = {name: _add_grounders(store, name, each, text, labeller, runtime) for name, each in checkpoints.items()}
    entries = [entry for own in added.values() for entry in own]
    infos = {entry.name: checkpoints[name].info for name, own in added.items() for entry in own}
    on_tables = [entry.name for entry in entries if "points" not in entry.manifest.inputs]
    trials = []
    if set_aside and on_tables:
        models = open_models(store)
        trials = run_trials(set_aside, [models[name] for name in on_tables])

    def calibration(model: str, networks: list[str]) -> dict[str, Any]:
        """Failing a new one, that of the model which was fine-tuned."""
        if trials and set(networks) <= set(on_tables):
            return asdict(calibrate(trials, networks))
        inherited: dict[str, Any] = infos[networks[0]].calibrations.get(model, {})
        if set(inherited.get("weights", ())) == set(networks):
            return inherited
        return asdict(Calibration(dict.fromkeys(networks, 1 / len(networks))))

    entries = [with_calibration(store, entry, calibration(entry.name, [entry.name])) for entry in entries]
    if len(entries) > 1:
        ensemble = Manifest(
            kind="ensemble",
            priority=_ENSEMBLE_PRIORITY,
            licence=", ".join(sorted({entry.manifest.licence for entry in entries})),
            data=f"that of {' and '.join(infos)}",
            command="vantage3d export",
            runtime=runtime,
            members=pins(entries),
            config={"calibration": calibration(ENSEMBLE, list(infos))},
        )
        store.add(ENSEMBLE, ensemble, {})


def _refuse_namesakes(runs: Path, checkpoints: Mapping[str, Checkpoint]) -> None:
    for name, checkpoint in checkpoints.items():
        for head in architectures()[checkpoint.info.architecture].heads:
            if head in checkpoints:
                raise InvalidInput(f"{runs} has {name}.pt and {head}.pt, and both would be `{head}`: move one away.")


def _add_grounders(
    store: ModelStore, name: str, checkpoint: Checkpoint, text: Entry, labeller: Entry, runtime: Runtime
) -> list[Entry]:
    """The network itself, or each of its heads."""
    info = checkpoint.info
    architecture = architectures()[info.architecture]
    network = architecture.build(info.config)
    network.load_state_dict(checkpoint.network_weights)
    featurizer = Featurizer.declared(
        Lexicon.open(text), architecture.inputs, info.config, lambda filename: info.files[filename].encode()
    )
    entry = add_checkpoint(
        store,
        name,
        "reasoner" if architecture.heads else "grounder",
        checkpoint,
        {NETWORK: architecture.exportable(network, featurizer)},
        runtime,
        architecture=architecture.name,
        features_version=FEATURES_VERSION,
        priority=_NETWORK_PRIORITY,
        members=pins([text, labeller]),
    )
    return [_add_head(store, head, entry) for head in architecture.heads] or [entry]


def _add_head(store: ModelStore, head: str, reasoner: Entry) -> Entry:
    whole = reasoner.manifest
    prefix = prefix_of(head)
    outputs = {
        name.removeprefix(prefix): spec.model_copy(update={"tensor": name})
        for name, spec in whole.outputs.items()
        if name.startswith(prefix)
    }
    own = {"kind": "grounder", "outputs": outputs, "members": whole.members | pins([reasoner])}
    return store.add(head, whole.model_copy(update=own | {"architecture": None, "config": {}, "recipe": {}}), {})
