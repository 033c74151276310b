import json

from vantage3d.inference.store import ModelStore


def test_two_heads_on_one_trunk_learn_and_give_both_papers_outputs(rooms, other_rooms, offline, tmp_path, runs):
    sizes = ("vppnet.width=32", "viewrefer.width=32", "vppnet.text_layers=1")
    small = [word for each in sizes for word in ("--set", f"network.{each}")]
    offline("train", "reasoner", "--data", rooms, "--runs", runs, "--steps", 80, "--batch-size", 16, *small)
    offline("export", "--runs", runs, "--to", tmp_path / "store", "--format", "torchscript")
    evaluate = ("evaluate", "sentences", "--data", other_rooms, "--report", tmp_path / "report.html")
    assert json.loads(offline(*evaluate, "--model-store", tmp_path / "store"))["accuracy"] > 85
    assert ModelStore(tmp_path / "store").entry("reasoner").manifest.outputs.keys() >= {"views", "headings", "cells"}
