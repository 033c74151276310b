"""Platforms' files, unchanged."""

import copy
import itertools
import json
import random

import numpy as np
import pytest
from scipy.spatial import KDTree

import vantage3d_client
from tests.support.captures import FURNITURE, PLATFORMS, Lounge
from vantage3d.captures import read_capture
from vantage3d.clouds import read_cloud
from vantage3d.errors import InvalidInput, TooLarge, VantageError
from vantage3d.geometry.boxes import box_corners


@pytest.mark.parametrize("platform", PLATFORMS)
@pytest.mark.parametrize("turn", [0, 37, 200])
def test_my_left_is_the_left_and_boxes_and_ids_are_the_platforms(grounder, platform, turn):
    lounge = Lounge(platform, turn, shift=(3, -1.4, 0.5))
    scene = grounder.add_scene(lounge.file)
    assert [one.id for one in scene.objects] == list(FURNITURE)
    for side, name in ("left", "west"), ("right", "east"):
        answer = grounder.ground(scene, f"the table on my {side}", viewpoint=lounge.viewpoint)
        assert (answer.status, answer.object_id) == ("found", name)
        _, center, size = FURNITURE[name]
        corners = [
            lounge.point(np.multiply(signs, size) + center) for signs in itertools.product((-0.5, 0.5), repeat=3)
        ]
        assert KDTree(answer.box.corners).query(corners)[0].max() < 1e-6


@pytest.mark.parametrize("platform", ["roomplan", "mruk", "webxr"])
def test_walls_and_floor_are_context(grounder, platform):
    scene = grounder.add_scene(Lounge(platform, 20).file)
    structure = grounder.scenes.get(scene.scene_id).scene.structure
    assert [guesses[0][0] for guesses in structure.labels] == ["wall"] * 4 + ["floor"]
    np.testing.assert_allclose(np.sort(structure.sizes), [(0, 2.5, 5)] * 4 + [(0, 5, 5)], atol=1e-6)
    np.testing.assert_allclose(np.abs(structure.centers[:4, :2]).max(axis=1), 2.5, atol=1e-6)
    assert grounder.ground(scene, "the couch against the wall").object_id == "couch"


@pytest.mark.parametrize("platform", ["mruk", "webxr"])
def test_a_mesh_becomes_the_points(grounder, platform):
    scene = grounder.add_scene(Lounge(platform, shift=(1, 2, 3)).file)
    points = read_cloud(grounder.scene_points(scene.scene_id)).points
    np.testing.assert_allclose([points.min(axis=0), points.max(axis=0)], [(-1.5, 2, 0.5), (3.5, 2, 5.5)], atol=1e-4)
    assert scene.floors == [pytest.approx(2, abs=1e-4)]


@pytest.mark.parametrize("platform", PLATFORMS)
def test_every_interface_takes_the_file_as_it_is(server, platform, tmp_path):
    file, path = Lounge(platform).file, tmp_path / "Room"
    path.write_text(json.dumps(file, indent=1), encoding="utf-16")
    expected = server.grounder.add_scene(path).model_dump(mode="json")["objects"]
    for body in (
        {"json": file},
        {"json": {"objects": file}},
        {"files": {"objects": path.read_bytes()}},
        {"files": {"point_cloud": ("Room", path.read_bytes())}},
    ):
        assert server.http.post("/scenes", **body).json()["objects"] == expected
    with vantage3d_client.Client(server.url) as client:
        assert client.ground(file, "the couch").object_id == client.ground(path, "the couch").object_id == "couch"


def test_every_real_capture_answers_with_no_options_and_its_mesh_lies_on_its_walls(grounder, data):
    paths = sorted(data.glob("captures/*.json"))
    for path in paths:
        scene = grounder.add_scene(path)
        answer = grounder.ground(scene, "a table")
        assert (answer.status, answer.label.split()[-1]) == ("found", "table"), path.name
        if path.name.startswith("quest"):
            points = KDTree(read_cloud(grounder.scene_points(scene.scene_id)).points)
            walls = [box for _, box in read_capture(json.loads(path.read_bytes()), 2000).structure]
            assert np.median(points.query(box_corners(walls))[0]) < 0.2, path.name
            assert min(min(one.box.size) for one in scene.objects if one.label in ("table", "couch")) > 0.1
    assert len(paths) >= 8


