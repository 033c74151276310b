import pytest

from vantage3d.inference.store import ModelStore
from vantage3d_training.finetuning import adopt_text_and_labeller


@pytest.fixture
def runs(tmp_path):
    """A folder with the shipped word vectors and labeller."""
    adopt_text_and_labeller(ModelStore.shipped(), tmp_path / "runs")
    return tmp_path / "runs"


@pytest.fixture(scope="session")
def generated(offline, tmp_path_factory):
    """Three procedural rooms, of shapes made in code alone."""
    folder = tmp_path_factory.mktemp("rooms")
    offline("synthesize", "rooms", "--count", 3, "--out", folder, "--catalogues", tmp_path_factory.mktemp("none"))
    return folder
