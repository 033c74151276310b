"""The commands that prepare scans, generate rooms, and train and measure the detector."""

import json
from pathlib import Path
from typing import Annotated

import torch
import typer

from vantage3d.clouds import write_ply
from vantage3d.errors import InvalidInput
from vantage3d.runtime.store import ModelStore
from vantage3d.scene.detector import NAME
from vantage3d_training.detection import evaluation, training
from vantage3d_training.detection.language_files import prepare_language
from vantage3d_training.detection.scannet import prepare_scannet, released_scans
from vantage3d_training.options import RUNS, Data, Runs, Seed, Steps, Threads
from vantage3d_training.synthesis.rooms import generation
from vantage3d_training.synthesis.rooms.demo import demo_room
from vantage3d_training.synthesis.rooms.meshes import DEBIAN_CATALOGUES

OptionalData = Annotated[Path | None, typer.Option(envvar="VANTAGE3D_DATA", help="The data folder, if there is one.")]
Catalogues = Annotated[Path, typer.Option(help="A folder of Sweet Home 3D furniture libraries (.sh3f).")]


def prepare(
    source: Annotated[
        Path | None, typer.Argument(exists=True, file_okay=False, help="ScanNet as it is released.")
    ] = None,
    out: Annotated[Path, typer.Option("--out", "--to", help="The data folder to write.")] = RUNS / "data",
    splits: Annotated[
        Path | None, typer.Option(help="The folder of scannetv2_train.txt and scannetv2_val.txt; by default SOURCE.")
    ] = None,
    nr3d: Annotated[Path | None, typer.Option(exists=True, dir_okay=False, help="ReferIt3D's nr3d.csv.")] = None,
    sr3d: Annotated[Path | None, typer.Option(exists=True, dir_okay=False, help="ReferIt3D's sr3d.csv.")] = None,
    scanrefer: Annotated[
        list[Path] | None,
        typer.Option(exists=True, dir_okay=False, help="A ScanRefer_filtered*.json. May be repeated."),
    ] = None,
) -> None:
    """Turn ScanNet, Nr3D, Sr3D and ScanRefer into a data folder. Without SOURCE, add sentences to a prepared one."""
    referit = {name: path for name, path in (("nr3d", nr3d), ("sr3d", sr3d)) if path}
    if not (source or referit or scanrefer):
        raise InvalidInput("There is nothing to prepare: give ScanNet's folder, --nr3d, --sr3d or --scanrefer.")
    if source:
        folders = released_scans(source, splits)
        if len(folders) < 2 and (referit or scanrefer):
            raise InvalidInput(
                "Test sentences cannot be told from training ones without both split lists: see --splits."
            )
        prepare_scannet(source, folders, out)
        for split, own in folders.items():
            typer.echo(f"{len(own)} {split} scans in {out}")
        if "val" not in folders:
            typer.echo("With no scannetv2_val.txt, no scan is kept for testing: see --splits.", err=True)
    if referit or scanrefer:
        for name, count in prepare_language(out, referit, scanrefer or []).items():
            typer.echo(f"{count} rows in {out / 'language' / name}")


def synthesize_rooms(
    out: Annotated[Path, typer.Option("--out", "--to", help="The data folder to write.")] = RUNS / "rooms",
    count: Annotated[int, typer.Option(min=1)] = 1300,
    data: OptionalData = None,
    procedural: Annotated[bool, typer.Option("--procedural", help="Use nothing from the data folder.")] = False,
    catalogues: Catalogues = DEBIAN_CATALOGUES,
    seed: Seed = 0,
) -> None:
    """Furnish layouts and scan them with a simulated sensor: points, objects and utterances."""
    generation.synthesize_rooms(out, count, data=None if procedural else data, catalogues=catalogues, seed=seed)
    typer.echo(f"{count} rooms in {out}")


def synthesize_demo(
    out: Annotated[Path, typer.Argument(help="The PLY to write.")], catalogues: Catalogues = DEBIAN_CATALOGUES
) -> None:
    """Make the demo room."""
    out.write_bytes(write_ply(demo_room(catalogues).cloud))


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
    model_store: Annotated[Path | None, typer.Option(envvar="VANTAGE3D_MODEL_STORE")] = None,
    color: Annotated[bool, typer.Option(help="Whether the scans are sent with their colours.")] = True,
    record: Annotated[bool, typer.Option("--record", help="Write the figures into the manifest.")] = False,
) -> None:
    """Recall, average precision and labels of the objects found in raw scans."""
    store = ModelStore(model_store) if model_store else ModelStore.shipped()
    figures = evaluation.evaluate_detector(data, store, split, color=color)
    typer.echo(json.dumps(figures))
    if record:
        setting = split if color else f"{split}_no_color"
        store.entry(NAME).record_accuracy({f"{setting}/{name}": figure for name, figure in figures.items()})
