"""`POST /ground/batch`, and the client's call for it."""

import json

import pytest

from vantage3d.schemas.answers import Answer
from vantage3d_client import Client, InvalidInput


def test_each_answer_is_that_of_its_own_request_and_a_bad_utterance_fails_no_other(server, objects):
    shared = {"objects": objects, "top_k": 2, "exclude": ["near"]}
    said = ["the chair next to the desk, as you come in", "", "the bed", 7, "?!", "bed " * 300, None, "the bed"]
    answers = server.http.post("/ground/batch", json={**shared, "utterances": said}).json()["answers"]
    assert len(answers) == len(said)
    for text, answer in zip(said, answers, strict=True):
        alone = server.http.post("/ground", json={**shared, "utterance": text}).json()
        if "code" in alone:
            assert (answer["status"], answer["code"]) == (422, alone["code"])
        else:
            assert list(answer) == list(Answer.model_fields)
            assert (answer["object_id"], answer["message"]) == (alone["object_id"], alone["message"])
            assert answer["confidence"] == pytest.approx(alone["confidence"], abs=1e-3)
    assert "`utterances[3]`" in answers[3]["detail"] and sum("code" in each for each in answers) == 5


def test_what_the_utterances_share_fails_the_whole_request(server, objects, refused):
    def post(**fields):
        return server.http.post("/ground/batch", json={"objects": objects, "utterances": ["the bed"], **fields})

    refused(post(objects=None, scene_id="0" * 32), 404)
    refused(post(exclude=["nobody"]), 422, "exclude")
    refused(post(model="none"), 422, "model")
    refused(post(viewpoint={"position": [0, 0, 1], "direction": [0, 0, 1]}), 422, "vertical")
    refused(post(utterances="the bed"), 422, "utterances")
    refused(post(utterances=["the bed"] * 1001), 413, "1,000")
    assert post(utterances=[]).json() == {"answers": []}


def test_a_scan_may_come_with_its_utterances_which_may_be_more_than_the_queue_holds(start, scan):
    said = ["the bed", *(f"{'please ' * count}find the desk" for count in range(5))]
    response = start(max_queue=2).http.post(
        "/ground/batch", data={"utterances": json.dumps(said)}, files={"point_cloud": scan.read_bytes()}
    )
    answers = response.json()["answers"]
    assert answers[0]["label"] == "bed" and len({each["scene_id"] for each in answers} - {None}) == 1


def test_the_client_sends_any_number_and_puts_an_error_in_its_place(server, objects):
    with Client(server.url) as client:
        scene = client.upload(objects)
        server.http.delete(f"/scenes/{scene.scene_id}")
        *beds, error, desk = scene.ground_batch(iter(["the bed"] * 1000 + ["", "the desk"]))
        assert ([each.object_id for each in beds], desk.object_id) == ([7] * 1000, "desk")
        assert isinstance(error, InvalidInput)
        assert client.ground_batch(objects, ["the door"])[0].object_id == "door"
        with pytest.raises(TypeError, match="list"):
            scene.ground_batch("the bed")
