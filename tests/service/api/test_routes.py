import errno
import json
import tempfile
from pathlib import Path

import numpy as np
import pytest

from tests.support.processes import wait_until
from vantage3d.api.uploads.receiver import Receiver
from vantage3d.clouds import read_cloud
from vantage3d.schemas.answers import Answer

BOX = {"center": [0, 0, 0.5], "size": [1, 1, 1]}


def without_what_varies(body):
    return {name: value for name, value in body.items() if name not in ("scene_id", "timing_ms")}


def test_a_scan_is_grounded_stored_and_forgotten(server, grounder, scan, refused):
    http, text = server.http, "the bed"
    answer = http.post(
        "/ground", data={"utterance": text}, files={"point_cloud": (scan.name, scan.read_bytes())}
    ).json()
    assert without_what_varies(answer) == without_what_varies(grounder.ground(scan, text).model_dump(mode="json"))

    path = f"/scenes/{answer['scene_id']}"
    again = http.post("/ground", json={"scene_id": answer["scene_id"], "utterance": text}).json()
    assert without_what_varies(again) == without_what_varies(answer)
    (chosen,) = (one for one in http.get(path).json()["objects"] if one["id"] == answer["object_id"])
    whole, part = (
        read_cloud(http.get(f"{path}/points", params=query).content) for query in ({}, {"object_id": chosen["id"]})
    )
    assert 0 < len(part.points) < len(whole.points) <= 200_000 and part.colors is not None
    corners = np.array(chosen["box"]["corners"])
    assert ((part.points > corners.min(0) - 0.1) & (part.points < corners.max(0) + 0.1)).all(axis=1).mean() > 0.8
    assert refused(http.get(f"{path}/points?object_id=nobody"), 404) == "object_not_found"

    assert http.delete(path).status_code == 204
    asked = http.post("/ground", json={"scene_id": answer["scene_id"], "utterance": text})
    for response in http.get(path), http.delete(path), http.get(f"{path}/points"), asked:
        assert refused(response, 404) == "scene_not_found"


@pytest.mark.parametrize("pose", [{}, {"viewpoint": {"position": [1, 1, 1], "direction": [0, 2, 0]}}])
@pytest.mark.parametrize("said", ["the chair", 'put the "bed" {by} the desk 100%', "the piano", "all the chairs"])
def test_an_answer_is_written_just_as_its_schema_writes_it(server, objects, said, pose):
    odd = [each | {"id": f'{index} "%b" \\ é'} for index, each in enumerate(objects[:3])] + objects[3:]
    odd[0]["label"] = 'desk "%s" 😀'
    written = server.http.post("/ground", json={"objects": odd, "utterance": said, **pose}).text
    assert written == Answer.model_validate_json(written, strict=True).model_dump_json()
    assert {each["object_id"] for each in json.loads(written)["candidates"]} == {each["id"] for each in odd}


def test_json_and_multipart_take_the_same_fields(server, objects):
    fields = {
        "utterance": "the chair on my left",
        "objects": objects,
        "up": [0, 0, 2],
        "units": 1,
        "handedness": "left",
        "viewpoint": {"position": [1, 1, 1], "direction": [1, 1, 0]},
        "top_k": 3,
    }
    form = {name: (None, value if isinstance(value, str) else json.dumps(value)) for name, value in fields.items()}
    as_json = server.http.post("/ground", json={**fields, "model": None}).json()
    as_form = server.http.post("/ground", files={**form, "scene_id": (None, "")}).json()
    assert without_what_varies(as_form) == without_what_varies(as_json)
    assert (len(as_json["candidates"]), as_json["frame"]["handedness"], as_json["scene_id"]) == (3, "left", None)


