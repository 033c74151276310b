"""What people ask of a robot, and when it should act, ask back or refuse. With the shipped models."""

import random

import pytest

from tests.support.furnished import box, workroom
from vantage3d.errors import InvalidInput

FACING_THE_BENCH = {"position": [0, 2, 1.5], "direction": [0, -1, 0]}


@pytest.fixture
def room():
    return workroom()


def matched(answer):
    return {match.object_id for match in answer.matches}


@pytest.mark.parametrize(
    ("utterance", "meant"),
    [
        ("the yellow bucket", {"yellow"}),
        ("could you hand me the blue kettle", {"kettle"}),
        ("crate 3", {"crate3"}),
        ("fetch crate number two for me", {"crate2"}),
        ("the bag", {"rucksack"}),
        ("where's the bin?", {"bin"}),
        ("I need something to cut paper with", {"scissors"}),
        ("put the pear in the basket", {"loose pear"}),
        ("throw the oil can in the trash can", {"oil"}),
        ("leave the saw alone and bring the scissors", {"scissors"}),
        ("get the saw, no wait, I mean the kettle", {"kettle"}),
        ("collect all the cups", {"bench cup", "desk cup"}),
        ("bring the kettle and the saw", {"kettle", "saw"}),
        ("get either the kettle or the saw", {"kettle"}),
        ("the saw, the kettle or the scissors", {"saw"}),
        ("get the kettle, the saw, or the scissors", {"kettle"}),
        ("bring the kettle, the saw and the scissors", {"kettle", "saw", "scissors"}),
        ("any bucket will do", {"green", "yellow"}),
        ("the crate that is about 60 cm tall", {"crate3"}),
        ("the crate that is over two and a half feet high", {"crate4"}),
        ("the second tallest crate", {"crate3"}),
        ("the cup that isn't on the desk", {"bench cup"}),
        ("the cup on the desk with the kettle on it", {"desk cup"}),
        ("the thing that's inside the basket", {"stored pear"}),
        ("the cup on the edge of the desk", {"desk cup"}),
        ("where did we leave the scissors", {"scissors"}),
        ("there are a few crates and I need the tallest one", {"crate4"}),
        (
            "Sorry to bother you, my hands are covered in glue. Could you pass the cup from the workbench?",
            {"bench cup"},
        ),
    ],
)
def test_a_clear_request_is_found_with_just_its_objects(grounder, room, utterance, meant):
    answer = grounder.ground(room, utterance)
    assert (answer.status, matched(answer)) == ("found", meant)
    assert answer.object_id in meant
    assert answer.confidence > 0.5


@pytest.mark.parametrize(
    ("utterance", "said"),
    [
        ("bring me the watering can", "watering can"),
        ("the red bucket", "bucket"),
        ("the orange kettle", "kettle"),
        ("crate 9", "crate"),
        ("the cup next to the aquarium", "aquarium"),
        ("the saw in the trash can", "saw"),
        ("the fifth cup from the left", "cup"),
        ("der Eimer", "understand"),
        ("zxcv hjkl", "understand"),
        ("thank you, that will be all", "understand"),
    ],
)
def test_what_nothing_fits_is_refused_with_its_reason(grounder, room, utterance, said):
    answer = grounder.ground(room, utterance)
    assert (answer.status, answer.found, answer.matches) == ("not_found", False, [])
    assert answer.confidence <= 0.5
    assert said in answer.message


@pytest.mark.parametrize("noun", ["cup", "pear", "bucket", "crate"])
def test_it_asks_back_between_rivals_and_each_description_finds_its_own(grounder, room, noun):
    answer = grounder.ground(room, f"bring me the {noun}", top_k=1)
    assert (answer.status, answer.found) == ("ambiguous", True)
    assert answer.confidence <= 0.5
    assert matched(answer) == {each["id"] for each in room if noun in each["label"]}
    assert answer.message.startswith("Which")
    for match in answer.matches:
        again = grounder.ground(room, match.description)
        assert (again.status, again.object_id) == ("found", match.object_id), match.description


def test_each_mention_has_its_characters_role_and_objects(grounder, room):
    utterance = "\U0001f916 Don't touch the saw; put the cup from the desk in the trash can."
    mentions = grounder.ground(room, utterance).mentions
    assert [(utterance[each.start : each.end], each.role, each.object_ids) for each in mentions] == [
        ("saw", "excluded", ["saw"]),
        ("cup", "target", ["desk cup"]),
        ("desk", "landmark", ["desk"]),
        ("trash can", "destination", ["bin"]),
    ]
    assert [each.text for each in mentions] == ["saw", "cup", "desk", "trash can"]


