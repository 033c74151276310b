"""Training, resuming, exporting and measuring a detector, on a tiny run."""

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from vantage3d.clouds.cloud import Cloud
from vantage3d.errors import InvalidInput
from vantage3d.inference.store import ModelStore
from vantage3d.scene.detector import Detector
from vantage3d_training.data.folders import training_scans
from vantage3d_training.data.scans import Scan
from vantage3d_training.engine.checkpoints import Checkpoint
from vantage3d_training.evaluation.detection_scores import ScanResult, figures
from vantage3d_training.models.detector.export import rebuild
from vantage3d_training.models.detector.training import CHECKPOINT
from vantage3d_training.publishing.detector import export_detector


@pytest.fixture(scope="module")
def trained(offline, generated, tmp_path_factory):
    """A run of 10 steps that was then told to go on to 50."""
    folder = tmp_path_factory.mktemp("run")
    for steps in (10, 50):
        offline("train", "detector", "--rooms", generated, "--runs", folder, "--steps", steps)
    return folder


@pytest.fixture(scope="module")
def store(trained, tmp_path_factory):
    store = ModelStore(tmp_path_factory.mktemp("store"))
    export_detector(trained, store)
    return store


def test_a_run_goes_on_from_its_checkpoint(trained):
    checkpoint = Checkpoint.read(trained / CHECKPOINT)
    assert checkpoint.step == 50
    assert max(state["step"] for state in checkpoint.optimizers[-1]["state"].values()) == 50


def test_a_run_of_another_recipe_is_not_taken_over(offline, generated, trained):
    with pytest.raises(InvalidInput, match="another configuration"):
        offline("train", "detector", "--rooms", generated, "--runs", trained, "--seed", 1)


def test_training_on_nothing_is_refused(offline, tmp_path):
    with pytest.raises(InvalidInput, match="no scan to train on"):
        offline("train", "detector", "--runs", tmp_path)


def test_the_exported_detector_has_learned_its_rooms(store, generated):
    outcomes, detector = [], Detector(store.entry("detector"))
    for scan in (Scan.read(*scan) for scan in training_scans(generated)):
        found = detector.detect(scan.cloud)
        labels = [guesses[0][0] for guesses in found.objects.labels]
        outcomes.append(
            ScanResult(found.objects.centers, found.objects.sizes, found.objects.confidences, labels, scan.rows)
        )
    assert figures(outcomes, {})["recall@0.25"] > 50


def test_the_manifest_says_how_it_was_made_without_this_machines_paths(store, generated):
    manifest = store.entry("detector").manifest
    assert (manifest.licence, manifest.data) == ("CC-BY-3.0", "0 real scans and 3 generated rooms")
    assert str(generated.parent) not in manifest.model_dump_json()


def test_the_weights_can_be_read_back_from_the_store(store, trained):
    weights = Checkpoint.read(trained / CHECKPOINT).network_weights
    for name, weight in rebuild(store.entry("detector")).state_dict().items():
        assert torch.equal(weight, weights[name]), name


def test_a_leaning_scan_is_levelled_for_training(generated):
    scan = Scan.read(*training_scans(generated)[0])
    leaning = Cloud(Rotation.from_euler("x", 12, degrees=True).apply(scan.cloud.points), scan.cloud.colors)
    level = Scan.from_points("leaning", leaning, scan.point_rows, scan.rows).levelled()
    np.testing.assert_allclose([row["size"] for row in level.rows], [row["size"] for row in scan.rows], atol=0.08)


def test_figures_match_one_to_one_and_leave_out_walls():
    truth = {"chair": 0, "couch": 2, "bed": 4, "wall": 6}
    rows = [{"label": label, "center": (x, 0, 0), "size": (1, 1, 1)} for label, x in truth.items()]
    centers = np.outer([0, 0.1, 2.5, 6], (1, 0, 0))  # a hit, its twin, a loose hit, the wall
    outcome = ScanResult(
        centers, np.ones((4, 3)), np.array([0.9, 0.8, 0.7, 0.6]), ["table", "chair", "sofa", "bed"], rows
    )
    assert figures([outcome], {"sofa": "sofa", "couch": "sofa"}) == {
        "recall@0.25": 66.7,
        "ap@0.25": 55.6,
        "recall@0.5": 33.3,
        "ap@0.5": 33.3,
        "label": 50.0,
        "found_and_named": 33.3,
        "sure_and_real": 50.0,
        "sure_boxes": 4,
        "boxes_per_object": 1.33,
        "objects": 3,
    }
