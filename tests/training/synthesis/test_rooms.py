"""The room generator."""

import json
from itertools import count

import numpy as np
import pytest

from vantage3d.clouds import read_cloud
from vantage3d.demo import DEMO_ROOM
from vantage3d.errors import InvalidInput
from vantage3d_training.data.folders import is_for_tuning, licence_of, training_scans
from vantage3d_training.data.scans import Scan, bounds
from vantage3d_training.data.tables import read_tables
from vantage3d_training.data.utterances import read_referit
from vantage3d_training.synthesis.rooms.demo import demo_room
from vantage3d_training.synthesis.rooms.generation import generate_rooms
from vantage3d_training.synthesis.rooms.library import Library
from vantage3d_training.synthesis.rooms.meshes import DEBIAN_CATALOGUES
from vantage3d_training.synthesis.rooms.primitives import primitive_shapes
from vantage3d_training.synthesis.rooms.sensor import visible


@pytest.fixture(scope="module")
def library():
    return Library(primitive_shapes(np.random.default_rng(0), 1))


def test_each_box_is_that_of_its_objects_points(generated):
    scans = [Scan.read(*scan) for scan in training_scans(generated)]
    assert len(scans) == 3
    for scan in scans:
        assert {"floor", "wall", "door"} < {row["label"] for row in scan.rows}
        for row, (low, high) in enumerate(zip(*bounds(scan.rows), strict=True)):
            own = scan.cloud.points[scan.point_rows == row]
            np.testing.assert_allclose([own.min(axis=0), own.max(axis=0)], [low, high], atol=0.002)


def test_the_rooms_come_with_sentences_that_training_reads(generated):
    said = read_referit(generated / "language/sr3d_train.csv", read_tables(generated / "objects/train.jsonl"))
    assert len({utterance.scan.scan_id for utterance in said}) == 3


def test_rooms_made_without_research_data_are_free_of_its_terms(generated):
    assert licence_of(generated) == "CC-BY-3.0"


def test_a_seed_decides_the_rooms(library):
    one, same, other = (next(generate_rooms(library, 1, data=None, seed=seed)) for seed in (1, 1, 2))
    assert one.rows == same.rows != other.rows


def test_real_layouts_are_furnished_but_never_those_set_aside(library, tmp_path):
    def table(scan_id, label):
        boxes = [("floor", (0, 0, 0), (4, 4, 0.1)), ("wall", (0, 2, 1), (4, 0.1, 2)), ("wall", (2, 0, 1), (0.1, 4, 2))]
        boxes.append((label, (1, 1, 0.4), (1.2, 0.7, 0.8)))
        rows = [{"id": i, "label": name, "center": at, "size": size} for i, (name, at, size) in enumerate(boxes)]
        return json.dumps({"scan_id": scan_id, "objects": rows}) + "\n"

    aside = next(name for name in (f"room{number}" for number in count()) if is_for_tuning(name))
    (tmp_path / "objects").mkdir()
    (tmp_path / "objects/train.jsonl").write_text(table(aside, "bed") + table("scene0000_00", "desk"))
    for scan in generate_rooms(library, 3, data=tmp_path, seed=0):
        (row,) = (row for row in scan.rows if row["label"] in ("desk", "bed"))
        assert row["label"] == "desk"
        np.testing.assert_allclose(row["size"], (1.2, 0.7, 0.8), atol=0.15)


def test_the_sensor_does_not_see_through_a_wall():
    sheet = np.random.default_rng(0).uniform(-1, 1, (8000, 3)) * (0, 1, 1)
    seen = visible(np.r_[sheet + np.array([1.5, 0, 0]), sheet + np.array([2.5, 0, 0])], np.zeros((1, 3)))
    assert seen[:8000].mean() > 0.95
    assert seen[8000:].mean() < 0.02


def test_rooms_that_are_there_are_not_overwritten(offline, generated, tmp_path):
    with pytest.raises(InvalidInput, match="already exists"):
        offline("synthesize", "rooms", "--count", 1, "--out", generated, "--catalogues", tmp_path)


def test_missing_furniture_is_named(offline, tmp_path):
    with pytest.raises(InvalidInput, match="sweethome3d-furniture"):
        offline("synthesize", "demo", tmp_path / "room.ply", "--catalogues", tmp_path / "absent")


@pytest.mark.skipif(not DEBIAN_CATALOGUES.is_dir(), reason="needs Debian's sweethome3d-furniture")
def test_its_command_makes_a_room_like_the_demo():
    made, shipped = demo_room().cloud, read_cloud(DEMO_ROOM)
    assert len(made.points) == pytest.approx(len(shipped.points), rel=0.05)
    np.testing.assert_allclose(made.points.mean(axis=0), shipped.points.mean(axis=0), atol=0.02)
