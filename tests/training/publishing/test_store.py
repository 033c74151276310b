import json
import shutil

import pytest

from vantage3d import Grounder
from vantage3d.errors import InvalidInput
from vantage3d.inference.store import ModelStore

TINY = [word for each in ("width=32", "shared_blocks=0", "view_blocks=1", "text_layers=1") for word in ("--set", each)]


def test_rooms_become_a_store_that_has_learned_their_words(rooms, other_rooms, offline, tmp_path, runs):
    (runs / "labeller.pt").unlink()
    offline("train", "labeller", "--data", rooms, "--runs", runs, "--steps", 6)
    offline("train", "viewrefer", "--data", rooms, "--runs", runs, "--steps", 80, "--batch-size", 16, *TINY)
    store = tmp_path / "store"
    offline("export", "--runs", runs, "--to", store)
    # The sentences call the furniture by made-up words, which only training can have tied to it.
    evaluate = ("evaluate", "sentences", "--data", other_rooms, "--report", tmp_path / "report.html")
    assert json.loads(offline(*evaluate, "--model-store", store))["accuracy"] > 85
    with Grounder(model_store=store) as grounder:
        assert [model.name for model in grounder.models().models] == ["viewrefer", "detector"]
    manifest = ModelStore(store).entry("viewrefer").manifest
    assert manifest.command.startswith("vantage3d train viewrefer --config compact --steps 80 --batch-size 16 --seed 0")
    assert (manifest.recipe["schedule"]["steps"], manifest.recipe["losses"]["view"]) == (80, 0.7)
    assert manifest.inputs["words"].shape == ["batch", 4, "words", 384]
    assert str(tmp_path).encode() not in (store / "viewrefer/1/model.onnx").read_bytes()

    both = shutil.copytree(ModelStore.shipped().root, tmp_path / "both")
    with pytest.raises(InvalidInput, match="would not go with the new weights"):
        offline("export", "--runs", runs, "--to", both, "--format", "torchscript")


def test_a_copied_store_keeps_an_older_version_that_its_ensemble_pins(store, offline, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first = store.entry("viewrefer")
    config = first.manifest.config | {"calibration": {"weights": {"viewrefer": 1}}}
    second = store.add("viewrefer", first.manifest.model_copy(update={"config": config}), first.read_all())
    copy = ModelStore(tmp_path / "copy")
    offline("export", "--to", copy.root, "--base", store.root)
    assert copy.entry("viewrefer").checksum == second.checksum
    assert first.checksum in [member.checksum for member in copy.members(copy.entry("ensemble"))]
    assert "up to date" in offline("export", "--to", copy.root, "--base", store.root)
