"""The commands that train and measure the detector."""

import json
from pathlib import Path
from typing import Annotated

import torch
import typer

from vantage3d.scene.detector import NAME
from vantage3d_training.detection import evaluation, training
from vantage3d_training.options import RUNS, Data, OptionalData, Runs, Seed, Steps, Store, Threads, store_at


def train_detector(
    data: OptionalData = None,
    rooms: Annotated[list[Path] | None, typer.Option(help="A folder of generated rooms. May be repeated.")] = None,
    runs: Runs = RUNS,
    cache: Annotated[
        Path | None, typer.Option(help="Where scans are kept as patches; by default RUNS/patches.")
    ] = None,
    steps: Steps = training.Recipe.steps,
    seed: Seed = 0,
    threads: Threads = 1,
) -> None:
    """Train the detector on the data folder's scans and on generated rooms."""
    torch.set_num_threads(threads)
    recipe = training.Recipe(str(data) if data else None, tuple(map(str, rooms or ())), steps, seed)
    training.train_detector(runs, recipe, cache=cache)


def evaluate_detector(
    data: Data,
    split: evaluation.Split = "dev",
    model_store: Store = None,
    color: Annotated[bool, typer.Option(help="Whether the scans are sent with their colours.")] = True,
    record: Annotated[bool, typer.Option("--record", help="Write the figures into the manifest.")] = False,
) -> None:
    """Recall, average precision and labels of the objects found in raw scans."""
    store = store_at(model_store)
    figures = evaluation.evaluate_detector(data, store, split, color=color)
    typer.echo(json.dumps(figures))
    if record:
        setting = split if color else f"{split}_no_color"
        store.entry(NAME).record_accuracy({f"{setting}/{name}": figure for name, figure in figures.items()})
