"""The shipped weights on real sentences and scans. Each floor is about two points under what they score."""

import json

import pytest

FLOORS = {
    ("nr3d", "--every", 12): {"accuracy": 81.5, "view_dependent": 78, "found": 96.5, "heading_within_45": 80},
    ("nr3d", "--every", 12, "--model", "viewrefer"): {"accuracy": 79},
    ("nr3d", "--every", 12, "--model", "vppnet"): {"accuracy": 79.5},
    ("nr3d-predicted", "--every", 12): {"accuracy": 70},
    ("sr3d", "--every", 40): {"accuracy": 97},
    ("scanrefer", "--every", 12): {"accuracy_0.25": 54},
    ("found", "--every", 24): {"false_without": 93, "true_with": 96},
    ("end-to-end",): {"accuracy_0.25": 60, "accuracy_0.5": 46.5},
}


@pytest.mark.parametrize("command", FLOORS, ids=lambda command: " ".join(map(str, command)))
def test_the_shipped_models_keep_their_accuracy(data, offline, tmp_path, command):
    figures = json.loads(offline("evaluate", *command, "--data", data, "--report", tmp_path / "report.html"))
    print(figures)
    assert {name: figures[name] for name, floor in FLOORS[command].items() if figures[name] < floor} == {}
