"""`vantage3d synthesize`."""

from pathlib import Path
from typing import Annotated

import typer

from vantage3d.clouds import write_ply
from vantage3d.errors import InvalidInput
from vantage3d.settings import Settings
from vantage3d_training.commands.options import RUNS, Catalogues, Data, Fold, OptionalData, Seed
from vantage3d_training.data.corpus import Corpus
from vantage3d_training.data.expansions import write_expansions
from vantage3d_training.synthesis.rooms import generation
from vantage3d_training.synthesis.rooms.demo import demo_room
from vantage3d_training.synthesis.rooms.meshes import DEBIAN_CATALOGUES
from vantage3d_training.synthesis.viewpoints import write_viewpoints

app = typer.Typer(no_args_is_help=True, help="Generate training data.")


@app.command()
def rooms(
    out: Annotated[Path, typer.Option("--out", "--to", help="The data folder to write.")] = RUNS / "rooms",
    count: Annotated[int, typer.Option(min=1)] = 1300,
    data: OptionalData = None,
    procedural: Annotated[bool, typer.Option("--procedural", help="Use nothing from the data folder.")] = False,
    catalogues: Catalogues = DEBIAN_CATALOGUES,
    seed: Seed = 0,
    fold: Fold = 0,
    workers: Annotated[int, typer.Option(min=0, help="Processes that share the work (not on Windows).")] = 0,
) -> None:
    """Furnish layouts and scan them with a simulated sensor: points, objects and utterances."""
    generation.synthesize_rooms(
        out, count, data=None if procedural else data, catalogues=catalogues, seed=seed, fold=fold, workers=workers
    )
    typer.echo(f"{count} rooms in {out}")


@app.command()
def demo(
    out: Annotated[Path, typer.Argument(help="The PLY to write.")], catalogues: Catalogues = DEBIAN_CATALOGUES
) -> None:
    """Make the demo room."""
    out.write_bytes(write_ply(demo_room(catalogues).cloud))


@app.command()
def viewpoints(
    data: Data,
    to: Annotated[Path, typer.Option(help="The JSON lines file to write.")] = RUNS / "viewpoints.jsonl",
    per_scan: Annotated[int, typer.Option(min=1, help="Viewpoints drawn in each scan.")] = 75,
    seed: Seed = 0,
) -> None:
    """Write VPP-Net's synthetic sentences with the viewpoints from which each is true. Training draws its own."""
    written = write_viewpoints(list(Corpus.read(data).rooms.values()), to, per_scan=per_scan, seed=seed)
    typer.echo(f"{written} samples in {to}")


@app.command()
def expansions(
    data: Data,
    to: Annotated[Path, typer.Option(help="The JSON lines file to add to.")] = RUNS / "expansions.jsonl",
    llm_url: Annotated[str | None, typer.Option(help="An OpenAI-compatible base URL (VANTAGE3D_LLM_URL).")] = None,
    llm_model: Annotated[str | None, typer.Option(help="The model to ask for (VANTAGE3D_LLM_MODEL).")] = None,
    timeout_s: Annotated[float, typer.Option(min=0.001, help="For each utterance.")] = 60,
    callers: Annotated[int, typer.Option(min=1, help="Utterances in flight.")] = 4,
    most: Annotated[int | None, typer.Option(min=1, help="Only the first so many utterances.")] = None,
) -> None:
    """Have an LLM expand the training utterances, for `train --expansions`. A stopped run goes on where it was."""
    settings = Settings.load(llm_url=llm_url, llm_model=llm_model, llm_timeout_s=timeout_s)
    if settings.llm_url is None:
        raise InvalidInput("Name the LLM with --llm-url and --llm-model.")
    utterances = [said.text for said in Corpus.read(data).utterances[:most]]
    added, failed = write_expansions(utterances, settings, to, callers=callers)
    typer.echo(f"{added} more utterances in {to}; {failed} had no usable rewrite and keep the dictionary's.")
