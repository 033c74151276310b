"""The commands that generate rooms."""

from pathlib import Path
from typing import Annotated

import typer

from vantage3d.clouds import write_ply
from vantage3d_training.options import RUNS, OptionalData, Seed
from vantage3d_training.synthesis.rooms import generation
from vantage3d_training.synthesis.rooms.demo import demo_room
from vantage3d_training.synthesis.rooms.meshes import DEBIAN_CATALOGUES

Catalogues = Annotated[Path, typer.Option(help="A folder of Sweet Home 3D furniture libraries (.sh3f).")]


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