def test_a_form_takes_short_values_as_people_type_them(server, objects, refused):
    def send(**fields):
        form = {"objects": json.dumps(objects), **fields}
        return server.http.post("/scenes", files={name: (None, text) for name, text in form.items()})

    assert send(up="0, 0, 2", units=".5").json()["frame"] == {
        "up": [0, 0, 1],
        "metres_per_unit": 0.5,
        "scale": "given",
        "handedness": "right",
    }
    refused(send(up="+z"), 422, "`up`: should be auto")


def test_a_large_json_body_is_checked_as_a_small_one_is(server, rows, refused):
    refused(server.http.post("/scenes", json={"points": [*rows.tolist(), [0, 0, 0, 300, 0, 0]]}), 422, "0-255")


def test_a_full_disk_is_a_503_that_says_so(server, monkeypatch, refused):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Receiver, "_spool", no_room)
    refused(server.http.post("/scenes", files={"point_cloud": ("a.ply", b"ply")}), 503, "TMPDIR", "No space")


def test_a_large_json_body_gives_the_scene_of_the_same_array_and_leaves_no_file(server, grounder, rows, objects):
    before = set(Path(tempfile.gettempdir()).glob("vantage3d-*"))
    response = server.http.post("/scenes", json={"points": rows.tolist(), "objects": objects})
    assert len(response.request.content) > 256 * 1024
    expected = grounder.add_scene(rows, objects=objects)
    assert response.json()["objects"] == expected.model_dump(mode="json")["objects"]
    path = f"/scenes/{response.json()['scene_id']}"
    assert server.http.get(path).json() == response.json()
    assert server.http.get(f"{path}/points").content == grounder.scene_points(expected.scene_id)
    assert wait_until(lambda: set(Path(tempfile.gettempdir()).glob("vantage3d-*")) <= before)


def test_a_scene_of_objects_has_no_points_and_expires(start, objects, refused):
    http = start(scene_ttl_s=1).http
    path = f"/scenes/{http.post('/scenes', json={'objects': objects}).json()['scene_id']}"
    assert refused(http.get(f"{path}/points"), 404) == "no_points"
    assert wait_until(lambda: http.get(path).status_code == 404)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"utterance": None}, "`utterance`"),
        ({"utterance": "  "}, "utterance"),
        ({"utterance": "the chair " * 300}, "utterance"),
        ({"objects": []}, "no object"),
        ({"objects": None}, "No scene"),
        ({"objects": [{**BOX, "center": [0, float("nan"), 0]}]}, "`objects[0].center[1]`"),
        ({"objects": [{**BOX, "center": [0, 1e300, 0]}]}, "`objects[0].center[1]`"),
        ({"objects": [{**BOX, "size": [1e15] * 3}], "units": 1e9}, "no building"),
        ({"points": [[900, 0, 0], [901, 1, 1]]}, "one frame"),
        ({"viewpoint": {"position": [1e15, 0, 0], "direction": [1, 0, 0]}}, "from the scene"),
        ({"objects": [{**BOX, "size": [1, -1, 0]}]}, "none negative"),
        ({"objects": [{**BOX, "size": [1, -1, 1]}]}, "none negative"),
        ({"objects": [{**BOX, "colour": [1, 2, 3]}]}, "`objects[0].colour`: is an unknown field"),
        ({"objects": [{**BOX, "label": 56}]}, "class number"),
        ({"objects": [{**BOX, "label": "56"}]}, "class number"),
        ({"objects": [{**BOX, "id": True}]}, "`objects[0].id`"),
        ({"objects": [{**BOX, "id": "a"}, {**BOX, "id": "a"}]}, "duplicate"),
        ({"objects": [{**BOX, "wxyz": [1, 0, 0, 0], "yaw_deg": 0}]}, "at most one of"),
        ({"objects": [{**BOX, "wxyz": [0, 0, 0, 0]}]}, "quaternion"),
        ({"objects": [{**BOX, "score": 1.5}]}, "`objects[0].score`"),
        ({"points": [[1, 2, 3], [1, 2]]}, "same length"),
        ({"points": [["1", "2", "3"]]}, "rows of numbers"),
        ({"point_cloud": "room.ply"}, "should be a file"),
        ({"scene_id": "abc"}, "`objects` cannot go with it"),
        ({"scene_id": "abc", "objects": None, "up": "auto"}, "`up` cannot go with it"),
        ({"up": "top"}, "`up`"),
        ({"up": [0, 0, 0]}, "`up`"),
        ({"units": 0}, "`units`"),
        ({"viewpoint": {"position": [0, 0, 0], "direction": [0, 0, -1]}}, "vertical"),
        ({"viewpoint": {"position": [0, 0, 0], "direction": [1, 0, 0], "fov": 60}}, "`viewpoint.fov`"),
        ({"model": "bert"}, "`model`"),
        ({"top_k": 0}, "`top_k`"),
        ({"topk": 3}, "`topk`: is an unknown field"),
    ],
)
def test_bad_fields_are_a_422_that_names_the_cause(server, objects, refused, change, words):
    body = json.dumps({"utterance": "the chair", "objects": objects, **change})
    refused(server.http.post("/ground", content=body, headers={"content-type": "application/json"}), 422, words)


