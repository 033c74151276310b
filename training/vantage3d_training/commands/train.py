"""`vantage3d train`."""

import json
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Generic, Literal

import torch
import typer

from vantage3d.errors import InvalidInput
from vantage3d_training import adapting, finetuning
from vantage3d_training.ablations import TABLES, Ablation
from vantage3d_training.commands.options import (
    RUNS,
    Catalogues,
    Data,
    Fold,
    OptionalData,
    Runs,
    Seed,
    Steps,
    Store,
    Threads,
    store_at,
)
from vantage3d_training.data.commands import read_commands
from vantage3d_training.data.corpus import Corpus
from vantage3d_training.data.folders import licence_of
from vantage3d_training.engine.checkpoints import Provenance
from vantage3d_training.engine.recipes import AnyRecipe, as_json, overridden
from vantage3d_training.evaluation.benchmarks import Split
from vantage3d_training.models.architecture import GrounderRun
from vantage3d_training.models.decider.recipe import DeciderRecipe
from vantage3d_training.models.decider.training import gather_trials, learned_from, train_decider
from vantage3d_training.models.detector.recipe import RECIPES as DETECTOR_RECIPES
from vantage3d_training.models.detector.training import train_detector
from vantage3d_training.models.labeller.recipe import LabellerRecipe
from vantage3d_training.models.labeller.training import train_labellers
from vantage3d_training.models.linker.recipe import LinkerRecipe
from vantage3d_training.models.linker.training import train_linker
from vantage3d_training.models.reader.recipe import ReaderRecipe
from vantage3d_training.models.reader.training import train_reader
from vantage3d_training.models.registry import architectures
from vantage3d_training.models.room_prior.training import train_room_prior
from vantage3d_training.models.text.training import build_lexicon, load_lexicon
from vantage3d_training.publishing.store import undecided_model
from vantage3d_training.synthesis.rooms.meshes import DEBIAN_CATALOGUES

app = typer.Typer(no_args_is_help=True, help="Train a model, or go on from its checkpoint.")

OwnSteps = Annotated[int | None, typer.Option(min=1, help="The length of the whole run; by default the recipe's.")]
OwnSeed = Annotated[int | None, typer.Option(min=0, help="By default the recipe's.")]
BatchSize = Annotated[int, typer.Option(min=1, help="Samples a step, in each process.")]
Overrides = Annotated[list[str] | None, typer.Option("--set", help="A field of the recipe: multi_view=false.")]
PrintRecipe = Annotated[bool, typer.Option("--print-recipe", help="Print every field as JSON, and train nothing.")]
Workers = Annotated[
    int | None, typer.Option(min=0, help="Processes that make samples (not on Windows); by default none on a CPU.")
]


@app.command()
def text(data: Data, runs: Runs = RUNS) -> None:
    """Build the word vectors that the grounders share. Downloads MiniLM once."""
    if (runs / "text").exists():
        typer.echo(f"{runs / 'text'} is there already. It stays, since checkpoints depend on it.")
        return
    corpus = Corpus.read(data)
    build_lexicon([said.text for said in corpus.utterances], corpus.classes, runs / "text")


@dataclass(frozen=True)
class _Job(Generic[AnyRecipe]):
    """One stage's training, as its command's options describe it."""

    recipe: AnyRecipe
    command: str
    data: Path
    runs: Path
    workers: int | None

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus.read(self.data)

    @cached_property
    def set_aside(self) -> Corpus:
        return Corpus.read(self.data, set_aside=True)

    def provenance(self, learned_from: str) -> Provenance:
        return Provenance(command=self.command, data=learned_from, licence=licence_of(self.data))


def _stage(default: AnyRecipe) -> Callable[[Callable[[_Job[AnyRecipe]], None]], Callable[..., None]]:
    """Makes a function a subcommand with the options that all stages have."""

    def register(train: Callable[[_Job[AnyRecipe]], None]) -> Callable[..., None]:
        @app.command(train.__name__, help=train.__doc__)
        def command(
            data: Data,
            runs: Runs = RUNS,
            steps: OwnSteps = None,
            seed: OwnSeed = None,
            threads: Threads = 1,
            workers: Workers = None,
            overrides: Overrides = None,
            print_recipe: PrintRecipe = False,
        ) -> None:
            torch.set_num_threads(threads)
            recipe, options = _configured(default, overrides, print_recipe, steps=steps, seed=seed)
            train(_Job(recipe, f"vantage3d train {train.__name__} {options}", data, runs, workers))

        return command

    return register


@_stage(LabellerRecipe())
def labeller(job: _Job[LabellerRecipe]) -> None:
    """Train the network that corrects unsure labels and fills in missing ones."""
    provenance = job.provenance(f"object tables of {len(job.corpus.scans)} scans")
    train_labellers(job.recipe, job.corpus.scans, job.set_aside.scans, job.runs, provenance, job.workers)


