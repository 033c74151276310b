"""The offline commands, which `vantage3d` loads when one is asked for."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from vantage3d_training.detection import commands as detection
from vantage3d_training.evaluation.commands import BENCHMARKS, evaluate
from vantage3d_training.grounding import commands as grounding

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
train = typer.Typer(no_args_is_help=True, help="Train a model, or go on from its checkpoint.")
synthesize = typer.Typer(no_args_is_help=True, help="Generate training data.")
evaluation = typer.Typer(no_args_is_help=True, help="Measure exported models through the public pipeline.")
app.add_typer(train, name="train")
app.add_typer(synthesize, name="synthesize")
app.add_typer(evaluation, name="evaluate")

train.command("text")(grounding.train_text)
train.command("labeller")(grounding.train_labeller)
train.command("viewrefer")(grounding.train_viewrefer)
train.command("vppnet")(grounding.train_vppnet)
train.command("detector")(detection.train_detector)
synthesize.command("rooms")(detection.synthesize_rooms)
synthesize.command("demo")(detection.synthesize_demo)
evaluation.command("detector")(detection.evaluate_detector)
app.command("prepare")(detection.prepare)
synthesize.command("viewpoints")(grounding.synthesize_viewpoints)
for _name, (_, _summary) in BENCHMARKS.items():
    evaluation.command(_name, help=_summary)(evaluate)


@app.callback()
def _log_progress() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("vantage3d_training").setLevel(logging.INFO)
