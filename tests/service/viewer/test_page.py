"""The viewer in real Chromium, on a real server."""

import json
import os
import re
import shutil
import subprocess
import sys

import httpx2
import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support import processes
from vantage3d.clouds import Cloud, read_cloud, write_ply
from vantage3d.demo import DEMO_ROOM
from vantage3d.pictures.style import BACKGROUND

HALF_TURN = 12
"""Presses of an arrow key."""

OFFICE_IN_CM = [
    {"id": "table", "label": "table", "center": [0, 37, 0], "size": [160, 74, 150]},
    {"id": "a", "label": "chair", "center": [-150, 45, -110], "size": [50, 90, 50]},
    {"id": "b", "label": "chair", "center": [150, 45, -110], "size": [50, 90, 50]},
    {"id": "c", "label": "<img src=x onerror=alert(1)>", "center": [0, 20, -200], "size": [30, 40, 30]},
]
"""With y up."""


@pytest.fixture
def office(tmp_path):
    path = tmp_path / 'it\'s <b>my; "office".json'
    path.write_text(json.dumps(OFFICE_IN_CM))
    return path


def test_upload_ask_fly_to_the_speaker_and_get_the_other_object_from_the_other_side(visit, server, tmp_path):
    viewer = visit(server.url, reduced_motion="no-preference")
    viewer.wait_for("Demo room")
    viewer.open(shutil.copy(DEMO_ROOM, tmp_path / "bedroom.ply"))
    viewer.wait_for("bedroom.ply")
    assert viewer.box_at() is None

    said = viewer.ask("facing the bed, the nightstand on the left")
    assert (said["found"], said["label"], said["viewpoint"]["source"]) == (True, "nightstand", "predicted")
    assert viewer.box_at() is not None
    expect(viewer.page.locator("#headline")).to_have_text("nightstand")
    expect(viewer.page.locator("#compass path")).to_have_count(4)
    expect(viewer.page.locator(".tag.speaker")).to_be_visible()

    viewer.button("See it as the speaker").click()
    viewer.page.wait_for_timeout(1000)
    assert viewer.box_at() is not None
    near = viewer.ask("the nightstand on the left", "Ask from here")
    assert near["viewpoint"]["source"] == "given"
    assert near["viewpoint"]["position"] == pytest.approx(said["viewpoint"]["position"], abs=0.01)
    assert near["object_id"] == said["object_id"]

    viewer.button("Overview").click()
    viewer.page.wait_for_timeout(1000)
    viewer.pixels()
    viewer.press("ArrowLeft", HALF_TURN)
    opposite = viewer.ask("the nightstand on the left", "Ask from here")
    assert np.dot(opposite["viewpoint"]["direction"], said["viewpoint"]["direction"]) < 0
    assert opposite["label"] == "nightstand" and opposite["object_id"] != said["object_id"]


def test_a_colourless_left_handed_survey_in_millimetres_looks_like_the_same_room(visit, server, tmp_path):
    viewer = visit(server.url)
    viewer.wait_for("Demo room")
    viewer.page.get_by_label("Objects", exact=True).uncheck()
    plain = (viewer.pixels() != BACKGROUND).any(axis=2)
    points = read_cloud(DEMO_ROOM).points[:, [0, 2, 1]].astype(float) * 1000 + [4.5e8, 2e5, 5.4e9]
    (tmp_path / "survey.ply").write_bytes(write_ply(Cloud(points)))
    viewer.open(tmp_path / "survey.ply")
    viewer.wait_for("survey.ply")
    mirrored = (viewer.pixels() != BACKGROUND).any(axis=2)
    viewer.read_again(handedness="left")
    expect(viewer.page.locator("#frame-used")).to_have_text("y up, millimetres, left-handed")
    pixels = viewer.pixels()
    drawn = (pixels != BACKGROUND).any(axis=2)
    assert (drawn ^ plain).sum() < min(0.05 * plain.sum(), (mirrored ^ plain).sum())
    assert pixels[drawn].mean() > 80

    viewer.ask("the bed")
    viewer.button("See it as the speaker").click()
    assert viewer.box_at() is not None


