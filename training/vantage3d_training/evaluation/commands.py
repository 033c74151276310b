"""`vantage3d evaluate`: one subcommand for each benchmark."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from vantage3d import Grounder
from vantage3d.errors import InvalidInput
from vantage3d_training.evaluation import benchmarks, robustness
from vantage3d_training.evaluation.asking import Ask, InProcess, OverHttp
from vantage3d_training.evaluation.benchmarks import Figures, Split
from vantage3d_training.options import Data

Benchmark = Callable[[Split, Ask], Figures]

BENCHMARKS: dict[str, tuple[Benchmark, str]] = {
    "nr3d": (partial(benchmarks.referit, name="nr3d", predicted=False), "Nr3D with true labels; the heading."),
    "nr3d-predicted": (partial(benchmarks.referit, name="nr3d", predicted=True), "Nr3D with predicted labels."),
    "sr3d": (partial(benchmarks.referit, name="sr3d", predicted=False), "Sr3D with true labels."),
    "sr3d-predicted": (partial(benchmarks.referit, name="sr3d", predicted=True), "Sr3D with predicted labels."),
    "scanrefer": (benchmarks.scanrefer, "ScanRefer on detected boxes."),
    "location": (benchmarks.location, "The speaker's place, against ScanRefer's cameras."),
    "found": (benchmarks.found, "`found` with and without the target's kind."),
    "found-predicted": (partial(benchmarks.found, predicted=True), "The same with predicted labels."),
    "found-synonyms": (partial(benchmarks.found, synonyms=True), "The same with another word for the target."),
    "end-to-end": (benchmarks.end_to_end, "From raw points to a box."),
    "known-pose": (robustness.known_pose, "Left and right from a given pose."),
    "invariance": (robustness.invariance, "The same answer in a turned, moved and shuffled room."),
    "partial-map": (robustness.partial_map, "A handful of objects, with no walls or colours."),
    "wording": (robustness.wording, "Synonyms, typos and commands."),
}


def evaluate(
    context: typer.Context,
    data: Data,
    model: Annotated[str | None, typer.Option(help="By default the best in the store.")] = None,
    model_store: Annotated[Path | None, typer.Option(help="By default the shipped models.")] = None,
    url: Annotated[str | None, typer.Option(help="Ask a running server's POST /ground.")] = None,
    set_aside: Annotated[bool, typer.Option(help="Use the set-aside training rooms, as any tuning must.")] = False,
    every: Annotated[int, typer.Option(min=1, help="Take one utterance in so many.")] = 1,
    record: Annotated[bool, typer.Option(help="Write the accuracy into the model's manifest.")] = False,
) -> None:
    """Print the figures of the benchmark that the subcommand names, as one line of JSON."""
    name = str(context.info_name)
    if record and (set_aside or every > 1):
        raise InvalidInput("--record takes whole test sets only: leave out --set-aside and --every.")
    if url and name == "end-to-end":
        raise InvalidInput("end-to-end runs in process only: leave out --url.")
    with Grounder(**({"model_store": model_store} if model_store else {})) as grounder:
        ask: Ask = OverHttp(url, model) if url else InProcess(grounder, model)
        figures = BENCHMARKS[name][0](Split(data, set_aside, every), ask)
        used = model or grounder.models().default
        typer.echo(json.dumps({"benchmark": name, "model": used, **figures}))
        if record:
            headline = {f"{name} {key}": value for key, value in figures.items() if key.startswith("accuracy")}
            grounder.loaded.store.entry(used).record_accuracy(headline)