@pytest.mark.parametrize("verb", ["take", "move", "carry", "bring"])
@pytest.mark.parametrize("place", ["on the desk", "by the kettle", "closest to the kettle"])
def test_a_destination_that_follows_a_landmark_is_no_landmark(grounder, room, verb, place):
    answer = grounder.ground(room, f"{verb} the cup {place} to the workbench")
    assert (answer.object_id, [each.role for each in answer.mentions]) == (
        "desk cup",
        ["target", "landmark", "destination"],
    )


def test_an_unclear_second_target_is_what_the_answer_is_about(grounder, room):
    answer = grounder.ground(room, "bring me the saw and the cup")
    assert (answer.status, matched(answer)) == ("ambiguous", {"bench cup", "desk cup"})
    assert [each.object_id for each in answer.candidates[:2]] == [each.object_id for each in answer.matches]
    assert (answer.label, answer.mentions[0].object_ids) == ("cup", ["saw"])


def test_where_i_am_is_asked_for_only_if_it_matters(grounder, room):
    answer = grounder.ground(room, "the cup closest to me")
    assert (answer.status, matched(answer)) == ("needs_viewpoint", {"bench cup", "desk cup"})
    assert answer.confidence <= 0.5
    assert matched(grounder.ground(room, "the cup closest to me", viewpoint=FACING_THE_BENCH)) == {"bench cup"}
    assert matched(grounder.ground(room, "I'm standing at the door. Bring the cup closest to me.")) == {"desk cup"}
    assert grounder.ground(room, "the kettle closest to me").status == "found"


@pytest.mark.parametrize("utterance", ["the cup", "no, the other one"])
def test_an_excluded_object_is_never_the_answer(grounder, room, utterance):
    answer = grounder.ground(room, utterance, exclude=["desk cup"], top_k=99)
    assert (answer.status, matched(answer)) == ("found", {"bench cup"})
    assert {each.object_id for each in answer.candidates} == {each["id"] for each in room} - {"desk cup"}


def test_an_excluded_object_is_still_a_landmark(grounder, room):
    assert matched(grounder.ground(room, "the cup on the desk", exclude=["desk"])) == {"desk cup"}


def test_with_all_of_a_kind_or_all_objects_excluded_nothing_is_found(grounder, room):
    for excluded in (["bench cup", "desk cup"], [each["id"] for each in room]):
        assert grounder.ground(room, "the cup", exclude=excluded).status == "not_found"


def test_an_unknown_id_cannot_be_excluded(grounder, room):
    with pytest.raises(InvalidInput, match="'spoon'"):
        grounder.ground(room, "the cup", exclude=["spoon"])


def flat(*, named):
    rooms = {
        "kitchen": [("stove", (0.6, 0.6, 0.9)), ("refrigerator", (0.7, 0.7, 1.8)), ("dishwasher", (0.6, 0.6, 0.85))],
        "bathroom": [("toilet", (0.4, 0.7, 0.8)), ("bathtub", (0.7, 1.7, 0.6)), ("shower", (0.8, 0.8, 2))],
    }
    objects = []
    for number, (name, furniture) in enumerate(rooms.items()):
        fields = {"room": name.title()} if named else {}
        objects += [
            box(label, label, 6 * number + at, 0, 0, size, **fields) for at, (label, size) in enumerate(furniture)
        ]
        objects.append(box(f"{name} stool", "stool", 6 * number + 1, 1.3, 0, (0.3, 0.3, 0.5), **fields))
    return objects


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(("said", "meant"), [("kitchen", "kitchen"), ("washroom", "bathroom")])
def test_rooms_are_told_by_their_names_or_else_by_their_furniture(grounder, named, said, meant):
    answer = grounder.ground(flat(named=named), f"get the stool in the {said}")
    assert (answer.status, matched(answer)) == ("found", {f"{meant} stool"})


