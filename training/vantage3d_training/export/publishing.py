"""`vantage3d export`: a whole model store, from checkpoints where there are some and from another store elsewhere."""

import tempfile
from pathlib import Path

from vantage3d.errors import InvalidInput
from vantage3d.runtime.models import MODELS, NETWORKS
from vantage3d.runtime.sessions import open_network
from vantage3d.runtime.store import Entry, ModelStore, Runtime
from vantage3d.scene.detector import NAME as DETECTOR
from vantage3d_training.detection import exporting as detection
from vantage3d_training.detection.training import CHECKPOINT as DETECTOR_CHECKPOINT
from vantage3d_training.export.forms import network_files
from vantage3d_training.grounding import exporting as grounding
from vantage3d_training.grounding.corpus import Corpus

_GROUNDING = ("text", "labeller", *NETWORKS, "ensemble")


def has_checkpoints(runs: Path) -> bool:
    return bool(grounding.trained_networks(runs)) or (runs / DETECTOR_CHECKPOINT).exists()


def export_store(target: ModelStore, runs: Path, base: ModelStore, data: Path | None, runtime: Runtime) -> list[Entry]:
    """Add to `target` the entries that differ from its own, and return them. Nothing is added unless all pass.

    What `runs` has not trained and `target` lacks comes from `base`. Grounders come from one place together, because
    they must share their word vectors.
    """
    with tempfile.TemporaryDirectory() as folder:
        staged, sources = ModelStore(Path(folder)), dict[str, ModelStore]()
        if grounding.trained_networks(runs):
            grounding.export_grounders(runs, Corpus.read(data, set_aside=True) if data else None, staged, runtime)
            _refuse_leftovers(target, staged)
        if (runs / DETECTOR_CHECKPOINT).exists():
            detection.export_detector(runs, staged)
        for names in (_GROUNDING, (DETECTOR,)):
            source = next((store for store in (staged, target) if names[0] in store), base)
            sources |= {name: source for name in names if name in source}
        contents = {name: _in_form(source.entry(name), source, runtime) for name, source in sources.items()}
        added = []
        for name, files in contents.items():
            manifest = sources[name].entry(name).manifest
            if name != "text" and manifest.runtime != runtime:
                manifest = manifest.model_copy(update={"runtime": runtime, "accuracy": {}})
            if name not in target or not target.entry(name).holds(manifest, files):
                added.append(target.add(name, manifest, files))
        return added


def _refuse_leftovers(target: ModelStore, staged: ModelStore) -> None:
    if leftovers := [name for name in MODELS if name in target and name not in staged]:
        raise InvalidInput(
            f"{target.root} holds {' and '.join(leftovers)}, which would not go with the new weights: "
            "train both networks, or export to a new folder."
        )


def _in_form(entry: Entry, store: ModelStore, runtime: Runtime) -> dict[str, bytes]:
    files = {filename: entry.read(filename) for filename in entry.manifest.checksums}
    if entry.manifest.runtime == runtime or entry.name in ("text", "ensemble"):
        return files
    if runtime == "onnx":
        raise InvalidInput(f"{entry.folder} holds TorchScript, from which ONNX cannot be made: export to a new folder.")
    networks = detection.exportables(entry) if entry.name == DETECTOR else grounding.exportables(entry, store)
    for filename, network in networks.items():
        network.check(open_network(entry, filename), "ONNX")  # that every weight came back
    return {name: content for name, content in files.items() if name not in networks} | network_files(networks, runtime)
