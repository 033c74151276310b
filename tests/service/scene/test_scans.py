"""Whole scans through the public pipeline: their order, scale, storeys and reserve."""

import numpy as np
import pytest

from vantage3d.clouds import read_cloud
from vantage3d.errors import InvalidInput
from vantage3d.pictures.drawing import draw_answers
from vantage3d_training.synthesis.rooms.demo import demo_layout

RISE = np.array([0, 0, 3, 0, 0, 0])


@pytest.fixture(scope="module")
def plain(grounder, rows):
    return grounder.add_scene(rows)


@pytest.fixture(scope="module")
def building(grounder, rows):
    return grounder.add_scene(np.vstack([rows, rows + RISE]))


def test_the_order_of_the_points_changes_nothing(grounder, rows, plain):
    shuffled = grounder.add_scene(np.random.default_rng(0).permutation(rows))
    assert (shuffled.frame, shuffled.objects) == (plain.frame, plain.objects)
    assert grounder.scene_points(shuffled.scene_id) == grounder.scene_points(plain.scene_id)


@pytest.mark.parametrize("factor", [0.3, 0.6, 1.5, 2.2, 4.7])
def test_a_room_with_no_scale_is_sized_by_its_furniture(grounder, rows, factor):
    answer = grounder.ground(rows * (factor, factor, factor, 1, 1, 1), "the bed")
    assert answer.frame.scale == "estimated"
    assert answer.frame.metres_per_unit * factor == pytest.approx(1, abs=0.13)
    np.testing.assert_allclose(np.sort(answer.box.size) / factor, (1, 1.6, 2.1), atol=0.15)


def test_the_frame_says_where_its_scale_came_from(grounder, rows, plain, objects):
    assert (plain.frame.scale, plain.frame.metres_per_unit) == ("recognised", 1)
    assert grounder.add_scene(rows, units=1.05).frame.scale == "given"
    assert grounder.add_scene(objects, units="m").frame.scale == "given"


def test_each_storey_has_its_floor_and_its_furniture(building, plain):
    np.testing.assert_allclose(building.floors, (0, 3), atol=0.03)
    np.testing.assert_allclose(plain.floors, [0], atol=0.03)
    beds = sorted(one.box.center[2] for one in building.objects if one.label == "bed" and one.confidence > 0.5)
    np.testing.assert_allclose(beds, (0.5, 3.5), atol=0.1)


def test_a_sentence_or_the_speakers_place_picks_the_storey(grounder, building):
    upstairs = grounder.ground(building, "the bed upstairs")
    assert (upstairs.status, round(upstairs.box.center[2], 1)) == ("found", 3.5)
    assert upstairs.viewpoint.position[2] == pytest.approx(4.6, abs=0.1)
    for height in 1.5, 4.5:
        viewpoint = {"position": (0, 0, height), "direction": (0, 1, 0)}
        for text in "the desk closest to me", "the nearest bed":
            answer = grounder.ground(building, text, viewpoint=viewpoint)
            assert answer.status == "found" and 0 < height - answer.box.center[2] < 1.5
    assert grounder.ground(building, "the bed").status == "ambiguous"


def test_a_picture_shows_the_answers_storey(grounder, rows):
    tinted = (rows + RISE) * (1, 1, 1, 1, 0.3, 0.3)
    scene = grounder.add_scene(np.vstack([rows, tinted]))
    answers = [grounder.ground(scene, f"the bed {where}") for where in ("downstairs", "upstairs")]
    sheet = np.array(draw_answers(grounder.scenes.get(scene.scene_id).scene, answers), dtype=float)
    below, above = (half[100:, :700].mean(axis=(0, 1)) for half in np.split(sheet, 2))
    assert below[0] / below[1] < 1.3 < above[0] / above[1]


def test_the_demo_room_lists_each_piece_of_furniture_once(grounder, scan):
    listed = [one.label for one in grounder.add_scene(scan).objects]
    true = [slot.label for slot in demo_layout()]
    for label in "bed", "nightstand", "desk", "picture", "lamp", "door":
        assert listed.count(label) == true.count(label), label


def test_a_reserve_object_is_not_listed_and_yet_has_an_id_and_points(grounder, plain):
    scene = grounder.scenes.get(plain.scene_id).scene
    reserve = scene.objects_at(range(len(plain.objects), len(scene.ids)))
    assert reserve and scene.listed == plain.objects
    assert [one.id for one in plain.objects + reserve] == list(range(len(scene.ids)))
    for one in reserve:
        points = read_cloud(grounder.scene_points(plain.scene_id, one.id)).points
        assert len(points) == (scene.points.reserve[:, 1] == one.id).sum() > 0
        assert np.linalg.norm(points.mean(axis=0) - one.box.center) < np.linalg.norm(one.box.size)


def test_a_sentence_may_choose_from_the_reserve(grounder, plain):
    scene = grounder.scenes.get(plain.scene_id).scene
    reserve = scene.objects_at(range(len(plain.objects), len(scene.ids)))
    wanted = max(reserve, key=lambda one: one.confidence)
    answer = grounder.ground(plain, f"the {wanted.label}", exclude=[one.id for one in plain.objects])
    assert (answer.label, answer.objects_in_scene) == (wanted.label, len(plain.objects))
    assert answer.object_id in [one.id for one in reserve]
    assert answer.objects_read <= answer.objects_in_scene


@pytest.mark.parametrize("kept", [slice(None), slice(40)], ids=["a scan of one storey", "too few points for a room"])
def test_boxes_keep_a_storey_that_the_points_with_them_do_not_show(grounder, rows, kept):
    below = [
        {"label": slot.label, "center": slot.center.tolist(), "size": slot.size.tolist()} for slot in demo_layout()
    ]
    above = [one | {"center": np.add(one["center"], RISE[:3]).tolist()} for one in below]
    scene = grounder.add_scene(rows[kept], objects=below + above)
    np.testing.assert_allclose(scene.floors, (0, 3), atol=0.1)
    answer = grounder.ground(scene, "the bed upstairs")
    assert (answer.status, answer.label) == ("found", "bed")
    assert answer.box.center[2] > 3


def test_a_scan_in_degrees_is_refused_by_name(grounder, rows):
    with pytest.raises(InvalidInput, match="degrees of longitude"):
        grounder.add_scene(rows[:, :3].astype(float) / (76_000, 111_000, 1) + (8.5, 47.3, 400))
