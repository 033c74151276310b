"""`vantage3d evaluate`: one subcommand for each benchmark."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from vantage3d import Grounder
from vantage3d.errors import InvalidInput
from vantage3d_training.commands.options import RUNS, Data, Fold, Store, store_at
from vantage3d_training.evaluation import benchmarks, cases, robustness, styles
from vantage3d_training.evaluation.asking import Ask, InProcess, OverHttp
from vantage3d_training.evaluation.benchmarks import Figures, Split
from vantage3d_training.evaluation.detector import ScanSplit, evaluate_detector
from vantage3d_training.evaluation.predictions import Recording, write_lines
from vantage3d_training.evaluation.report import write_report
from vantage3d_training.evaluation.view_scores import scores_of_the_true_view, view_scores_by_block

app = typer.Typer(no_args_is_help=True, help="Measure exported models through the public pipeline.")

Benchmark = Callable[[Split, Ask], Figures]

BENCHMARKS: dict[str, tuple[Benchmark, str]] = {
    "nr3d": (partial(benchmarks.referit, name="nr3d", predicted=False), "Nr3D with true labels; the heading."),
    "nr3d-predicted": (partial(benchmarks.referit, name="nr3d", predicted=True), "Nr3D with predicted labels."),
    "sr3d": (partial(benchmarks.referit, name="sr3d", predicted=False), "Sr3D with true labels."),
    "sr3d-predicted": (partial(benchmarks.referit, name="sr3d", predicted=True), "Sr3D with predicted labels."),
    "scanrefer": (benchmarks.scanrefer, "ScanRefer on detected boxes."),
    "location": (benchmarks.location, "ScanRefer on true boxes; the speaker's place, against its cameras."),
    "requests": (cases.requests, "Chatty requests to a robot, with their status."),
    "commands": (cases.commands, "The same for sentences/commands_dev.json."),
    "locate3d": (partial(styles.one_target, name="locate3d"), "Terse sentences, in other words than the labels."),
    "beacon3d": (styles.beacon3d, "Sentences that several objects may fit."),
    "anywhere3d": (partial(styles.one_target, name="anywhere3d"), "Sizes, shapes and distances."),
    "descriptions": (styles.descriptions, "Whether a rival's description, sent back, finds it."),
    "found": (benchmarks.found, "`found` with and without the target's kind."),
    "found-predicted": (partial(benchmarks.found, predicted=True), "The same with predicted labels."),
    "found-synonyms": (partial(benchmarks.found, synonyms=True), "The same with another word for the target."),
    "end-to-end": (benchmarks.end_to_end, "From raw points to a box."),
    "sentences": (benchmarks.sentences, "Your own sentences about your own rooms."),
    "known-pose": (robustness.known_pose, "Left and right from a given pose."),
    "invariance": (robustness.invariance, "The same answer in a turned, moved and shuffled room."),
    "partial-map": (robustness.partial_map, "A handful of objects, with no walls or colours."),
    "wording": (robustness.wording, "Synonyms, typos and commands."),
}


SetAside = Annotated[bool, typer.Option(help="Use the set-aside training rooms, as any tuning must.")]
Every = Annotated[int, typer.Option(min=1, help="Take one utterance in so many.")]


def evaluate(
    context: typer.Context,
    data: Data,
    model: Annotated[str | None, typer.Option(help="By default the best in the store.")] = None,
    model_store: Store = None,
    url: Annotated[str | None, typer.Option(help="Ask a running server's POST /ground.")] = None,
    set_aside: SetAside = False,
    every: Every = 1,
    report: Annotated[Path | None, typer.Option(help="The HTML report; by default runs/reports/NAME.html.")] = None,
    predictions: Annotated[Path | None, typer.Option(help="Write every answer, as JSON lines.")] = None,
    against: Annotated[Path | None, typer.Option(exists=True, help="Compare with earlier --predictions.")] = None,
    record: Annotated[bool, typer.Option(help="Write the accuracy into the model's manifest.")] = False,
) -> None:
    """Print the figures of the benchmark that the subcommand names, as one line of JSON."""
    name, split = str(context.info_name), Split(data, set_aside, every)
    if record and (set_aside or every > 1):
        raise InvalidInput("--record takes whole test sets only: leave out --set-aside and --every.")
    if url and name == "end-to-end":
        raise InvalidInput("end-to-end runs in process only: leave out --url.")
    with Grounder(model_store=model_store) as grounder:
        recording = Recording(OverHttp(url, model, grounder.settings.api_key) if url else InProcess(grounder, model))
        figures = BENCHMARKS[name][0](split, recording)
    if not recording.answers:
        raise InvalidInput(f"{data} has no utterance for this benchmark.")
    if against:
        figures["same_object"] = recording.agreement(against)
    used = recording.answers[0].model.name
    typer.echo(json.dumps({"benchmark": name, "model": used, **figures}))
    if predictions:
        write_lines(predictions, recording.lines(split.trials))
    if record:
        headline = {f"{name}/{key}": value for key, value in figures.items() if key.startswith("accuracy")}
        store_at(model_store).entry(used).record_accuracy(headline)
    write_report(report or RUNS / "reports" / f"{name}.html", f"{name}: {used}", figures, split.trials)


for _name, (_, _help) in BENCHMARKS.items():
    app.command(_name, help=_help)(evaluate)


@app.command()
def view_scores(
    data: Data,
    to: Annotated[Path, typer.Option(help="The JSON lines file to write.")] = RUNS / "view-scores.jsonl",
    model_store: Store = None,
    set_aside: SetAside = False,
    every: Every = 1,
) -> None:
    """ViewRefer's view scores after each block (its Figure 5), for Nr3D's utterances that have one true heading."""
    utterances = [said for said in Split(data, set_aside).referit("nr3d") if len(said.headings) == 1][::every]
    with Grounder(model_store=model_store) as grounder:
        lines = list(view_scores_by_block(grounder, utterances, data / "scans" / ("train" if set_aside else "dev")))
    write_lines(to, lines)
    *by_block, final = scores_of_the_true_view(lines)
    typer.echo(json.dumps({"utterances": len(lines), "true_view_by_block": by_block, "true_view_in_answer": final}))


@app.command()
def detector(
    data: Data,
    split: ScanSplit = "dev",
    model_store: Store = None,
    fold: Fold = 0,
    color: Annotated[bool, typer.Option(help="Whether the scans are sent with their colours.")] = True,
    record: Annotated[bool, typer.Option("--record", help="Write the figures into the manifest.")] = False,
) -> None:
    """Recall, average precision and labels of the objects found in raw scans."""
    store = store_at(model_store)
    figures = evaluate_detector(data, store, split, color=color, fold=fold)
    typer.echo(json.dumps(figures))
    if record:
        setting = split if color else f"{split}_no_color"
        store.entries("detector")[0].record_accuracy({f"{setting}/{name}": value for name, value in figures.items()})
