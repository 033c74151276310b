"""Teaching the grounder its detector's mistakes, on a tiny run."""

import pytest

from vantage3d import Grounder
from vantage3d.geometry.upright import aligned_iou
from vantage3d.inference.store import ModelStore
from vantage3d_training.data.detections import FILE, read_detections
from vantage3d_training.data.tables import read_tables
from vantage3d_training.synthesis.detections import write_detections

SMALL = ("--steps", 3, "--set", "schedule.batch_size=8", "--set", "decider.schedule.steps=100", "--set", "scenes=6")


@pytest.fixture(scope="module")
def runs(offline, generated, tmp_path_factory):
    runs = tmp_path_factory.mktemp("adapt")
    offline("train", "adapt", "--data", generated, "--runs", runs, "--catalogues", runs, *SMALL)
    return runs


def test_each_detection_that_has_a_true_object_lies_on_it_and_no_object_has_two(runs, generated):
    truths, detections = read_tables(generated / "objects/train.jsonl"), read_detections(runs / FILE)
    assert detections.keys() == truths.keys()
    for scan_id, found in detections.items():
        matched, true = found.take((found.source_rows >= 0).nonzero()[0]), truths[scan_id].table
        assert len(set(matched.source_rows)) == len(matched) > 2
        assert (
            aligned_iou(matched.centers, matched.sizes, true.centers, true.sizes).argmax(1) == matched.source_rows
        ).mean() > 0.8
        assert found.is_context.any()


def test_detecting_goes_on_after_half_a_line(runs, generated, tmp_path):
    whole = (runs / FILE).read_bytes()
    (tmp_path / FILE).write_bytes(whole[:-100])
    assert write_detections(generated, ModelStore.shipped().entry("detector"), tmp_path / FILE, tmp_path) == 1
    assert (tmp_path / FILE).read_bytes() == whole


def test_the_store_records_the_stage_and_answers(runs, offline, objects, tmp_path):
    offline("export", "--runs", runs, "--to", tmp_path)
    manifest = ModelStore(tmp_path).entry("reasoner").manifest
    assert "&& vantage3d train adapt --steps 3" in manifest.command
    assert manifest.data.endswith("its detector's output on 3 generated rooms")
    with Grounder(model_store=tmp_path) as grounder:
        assert grounder.ground(objects, "the chair closest to the desk").object_id == "near"