def test_another_storey_is_far_away_however_near_it_is(grounder):
    objects = [
        box("table", "table", 0, 0, 0, (1.4, 0.8, 0.75)),
        box("below", "armchair", 2, 0, 0, (0.8, 0.8, 0.9)),
        box("wardrobe", "wardrobe", 0, 0, 2.8, (1.2, 0.6, 2)),
        box("above", "armchair", 6, 3, 2.8, (0.8, 0.8, 0.9)),
    ]
    upstairs = {"position": [2, 0, 4.3], "direction": [1, 0, 0]}
    assert matched(grounder.ground(objects, "the armchair nearest to me", viewpoint=upstairs)) == {"above"}
    assert matched(grounder.ground(objects, "the armchair downstairs")) == {"below"}
    assert grounder.ground(objects, "the armchair upstairs").viewpoint.position[2] == pytest.approx(4.4, abs=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_the_farthest_of_two_thousand_is_found(grounder, seed):
    rng = random.Random(seed)
    places = [(rng.uniform(0, 60), rng.uniform(0, 40)) for _ in range(1998)]
    stools = [box(at, "stool", x, y, 0, (0.4, 0.4, 0.6)) for at, (x, y) in enumerate([*places, (64, 44)])]
    answer = grounder.ground([*stools, box("gate", "gate", 0, 0, 0, (0.1, 2, 2))], "the stool farthest from the gate")
    assert (answer.status, answer.object_id) == ("found", 1998)
    assert len(grounder.ground(stools, "all the stools").matches) == 1999


@pytest.mark.parametrize(
    ("label", "utterance"),
    [("doors", "the door"), ("DOOR_FRAME", "the door"), ("SCREEN", "the tv"), ("STORAGE", "the cabinet"),
     ("remote control", "the remote"), ("cell phone", "my mobile"), ("potted plant", "the plant")],
)  # fmt: skip
def test_a_platforms_label_is_found_by_what_people_call_it(grounder, label, utterance):
    objects = [box("it", label, 2, 0, 0.3, (0.5, 0.3, 0.8)), box("bed", "BED", 0, 0, 0, (2, 1.6, 0.6))]
    answer = grounder.ground(objects, utterance)
    assert (answer.found, answer.object_id) == (True, "it")


@pytest.mark.parametrize("score", [0.45, 0.9])
def test_a_thing_that_fills_another_things_box_is_itself(grounder, score):
    objects = [
        box("sofa", "sofa", 0, 0, 0, (2, 0.9, 0.8), score=0.97),
        box("throw", "blanket", 0, 0, 0.1, (1.9, 0.9, 0.72), score=score),
        box("lamp", "lamp", 2, 0, 0, (0.3, 0.3, 1.5), score=0.97),
    ]
    assert [grounder.ground(objects, text).object_id for text in ("the blanket", "the sofa")] == ["throw", "sofa"]


@pytest.mark.parametrize("others_too", [False, True])
def test_an_object_may_be_a_point(grounder, room, others_too):
    objects = [{**each, "size": [0, 0, 0]} if others_too or each["id"] == "kettle" else each for each in room]
    answer = grounder.ground(objects, "the kettle")
    assert (answer.status, answer.object_id, answer.box.size) == ("found", "kettle", (0, 0, 0))
    assert grounder.ground(objects, "the cup nearest the kettle").object_id == "desk cup"


def test_an_answer_does_not_depend_on_its_batch(grounder, room):
    texts = ["cup", "the pear in the basket", "something to carry water in", "all the crates, if you would be so kind"]
    together = list(grounder.ground_many({"objects": room, "utterance": text} for text in texts))
    for text, answer in zip(texts, together, strict=True):
        alone = grounder.ground(room, text)
        assert (alone.status, matched(alone), alone.mentions) == (answer.status, matched(answer), answer.mentions)
        assert alone.confidence == pytest.approx(answer.confidence, abs=1e-4)


def test_any_words_about_any_scene_get_an_answer_that_keeps_the_contract(grounder, room):
    rng = random.Random(0)
    listed = """the a all one thing other not no on in under between and from to of left behind me my second 3 0
        cm two feet 0th biggest nearest facing upstairs kitchen red cup crate desk saw put bring , . '
        \xe9 {} %s"""
    words = listed.split()
    for _ in range(150):
        objects = rng.sample(room, rng.choice([1, 2, 5, len(room)]))
        utterance = " ".join(["cup", *rng.choices(words, k=rng.randrange(14))][:: rng.choice([1, -1])])
        answer = grounder.ground(objects, utterance, viewpoint=rng.choice([None, FACING_THE_BENCH]))
        assert answer.found == (answer.status != "not_found") == bool(answer.matches), utterance
        assert 0 <= answer.confidence <= (1 if answer.status == "found" else 0.5), utterance
        assert not answer.found or answer.matches[0].object_id == answer.object_id, utterance
        assert all(utterance[each.start : each.end] == each.text for each in answer.mentions), utterance
