"""The offline commands, which `vantage3d` loads when one is asked for."""

import logging

import typer

from vantage3d_training.commands import evaluate, export, prepare, synthesize, train

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(prepare.prepare)
app.add_typer(synthesize.app, name="synthesize")
app.add_typer(train.app, name="train")
app.add_typer(evaluate.app, name="evaluate")
app.command()(export.export)


@app.callback()
def _log_progress() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("vantage3d_training").setLevel(logging.INFO)
