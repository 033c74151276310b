"""Options that several offline commands share."""

from pathlib import Path
from typing import Annotated

import typer

from vantage3d.inference.store import ModelStore
from vantage3d_training.data.real_scans import FOLDS

RUNS = Path("runs")

Data = Annotated[Path, typer.Option(envvar="VANTAGE3D_DATA", help="The data folder.")]
OptionalData = Annotated[Path | None, typer.Option(envvar="VANTAGE3D_DATA", help="The data folder, if there is one.")]
Runs = Annotated[Path, typer.Option(help="Where checkpoints are kept. A run that is there goes on.")]
Steps = Annotated[int, typer.Option(min=1, help="The length of the whole run.")]
Catalogues = Annotated[Path, typer.Option(help="A folder of Sweet Home 3D furniture libraries (.sh3f).")]
Fold = Annotated[int, typer.Option(min=0, max=FOLDS, help="1 or 2 holds out a half of the real rooms as well.")]
Seed = Annotated[int, typer.Option(min=0)]
Threads = Annotated[int, typer.Option(min=1, help="Training slows badly when its threads share a core.")]
Store = Annotated[Path | None, typer.Option(envvar="VANTAGE3D_MODEL_STORE", help="By default the shipped models.")]


def store_at(root: Path | None) -> ModelStore:
    return ModelStore(root) if root else ModelStore.shipped()
