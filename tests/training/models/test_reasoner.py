import json
import shutil

import pytest

from vantage3d import Grounder
from vantage3d.errors import InvalidInput


def test_two_heads_on_one_trunk_each_learn_and_become_a_model(rooms, other_rooms, offline, tmp_path, runs):
    sizes = ("vppnet.width=32", "viewrefer.width=32", "vppnet.text_layers=1")
    small = [word for each in sizes for word in ("--set", f"network.{each}")]
    offline("train", "reasoner", "--data", rooms, "--runs", runs, "--steps", 80, "--batch-size", 16, *small)
    store = tmp_path / "store"
    offline("export", "--runs", runs, "--to", store, "--format", "torchscript")
    with Grounder(model_store=store) as grounder:
        assert [model.name for model in grounder.models().models] == ["ensemble", "viewrefer", "vppnet", "detector"]
    evaluate = ("evaluate", "sentences", "--data", other_rooms, "--report", tmp_path / "report.html")
    for model in "viewrefer", "vppnet":
        assert json.loads(offline(*evaluate, "--model-store", store, "--model", model))["accuracy"] > 85

    shutil.copy(runs / "reasoner.pt", runs / "vppnet.pt")
    with pytest.raises(InvalidInput, match="both would be `vppnet`"):
        offline("export", "--runs", runs, "--to", tmp_path / "other")
