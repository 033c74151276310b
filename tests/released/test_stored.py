"""What users stored with 0.1.0 opens whole: a model store, checkpoints and a data folder."""

import json
import shutil
from pathlib import Path

import pytest
import torch

from tests.support.reference import assert_answers_as_in
from vantage3d import Grounder
from vantage3d.inference.store import ModelStore
from vantage3d_training.engine.checkpoints import Checkpoint

SMALL = ("--batch-size", 4, "--set", "width=32")
TRAININGS = {"labeller": (), "viewrefer": SMALL, "vppnet": SMALL}


@pytest.fixture
def old_store(release, tmp_path):
    return ModelStore(shutil.copytree(release / "model_store/vantage3d_models", tmp_path / "old_store"))


@pytest.fixture(scope="module")
def old_work(release, released_commands, tmp_path_factory):
    """A data folder that 0.1.0 generated, and its checkpoints after 3 steps on it."""
    work = tmp_path_factory.mktemp("work")
    data, runs = work / "data", work / "runs"
    shutil.copytree(release / "model_store/vantage3d_models/text/1", runs / "text")
    released_commands(
        ("synthesize", "rooms", "--count", 3, "--out", data, "--catalogues", work),
        *(("train", name, "--data", data, "--runs", runs, "--steps", 3, *rest) for name, rest in TRAININGS.items()),
        ("train", "detector", "--rooms", data, "--runs", runs, "--steps", 3),
    )
    return work


def test_its_store_gives_its_answers_and_states_its_accuracy(old_store):
    shutil.copytree(old_store.root / "viewrefer", old_store.root / "viewrefer.backup")
    with Grounder(model_store=old_store.root, device="cpu") as grounder:
        assert_answers_as_in(Path(__file__).with_name("answers_0.1.0.json"), grounder, same_sampling=False)
        models = grounder.models().models
    assert [model.name for model in models] == ["ensemble", "viewrefer", "vppnet", "detector"]
    assert models[0].accuracy["nr3d/accuracy"] == 82.7


def test_its_ensemble_states_no_accuracy_for_networks_that_came_after_it(old_store):
    shutil.copytree(old_store.root / "viewrefer/1", old_store.root / "viewrefer/2")
    assert old_store.entry("ensemble").manifest.accuracy == {}
    for name in "viewrefer", "ensemble":
        old_store.entry(name).record_accuracy({"mine/accuracy": 50})
    assert old_store.entry("ensemble").manifest.accuracy == {"mine/accuracy": 50}
    assert [member.version for member in old_store.members(old_store.entry("ensemble"))] == [2, 1]


def test_its_store_is_fine_tuned_and_takes_the_new_versions(old_store, rooms, offline, objects, tmp_path):
    runs = ("--runs", tmp_path / "runs")
    offline(
        "train", "finetune", "--data", rooms, *runs, "--model-store", old_store.root, "--steps", 2, "--batch-size", 4
    )
    offline("export", *runs, "--to", old_store.root, "--format", "torchscript")
    with Grounder(model_store=old_store.root) as grounder:
        answer = grounder.ground(objects, "the chair closest to the desk")
    assert (answer.object_id, answer.model.name, answer.model.version) == ("near", "ensemble", "2")


def test_its_checkpoints_are_exported_with_their_weights(old_work, offline, objects, tmp_path):
    offline("export", "--runs", old_work / "runs", "--to", tmp_path / "store", "--format", "torchscript")
    stored = torch.load(old_work / "runs/vppnet.pt")["model"]["network.scorer.own.weight"]
    graph = torch.jit.load(tmp_path / "store/vppnet/1/model.pt").code_with_constants[1].const_mapping.values()
    assert any(torch.equal(stored, constant) for constant in graph if isinstance(constant, torch.Tensor))
    with Grounder(model_store=tmp_path / "store") as grounder:
        assert [model.name for model in grounder.models().models] == ["ensemble", "viewrefer", "vppnet", "detector"]
        assert grounder.ground(objects, "the bed").model.name == "ensemble"


@pytest.mark.parametrize("name", [*TRAININGS, "detector"])
def test_its_runs_go_on_in_its_data_folder(old_work, offline, tmp_path, name):
    runs = shutil.copytree(old_work / "runs", tmp_path / "runs")
    data = ("--rooms", old_work / "data") if name == "detector" else ("--data", old_work / "data", *TRAININGS[name])
    offline("train", name, *data, "--runs", runs, "--steps", 6)
    checkpoint = Checkpoint.read(runs / f"{name}.pt")
    assert max(state["step"] for state in checkpoint.optimizers[-1]["state"].values()) == checkpoint.step == 6
    assert checkpoint.info.provenance.licence == json.loads((old_work / "data/format.json").read_text())["licence"]
    assert torch.load(old_work / "runs" / f"{name}.pt")["format_version"] == 1
