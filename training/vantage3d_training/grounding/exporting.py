"""The grounders, their labeller and their word vectors as entries of a model store."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from vantage3d.language.lexicon import TOKENIZER_FILE, Lexicon
from vantage3d.runtime.models import NETWORKS, open_labeller, open_lexicon
from vantage3d.runtime.paper_inputs import PaperReader
from vantage3d.runtime.sessions import NETWORK, open_network
from vantage3d.runtime.store import Entry, Manifest, ModelStore, Runtime
from vantage3d.runtime.verdict import Calibration
from vantage3d_training.export.exportable import Exportable
from vantage3d_training.export.forms import network_files
from vantage3d_training.fitting import read_checkpoint
from vantage3d_training.grounding.calibration import calibrate, run_trials
from vantage3d_training.grounding.corpus import Corpus
from vantage3d_training.grounding.lexicon import ENCODER, read_files
from vantage3d_training.grounding.probes import exportable
from vantage3d_training.grounding.served import from_checkpoint, from_entry


def trained_networks(runs: Path) -> list[str]:
    return [name for name in NETWORKS if (runs / f"{name}.pt").exists()]


def export_grounders(runs: Path, set_aside: Corpus | None, store: ModelStore, runtime: Runtime = "onnx") -> None:
    """Put what `runs` holds into an empty store, calibrated on the set-aside rooms if there are enough."""
    about_text = Manifest(licence="Apache-2.0", data=f"word vectors of {ENCODER}", command="vantage3d train text")
    text = store.add("text", about_text, read_files(runs / "text"))
    lexicon, names = open_lexicon(text), trained_networks(runs)
    checkpoints = {name: read_checkpoint(runs / f"{name}.pt") for name in ("labeller", *names)}
    entries = {name: _add(store, name, checkpoint, lexicon, runtime) for name, checkpoint in checkpoints.items()}

    compact = {name: open_network(entries[name]) for name in names if "paper" not in checkpoints[name]}
    trials = (
        run_trials(set_aside, lexicon, open_labeller(entries["labeller"]), compact) if set_aside and compact else []
    )

    def calibration(model: str, networks: list[str]) -> dict[str, Any]:
        """Failing a new one, that of the model which was fine-tuned."""
        if trials and all(name in compact for name in networks):
            return asdict(calibrate(trials, networks))
        inherited = checkpoints[networks[0]].get("calibrations", {}).get(model)
        return inherited or asdict(Calibration(dict.fromkeys(networks, 1 / len(networks))))

    for name in names:
        config = {**entries[name].manifest.config, "text": text.checksum, "calibration": calibration(name, [name])}
        entries[name].amend(config=config)
    if len(names) > 1:
        ensemble = Manifest(
            licence=", ".join(sorted({checkpoints[name]["licence"] for name in names})),
            data=f"that of {' and '.join(names)}",
            command="vantage3d export",
            runtime=runtime,
            config={"calibration": calibration("ensemble", names)},
        )
        store.add("ensemble", ensemble, {})


def exportables(entry: Entry, store: ModelStore) -> dict[str, Exportable]:
    """The network of a grounder's or a labeller's entry, rebuilt from its ONNX file."""
    config = entry.manifest.config
    reader = PaperReader(config["paper"], entry.read(TOKENIZER_FILE)) if "paper" in config else None
    return {NETWORK: exportable(from_entry(entry), open_lexicon(store.entry("text")), reader)}


def _add(store: ModelStore, name: str, checkpoint: Mapping[str, Any], lexicon: Lexicon, runtime: Runtime) -> Entry:
    config, files, reader = {"network": checkpoint["config"], "steps_done": checkpoint["step"]}, {}, None
    if "paper" in checkpoint:
        config["paper"], files[TOKENIZER_FILE] = checkpoint["paper"], checkpoint["tokenizer"].encode()
        reader = PaperReader(config["paper"], files[TOKENIZER_FILE])
    network = exportable(from_checkpoint(name, checkpoint), lexicon, reader)
    manifest = Manifest(
        **{key: checkpoint[key] for key in ("licence", "data", "command", "seed")},
        runtime=runtime,
        inputs={key: list(shape) for key, shape in network.shapes.items()},
        config=config,
    )
    return store.add(name, manifest, files | network_files({NETWORK: network}, runtime))
