import json
import shutil
import subprocess
import sys
from dataclasses import fields

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from vantage3d import Grounder
from vantage3d.errors import InvalidInput, ModelStoreError
from vantage3d.runtime.store import ModelStore
from vantage3d_training import fitting
from vantage3d_training.fitting import read_checkpoint
from vantage3d_training.grounding import ablations
from vantage3d_training.grounding.stream import Stream

SMALL = ("--batch-size", 4, "--set", "width=32")


def weights(path):
    return torch.cat([tensor.flatten() for tensor in read_checkpoint(path)["model"].values()])


@pytest.mark.parametrize("name", ["viewrefer", "vppnet"])
def test_a_stopped_run_goes_on_to_the_weights_of_an_unbroken_one(rooms, runs, offline, monkeypatch, name):
    broken, command = (
        shutil.copytree(runs, runs.with_name("broken")),
        ("train", name, "--data", rooms, "--steps", 6, *SMALL),
    )
    offline(*command, "--runs", runs)

    draw, steps = Stream.batch, []

    def stop_once(stream, step, mix_at):
        steps.append(step)
        if steps == [0, 1, 2, 3]:
            raise MemoryError
        return draw(stream, step, mix_at)

    monkeypatch.setattr(Stream, "batch", stop_once)
    monkeypatch.setattr(fitting, "_SAVE_EVERY", 2)
    monkeypatch.setattr(fitting, "_SAVE_AT_MOST_EVERY_S", 0)
    with pytest.raises(MemoryError):
        offline(*command, "--runs", broken)
    offline(*command, "--runs", broken)
    assert steps == [0, 1, 2, 3, 2, 3, 4, 5]
    assert torch.equal(weights(broken / f"{name}.pt"), weights(runs / f"{name}.pt"))
    board = EventAccumulator(str(broken / "tensorboard" / name)).Reload()
    assert [event.step for event in board.Scalars("loss/object")] == [1, 2, 3, 4, 5, 6]
    with pytest.raises(InvalidInput, match="another configuration"):
        offline(*command, "--runs", broken, "--set", "dropout=0")


def test_two_processes_train_one_model_on_different_samples(rooms, runs, offline):
    alone, command = (
        shutil.copytree(runs, runs.with_name("alone")),
        ("train", "viewrefer", "--data", rooms, "--steps", 3, *SMALL),
    )
    offline(*command, "--runs", alone)
    script = runs / "worker.py"
    script.write_text(
        "import os, sys, torch\n"
        "from vantage3d_training import commands, workers\n"
        "join = workers.join\n"
        "workers.join = lambda model: (join(model), globals().update(model=model))\n"
        "commands.app(sys.argv[1:], standalone_mode=False)\n"
        "torch.save(model.state_dict(), f'{sys.argv[-1]}/rank{workers.rank()}')\n"
    )
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
    ]
    subprocess.run([*torchrun, script, *map(str, command), "--runs", runs], check=True, timeout=300)
    first, second = (
        torch.cat([each.flatten() for each in torch.load(runs / f"rank{rank}").values()]) for rank in (0, 1)
    )
    assert torch.equal(first, second)
    assert torch.equal(first, weights(runs / "viewrefer.pt"))
    assert not torch.allclose(first, weights(alone / "viewrefer.pt"), atol=1e-4)


def test_rooms_become_a_store_that_answers(rooms, offline, tmp_path, runs):
    for path in runs.glob("labeller*"):
        path.unlink()
    offline("train", "labeller", "--data", rooms, "--runs", runs, "--steps", 6)
    offline(
        "train",
        "viewrefer",
        "--data",
        rooms,
        "--runs",
        runs,
        "--steps",
        40,
        "--batch-size",
        16,
        "--set",
        "width=32",
        "--set",
        "shared_blocks=0",
        "--set",
        "view_blocks=1",
        "--set",
        "text_layers=1",
    )
    offline("export", "--runs", runs, "--to", tmp_path / "store")
    objects = json.loads((rooms / "objects/train.jsonl").read_text().splitlines()[0])["objects"]
    with Grounder(model_store=tmp_path / "store") as grounder:
        assert [model.name for model in grounder.models().models] == ["viewrefer", "detector"]
        assert grounder.ground(objects, "the couch").label == "couch"
    manifest = ModelStore(tmp_path / "store").entry("viewrefer").manifest
    assert manifest.command.startswith("vantage3d train viewrefer --config compact --steps 40 --batch-size 16 --seed 0")
    assert str(tmp_path).encode() not in (tmp_path / "store/viewrefer/1/model.onnx").read_bytes()

    both = shutil.copytree(ModelStore.shipped().root, tmp_path / "both")
    with pytest.raises(InvalidInput, match="would not go with the new weights"):
        offline("export", "--runs", runs, "--to", both, "--format", "torchscript")
    text = ModelStore(both).entry("text")
    ModelStore(both).add("text", text.manifest, {name: text.read(name) + b" " for name in text.manifest.checksums})
    with pytest.raises(ModelStoreError, match="other word vectors"):
        Grounder(model_store=both)


def test_fine_tuning_teaches_new_nouns_that_hold_in_other_rooms(rooms, other_rooms, offline, tmp_path):
    def accuracy(store):
        report = tmp_path / "report.html"
        return json.loads(
            offline("evaluate", "sentences", "--data", other_rooms, "--model-store", store, "--report", report)
        )["accuracy"]

    base = shutil.copytree(
        ModelStore.shipped().root, tmp_path / "base", ignore=shutil.ignore_patterns("vppnet", "ensemble", "detector")
    )
    offline(
        "train",
        "finetune",
        "--data",
        rooms,
        "--runs",
        tmp_path / "runs",
        "--model-store",
        base,
        "--steps",
        36,
        "--batch-size",
        24,
    )
    offline(
        "export", "--runs", tmp_path / "runs", "--to", tmp_path / "tuned", "--base", base, "--format", "torchscript"
    )
    assert accuracy(base) < 60
    assert accuracy(tmp_path / "tuned") > 85
    before, after = (ModelStore(root).entry("viewrefer").manifest for root in (base, tmp_path / "tuned"))
    assert (after.licence, after.config["calibration"]) == (before.licence, before.config["calibration"])


def test_the_ablations_turn_off_every_part_of_both_papers():
    rows = [config for table in ablations.TABLES.values() for config in table.values()]
    assert list(map(len, ablations.TABLES.values())) == [7, 6, 7]
    for table in ablations.TABLES.values():
        *_, full = table.values()
        assert full == type(full)()
        switches = [field.name for field in fields(full) if field.type is bool and field.name != "box_head"]
        assert all(
            {getattr(row, name) for row in rows if type(row) is type(full)} == {True, False} for name in switches
        )


@pytest.mark.parametrize("table", [3, 5])
def test_an_ablation_trains_and_measures_each_row_once(data, runs, offline, monkeypatch, table):
    monkeypatch.setitem(ablations.TABLES, table, {"nothing": ablations.TABLES[table]["nothing"]})
    command = (
        "train",
        "ablations",
        "--data",
        data,
        "--runs",
        runs,
        "--table",
        table,
        "--steps",
        1,
        "--batch-size",
        2,
        "--every",
        700,
    )
    rows = [json.loads(line) for line in offline(*command).splitlines()]
    assert [(row["row"], row["seed"]) for row in rows] == [("nothing", 0), ("nothing", 1)]
    assert all(0 <= row["sr3d" if table == 3 else "scanrefer_0.25"] <= 100 for row in rows)
    assert len(list(runs.glob("ablations/*/*/figures-*.json"))) == 2
