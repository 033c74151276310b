"""The offline commands, which `vantage3d` loads when one is asked for."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from vantage3d.errors import InvalidInput
from vantage3d.runtime.store import ModelStore, Runtime
from vantage3d_training.data.commands import prepare
from vantage3d_training.detection import commands as detection
from vantage3d_training.evaluation import commands as evaluation
from vantage3d_training.export.publishing import export_store, has_checkpoints
from vantage3d_training.grounding import commands as grounding
from vantage3d_training.options import RUNS, store_at
from vantage3d_training.synthesis import commands as synthesis
from vantage3d_training.synthesis.rooms import commands as rooms

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
train = typer.Typer(no_args_is_help=True, help="Train a model, or go on from its checkpoint.")
synthesize = typer.Typer(no_args_is_help=True, help="Generate training data.")
evaluate = typer.Typer(no_args_is_help=True, help="Measure exported models through the public pipeline.")
app.add_typer(train, name="train")
app.add_typer(synthesize, name="synthesize")
app.add_typer(evaluate, name="evaluate")

app.command("prepare")(prepare)
train.command("text")(grounding.train_text)
train.command("labeller")(grounding.train_labeller)
for _name, _paper in (("viewrefer", "ViewRefer"), ("vppnet", "VPP-Net")):
    _help = f"Train {_paper}. The compact configuration needs `train text` and `train labeller` first."
    train.command(_name, help=_help)(grounding.train_grounder)
train.command("detector")(detection.train_detector)
train.command("finetune")(grounding.finetune)
train.command("ablations")(grounding.train_ablations)
synthesize.command("rooms")(rooms.synthesize_rooms)
synthesize.command("viewpoints")(synthesis.synthesize_viewpoints)
synthesize.command("expansions")(synthesis.synthesize_expansions)
synthesize.command("demo")(rooms.synthesize_demo)
for _name, (_, _help) in evaluation.BENCHMARKS.items():
    evaluate.command(_name, help=_help)(evaluation.evaluate)
evaluate.command("view-scores")(evaluation.view_scores)
evaluate.command("detector")(detection.evaluate_detector)


@app.command()
def export(
    to: Annotated[Path, typer.Option(file_okay=False, help="The model store to write, or to add versions to.")],
    runs: Annotated[Path | None, typer.Option(help=f"The folder of checkpoints; by default {RUNS}.")] = None,
    data: Annotated[Path | None, typer.Option(envvar="VANTAGE3D_DATA", help="Its set-aside rooms calibrate.")] = None,
    runtime: Annotated[Runtime, typer.Option("--format", help="The form of the networks.")] = "onnx",
    base: Annotated[Path | None, typer.Option(help="Has what was not trained; by default the shipped store.")] = None,
) -> None:
    """Write a whole model store. A network is refused unless it agrees with PyTorch at shapes that were not traced."""
    if runs is not None and not has_checkpoints(runs):
        raise InvalidInput(f"{runs} has no checkpoint of a grounder or a detector: run `vantage3d train` first.")
    added = export_store(ModelStore(to), runs or RUNS, store_at(base), data, runtime)
    for entry in added:
        typer.echo(f"{entry.folder}: {entry.manifest.command}")
    if not added:
        typer.echo(f"{to} is up to date.")


@app.callback()
def _log_progress() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("vantage3d_training").setLevel(logging.INFO)
