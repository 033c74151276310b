"""Edits make a new scene, which shares its points with the first."""

import json
import random

import httpx2
import numpy as np
import pytest
import redis

import vantage3d_client
from tests.support.captures import Lounge
from tests.support.furnished import workroom
from vantage3d import Grounder
from vantage3d.clouds import read_cloud
from vantage3d.errors import InvalidInput, NotFound
from vantage3d_training.data.tables import read_tables

PIANO = {"label": "piano", "center": [1, 3, 0.6], "size": [1.5, 0.6, 1.2]}


@pytest.fixture(scope="module")
def demo(grounder, scan):
    return grounder.add_scene(scan)


def named(scene, label):
    return next(one for one in scene.objects if one.label == label)


def points_of(grounder, scene, object_id):
    return read_cloud(grounder.scene_points(scene.scene_id, object_id)).points


def test_an_edit_adds_updates_and_removes_and_leaves_the_first_scene(server, objects):
    http = server.http
    first = http.post("/scenes", json={"objects": objects}).json()
    edits = {
        "add": [PIANO],
        "update": [{"id": "7", "label": "sofa"}, {"id": "far", "center": [1, 1, 0.45]}],
        "remove": ["door"],
    }
    second = http.post(f"/scenes/{first['scene_id']}/edits", json=edits).json()
    assert [(one["id"], one["label"]) for one in second["objects"]] == [
        *(("desk", "desk"), ("near", "chair"), ("far", "chair"), (7, "sofa"), (5, "piano"))
    ]
    assert [second["objects"][2]["box"][part] for part in ("center", "size")] == [[1, 1, 0.45], objects[2]["size"]]
    assert http.get(f"/scenes/{first['scene_id']}").json() == first
    assert http.delete(f"/scenes/{first['scene_id']}").status_code == 204
    for utterance, status in ("the sofa", "found"), ("the piano", "found"), ("the door", "not_found"):
        assert (
            http.post("/ground", json={"scene_id": second["scene_id"], "utterance": utterance}).json()["status"]
            == status
        )


def test_random_edits_give_the_scene_that_sending_its_objects_gives(grounder):
    rng, objects = random.Random(0), {one["id"]: one for one in workroom()}
    scene = grounder.add_scene(list(objects.values()))
    for step in range(12):
        gone, moved, renamed = rng.sample(sorted(objects), 3)
        new = PIANO | {"id": f"new{step}", "center": [rng.uniform(-4, 4), rng.uniform(-4, 4), 0.6], "yaw_deg": 9 * step}
        updates = [
            {"id": moved, "center": [rng.uniform(-3, 3), 0, objects[moved]["center"][2]], "room": "hall"},
            {"id": renamed, "label": rng.choice(["cup", "crate"]), "score": rng.choice([0.7, 1])},
        ]
        scene = grounder.edit_scene(scene, add=[new], update=updates, remove=[gone])
        del objects[gone]
        objects |= {each["id"]: objects[each["id"]] | each for each in updates} | {new["id"]: new}
        fresh = grounder.add_scene(list(objects.values()))
        assert scene.objects == fresh.objects == grounder.add_scene(scene.objects).objects
        answers = [grounder.ground(each, "the crate nearest to a piano") for each in (scene, fresh)]
        assert answers[0].candidates == answers[1].candidates


def test_a_new_label_is_sure_unless_it_has_a_score_and_an_id_is_never_given_twice(grounder, objects):
    scene = grounder.add_scene([one | {"score": 0.6} for one in objects])
    returned = scene.objects[0].model_dump() | {"label": "table"}
    updates = [returned, {"id": "near", "label": "stool", "score": 0.8}, {"id": "far", "color": [9, 9, 9]}]
    scene = grounder.edit_scene(scene, update=updates, add=[PIANO])
    assert [one.confidence for one in scene.objects] == [1, 0.8, 0.6, 0.6, 0.6, 1]
    gone = scene.objects[-1].id
    assert grounder.edit_scene(grounder.edit_scene(scene, remove=[gone]), add=[PIANO]).objects[-1].id != gone


@pytest.mark.parametrize(
    ("edits", "code", "words"),
    [
        ({"remove": ["lamp"]}, "unknown_object", "`remove`"),
        ({"update": [{"id": 99, "label": "cot"}]}, "unknown_object", "`update`"),
        ({"update": [{"label": "cot"}]}, "invalid_input", "`update[0].id`"),
        ({"update": [{"id": 7, "size": [1, -1, 1]}]}, "invalid_input", "negative"),
        ({"update": [{"id": 7, "label": "cot"}], "remove": ["7"]}, "invalid_input", "in both"),
        ({"add": [PIANO | {"id": "desk"}]}, "invalid_input", "already has"),
        ({"add": [PIANO | {"center": [1e9, 0, 0]}]}, "invalid_input", "no building"),
        ({"remove": ["desk", "near", "far", 7, "door"]}, "no_objects", "no object"),
        ({"rename": []}, "invalid_input", "unknown field"),
    ],
)
def test_a_bad_edit_is_refused(server, objects, refused, edits, code, words):
    scene_id = server.grounder.add_scene(objects).scene_id
    assert refused(server.http.post(f"/scenes/{scene_id}/edits", json=edits), 422, words) == code


def test_edits_cannot_pass_the_limit_on_objects(start, objects, refused):
    server = start(max_objects=5)
    url = f"/scenes/{server.grounder.add_scene(objects).scene_id}/edits"
    refused(server.http.post(url, json={"add": [PIANO]}), 413, "MAX_OBJECTS")
    assert server.http.post(url, json={"add": [PIANO], "remove": [7]}).status_code == 200