@_stage(ReaderRecipe())
def reader(job: _Job[ReaderRecipe]) -> None:
    """Train the network that finds a sentence's mentions, their roles and their relations. Downloads MiniLM once."""
    commands = read_commands(job.data)
    count = len(job.corpus.utterances) + len(commands)
    provenance = job.provenance(f"{count} utterances, and requests generated from model-written text")
    train_reader(job.recipe, job.corpus, job.set_aside, commands, job.runs, provenance, job.workers)


@_stage(LinkerRecipe())
def linker(job: _Job[LinkerRecipe]) -> None:
    """Train the network that ties names to labels, with the word vectors in RUNS, or else with the shipped ones."""
    count = len(job.corpus.rooms)
    provenance = job.provenance(f"model-written tables of nouns, and the labels and linked phrases of {count} scans")
    finetuning.adopt_text_and_labeller(store_at(None), job.runs)
    train_linker(job.recipe, job.corpus, load_lexicon(job.runs / "text"), job.runs, provenance, job.workers)


@_stage(DeciderRecipe())
def decider(job: _Job[DeciderRecipe]) -> None:
    """Train the network that decides the status, behind the other networks in RUNS, or else behind the shipped ones."""
    finetuning.adopt_text_and_labeller(store_at(None), job.runs)
    finetuning.adopt_interpreter(store_at(None), job.runs)
    model = undecided_model(job.runs, store_at(None), job.data)
    gathered = gather_trials(job.recipe, model, job.corpus, job.set_aside, job.workers)
    train_decider(job.recipe, gathered, job.runs, job.provenance(learned_from(job.set_aside)))


@app.command()
def grounding(
    context: typer.Context, data: Data, runs: Runs = RUNS, threads: Threads = 1, workers: Workers = None
) -> None:
    """Train all that grounds a sentence, by the shipped recipe: text, labeller, reasoner, reader, linker, decider."""
    text(data, runs)
    labeller(data, runs, threads=threads, workers=workers)
    grounder(typer.Context(context.command, info_name="reasoner"), data, runs, threads=threads, workers=workers)
    for stage in reader, linker, decider:
        stage(data, runs, threads=threads, workers=workers)


def grounder(
    context: typer.Context,
    data: Data,
    runs: Runs = RUNS,
    config: Annotated[str, typer.Option(help="compact, on object tables; or paper, on points.")] = "compact",
    steps: OwnSteps = None,
    batch_size: Annotated[int | None, typer.Option(min=1, help="In each process; by default the recipe's.")] = None,
    seed: OwnSeed = None,
    threads: Threads = 1,
    workers: Workers = None,
    overrides: Overrides = None,
    print_recipe: PrintRecipe = False,
    expansions: Annotated[Path | None, typer.Option(help="An LLM's texts, from `synthesize expansions`.")] = None,
    overfit: Annotated[int | None, typer.Option(min=1, help="Learn only so many samples (paper only).")] = None,
) -> None:
    """Train this grounder, with the word vectors and labeller in RUNS, or else with the shipped ones."""
    torch.set_num_threads(threads)
    name = str(context.info_name)
    by_config = {each.configuration: each for each in architectures().values() if each.model == name}
    if config not in by_config:
        raise InvalidInput(f"--config {config}: {name} has {', '.join(by_config)}.")
    architecture = by_config[config]
    overrides = [*(overrides or ()), *([f"overfit={overfit}"] if overfit else [])]
    recipe, options = _configured(
        architecture.recipe, overrides, print_recipe, steps=steps, batch_size=batch_size, seed=seed
    )
    corpus = Corpus.read(data, expansions=expansions)
    provenance = Provenance(
        command=f"vantage3d train {name} --config {config} {options}" + " --expansions FILE" * bool(expansions),
        data=corpus.summary,
        licence=licence_of(data),
    )
    finetuning.adopt_text_and_labeller(store_at(None), runs)
    set_aside = Corpus.read(data, set_aside=True)
    architecture.train(recipe, GrounderRun(architecture, runs, data, corpus, set_aside, provenance, workers))


for _name in sorted({each.model for each in architectures().values()}):
    app.command(_name)(grounder)


