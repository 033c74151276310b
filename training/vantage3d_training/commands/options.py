"""Options that several offline commands share."""

from pathlib import Path
from typing import Annotated

import typer

from vantage3d.inference.store import ModelStore

RUNS = Path("runs")

Data = Annotated[Path, typer.Option(envvar="VANTAGE3D_DATA", help="The data folder.")]
OptionalData = Annotated[Path | None, typer.Option(envvar="VANTAGE3D_DATA", help="The data folder, if there is one.")]
Runs = Annotated[Path, typer.Option(help="Where checkpoints are kept. A run that is there goes on.")]
Steps = Annotated[int, typer.Option(min=1, help="The length of the whole run.")]
Seed = Annotated[int, typer.Option(min=0)]
Threads = Annotated[int, typer.Option(min=1, help="Training slows badly when its threads share a core.")]
Store = Annotated[Path | None, typer.Option(envvar="VANTAGE3D_MODEL_STORE", help="By default the shipped models.")]


def store_at(root: Path | None) -> ModelStore:
    return ModelStore(root) if root else ModelStore.shipped()