@pytest.mark.parametrize("handedness", ["right", "left"])
def test_an_unclear_frame_is_put_right_and_then_left_is_the_screens_left(visit, server, office, handedness):
    viewer = visit(server.url, refusals=[422])
    viewer.open(office)
    expect(viewer.page.get_by_role("alert")).to_contain_text("do not look like metres")
    expect(viewer.page.locator("select[name=units]")).to_be_focused()
    viewer.read_again(f"Open {office.name} like this", up="y", units="cm", handedness=handedness)
    viewer.wait_for("4 objects")
    one = viewer.ask("the chair on the left", "Ask from here")
    assert viewer.box_at() < 0.5
    viewer.press("ArrowRight", HALF_TURN)
    assert viewer.box_at() > 0.5
    assert {one["object_id"], viewer.ask("the chair on the left", "Ask from here")["object_id"]} == {"a", "b"}


def test_a_phone_shows_failures_as_sentences_and_keeps_the_room(visit, server, tmp_path):
    viewer = visit(server.url, refusals=[404, 415, 422], width=360, height=700)
    page = viewer.page
    with page.expect_response("**/scenes") as stored:
        viewer.wait_for("Demo room")

    dropped = "() => { const t = new DataTransfer(); t.items.add(new File(['%PDF'], 'plan.pdf')); return t }"
    page.dispatch_event("#canvas", "drop", {"dataTransfer": page.evaluate_handle(dropped)})
    expect(page.get_by_role("alert")).to_contain_text(re.compile("plan.pdf was not opened.*PLY"))
    viewer.wait_for("Demo room")

    page.get_by_label("Describe one object").fill("chair " * 300)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("200")

    assert httpx2.delete(f"{server.url}/scenes/{stored.value.json()['scene_id']}").status_code == 204
    assert viewer.ask("the bed")["label"] == "bed"
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.locator("#headline")).to_be_in_viewport()
    for name in ("Open a scan…", "Overview", "See it as the speaker", "Ask from here"):
        expect(viewer.button(name)).to_be_in_viewport(ratio=1)
    assert page.locator("main").evaluate("(main) => main.scrollWidth") <= 360

    viewer.button("the piano").click()
    expect(page.locator("#verdict")).to_contain_text("There is no")
    assert viewer.box_at() is None


def test_the_key_is_asked_for_text_stays_text_and_copied_requests_run(visit, office):
    utterance = '@the <b>chair</b> on the left; it\'s "$HOME" `id` \\ é'
    with processes.vantage3d(device="cpu", api_key="sésame", max_upload_mb=4) as server:
        viewer = visit(server.url, refusals=[401, 413, 422])
        page = viewer.page
        expect(page.get_by_label("needs its API key")).to_be_visible()
        page.keyboard.press("Escape")
        viewer.button("Try again").click()
        for reason, key in (("needs its API key", "wrong"), ("refused that key", "sésame")):
            page.get_by_label(reason).fill(key)
            page.keyboard.press("Enter")
        viewer.wait_for("Demo room")
        office.with_name("huge.ply").write_bytes(bytes(40 * 2**20))
        viewer.open(office.with_name("huge.ply"))
        expect(page.get_by_role("alert")).to_contain_text("larger than 4 MB")
        viewer.open(office)
        expect(page.get_by_role("alert")).to_contain_text(office.name)
        viewer.read_again(f"Open {office.name} like this", up="y", units="cm")
        viewer.wait_for(office.name)
        answer = viewer.ask(utterance, "Ask from here")
        expect(page.locator("#objects li").last).to_have_text(OFFICE_IN_CM[-1]["label"])
        assert page.locator("b, img[src=x]").count() == 0

        page.get_by_text("Box and request").click()
        printed = {}
        for language, runner in (("curl", "sh"), ("Python", sys.executable)):
            viewer.button(f"Copy as {language}").click()
            copied = page.evaluate("navigator.clipboard.readText()")
            assert "sésame" not in copied
            env = {**os.environ, "VANTAGE3D_API_KEY": "sésame"}
            printed[language] = subprocess.check_output([runner, "-c", copied], cwd=office.parent, env=env, text=True)
    again = json.loads(printed["curl"])
    assert (again["expanded_texts"][0], again["viewpoint"]) == (utterance, answer["viewpoint"])
    assert printed["Python"].startswith(f"{answer['object_id']} {answer['label']}")


def test_only_the_viewers_own_files_are_served(server):
    assert "default-src 'self'" in httpx2.get(server.url).headers["content-security-policy"]
    assert "MIT License" in httpx2.get(f"{server.url}/viewer/vendor/LICENSE").text
    refused = httpx2.get(f"{server.url}/viewer/%2e%2e/settings.py")
    assert (refused.status_code, refused.json()["code"]) == (404, "route_not_found")