@app.command()
def detector(
    data: OptionalData = None,
    rooms: Annotated[list[Path] | None, typer.Option(help="A folder of generated rooms. May be repeated.")] = None,
    runs: Runs = RUNS,
    config: Annotated[Literal["compact", "large"], typer.Option(help="large needs a GPU, and is untried.")] = "compact",
    cache: Annotated[Path | None, typer.Option(help="Where scans are kept as patches; by default in RUNS.")] = None,
    steps: OwnSteps = None,
    seed: OwnSeed = None,
    threads: Threads = 1,
    workers: Workers = None,
    overrides: Overrides = None,
    print_recipe: PrintRecipe = False,
    fold: Fold = 0,
) -> None:
    """Train the detector on the data folder's scans and on generated rooms."""
    torch.set_num_threads(threads)
    overrides = [*(overrides or ()), *([f"fold={fold}"] if fold else [])]
    recipe, options = _configured(DETECTOR_RECIPES[config], overrides, print_recipe, steps=steps, seed=seed)
    train_detector(
        recipe, data, rooms or [], runs, options=f"--config {config} {options}", cache=cache, workers=workers
    )


@app.command()
def room_prior(
    data: Data,
    rooms: Annotated[Path, typer.Option(help="A folder of generated rooms.")] = RUNS / "rooms",
    to: Annotated[Path, typer.Option(help="The weights to write.")] = RUNS / "room_prior.npz",
    fold: Fold = 0,
) -> None:
    """Train the network that tells up, scale and storeys, and print how it does on held-out rooms."""
    torch.set_num_threads(1)
    to.parent.mkdir(parents=True, exist_ok=True)
    for line in train_room_prior(data, rooms, to, fold):
        typer.echo(json.dumps(line))


@app.command()
def finetune(
    data: Data,
    runs: Runs = RUNS / "finetune",
    model_store: Store = None,
    steps: Steps = finetuning.SCHEDULE.steps,
    batch_size: BatchSize = finetuning.SCHEDULE.batch_size,
    seed: Seed = 0,
    threads: Threads = 1,
    workers: Workers = None,
    overrides: Overrides = None,
) -> None:
    """Teach trained models your own rooms and words."""
    torch.set_num_threads(threads)
    given = {"steps": steps, "batch_size": batch_size, "seed": seed}
    schedule = replace(finetuning.SCHEDULE, steps=steps, batch_size=batch_size, seed=seed)
    command = f"vantage3d train finetune {_options(given, overrides or [])}"
    store = store_at(model_store)
    finetuning.finetune(store, data, runs, schedule, command=command, overrides=overrides or [], workers=workers)


@app.command()
def adapt(
    data: Data,
    runs: Runs = RUNS / "adapt",
    model_store: Store = None,
    steps: OwnSteps = None,
    catalogues: Catalogues = DEBIAN_CATALOGUES,
    threads: Threads = 1,
    workers: Workers = None,
    overrides: Overrides = None,
    print_recipe: PrintRecipe = False,
) -> None:
    """Teach a store's grounder to choose among what its own detector finds."""
    torch.set_num_threads(threads)
    recipe, options = _configured(adapting.AdaptRecipe(), overrides, print_recipe, steps=steps)
    command = f"vantage3d train adapt {options}"
    adapting.adapt(store_at(model_store), data, runs, recipe, catalogues=catalogues, command=command, workers=workers)


@app.command()
def ablations(
    data: Data,
    runs: Runs = RUNS,
    tables: Annotated[list[int] | None, typer.Option("--table", min=3, max=5, help="By default all three.")] = None,
    steps: Steps = 2000,
    batch_size: BatchSize = 80,
    every: Annotated[int, typer.Option(min=1, help="Evaluate on one utterance in so many.")] = 1,
    threads: Threads = 1,
) -> None:
    """Train and measure the rows of ViewRefer's Tables 3 and 4 and VPP-Net's Table 5: a line of JSON each."""
    torch.set_num_threads(threads)
    ablation = Ablation(runs, Split(data, every=every), steps, batch_size)
    for table in tables or TABLES:
        for row in ablation.rows(table):
            typer.echo(json.dumps(row))


def _configured(
    recipe: AnyRecipe, overrides: Sequence[str] | None, print_only: bool, **schedule: Any
) -> tuple[AnyRecipe, str]:
    """The recipe as the options change it, and the options that would do so again."""
    given = {name: value for name, value in schedule.items() if value is not None}
    recipe = overridden(replace(recipe, schedule=replace(recipe.schedule, **given)), overrides or ())
    if print_only:
        typer.echo(json.dumps(as_json(recipe), indent=2))
        raise typer.Exit
    stated = {name: getattr(recipe.schedule, name) for name in schedule if name != "steps" or recipe.schedule.steps}
    return recipe, _options(stated, overrides or ())


def _options(schedule: dict[str, int], overrides: Sequence[str]) -> str:
    words = [f"--{name.replace('_', '-')} {value}" for name, value in schedule.items()]
    return " ".join(words + [f"--set {shlex.quote(override)}" for override in overrides])
