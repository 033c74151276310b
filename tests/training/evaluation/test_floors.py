"""The shipped weights on real sentences and scans. Each floor is about two points under what they score."""

import json

import pytest

FLOORS = {
    ("nr3d", "--every", 12): {"accuracy": 82, "view_dependent": 78, "found": 95.5, "right_when_acting": 90},
    ("nr3d", "--every", 12, "--model", "viewrefer"): {"accuracy": 82},
    ("nr3d", "--every", 12, "--model", "vppnet"): {"accuracy": 82, "heading_within_45": 84},
    ("nr3d-predicted", "--every", 12): {"accuracy": 68},
    ("sr3d", "--every", 40): {"accuracy": 97},
    ("scanrefer", "--every", 12): {"accuracy_0.25": 55},
    ("found", "--every", 24): {"false_without": 76.5, "true_with": 95},
    ("requests", "--set-aside"): {"accuracy": 87.5},
    ("commands",): {"accuracy": 90},
    ("beacon3d", "--every", 4): {"f1": 91.5},
    ("descriptions", "--every", 4): {"finds_it": 88.5},
    ("end-to-end",): {"accuracy_0.25": 62, "accuracy_0.5": 48, "found": 86.5},
}


@pytest.mark.parametrize("command", FLOORS, ids=lambda command: " ".join(map(str, command)))
def test_the_shipped_models_keep_their_accuracy(data, offline, tmp_path, command):
    figures = json.loads(offline("evaluate", *command, "--data", data, "--report", tmp_path / "report.html"))
    print(figures)
    assert {name: figures[name] for name, floor in FLOORS[command].items() if figures[name] < floor} == {}