def test_roomplans_attributes_sections_and_confidences_count(grounder):
    lounge = Lounge("roomplan", 15)
    file = lounge.file
    west, east, couch = file["objects"]
    west["attributes"] = {"TableType": "dining", "TableShapeType": "circularElliptic"}
    east |= {"category": {"chair": {}}, "attributes": {"ChairType": "stool"}, "confidence": {"medium": {}}}
    couch |= {"category": {"washerDryer": {}}, "confidence": {"low": {}}}
    # The kitchen's centre is the nearer to the stool, and is behind the east wall.
    file["sections"].append({"label": "kitchen", "story": 0, "center": lounge.point((2.7, 1, 1))})
    file["sections"].append({"label": "diningRoom", "story": 0, "center": lounge.point((-2, 1, 1))})
    assert [(one.label, one.confidence, one.room) for one in grounder.add_scene(file).objects] == [
        ("round dining table", 1, "dining room"),
        ("stool", 0.95, "living room"),
        ("washer dryer", 0.85, "living room"),
    ]


def test_ros_messages_as_they_really_come(grounder):
    file = Lounge("ros").file
    west, east, couch = file["detections"]
    west |= {"id": "", "results": [{"id": "table", "score": 0}]}
    west["bbox"]["center"]["orientation"] = dict.fromkeys("xyzw", 0)
    east["results"] = []
    scene = grounder.add_scene({"op": "publish", "topic": "/detections", "msg": file})
    assert [one.id for one in scene.objects] == [0, "east", "couch"]
    assert [(one.label, one.confidence) for one in scene.objects[::2]] == [("table", 1), ("couch", 0.9)]
    assert scene.objects[1].label
    file["header"]["frame_id"] = "camera_color_optical_frame"
    assert grounder.add_scene(file).frame.up == (0, -1, 0)
    assert grounder.add_scene(file, up="z").frame.up == (0, 0, 1)
    couch["header"] = {"frame_id": "map"}
    with pytest.raises(InvalidInput, match="transform them to one"):
        grounder.add_scene(file)


def test_what_cannot_be_read_is_refused_by_name(server, refused):
    def post(value, **fields):
        return server.http.post("/scenes", json={"objects": value, **fields})

    words = "RoomPlan", "MRUK", "WebXR", "Detection3DArray", '"center"'
    refused(post({"name": "a package"}), 422, *words)
    refused(server.http.post("/scenes", files={"point_cloud": ("package.json", b'{"name": 1}')}), 422, *words)
    refused(server.http.post("/scenes", files={"point_cloud": ("room.json", b'{"walls": [')}), 422, "not valid JSON")
    refused(server.http.post("/scenes", files={"point_cloud": ("room.gltf", b'{"asset": {}}')}), 415, "GLB")
    refused(post(Lounge("mruk").file | {"CoordinateSystem": "Unreal"}), 422, "Unreal")
    refused(post(Lounge("mruk").file, handedness="right"), 422, "`handedness`", "left")
    refused(post(Lounge("roomplan").file, up="z"), 422, "`up`", "says y")
    assert refused(post(Lounge("ros").file | {"detections": []}), 422) == "no_objects"
    numbered = Lounge("ros").file
    numbered["detections"][0]["results"] = [{"hypothesis": {"class_id": "56", "score": 0.9}}]
    refused(post(numbered), 422, "class number")


def test_too_many_parts_are_refused_before_any_is_read(grounder):
    with pytest.raises(TooLarge):
        grounder.add_scene({"detections": [None] * 100_000})


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_spoilt_file_is_read_or_refused_and_never_crashes(grounder, platform):
    rng, whole, refusals = random.Random(0), Lounge(platform).file, 0
    for _ in range(60):
        holder = file = copy.deepcopy(whole)
        while True:
            key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not (isinstance(holder[key], dict | list) and holder[key] and rng.random() < 0.9):
                break
            holder = holder[key]
        holder[key] = rng.choice([None, [], {}, "x", 0, -1, 1e300, float("nan"), 10**30, [[1]], True])
        try:
            grounder.ground(file, "the couch")
        except VantageError as error:
            assert isinstance(error, InvalidInput)
            refusals += 1
    assert 0 < refusals < 60
