"""The commands that train the grounders and the labeller, and that write VPP-Net's synthetic samples."""

import shlex
from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated, TypeVar

import torch
import typer
from pydantic import TypeAdapter

from vantage3d.errors import InvalidInput
from vantage3d_training.fitting import Schedule
from vantage3d_training.grounding import labelling, training
from vantage3d_training.grounding.corpus import Corpus
from vantage3d_training.grounding.lexicon import build_lexicon, load_lexicon
from vantage3d_training.grounding.stream import Stream
from vantage3d_training.models.viewrefer import ViewReferConfig
from vantage3d_training.models.vppnet import VppNetConfig
from vantage3d_training.options import RUNS, Data, Runs, Seed, Steps, Threads
from vantage3d_training.synthesis.viewpoints import write_viewpoints

BatchSize = Annotated[int, typer.Option(min=1)]
Overrides = Annotated[list[str] | None, typer.Option("--set", help="A field of the config, such as multi_view=false.")]

Config = TypeVar("Config", ViewReferConfig, VppNetConfig)


def train_text(data: Data, runs: Runs = RUNS) -> None:
    """Build the word vectors that the grounders share. Downloads MiniLM once."""
    corpus = Corpus.read(data)
    texts = [said.text for said in (*corpus.nr3d, *corpus.sr3d, *corpus.scanrefer)]
    build_lexicon(texts, {name for scan in corpus.scans for name in scan.names}, runs / "text")


def train_labeller(data: Data, runs: Runs = RUNS, steps: Steps = 2100, seed: Seed = 0, threads: Threads = 1) -> None:
    """Train the network that corrects unsure labels and fills in missing ones."""
    torch.set_num_threads(threads)
    corpus, schedule = Corpus.read(data), Schedule(steps, rate=4e-3, weight_decay=0.4, seed=seed)
    description = {
        "command": f"vantage3d train labeller --steps {steps} --seed {seed}",
        "data": f"object tables of {len(corpus.rooms)} scans",
    }
    labelling.train_labellers(corpus.scans, runs, schedule, description)


def train_viewrefer(
    data: Data,
    runs: Runs = RUNS,
    steps: Steps = 5000,
    batch_size: BatchSize = 96,
    seed: Seed = 0,
    threads: Threads = 1,
    overrides: Overrides = None,
) -> None:
    """Train ViewRefer. Needs `train text` and `train labeller` first."""
    config = _configured(ViewReferConfig(), overrides)
    stream, description = _start("viewrefer", data, runs, steps, batch_size, seed, threads, overrides)
    training.train_viewrefer(config, stream, Schedule(steps, seed=seed), runs / "viewrefer.pt", description)


def train_vppnet(
    data: Data,
    runs: Runs = RUNS,
    steps: Steps = 5000,
    batch_size: BatchSize = 96,
    seed: Seed = 1,
    threads: Threads = 1,
    overrides: Overrides = None,
) -> None:
    """Train VPP-Net. Needs `train text` and `train labeller` first."""
    config = _configured(VppNetConfig(), overrides)
    stream, description = _start("vppnet", data, runs, steps, batch_size, seed, threads, overrides)
    training.train_vppnet(config, stream, Schedule(steps, seed=seed), runs / "vppnet.pt", description)


def synthesize_viewpoints(
    data: Data,
    to: Annotated[Path, typer.Option(help="The JSON lines file to write.")] = RUNS / "viewpoints.jsonl",
    per_scan: Annotated[int, typer.Option(min=1, help="Viewpoints drawn in each scan.")] = 75,
    seed: Seed = 0,
) -> None:
    """Write VPP-Net's synthetic sentences with the viewpoints from which each is true. Training draws its own."""
    written = write_viewpoints(list(Corpus.read(data).rooms.values()), to, per_scan=per_scan, seed=seed)
    typer.echo(f"{written} samples in {to}")


def _configured(config: Config, overrides: list[str] | None) -> Config:
    names = [field.name for field in fields(config)]
    for override in overrides or []:
        name, _, text = override.partition("=")
        if name not in names:
            raise InvalidInput(f"--set {override}: the config's fields are {', '.join(names)}.")
        kind = type(getattr(config, name))
        try:
            config = replace(config, **{name: TypeAdapter(kind).validate_strings(text)})
        except ValueError:
            raise InvalidInput(f"--set {override}: {name} takes a value of type {kind.__name__}.") from None
    return config


def _start(
    name: str, data: Path, runs: Path, steps: int, batch_size: int, seed: int, threads: int, overrides: list[str] | None
) -> tuple[Stream, dict[str, str]]:
    torch.set_num_threads(threads)
    corpus = Corpus.read(data)
    command = f"vantage3d train {name} --steps {steps} --batch-size {batch_size} --seed {seed}"
    description = {
        "command": command + "".join(f" --set {shlex.quote(override)}" for override in overrides or []),
        "data": f"object tables of {len(corpus.rooms)} scans; {len(corpus.nr3d)} Nr3D, {len(corpus.sr3d)} Sr3D and "
        f"{len(corpus.scanrefer)} ScanRefer utterances; generated sentences",
    }
    return Stream(corpus, load_lexicon(runs / "text"), runs, batch_size=batch_size, seed=seed), description
