import json
import shutil
from itertools import combinations

import pytest
import torch

from vantage3d_training import ablations
from vantage3d_training.engine.checkpoints import Checkpoint


@pytest.mark.parametrize("table", ablations.TABLES)
def test_every_row_of_a_table_trains_to_other_weights_than_the_rest(rooms, runs, offline, table):
    """All rows have one seed, so two of them end alike exactly if the part that tells them apart does nothing."""
    name = ablations.ARCHITECTURES[table].model

    def trained(row, config):
        folder = shutil.copytree(runs, runs.with_name(row))
        fields = vars(config) | {"width": 32, "pool_size": 1, "phases.0.expanded_share": 1}
        settings = [word for field, value in fields.items() for word in ("--set", f"{field}={value}")]
        offline("train", name, "--data", rooms, "--runs", folder, "--steps", 2, "--batch-size", 12, *settings)
        return Checkpoint.read(folder / f"{name}.pt").weights["network.scorer.own.weight"]

    weights = {row: trained(row, config) for row, config in ablations.TABLES[table].items()}
    assert [(one, other) for one, other in combinations(weights, 2) if torch.equal(weights[one], weights[other])] == []
    *_, (full, config) = ablations.TABLES[table].items()
    assert config == type(config)()
    assert torch.equal(trained("again", config), weights[full])


@pytest.mark.parametrize("table", [3, 5])
def test_an_ablation_trains_and_measures_each_row_once(data, runs, offline, monkeypatch, table):
    monkeypatch.setitem(ablations.TABLES, table, {"nothing": ablations.TABLES[table]["nothing"]})
    size = ("--steps", 1, "--batch-size", 2, "--every", 700)
    command = ("train", "ablations", "--data", data, "--runs", runs, "--table", table, *size)
    printed = offline(*command)
    rows = [json.loads(line) for line in printed.splitlines()]
    assert [(row["row"], row["seed"]) for row in rows] == [("nothing", 0), ("nothing", 1)]
    assert all(("sr3d" if table == 3 else "scanrefer_0.25") in row for row in rows)
    for checkpoint in runs.glob("ablations/*/*/*.pt"):
        checkpoint.write_bytes(b"training again would fail on this")
    assert offline(*command) == printed
