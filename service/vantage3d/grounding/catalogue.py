"""Every grounding model that a store's manifests declare, opened."""

from collections.abc import Callable, Hashable
from dataclasses import MISSING, fields
from typing import Any, TypeVar

from vantage3d.errors import ModelStoreError
from vantage3d.grounding.decider import Decider
from vantage3d.grounding.ensemble import Calibration
from vantage3d.grounding.features import Featurizer
from vantage3d.grounding.interface import GroundingInputs, NetworkOutputs
from vantage3d.grounding.interpreter import Interpreter
from vantage3d.grounding.members import Graph, Member
from vantage3d.grounding.model import GroundingModel
from vantage3d.inference.sessions import Device, open_network
from vantage3d.inference.store import Entry, ModelStore
from vantage3d.language.lexicon import Lexicon
from vantage3d.language.linker import Linker
from vantage3d.language.reader import Reader
from vantage3d.scene.labeller import Labeller
from vantage3d.scene.object_features import FEATURES_VERSION

Part = TypeVar("Part")


def open_models(store: ModelStore, *, device: Device = "cpu", threads: int = 1) -> dict[str, GroundingModel]:
    """By name, the default first. What several models pin is opened once."""
    entries = store.entries("grounder", "ensemble")
    if not entries:
        raise ModelStoreError(f"The model store {store.root} has no grounding model.")
    opener = _Opener(store, device, threads)
    return {entry.name: opener.model(entry) for entry in entries}


def network_entry(store: ModelStore, grounder: Entry) -> Entry:
    """The entry that holds a grounder's weights."""
    return grounder if grounder.manifest.checksums else store.member(grounder, "reasoner")


class _Opener:
    def __init__(self, store: ModelStore, device: Device, threads: int) -> None:
        self._store = store
        self._device = device
        self._threads = threads
        self._opened: dict[Hashable, Any] = {}

    def model(self, entry: Entry) -> GroundingModel:
        networks = self._store.members(entry) if entry.manifest.kind == "ensemble" else [entry]
        if not networks or any(network.manifest.kind != "grounder" for network in networks):
            raise ModelStoreError(f"{entry.folder} is an ensemble, so its members must be grounders.")
        members = {network.name: self._member(network) for network in networks}
        labeller = self._store.member(networks[0], "labeller")
        samplings = sorted({str(member.graph.featurizer.sampling) for member in members.values()})
        pinned = self._store.optional_member(networks[0], "decider")
        interpreter, decider = self._once(pinned.folder, self._stages, pinned) if pinned else (None, None)
        return GroundingModel(
            entry=entry,
            members=members,
            calibration=_calibration(entry, list(members)),
            labeller=self._once(labeller.folder, self._labeller, labeller),
            room_key=f"{labeller.checksum} {samplings} {pinned and pinned.checksum}",
            interpreter=interpreter,
            decider=decider,
        )

    def _member(self, entry: Entry) -> Member:
        """A grounder with no files of its own is a head of the reasoner that it pins."""
        _check_signature(entry)
        owner = network_entry(self._store, entry)
        outputs = {
            name: name if owner is entry else spec.tensor or name for name, spec in entry.manifest.outputs.items()
        }
        if lacking := [name for name in outputs.values() if name not in owner.manifest.outputs]:
            raise ModelStoreError(f"{entry.folder} declares '{lacking[0]}', which {owner.folder} does not give.")
        return Member(self._once(owner.folder, self._graph, owner), outputs)

    def _graph(self, entry: Entry) -> Graph:
        manifest = entry.manifest
        entry.check_features(FEATURES_VERSION)
        text = self._store.member(entry, "text")
        lexicon = self._once(text.folder, Lexicon.open, text)
        return Graph(
            network=open_network(entry, device=self._device, threads=self._threads, shares_memory=True),
            featurizer=Featurizer.declared(lexicon, manifest.inputs, manifest.config, entry.read),
            is_batched=all(spec.shape[:1] != [1] for spec in manifest.inputs.values()),
        )

    def _stages(self, decider: Entry) -> tuple[Interpreter, Decider]:
        """A decider pins the reader, the linker and the word vectors whose evidence it learned to weigh."""
        text = self._store.member(decider, "text")
        lexicon = self._once(text.folder, Lexicon.open, text)
        reader = Reader.open(self._store.member(decider, "reader"), device=self._device, threads=self._threads)
        linker = Linker.open(self._store.member(decider, "linker"), lexicon, device=self._device, threads=self._threads)
        return Interpreter(reader, linker), Decider.open(decider, device=self._device, threads=self._threads)

    def _labeller(self, entry: Entry) -> Labeller:
        return Labeller.open(entry, device=self._device, threads=self._threads)

    def _once(self, key: Hashable, open_part: Callable[[Entry], Part], entry: Entry) -> Part:
        if key not in self._opened:
            self._opened[key] = open_part(entry)
        part: Part = self._opened[key]
        return part


def _calibration(entry: Entry, networks: list[str]) -> Calibration:
    """A manifest that has none gets the plain mean of its networks."""
    stated = entry.manifest.config.get("calibration", {"weights": dict.fromkeys(networks, 1 / len(networks))})
    calibration = Calibration(**stated)
    if entry.manifest.kind == "grounder" and len(calibration.weights) == 1:  # its folder may have been renamed
        calibration = Calibration(**stated | {"weights": {entry.name: sum(calibration.weights.values())}})
    if set(calibration.weights) != set(networks):
        raise ModelStoreError(
            f"{entry.folder} weighs {', '.join(calibration.weights)}, but pins {', '.join(networks)}."
        )
    return calibration


def _check_signature(entry: Entry) -> None:
    manifest = entry.manifest
    for declared, interface in ((manifest.inputs, GroundingInputs), (manifest.outputs, NetworkOutputs)):
        known = [field.name for field in fields(interface)]
        if unknown := [name for name in declared if name not in known]:
            raise ModelStoreError(f"{entry.folder} declares '{unknown[0]}', which is none of {', '.join(known)}.")
    for field in fields(NetworkOutputs):
        if field.default is MISSING and field.name not in manifest.outputs:
            raise ModelStoreError(f"{entry.folder} does not declare the output '{field.name}'.")