@pytest.mark.parametrize(
    ("content_type", "body", "status"),
    [
        ("application/json", b"", 400),
        ("application/json", b'{"utterance": "the ', 400),
        ("application/json", b'{"utterance": "\\ud800"}', 400),
        ("application/json", b"[" * 100_000, 400),
        ("application/json", b"[1]", 422),
        ("application/x-www-form-urlencoded", b"utterance=x", 415),
        ("multipart/form-data", b"", 400),
        ("multipart/form-data; boundary=b", b"no parts", 400),
        ("multipart/form-data; boundary=b", b'--b\r\nContent-Disposition: form-data; name="up"\r\n\r\nz', 400),
    ],
)
def test_a_broken_body_is_refused(server, refused, content_type, body, status):
    refused(server.http.post("/ground", content=body, headers={"content-type": content_type}), status)


def test_a_bad_file_is_refused_with_its_cause(server, scan, refused):
    def send(name, content):
        return server.http.post("/scenes", files={"point_cloud": (name, content)})

    refused(send("room.ply", b""), 422, "empty")
    refused(send(scan.name, scan.read_bytes()[:50_000]), 422)
    refused(send("../../notes.docx", b"PK\x03\x04" + bytes(range(256))), 415, "PLY")
    refused(send(None, "room.ply"), 422, "@room.ply")


def test_a_field_that_is_misplaced_or_repeated_is_not_passed_over(server, objects, refused):
    refused(server.http.post("/scenes?units=mm", json={"objects": objects}), 422, "`units`")
    refused(server.http.post("/scenes", json={"objects": objects, "utterance": "x"}), 422, "`utterance`")
    refused(server.http.post("/scenes", files=[("up", (None, "y")), ("up", (None, "z"))]), 422, "twice")


def test_unknown_routes_and_methods_are_problems_too(server, refused):
    assert refused(server.http.get("/nowhere"), 404) == "route_not_found"
    assert refused(server.http.get("/ground"), 405) == "method_not_allowed"


def test_models_health_and_docs_answer(server):
    models = server.http.get("/models").json()
    assert models["device"] == "cpu"
    assert {models["default"], "detector"} <= {model["name"] for model in models["models"] if model["licence"]}
    assert [server.http.get(path).status_code for path in ("/health/live", "/health/ready", "/docs")] == [200] * 3
    example = server.http.get("/openapi.json").json()["components"]["schemas"]["GroundRequest"]["examples"][0]
    assert server.http.post("/ground", json=example).json()["label"] == "chair"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_of_objects_is_read_as_windows_saves_it(server, objects, encoding):
    file = ("boxes.json", json.dumps(objects, indent=1).replace("\n", "\r\n").encode(encoding))
    assert server.http.post("/ground", files={"objects": file}, data={"utterance": "bed"}).json()["object_id"] == 7
