"""Going on from the weights of a model store."""

from pathlib import Path

from vantage3d.errors import InvalidInput
from vantage3d.runtime.models import MODELS, NETWORKS, open_labeller, open_lexicon
from vantage3d.runtime.store import ModelStore
from vantage3d_training.fitting import Schedule, write_checkpoint
from vantage3d_training.grounding import training
from vantage3d_training.grounding.corpus import Corpus
from vantage3d_training.grounding.lexicon import read_files, write_files
from vantage3d_training.grounding.served import ServedViewRefer, ServedVppNet, from_entry
from vantage3d_training.grounding.stream import Stream

RATE = 1e-3


def adopt_text_and_labeller(store: ModelStore, runs: Path) -> None:
    """Put the store's into `runs` as if they had been trained there, unless it has its own."""
    text, labeller = store.entry("text"), store.entry("labeller")
    if not (runs / "text").exists():
        write_files(runs / "text", {name: text.read(name) for name in text.manifest.checksums})
    if not (runs / "labeller.pt").exists():
        manifest = labeller.manifest
        described = manifest.model_dump(include={"licence", "data", "command", "seed"})
        weights = from_entry(labeller).network.state_dict()
        state = {"config": manifest.config["network"], "step": manifest.config["steps_done"], "model": weights}
        write_checkpoint(runs / "labeller.pt", described | state)


def finetune(
    store: ModelStore, corpus: Corpus, runs: Path, schedule: Schedule, *, batch_size: int, command: str, licence: str
) -> None:
    """Train the store's compact networks on. Their licence passes to the new weights, beside that of the data."""
    adopt_text_and_labeller(store, runs)
    text = store.entry("text")
    if any(content != text.read(name) for name, content in read_files(runs / "text").items()):
        raise InvalidInput(f"{runs} holds other word vectors than the store: choose another --runs folder.")
    labellers = [open_labeller(store.entry("labeller"))]
    stream = Stream(corpus, open_lexicon(text), labellers, batch_size=batch_size, seed=schedule.seed)
    calibrations = {name: store.entry(name).manifest.config["calibration"] for name in MODELS if name in store}
    for entry in [store.entry(name) for name in NETWORKS if name in store]:
        served, path = from_entry(entry), runs / f"{entry.name}.pt"
        description = {
            "command": f"{entry.manifest.command} && {command}",
            "data": f"{entry.manifest.data}; then {corpus.summary}",
            "licence": ", ".join(sorted({entry.manifest.licence, licence})),
            "calibrations": calibrations,
            "fine_tunes": entry.checksum,
        }
        if isinstance(served, ServedViewRefer):
            training.train_viewrefer(served.network.config, stream, schedule, path, description, served.network)
        elif isinstance(served, ServedVppNet):
            training.train_vppnet(served.network.config, stream, schedule, path, description, served.network)
        else:
            raise InvalidInput(f"{entry.folder} holds a `paper` network; only compact ones can be fine-tuned.")
