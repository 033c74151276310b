"""`vantage3d export`: a whole model store, from checkpoints where there are some and from another store elsewhere."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, get_args

from vantage3d.errors import InvalidInput
from vantage3d.grounding.catalogue import open_models
from vantage3d.grounding.features import Featurizer
from vantage3d.grounding.interpreter import Interpreter
from vantage3d.grounding.model import GroundingModel
from vantage3d.inference.manifest import Kind, Manifest, Runtime
from vantage3d.inference.sessions import NETWORK, open_network
from vantage3d.inference.store import Entry, ModelStore, file_checksums
from vantage3d.language.lexicon import Lexicon
from vantage3d.language.linker import Linker
from vantage3d.language.reader import Reader
from vantage3d_training.data.corpus import Corpus
from vantage3d_training.export.forms import Networks, declaration, network_files
from vantage3d_training.models import registry
from vantage3d_training.models.decider.export import DECIDER
from vantage3d_training.models.detector import export as detector_export
from vantage3d_training.models.detector.training import CHECKPOINT as DETECTOR_CHECKPOINT
from vantage3d_training.models.linker.export import LINKER
from vantage3d_training.models.reader.export import READER
from vantage3d_training.publishing.detector import export_detector
from vantage3d_training.publishing.grounders import export_grounders, trained_grounders
from vantage3d_training.publishing.stages import STAGES, add_decider, add_interpreter

_GROUPS: tuple[tuple[Kind, ...], ...] = (("grounder", "ensemble"), ("detector",))
"""The models of a group come from one store together."""


class _Ready(NamedTuple):
    name: str
    manifest: Manifest
    files: dict[str, bytes]
    is_only_pinned: bool
    """Any version that holds it will do; the others must be the highest."""


def has_checkpoints(runs: Path) -> bool:
    return bool(trained_grounders(runs)) or (runs / DETECTOR_CHECKPOINT).exists() or _has_stages(runs)


def export_store(target: ModelStore, runs: Path, base: ModelStore, data: Path | None, runtime: Runtime) -> list[Entry]:
    """Add to `target` the entries that differ from its own, and return them. Nothing is added unless all pass.

    What `runs` has not trained and `target` lacks comes from `base`.
    """
    with tempfile.TemporaryDirectory() as folder:
        staged = ModelStore(Path(folder))
        if _has_stages(runs) and not (runs / DECIDER.checkpoint).exists():
            raise InvalidInput(f"{runs} has a reader or a linker, and no decider: run `vantage3d train decider`.")
        if trained_grounders(runs) or _has_stages(runs):
            _stage_grounders(staged, runs, target if target.entries("grounder") else base, data, runtime)
            _refuse_stale_ensembles(target, staged)
        if _has_stages(runs):
            add_decider(staged, runs, runtime)
        if (runs / DETECTOR_CHECKPOINT).exists():
            export_detector(runs, staged)
        ready = []
        for kinds in _GROUPS:
            source = next((store for store in (staged, target) if store.entries(*kinds)), base)
            ready += _with_members(source, source.entries(*kinds), runtime)
    return [target.add(each.name, each.manifest, each.files) for each in ready if not _holds(target, each)]


def undecided_model(runs: Path, base: ModelStore, data: Path) -> GroundingModel:
    """The default model as it would be exported, up to its decider."""
    with tempfile.TemporaryDirectory() as folder:
        staged = ModelStore(Path(folder))
        _stage_grounders(staged, runs, base, data, "onnx")
        model = next(iter(open_models(staged).values()))
        text, reader, linker = add_interpreter(staged, runs, "onnx")
        interpreter = Interpreter(Reader.open(reader), Linker.open(linker, Lexicon.open(text)))
        return replace(model, interpreter=interpreter, decider=None)


def _has_stages(runs: Path) -> bool:
    return any((runs / stage.checkpoint).exists() for stage in (READER, LINKER, DECIDER))


def _stage_grounders(staged: ModelStore, runs: Path, source: ModelStore, data: Path | None, runtime: Runtime) -> None:
    """Those of `runs`, or else those of `source`."""
    if trained_grounders(runs):
        export_grounders(runs, Corpus.read(data, set_aside=True) if data else None, staged, runtime)
        return
    for each in _with_members(source, source.entries("grounder", "ensemble"), runtime):
        staged.add(each.name, each.manifest, each.files)


def _refuse_stale_ensembles(target: ModelStore, staged: ModelStore) -> None:
    """Such an ensemble would go on answering by default, with the old weights."""
    for ensemble in target.entries("ensemble"):
        if ensemble.name not in staged and any(name in staged for name in ensemble.manifest.members):
            raise InvalidInput(
                f"{target.root} holds {ensemble.name}, which would not go with the new weights: "
                f"train {' and '.join(ensemble.manifest.members)}, or export to a new folder."
            )


def _with_members(source: ModelStore, models: list[Entry], runtime: Runtime) -> list[_Ready]:
    """The models and all that they pin, members first, in the given form. A converted member is pinned anew."""
    needed = list(models)
    for entry in needed:
        needed += [member for member in source.members(entry) if member not in needed]
    checksums: dict[str, str] = {}
    ready = []
    for entry in sorted(needed, key=lambda entry: (get_args(Kind).index(entry.manifest.kind), entry.version)):
        manifest, files = _in_form(entry, source, runtime)
        members = {name: checksums[checksum] for name, checksum in manifest.members.items()}
        manifest = manifest.model_copy(update={"members": members, "checksums": file_checksums(files)})
        checksums[entry.checksum] = manifest.checksum
        ready.append(_Ready(entry.name, manifest, files, entry not in models))
    return ready


def _holds(target: ModelStore, ready: _Ready) -> bool:
    if ready.is_only_pinned:
        return target.find(ready.name, ready.manifest.checksum) is not None
    return ready.name in target and target.entry(ready.name).checksum == ready.manifest.checksum


def _in_form(entry: Entry, store: ModelStore, runtime: Runtime) -> tuple[Manifest, dict[str, bytes]]:
    manifest = entry.manifest
    files = entry.read_all()
    if manifest.runtime == runtime or manifest.kind == "text":
        return manifest, files
    if not files:  # an ensemble, or a head
        return manifest.model_copy(update={"runtime": runtime, "accuracy": {}}), files
    networks = _rebuilt(entry, store)
    kept = {filename: content for filename, content in files.items() if filename not in networks}
    converted = manifest.model_copy(update={**declaration(networks, runtime), "accuracy": {}})
    return converted, kept | network_files(networks, runtime)


def _rebuilt(entry: Entry, store: ModelStore) -> Networks:
    if entry.manifest.runtime != "onnx":
        raise InvalidInput(f"{entry.folder} holds TorchScript, from which ONNX cannot be made: export to a new folder.")
    if entry.manifest.kind == "detector":
        networks = detector_export.exportables(detector_export.rebuild(entry))
    elif stage := STAGES.get(entry.manifest.kind):
        networks = stage.exportables(stage.rebuild(entry))
    else:
        lexicon = Lexicon.open(store.member(entry, "text"))
        featurizer = Featurizer.declared(lexicon, entry.manifest.inputs, entry.manifest.config, entry.read)
        networks = {NETWORK: registry.architecture_of(entry).exportable(registry.rebuild(entry), featurizer)}
    for filename, network in networks.items():
        # That every weight came back.
        network.check(open_network(entry, filename), "ONNX", is_rounded=network.has_integer_products)
    return networks
