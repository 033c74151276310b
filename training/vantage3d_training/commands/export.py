"""`vantage3d export`."""

from pathlib import Path
from typing import Annotated

import typer

from vantage3d.errors import InvalidInput
from vantage3d.inference.manifest import Runtime
from vantage3d.inference.store import ModelStore
from vantage3d_training.commands.options import RUNS, store_at
from vantage3d_training.publishing.store import export_store, has_checkpoints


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
