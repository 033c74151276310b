"""What the shipped models understand, in rooms built here."""

import math
import random

import numpy as np
import pytest

from tests.support.furnished import living_room, thing
from vantage3d.geometry.axes import RoomAxes
from vantage3d.geometry.upright import turn
from vantage3d.grounding.viewpoint_grid import FreeFloor, is_unwalled

MODELS = ("ensemble", "viewrefer", "vppnet")


@pytest.fixture
def room():
    return living_room()


@pytest.mark.parametrize(
    ("utterance", "meant"),
    [
        ("the couch", "couch"),
        ("the sofa", "couch"),
        ("Bring me to the FRIDGE, please!", "fridge"),
        ("the refridgerator", "fridge"),
        ("the chair closest to the refrigerator", "right"),
        ("the chair farthest from the fridge", "left"),
        ("facing the window, the chair on the left", "left"),
        ("facing the window, the chair on the right", "right"),
        ("facing the window, the second chair from the left", "middle"),
        ("the red chair", "left"),
        ("the taller trash can", "big bin"),
        ("the bin by the door", "big bin"),
        ("the trash can that is not near the door", "small bin"),
    ],
)
def test_everyday_sentences_name_their_objects(grounder, room, utterance, meant):
    answer = grounder.ground(room, utterance)
    assert (answer.object_id, answer.found) == (meant, True)


@pytest.mark.parametrize("rest", ["", " near the couch"])
@pytest.mark.parametrize(
    ("label", "size", "score"),
    [
        ("coffee table", [1, 0.6, 0.45], 1),
        ("coffee table", [1, 0.6, 0.45], 0.6),
        ("file cabinet", [0.5, 0.6, 1.1], 1),
        ("floor lamp", [0.3, 0.3, 1.6], 0.6),
    ],
)
def test_the_last_word_of_a_label_names_its_object(grounder, room, label, size, score, rest):
    objects = [*room, thing("it", label, [-0.8, -0.8, size[2] / 2], size)]
    answer = grounder.ground([{**each, "score": score} for each in objects], f"the {label.split()[-1]}{rest}")
    assert (answer.object_id, answer.found) == ("it", True)


@pytest.mark.parametrize("model", MODELS)
def test_the_speaker_stands_on_free_floor_and_faces_the_stated_view(grounder, room, model):
    answer = grounder.ground(room, "facing the window, the chair on the left", model=model)
    assert answer.object_id == "left"
    assert answer.viewpoint.view_dependent
    assert answer.viewpoint.direction[1] > math.cos(math.pi / 4)
    assert max(answer.view_scores, key=lambda view: view.score).direction == pytest.approx((0, 1, 0), abs=1e-6)
    place = np.array(answer.viewpoint.position[:2])
    assert np.abs(place).max() < 2.3
    assert place[1] < 1.65
    for each in room[1:]:
        assert (np.abs(place - each["center"][:2]) > np.array(each["size"][:2]) / 2).any()


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("position", "direction", "utterance", "meant"),
    [
        ([0, -1, 1.5], [0, 1, 0], "the chair on my left", "left"),
        ([0, 4, 1.5], [0, -1, 0], "the chair on the left", "right"),
        ([0, -1, 1.5], [1, 0, 0], "the trash can behind me", "small bin"),
        ([1.2, 0.5, 1.5], [0, -1, 0], "the chair nearest to me", "right"),
    ],
)
def test_a_known_pose_gives_left_and_me_their_meaning(grounder, room, model, position, direction, utterance, meant):
    answer = grounder.ground(room, utterance, viewpoint={"position": position, "direction": direction}, model=model)
    assert (answer.object_id, answer.viewpoint.source) == (meant, "given")


def test_a_stated_view_wins_over_a_known_pose(grounder, room):
    pose = {"position": [0, 0, 1.5], "direction": [0, -1, 0]}
    answer = grounder.ground(room, "facing the window, the chair on the left", viewpoint=pose)
    assert (answer.object_id, answer.viewpoint.source) == ("left", "predicted")


@pytest.mark.parametrize("utterance", ["the piano", "the bed next to the window", "bring me the laptop"])
def test_what_is_not_there_is_not_found(grounder, room, utterance):
    answer = grounder.ground(room, utterance)
    assert not answer.found
    assert answer.confidence < 0.5


