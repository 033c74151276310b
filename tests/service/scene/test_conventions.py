"""Through the whole pipeline: however a scene is posed and spelled, the answer is the same and moves with it."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from tests.support.files import WRITERS
from tests.support.rooms import FURNITURE
from vantage3d import Grounder
from vantage3d.clouds import Cloud, read_cloud
from vantage3d.demo import DEMO_ROOM

UTTERANCES = ["the chair closest to the cabinet", "facing the table, the chair on the left", "the chair on my right"]
SPEAKER = {"position": (1.5, 1.2, 1.6), "direction": (1, 0.1, -0.2)}
YAWS = [0, 0, 0, 20, -35, 0, 10]
OBJECTS = [
    {"id": number, "label": label, "center": center, "size": size, "yaw_deg": yaw}
    for number, ((label, center, size, _), yaw) in enumerate(zip(FURNITURE, YAWS, strict=True))
]


@pytest.fixture(scope="module")
def grounder():
    with Grounder(device="cpu") as shared:
        yield shared


@pytest.fixture(scope="module")
def room():
    cloud = read_cloud(DEMO_ROOM)
    rows = np.random.default_rng(0).permutation(len(cloud.points))[:40_000]
    return Cloud(cloud.points[rows].astype(float), cloud.colors[rows])


@pytest.fixture(scope="module")
def surest(grounder, room):
    """An utterance for the room's surest object, and its answer."""
    scene = grounder.add_scene(np.column_stack([room.points, room.colors]))
    utterance = f"the {max(scene.objects, key=lambda found: found.confidence).label}"
    return utterance, grounder.ground(scene, utterance)


def moved_objects(motion):
    """In another order, with each box's axes renamed and its quaternion in either order and of either sign."""
    rng = np.random.default_rng(0)
    for number in rng.permutation(len(OBJECTS)):
        given = OBJECTS[number]
        yaw = Rotation.from_euler("z", given["yaw_deg"], degrees=True)
        center, size, rotation = motion.box(given["center"], given["size"], yaw, rng.integers(24))
        order = rng.choice(["wxyz", "xyzw"])
        quaternion = rotation.as_quat(scalar_first=order == "wxyz") * rng.choice([-1, 1])
        spelled = {"center": center.tolist(), "size": size.tolist(), str(order): quaternion.tolist()}
        yield {"id": given["id"], "label": given["label"], **spelled}


def corner_gap(corners, others):
    return cdist(corners, others).min(axis=1).max()


@pytest.mark.parametrize("speaker", [None, SPEAKER])
@pytest.mark.parametrize("utterance", UTTERANCES)
def test_the_answer_among_boxes_moves_with_them(grounder, motion, utterance, speaker):
    plain = grounder.ground(OBJECTS, utterance, viewpoint=speaker)
    if speaker:
        speaker = {"position": motion.points(speaker["position"]), "direction": motion.directions(speaker["direction"])}
        speaker = {name: vector.tolist() for name, vector in speaker.items()}
    moved = grounder.ground(list(moved_objects(motion)), utterance, viewpoint=speaker, **motion.options)
    centimetre = 0.01 / motion.metres_per_unit
    assert (moved.object_id, moved.confidence) == (plain.object_id, pytest.approx(plain.confidence, abs=1e-3))
    assert corner_gap(moved.box.corners, motion.points(plain.box.corners)) < centimetre
    np.testing.assert_allclose(moved.viewpoint.position, motion.points(plain.viewpoint.position), 0, centimetre)
    np.testing.assert_allclose(moved.viewpoint.direction, motion.directions(plain.viewpoint.direction), atol=1e-3)
    for view, plain_view in zip(moved.view_scores, plain.view_scores, strict=True):
        np.testing.assert_allclose(view.direction, motion.directions(plain_view.direction), atol=1e-3)
        assert view.score == pytest.approx(plain_view.score, abs=1e-3)


def test_a_callers_box_comes_back_number_for_number(grounder):
    tilted = {"center": (0.1, 0.2, 0.3), "size": (0.9, 0.0, 2.0), "wxyz": (0.99, 0.1, 0.0, 0.05)}
    box = grounder.ground([{"label": "door", **tilted}], "the door").box
    assert {"center": box.center, "size": box.size, "wxyz": box.wxyz} == tilted


def test_the_answer_in_a_scan_moves_with_it(grounder, room, surest, motion):
    utterance, plain = surest
    rows = np.column_stack([motion.points(room.points), room.colors])
    moved = grounder.ground(rows, utterance, handedness=motion.options["handedness"])
    assert (moved.label, moved.frame.metres_per_unit) == (plain.label, motion.metres_per_unit)
    np.testing.assert_allclose(moved.frame.up, motion.directions(plain.frame.up), atol=0.02)
    assert corner_gap(moved.box.corners, motion.points(plain.box.corners)) * motion.metres_per_unit < 0.25


@pytest.mark.parametrize("name", ["16-bit.laz", "german.csv"])
def test_the_answer_in_a_scan_does_not_depend_on_its_format(grounder, room, surest, tmp_path, name):
    utterance, plain = surest
    WRITERS[name](tmp_path / name, room)
    assert corner_gap(grounder.ground(tmp_path / name, utterance).box.corners, plain.box.corners) < 0.25
