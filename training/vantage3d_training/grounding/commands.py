"""The commands that train the grounders and the labeller."""

import json
import shlex
from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import torch
import typer
from pydantic import TypeAdapter, ValidationError

from vantage3d.errors import InvalidInput
from vantage3d_training.data.folders import licence_of
from vantage3d_training.evaluation.benchmarks import Split
from vantage3d_training.fitting import Schedule
from vantage3d_training.grounding import finetuning, labelling, training
from vantage3d_training.grounding.ablations import TABLES, Ablation
from vantage3d_training.grounding.corpus import Corpus
from vantage3d_training.grounding.lexicon import build_lexicon, load_lexicon
from vantage3d_training.grounding.paper import training as paper
from vantage3d_training.grounding.paper.viewrefer import PaperViewReferConfig
from vantage3d_training.grounding.paper.vppnet import PaperVppNetConfig
from vantage3d_training.grounding.stream import Stream
from vantage3d_training.models.viewrefer import ViewReferConfig
from vantage3d_training.models.vppnet import VppNetConfig
from vantage3d_training.options import RUNS, Data, Runs, Seed, Steps, Store, Threads, store_at

STEPS = 9000
BATCH_SIZE = 80

BatchSize = Annotated[int, typer.Option(min=1, help="Samples a step, in each process.")]
Config = TypeVar("Config", ViewReferConfig, VppNetConfig, PaperViewReferConfig, PaperVppNetConfig)


def train_text(data: Data, runs: Runs = RUNS) -> None:
    """Build the word vectors that the grounders share. Downloads MiniLM once."""
    if (runs / "text").exists():
        typer.echo(f"{runs / 'text'} is there already. It stays, since checkpoints depend on it.")
        return
    corpus = Corpus.read(data)
    build_lexicon([said.text for said in corpus.utterances], corpus.classes, runs / "text")


def train_labeller(data: Data, runs: Runs = RUNS, steps: Steps = 2100, seed: Seed = 0, threads: Threads = 1) -> None:
    """Train the network that corrects unsure labels and fills in missing ones."""
    torch.set_num_threads(threads)
    corpus, schedule = Corpus.read(data), Schedule(steps, rate=4e-3, weight_decay=0.4, seed=seed)
    description = {
        "command": f"vantage3d train labeller --steps {steps} --seed {seed}",
        "data": f"object tables of {len(corpus.rooms)} scans",
        "licence": licence_of(data),
    }
    labelling.train_labellers(corpus.scans, runs, schedule, description)


