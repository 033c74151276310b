"""The commands that write VPP-Net's synthetic samples and an LLM's texts."""

from pathlib import Path
from typing import Annotated

import typer

from vantage3d.errors import InvalidInput
from vantage3d.settings import Settings
from vantage3d_training.data.expansions import write_expansions
from vantage3d_training.grounding.corpus import Corpus
from vantage3d_training.options import RUNS, Data, Seed
from vantage3d_training.synthesis.viewpoints import write_viewpoints


def synthesize_viewpoints(
    data: Data,
    to: Annotated[Path, typer.Option(help="The JSON lines file to write.")] = RUNS / "viewpoints.jsonl",
    per_scan: Annotated[int, typer.Option(min=1, help="Viewpoints drawn in each scan.")] = 75,
    seed: Seed = 0,
) -> None:
    """Write VPP-Net's synthetic sentences with the viewpoints from which each is true. Training draws its own."""
    written = write_viewpoints(list(Corpus.read(data).rooms.values()), to, per_scan=per_scan, seed=seed)
    typer.echo(f"{written} samples in {to}")


def synthesize_expansions(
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
