import pytest
from typer.testing import CliRunner

from vantage3d_training.commands import app


@pytest.fixture(scope="session")
def run():
    """Runs an offline command, with no data folder unless it names one, and returns what it printed."""

    def run(*words):
        result = CliRunner().invoke(app, list(map(str, words)), env={"VANTAGE3D_DATA": None}, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    return run


@pytest.fixture(scope="session")
def rooms(run, tmp_path_factory):
    """Three procedural rooms, of shapes made in code alone."""
    folder = tmp_path_factory.mktemp("rooms")
    run("synthesize", "rooms", "--count", 3, "--out", folder, "--catalogues", tmp_path_factory.mktemp("none"))
    return folder
