"""The geometry behind each relation, on trees that are built here and not read."""

import math
import random

import numpy as np
import pytest

from tests.support.furnished import box, living_room, workroom
from vantage3d.geometry.upright import turn
from vantage3d.grounding.interpreter import resolve
from vantage3d.grounding.resolution import landmarks, pairs, traits
from vantage3d.grounding.resolution.words import WITH_WORDS
from vantage3d.inference.store import ModelStore
from vantage3d.language.parse import Constraint, Mention, Parse, Value


def fitting(grounder, objects, noun, relation, *others, value=None, **fields):
    question = grounder.pending({"objects": objects, "utterance": noun, **fields}).question
    value = Value(value) if isinstance(value, str) else value and Value("", value)
    constraint = Constraint({relation: 1}, [Mention(name, "landmark") for name in others], value)
    target = Mention(noun, constraints=[constraint])
    resolved = resolve(question.room.index, Parse(target, [target]), question.pose, question.is_allowed).target
    rows = question.room.objects.table.source_rows[resolved.rows[resolved.fits > 0.5]]
    return {objects[row]["id"] for row in rows}


def test_every_relation_that_the_reader_can_give_has_its_geometry():
    relations = ModelStore.shipped().entry("reader").manifest.config["network"]["relations"]
    known = {*landmarks.RELATIONS, *landmarks.WITH_AN_AMOUNT, *traits.TRAITS, *traits.WITH_AN_AMOUNT, *WITH_WORDS}
    elsewhere = {"none", "argument", "count", "to_room"}
    assert {name for name in relations if not name.startswith(("view_", "put_"))} - elsewhere == known


@pytest.mark.parametrize("seed", range(3))
def test_a_room_s_tables_hold_what_its_pairs_measure_one_by_one(grounder, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    objects = [{"label": "box", "center": rng.uniform(0, 1.5, 3), "size": rng.uniform(0.05, 1, 3)} for _ in range(30)]
    layout = grounder.pending({"objects": objects, "utterance": "box", "up": "z"}).question.room.index.layout
    rows, others = rng.permutation(30)[:12], rng.permutation(30)[:20]

    def measures():
        some = pairs.Pairs.of(layout, rows, others)
        each_way = some, some.swapped()
        return np.array([[it.gaps, it.distances, it.apart, it.on(), it.inside(), it.under()] for it in each_way])

    tabled = measures()
    assert sum(table.nbytes for table in layout.tables.values()) == pairs.table_bytes(30)
    layout.tables.clear()
    monkeypatch.setattr(pairs, "MOST_TABLED", 0)
    assert measures() == pytest.approx(tabled)
    assert not layout.tables


def test_a_room_s_table_of_clearances_holds_what_is_measured_one_by_one(grounder, monkeypatch):
    layout = grounder.pending({"objects": living_room(), "utterance": "chair"}).question.room.index.layout
    rows = np.random.default_rng(0).permutation(len(layout.centers))[:9]
    tabled = layout.clearances(rows)
    assert layout.tables.pop("clearances").any()
    monkeypatch.setattr("vantage3d.grounding.resolution.layout.MOST_TABLED", 0)
    assert layout.clearances(rows) == pytest.approx(tabled)
    assert "clearances" not in layout.tables


CASES = [
    ("cup", "on", ["desk"], None, {"desk cup"}),
    ("cup", "on", ["door"], None, set()),
    ("cup", "not_on", ["piano"], None, {"bench cup", "desk cup"}),
    ("cup", "same_surface", ["saw"], None, {"bench cup"}),
    ("cup", "under", ["kettle"], None, set()),
    ("desk", "under", ["kettle"], None, {"desk"}),
    ("cup", "not_near", ["kettle"], None, {"bench cup"}),
    ("pear", "in", ["basket"], None, {"stored pear"}),
    ("pear", "not_in", ["basket"], None, {"loose pear"}),
    ("pear", "near", ["oil can"], None, {"loose pear"}),
    ("bucket", "nearest", ["desk"], None, {"yellow"}),
    ("bucket", "farthest", ["desk"], None, {"green"}),
    ("bucket", "between", ["trash can", "desk"], None, {"yellow"}),
    ("bucket", "nearer_than", ["workbench", "desk"], None, {"green"}),
    ("bucket", "not_attribute", [], "green", {"yellow"}),
    ("crate", "nth_nearest", ["workbench"], 3, {"crate3"}),
    ("crate", "nth_biggest", [], 2, {"crate3"}),
    ("crate", "nth_biggest", [], 5, set()),
    ("crate", "height_under", [], 0.5, {"crate1", "crate2"}),
    ("crate", "volume_about", [], 0.1, {"crate2"}),
    ("crate", "taller_than", ["trash can"], None, {"crate4"}),
    ("crate", "numbered", [], "four", {"crate4"}),
    ("kettle", "attribute", [], "navy", {"kettle"}),
    ("kettle", "attribute", [], "green", set()),
    ("desk", "holding", ["kettle"], None, {"desk"}),
    ("desk", "bare", [], None, set()),
]


@pytest.mark.parametrize(("noun", "relation", "others", "value", "meant"), CASES)
def test_a_relation_holds_of_the_same_objects_however_the_room_is_turned(
    grounder, noun, relation, others, value, meant
):
    rng = random.Random(relation)
    angle = rng.uniform(0, 2 * math.pi)
    moved = [
        {**each, "center": (turn(np.array(each["center"]), angle) + 17).tolist(), "yaw_deg": math.degrees(angle)}
        for each in workroom()
    ]
    rng.shuffle(moved)
    for objects in workroom(), moved:
        assert fitting(grounder, objects, noun, relation, *others, value=value) == meant


@pytest.mark.parametrize("seed", range(6))
def test_sides_are_the_speakers_own(grounder, seed):
    heading = random.Random(seed).uniform(0, 2 * math.pi)
    sides = {"ahead": (2, 0), "my_left": (0, 2), "behind_me": (-2, 0), "my_right": (0, -2)}
    cones = [box(name, "cone", *turn(np.array(place), heading), 0, (0.3, 0.3, 0.5)) for name, place in sides.items()]
    pose = {"position": [0, 0, 1.5], "direction": [math.cos(heading), math.sin(heading), 0]}
    for relation, meant in {**{name: name for name in sides}, "leftmost": "my_left", "rightmost": "my_right"}.items():
        assert fitting(grounder, cones, "cone", relation, viewpoint=pose) == {meant}


def test_a_box_high_on_a_rack_is_not_upstairs(grounder):
    objects = [box("rack", "rack", 0, 0, 0, (2, 1, 5)), box("up", "barrel", 0, 0, 3, (0.6, 0.6, 0.9))]
    index = grounder.pending({"objects": objects, "utterance": "barrel"}).question.room.index
    assert index.layout.storeys.tolist() == [0, 0]
