"""The shipped weights on real sentences and scans. Each floor is about two points under what they score."""

import json

import pytest

FLOORS = {
    ("nr3d", "--every", 12): {"accuracy": 80, "view_dependent": 77.5, "found": 95.5, "right_when_acting": 89.5},
    ("nr3d", "--every", 12, "--model", "viewrefer"): {"accuracy": 79},
    ("nr3d", "--every", 12, "--model", "vppnet"): {"accuracy": 79.5, "heading_within_45": 79},
    ("nr3d-predicted", "--every", 12): {"accuracy": 66.5},
    ("sr3d", "--every", 40): {"accuracy": 97},
    ("scanrefer", "--every", 12): {"accuracy_0.25": 51},
    ("found", "--every", 24): {"false_without": 78, "true_with": 94},
    ("requests", "--set-aside"): {"accuracy": 88},
    ("commands",): {"accuracy": 84},
    ("beacon3d", "--every", 4): {"f1": 88},
    ("descriptions", "--every", 24): {"finds_it": 90},
    ("end-to-end",): {"accuracy_0.25": 59, "accuracy_0.5": 46.5},
}


@pytest.mark.parametrize("command", FLOORS, ids=lambda command: " ".join(map(str, command)))
def test_the_shipped_models_keep_their_accuracy(data, offline, tmp_path, command):
    figures = json.loads(offline("evaluate", *command, "--data", data, "--report", tmp_path / "report.html"))
    print(figures)
    assert {name: figures[name] for name, floor in FLOORS[command].items() if figures[name] < floor} == {}
