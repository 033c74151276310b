import json
import shutil
import subprocess
import sys

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.support.data_folders import write_rooms
from vantage3d.errors import InvalidInput
from vantage3d_training.engine import loop
from vantage3d_training.engine.checkpoints import Checkpoint
from vantage3d_training.engine.reporting import Reporter

SMALL = ("--batch-size", 4, "--set", "width=32", "--set", "pool_size=4")


def weights(path):
    return torch.cat([tensor.flatten() for tensor in Checkpoint.read(path).weights.values()])


def logged(runs, name, tag):
    return {
        event.step: event.value for event in EventAccumulator(str(runs / "tensorboard" / name)).Reload().Scalars(tag)
    }


@pytest.mark.parametrize("name", ["viewrefer", "vppnet"])
def test_a_stopped_run_goes_on_to_the_weights_of_an_unbroken_one(rooms, runs, offline, monkeypatch, name):
    broken = shutil.copytree(runs, runs.with_name("broken"))
    command = ("train", name, "--data", rooms, "--steps", 6, *SMALL)
    offline(*command, "--runs", runs)
    report, steps = Reporter.losses, []

    def stop_once(reporter, done, terms):
        steps.append(done)
        if steps == [1, 2, 3, 4]:
            raise MemoryError
        report(reporter, done, terms)

    monkeypatch.setattr(Reporter, "losses", stop_once)
    monkeypatch.setattr(loop, "_SAVE_EVERY", 2)
    monkeypatch.setattr(loop, "_SAVE_AT_MOST_EVERY_S", 0)
    with pytest.raises(MemoryError):
        offline(*command, "--runs", broken)
    offline(*command, "--runs", broken)
    assert steps == [1, 2, 3, 4, 3, 4, 5, 6]
    assert torch.equal(weights(broken / f"{name}.pt"), weights(runs / f"{name}.pt"))
    assert list(logged(broken, name, "loss/object")) == [1, 2, 3, 4, 5, 6]
    for change in "dropout=0", "losses.found=2":
        with pytest.raises(InvalidInput, match="another configuration"):
            offline(*command, "--runs", broken, "--set", change)


def test_loader_workers_change_no_weight(rooms, runs, offline):
    helped = shutil.copytree(runs, runs.with_name("helped"))
    command = ("train", "vppnet", "--data", rooms, "--steps", 10, *SMALL)
    offline(*command, "--runs", runs, "--workers", 0)
    offline(*command, "--runs", helped, "--workers", 2)
    assert torch.equal(weights(helped / "vppnet.pt"), weights(runs / "vppnet.pt"))


def test_two_processes_train_one_model_on_different_samples(rooms, runs, offline):
    alone = shutil.copytree(runs, runs.with_name("alone"))
    command = ("train", "viewrefer", "--data", rooms, "--steps", 3, *SMALL)
    offline(*command, "--runs", alone)
    script = runs / "worker.py"
    script.write_text(
        "import sys, torch\n"
        "from vantage3d_training import commands\n"
        "from vantage3d_training.engine import distributed\n"
        "replicated = distributed.replicated\n"
        "distributed.replicated = lambda model: globals().update(model=model) or replicated(model)\n"
        "commands.app(sys.argv[1:], standalone_mode=False)\n"
        "torch.save(model.state_dict(), f'{sys.argv[-1]}/rank{distributed.rank()}')\n"
    )
    rendezvous = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", *rendezvous]
    subprocess.run([*torchrun, script, *map(str, command), "--runs", runs], check=True, timeout=300)
    first, second = (torch.cat([each.flatten() for each in torch.load(runs / f"rank{at}").values()]) for at in (0, 1))
    assert torch.equal(first, second)
    assert torch.equal(first, weights(runs / "viewrefer.pt"))
    assert not torch.allclose(first, weights(alone / "viewrefer.pt"), atol=1e-4)


def test_a_loss_weight_scales_its_own_term(rooms, runs, offline):
    heavier = shutil.copytree(runs, runs.with_name("heavier"))
    command = ("train", "viewrefer", "--data", rooms, "--steps", 1, *SMALL)
    offline(*command, "--runs", runs)
    offline(*command, "--runs", heavier, "--set", "losses.kind=1.5")
    for tag, factor in ("loss/kind", 3), ("loss/object", 1):
        assert logged(heavier, "viewrefer", tag)[1] == pytest.approx(factor * logged(runs, "viewrefer", tag)[1])


@pytest.mark.parametrize(("name", "options"), [("labeller", ()), ("viewrefer", SMALL)])
def test_validation_on_the_set_aside_rooms_is_logged(offline, tmp_path, name, options):
    data = write_rooms(tmp_path / "data", 40, seed=2)
    offline("train", name, "--data", data, "--runs", tmp_path, "--steps", 24, "--set", "validate_every=8", *options)
    nll = logged(tmp_path, name, "validation/nll")
    assert list(nll) == [8, 16, 24]
    assert nll[24] < nll[8]


def test_set_reaches_any_field_and_names_what_it_cannot(rooms, offline):
    command = ("train", "vppnet", "--data", rooms, "--print-recipe", "--set")
    recipe = json.loads(offline(*command, "phases.1.mix.nr3d=7", "--set", "curriculum=false", "--set", "typo=0"))
    assert recipe["samples"]["phases"][1]["mix"]["nr3d"] == 7
    assert (recipe["network"]["curriculum"], recipe["samples"]["augmentation"]["rewording"]["typo"]) == (False, 0)
    for override, cause in ("widht=3", "no such field"), ("nr3d=1", "could be"), ("width=wide", "valid integer"):
        with pytest.raises(InvalidInput, match=cause):
            offline(*command, override)