def train_grounder(
    context: typer.Context,
    data: Data,
    runs: Runs = RUNS,
    config: Annotated[Literal["compact", "paper"], typer.Option(help="On object tables, or on points.")] = "compact",
    steps: Annotated[int | None, typer.Option(min=1, help="By default as shipped, or the paper's epochs.")] = None,
    batch_size: Annotated[int | None, typer.Option(min=1, help=f"By default {BATCH_SIZE}, or the paper's.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="By default 0 for ViewRefer and 1 for VPP-Net.")] = None,
    threads: Threads = 1,
    overrides: Annotated[list[str] | None, typer.Option("--set", help="A config field: multi_view=false.")] = None,
    expansions: Annotated[Path | None, typer.Option(help="An LLM's texts, from `synthesize expansions`.")] = None,
    overfit: Annotated[int | None, typer.Option(min=1, help="Learn only so many samples (paper only).")] = None,
) -> None:
    """Train the network that the subcommand names."""
    torch.set_num_threads(threads)
    name, overrides = str(context.info_name), overrides or []
    is_viewrefer, path = name == "viewrefer", runs / f"{name}.pt"
    seed = int(not is_viewrefer) if seed is None else seed
    if config == "compact":
        if overfit:
            raise InvalidInput("--overfit goes with --config paper.")
        steps, batch_size = steps or STEPS, batch_size or BATCH_SIZE
    options = {"config": config, "steps": steps, "batch-size": batch_size, "seed": seed, "overfit": overfit}
    words = [f"--{option} {value}" for option, value in options.items() if value is not None]
    words += [f"--set {shlex.quote(override)}" for override in overrides] + ["--expansions FILE"] * bool(expansions)
    corpus = Corpus.read(data, expansions=expansions)
    description = {
        "command": f"vantage3d train {name} {' '.join(words)}",
        "data": corpus.summary,
        "licence": licence_of(data),
    }

    if config == "paper":
        finetuning.adopt_text_and_labeller(store_at(None), runs)
        lexicon = load_lexicon(runs / "text")
        run = paper.PaperRun(
            corpus, data, lexicon, path, description, steps, batch_size or paper.BATCH_SIZE, seed, overfit
        )
        if is_viewrefer:
            paper.train_paper_viewrefer(_configured(PaperViewReferConfig(), overrides), run)
        else:
            paper.train_paper_vppnet(_configured(PaperVppNetConfig(), overrides), run)
        return
    stream, schedule = _stream(corpus, runs, batch_size or BATCH_SIZE, seed), Schedule(steps or STEPS, seed=seed)
    if is_viewrefer:
        training.train_viewrefer(_configured(ViewReferConfig(), overrides), stream, schedule, path, description)
    else:
        training.train_vppnet(_configured(VppNetConfig(), overrides), stream, schedule, path, description)


def finetune(
    data: Data,
    runs: Runs = RUNS / "finetune",
    model_store: Store = None,
    steps: Steps = 200,
    batch_size: BatchSize = 48,
    seed: Seed = 0,
    threads: Threads = 1,
) -> None:
    """Teach trained models your own rooms and words."""
    torch.set_num_threads(threads)
    command = f"vantage3d train finetune --steps {steps} --batch-size {batch_size} --seed {seed}"
    schedule, corpus = Schedule(steps, finetuning.RATE, weight_decay=0, seed=seed), Corpus.read(data)
    finetuning.finetune(
        store_at(model_store), corpus, runs, schedule, batch_size=batch_size, command=command, licence=licence_of(data)
    )


def train_ablations(
    data: Data,
    runs: Runs = RUNS,
    tables: Annotated[list[int] | None, typer.Option("--table", min=3, max=5, help="By default all three.")] = None,
    steps: Steps = 2000,
    batch_size: BatchSize = BATCH_SIZE,
    every: Annotated[int, typer.Option(min=1, help="Evaluate on one utterance in so many.")] = 1,
    threads: Threads = 1,
) -> None:
    """Train and measure the rows of ViewRefer's Tables 3 and 4 and VPP-Net's Table 5: a line of JSON each."""
    torch.set_num_threads(threads)
    corpus = Corpus.read(data)
    description = {"command": "vantage3d train ablations", "data": corpus.summary, "licence": licence_of(data)}
    ablation = Ablation(
        runs,
        lambda seed: _stream(corpus, runs, batch_size, seed),
        steps,
        batch_size,
        Split(data, every=every),
        description,
    )
    for table in tables or TABLES:
        for row in ablation.rows(table):
            typer.echo(json.dumps(row))


def _configured(config: Config, overrides: list[str]) -> Config:
    kinds: dict[str, Any] = {field.name: field.type for field in fields(config)}
    for override in overrides:
        name, _, text = override.partition("=")
        if name not in kinds:
            raise InvalidInput(f"--set {override}: the config's fields are {', '.join(kinds)}.")
        try:
            config = replace(config, **{name: TypeAdapter(kinds[name]).validate_strings(text)})
        except ValidationError as error:
            raise InvalidInput(f"--set {override}: {error.errors()[0]['msg']}.") from None
    return config


def _stream(corpus: Corpus, runs: Path, batch_size: int, seed: int) -> Stream:
    return Stream(corpus, load_lexicon(runs / "text"), labelling.fold_labellers(runs), batch_size=batch_size, seed=seed)