def test_a_turned_moved_and_shuffled_room_gives_the_same_answer(grounder, room):
    rng, utterance = random.Random(0), "the chair on the left"
    before = grounder.ground(room, utterance)
    for _ in range(8):
        angle, shift = rng.uniform(0, 2 * math.pi), np.array([rng.uniform(-99, 99) for _ in range(3)])
        moved = []
        for each in rng.sample(room, len(room)):
            quarters, (x, y, z) = rng.randrange(4), each["size"]
            center, yaw = turn(np.array(each["center"], float), angle) + shift, math.degrees(angle) + 90 * quarters
            moved.append(
                {**each, "center": center.tolist(), "size": [y, x, z] if quarters % 2 else [x, y, z], "yaw_deg": yaw}
            )
        after = grounder.ground(moved, utterance)
        assert after.object_id == before.object_id
        assert after.confidence == pytest.approx(before.confidence, abs=1e-3)
        assert after.viewpoint.direction == pytest.approx(turn(np.array(before.viewpoint.direction), angle), abs=1e-2)


def test_a_robots_partial_map_needs_no_walls_colours_or_known_labels(grounder):
    objects = [
        {"id": "near", "label": "palletJack", "center": [1, 0, 0.6], "size": [1.5, 0.6, 1.2]},
        {"id": "far", "label": "palletJack", "center": [6, 3, 0.6], "size": [1.5, 0.6, 1.2]},
        {"id": "dock", "label": "charging_dock", "center": [0, 1, 0.2], "size": [0.4, 0.4, 0.4]},
    ]
    for utterance, meant in (("the pallet jack closest to the charging dock", "near"), ("the charging dock", "dock")):
        answer = grounder.ground(objects, utterance)
        assert (answer.object_id, answer.found) == (meant, True)


def test_in_a_large_scene_the_objects_that_matter_are_read(grounder):
    desks = [thing(at, "desk", [3 * (at // 15), 3 * (at % 15), 0.4], [1.4, 0.7, 0.8]) for at in range(300)]
    answer = grounder.ground(
        [*desks, thing("printer", "printer", [30, 22, 0.5], [0.5, 0.5, 1])], "the desk closest to the printer"
    )
    assert (answer.object_id, answer.objects_in_scene) == (157, 301)
    assert answer.objects_read < 30


def test_a_box_that_a_detector_reports_twice_is_one_object(grounder, room):
    unsure = [{**each, "score": 0.8} for each in room]
    twice = [*unsure, {**room[10], "id": "again", "label": "bed", "score": 0.3}]
    assert grounder.ground(twice, "the couch").confidence == pytest.approx(
        grounder.ground(unsure, "the couch").confidence, abs=0.1
    )


def test_an_uneven_floor_and_walls_round_a_corner_leave_the_speaker_inside(grounder, room):
    floor, corner = thing("floor", "floor", [0, 0, 0.15], [5, 5, 0.5]), thing("l", "wall", [0, 1.5, 1.25], [5, 2, 2.5])
    x, y, _ = grounder.ground(
        [floor, corner, *room[1:]], "facing the window, the chair in the middle"
    ).viewpoint.position
    assert abs(x) < 1.2
    assert -1 < y < 1.6


@pytest.mark.parametrize("seed", range(3))
def test_what_a_floor_says_of_a_few_places_is_what_all_its_boxes_say(seed):
    rng = np.random.default_rng(seed)
    sizes = np.array([[*rng.permutation([0.1, rng.uniform(1.1, 4)]), 2.5] for _ in range(6)])
    walls = np.column_stack([rng.uniform(-4, 4, (6, 2)), sizes[:, 2] / 2, sizes])
    floor = FreeFloor.of(walls, RoomAxes(np.zeros(3), 0, np.array([4.0, 3])))
    places, target = floor.places, rng.uniform(-2, 2, 6)
    is_seen = is_unwalled(places, target[None, :2], walls)[:, 0].tolist()
    is_clear = (np.abs(places[:, None] - walls[:, :2]) >= sizes[:, :2] / 2 + 0.12).any(axis=2).all(axis=1).tolist()
    assert any(is_seen) and not all(is_seen) and any(is_clear) and not all(is_clear)
    assert [floor.sees(place[None], target)[0] for place in places] == is_seen
    assert [each for pair in np.split(places, 200) for each in floor.sees(pair, target)] == is_seen
    assert [each for pair in np.split(places, 200) for each in floor.has_room_at(pair)] == is_clear
    assert floor.free.tolist() == is_clear


def test_unsure_labels_still_tell_what_is_there_from_what_is_not(grounder, room):
    unsure = [{**each, "score": 0.8} for each in room]
    found = [grounder.ground(unsure, f"the {noun}").found for noun in ("couch", "fridge", "window", "toilet", "piano")]
    assert found == [True, True, True, False, False]
