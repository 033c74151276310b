"""`vantage3d prepare`."""

from pathlib import Path
from typing import Annotated

import typer

from vantage3d.errors import InvalidInput
from vantage3d_training.commands.options import RUNS
from vantage3d_training.data.language_files import prepare_language
from vantage3d_training.data.scannet import prepare_scannet, released_scans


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
        typer.Option(exists=True, dir_okay=False, help="A ScanRefer_filtered*.json, or ScanEnts3D's. May be repeated."),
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
        for path, count in prepare_language(out, referit, scanrefer or []).items():
            typer.echo(f"{count} rows in {path}")