def test_a_scans_points_follow_their_objects_through_edits(grounder, demo):
    bed, desk, chair = (named(demo, label) for label in ("bed", "desk", "chair"))
    scene = grounder.edit_scene(demo, remove=[bed.id], update=[{"id": chair.id, "label": "throne"}])
    for kept in desk, chair:
        np.testing.assert_array_equal(points_of(grounder, scene, kept.id), points_of(grounder, demo, kept.id))
    with pytest.raises(NotFound):
        grounder.scene_points(scene.scene_id, bed.id)
    assert grounder.ground(scene, "the throne").object_id == chair.id
    assert grounder.ground(scene, "the bed").status == "not_found"

    scene = grounder.edit_scene(scene, add=[{"label": "cot", "box": bed.box.model_dump()}])
    cot = grounder.ground(scene, "the cot")
    assert (cot.object_id, cot.box) == (scene.objects[-1].id, bed.box)
    assert scene.objects[-1].color == pytest.approx(bed.color, abs=40)
    assert len(points_of(grounder, scene, cot.object_id)) > 0.9 * len(points_of(grounder, demo, bed.id))
    assert scene.floors == demo.floors


def test_a_reserve_object_is_listed_once_it_is_named(grounder, demo):
    reserve = grounder.scenes.get(demo.scene_id).scene.objects_at([len(demo.objects)])[0]
    scene = grounder.edit_scene(demo, update=[{"id": reserve.id, "label": "harp"}])
    assert (scene.objects[:-1], scene.objects[-1].id) == (demo.objects, reserve.id)
    assert len(points_of(grounder, scene, reserve.id)) == len(points_of(grounder, demo, reserve.id))


def test_points_are_held_once_and_an_hour_of_edits_takes_no_more_room(rows):
    with Grounder(device="cpu", scene_cache_mb=4) as grounder:
        scene = grounder.add_scene(rows)
        first, held = grounder.scenes.held.size, grounder.scenes.held
        kept = grounder.edit_scene(scene, remove=[0])
        assert held.size - first < first / 3
        grounder.delete_scene(kept)
        for second in range(3600):
            scene, old = grounder.edit_scene(scene, update=[{"id": 1, "center": [second / 3600, 0, 0.4]}]), scene
            grounder.delete_scene(old)
        assert held.size <= first
        grounder.delete_scene(scene)
        assert held.size == 0


def test_redis_holds_the_points_once_for_as_long_as_any_edit_lasts(redis_server, rows, objects):
    settings = {"device": "cpu", "redis_url": redis_server.url}
    with Grounder(**settings) as one, Grounder(**settings) as other, redis.Redis.from_url(redis_server.url) as keys:
        first = one.add_scene(rows, objects=objects)
        second = one.edit_scene(first, add=[PIANO])
        one.delete_scene(first)
        third = other.edit_scene(second, remove=["door"])
        assert [len(keys.keys(f"*:{kind}:*")) for kind in ("ids:points", "ids:scene")] == [1, 2]
        assert one.scene_points(third.scene_id, 7) == other.scene_points(second.scene_id, 7)
        for scene in second, third:
            other.delete_scene(scene)
        assert keys.dbsize() == 1


@pytest.mark.parametrize("source", ["objects", "objects in a file", "scan", "capture", "capture in a file"])
def test_the_client_sends_a_lost_scene_again_as_it_now_stands_in_one_request(server, objects, rows, tmp_path, source):
    given = {"objects": objects, "scan": rows, "capture": Lounge("mruk").file}[source.split()[0]]
    if "file" in source:
        (tmp_path / "room.json").write_text(json.dumps(given))
        given = tmp_path / "room.json"
    posted = []

    class Watching(httpx2.HTTPTransport):
        def handle_request(self, request):
            posted.append(request.url.path)
            return super().handle_request(request)

    with vantage3d_client.Client(server.url, transport=Watching()) as client:
        scene = client.upload(given)
        first, second = scene.objects[:2]
        for edits in (
            {"remove": [first.id]},
            {"update": [{"id": second.id, "label": "harp", "room": "den"}]},
            {"add": [first]},
        ):
            scene, old = scene.edit(**edits), scene
            old.delete()
        before, walls = scene.objects, scene.table().count(b'"wall"')
        server.grounder.delete_scene(scene.scene_id)
        posted.clear()
        assert scene.ground("the harp").object_id == second.id
        assert (posted, scene.objects) == (["/ground", "/scenes", "/ground"], before)
        assert bool(scene.floors) == (not source.startswith("objects"))
        assert source == "scan" or scene.table().count(b'"wall"') == walls


def test_the_table_is_what_fine_tuning_reads(grounder, tmp_path):
    scene = grounder.edit_scene(grounder.add_scene(Lounge("mruk", 30).file), update=[{"id": "west", "label": "plinth"}])
    (tmp_path / "train.jsonl").write_bytes(grounder.scene_table(scene.scene_id))
    (scan,) = read_tables(tmp_path / "train.jsonl").values()
    assert scan.names == ("plinth", "table", "couch", *["wall"] * 4, "floor")
    assert len(set(scan.ids)) == 8 and not scan.table.yaws.any()
    np.testing.assert_allclose(scan.table.centers[:3, 2], (0.25, 0.25, 0.4))
    west, east, couch = scan.table.centers[:3]
    assert np.cross(east - west, couch - west)[2] > 0


def test_a_returned_box_cannot_go_with_a_centre(grounder, demo):
    with pytest.raises(InvalidInput, match="both a `box` and a `center`"):
        grounder.add_scene([demo.objects[0].model_dump() | {"center": [0, 0, 0]}])
