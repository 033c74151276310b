"""The `paper` configurations, made small. The published sizes take minutes: see docs/results.md."""

import json
import math
import shutil

import numpy as np
import pytest
import torch

from vantage3d import Grounder
from vantage3d.clouds import Cloud
from vantage3d.errors import InvalidInput
from vantage3d.grounding.point_sets import Sampling
from vantage3d.scene.object_features import ObjectFeatures
from vantage3d.scene.scene import KeptPoints
from vantage3d_training.data.corpus import Corpus
from vantage3d_training.data.folders import training_scans
from vantage3d_training.data.scans import Scan
from vantage3d_training.engine.checkpoints import Checkpoint
from vantage3d_training.engine.schedules import PublishedSchedule
from vantage3d_training.models.layers.overlap import generalised_iou
from vantage3d_training.samples.points import PointSamples, as_served

SMALL = {
    "viewrefer": ("width=64", "blocks=1", "feed_forward=64", "channels=8", "points=64"),
    "vppnet": (
        "width=64",
        "encoder_layers=1",
        "decoder_layers=1",
        "channels=8",
        "points=400",
        "seeds=48",
        "queries=24",
    ),
}


@pytest.fixture
def train(rooms, encoder, offline, tmp_path):
    def run(name, *options, data=rooms):
        settings = [
            word
            for each in (*SMALL[name], f"text_encoder={encoder}", "text_layers=1", "dropout=0")
            for word in ("--set", each)
        ]
        offline("train", name, "--config", "paper", "--data", data, "--runs", tmp_path, *settings, *options)

    return run


@pytest.fixture
def viewed(rooms, tmp_path):
    """The rooms with two sentences, each said from its own place and heading."""
    folder = shutil.copytree(rooms, tmp_path / "viewed")
    rows = [
        "scan_id,target_id,utterance,view_headings",
        "room0-0,0,go to the zorb,[0]",
        "room0-0,1,go to the quill,[90]",
    ]
    (folder / "language/sentences.csv").write_text("\n".join(rows))
    cameras = [([0, 1, 1], [1, 1, 1]), ([3, 0, 1], [3, 1, 1])]
    lines = [
        json.dumps({"scene_id": "room0-0", "object_id": at, "position": position, "lookat": lookat})
        for at, (position, lookat) in enumerate(cameras)
    ]
    (folder / "language/scanrefer_train_cameras.jsonl").write_text("\n".join(lines))
    return folder


@pytest.mark.parametrize(("name", "steps"), [("viewrefer", 100), ("vppnet", 250)])
def test_it_learns_the_objects_and_headings_of_a_few_samples_and_is_served_like_any_other(
    train, viewed, offline, tmp_path, monkeypatch, name, steps
):
    monkeypatch.setattr(PublishedSchedule, "factor", lambda self, step: 10 * (1 - step / self.steps))
    train(name, "--overfit", 2, "--steps", steps, data=viewed)
    offline("export", "--runs", tmp_path, "--to", tmp_path / "store", "--format", "torchscript")
    objects = json.loads((viewed / "objects/train.jsonl").read_text().splitlines()[0])["objects"]
    with Grounder(model_store=tmp_path / "store") as grounder:
        scene = grounder.add_scene(viewed / "scans/train/room0-0.ply", objects=objects, up="z", units="m")
        for said in Corpus.read(viewed).utterances:
            answer = grounder.ground(scene, said.text)
            assert (answer.object_id, answer.model.name) == (said.target, name)
            assert sum(view.score for view in answer.view_scores) == pytest.approx(1)
            (heading,) = said.headings
            assert answer.viewpoint.direction == pytest.approx((math.cos(heading), math.sin(heading), 0), abs=0.3)
        pose = {"position": [0, 0, 1], "direction": [1, 0, 0]}
        assert grounder.ground(scene, "the chair on my left", viewpoint=pose).viewpoint.source == "given"
        with pytest.raises(InvalidInput) as refusal:
            grounder.ground(objects, "the bed")
        assert refusal.value.code == "points_needed"


@pytest.mark.parametrize("name", SMALL)
def test_the_whole_recipe_runs_with_its_augmentations(train, tmp_path, name):
    train(name, "--steps", 4, "--batch-size", 2)
    checkpoint = Checkpoint.read(tmp_path / f"{name}.pt")
    assert checkpoint.step == 4
    assert all(tensor.isfinite().all() for tensor in checkpoint.weights.values())


def test_vppnets_box_stream_learns_on_unsure_labels_and_imperfect_boxes(train, monkeypatch):
    batches, draw = [], PointSamples.draw
    monkeypatch.setattr(PointSamples, "draw", lambda self, number: batches.extend(draw(self, number)) or batches[-1:])
    train("vppnet", "--steps", 4, "--batch-size", 6)
    sureness = np.concatenate([each.inputs.probabilities.max(axis=-1)[each.inputs.object_mask] for each in batches])
    assert (sureness < 1).all()
    gaps = [np.abs(each.inputs.boxes - each.targets.mentioned[:, :1]).sum(axis=-1).min(axis=-1) for each in batches]
    assert np.median(gaps) > 0.02


def test_training_reads_the_points_that_serving_keeps(rooms, grounder):
    path, rows = training_scans(rooms)[0]
    scan = Scan.read(path, rows)
    dense = Scan(
        scan.scan_id, scan.cloud.take(np.arange(len(scan.point_rows)).repeat(2)), rows, scan.point_rows.repeat(2)
    )
    served = grounder.scenes.get(grounder.add_scene(path, objects=rows, up="z", units="m").scene_id).scene
    kept = as_served(dense).cloud.points
    assert kept == pytest.approx(served.frame.points_to_caller(served.points.cloud.points), abs=1e-4)


def test_viewrefers_rate_falls_every_ten_epochs_after_forty():
    factors = [PublishedSchedule(100, 24, decay=0.6).factor(epoch) for epoch in (0, 39, 40, 49, 50, 99)]
    assert factors == pytest.approx([1, 1, 0.65, 0.65, 0.65**2, 0.65**6])


def test_centres_spread_out_and_groups_stay_in_their_balls(rooms):
    rng, layout = np.random.default_rng(0), ObjectFeatures.of(Corpus.read(rooms).scans[0].table)
    sampling = Sampling(500, ((40, 0.3, 8), (10, 0.6, 4)), per_object=False)
    sets = sampling.of(layout, KeptPoints(Cloud(rng.random((900, 3)), None), np.full(900, -1)), rng)
    distances = np.linalg.norm(sets.points[0, :, None, :3] - sets.points[0, :, :3], axis=-1)
    for centre in range(1, 40):
        assert distances[centre, :centre].min() == pytest.approx(distances[:, :centre].min(axis=1).max(), abs=1e-5)
    assert np.take_along_axis(distances[:40], sets.groups[0, :40], axis=1).max() <= 0.3 + 1e-5
    assert np.take_along_axis(distances[:10, :40], sets.groups[0, 40:], axis=1).max() <= 0.6 + 1e-5


def test_generalised_iou_of_known_boxes():
    cube = torch.tensor([0.0, 0, 0, 1, 1, 1])
    others = torch.tensor([[0.0, 0, 0, 1, 1, 1], [0.5, 0, 0, 1, 1, 1], [3, 0, 0, 1, 1, 1]])
    assert generalised_iou(cube, others).tolist() == pytest.approx([1, 1 / 3, -0.5])
