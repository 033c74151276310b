"""Asking back, correcting a room, and the ways in which a page is left and found again."""

import json
import re
import shutil

import httpx2
import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.captures import PLATFORMS, Lounge
from vantage3d.demo import DEMO_ROOM
from vantage3d.pictures.style import ROLES

SCREENS = {"desktop": (1280, 800), "tablet": (768, 1024), "phone": (320, 640), "phone on its side": (667, 375)}


@pytest.fixture
def capture(tmp_path):
    def write(platform):
        (tmp_path / "lounge.json").write_text(json.dumps(Lounge(platform, 25).file))
        return tmp_path / "lounge.json"

    return write


def opened(viewer, path):
    viewer.wait_for("Demo room")
    viewer.open(path)
    viewer.wait_for(path.name)
    return viewer


def scene_id(page):
    return page.evaluate("JSON.parse(sessionStorage.getItem('vantage3d-scene')).info.scene_id")


@pytest.mark.parametrize(("screen", "platform"), list(zip(SCREENS, PLATFORMS, strict=True)))
def test_settle_command_rename_and_reload(visit, server, capture, screen, platform):
    width, height = SCREENS[screen]
    viewer = opened(visit(server.url, width=width, height=height), capture(platform))
    page = viewer.page

    unclear = viewer.ask("the table")
    expect(page.locator("#headline")).to_have_text("Which one?")
    expect(page.locator("#verdict")).to_have_text(unclear["message"])
    for part in (
        "#reading",
        "#headline",
        "#rivals li:first-child",
        "#open",
        *(f"#moves > :nth-child({at})" for at in range(1, 5)),
    ):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    assert page.locator("main").evaluate("(main) => main.scrollWidth <= main.clientWidth")
    second, first = (match["object_id"] for match in reversed(unclear["matches"]))
    assert viewer.answered(page.locator("#rivals button").last.click)["object_id"] == second
    expect(page.locator("#headline")).to_have_text("table")
    viewer.answered(viewer.button("Leaving out one table").click)
    assert viewer.answered(lambda: viewer.click_tag("1 · table"))["object_id"] == first

    command = viewer.ask("🙂 take a table over to the couch")
    assert [(mark.inner_text(), mark.get_attribute("class")) for mark in page.locator("#reading mark").all()] == [
        *(("table", "target"), ("couch", "destination"))
    ]
    assert (np.abs(viewer.pixels() - ROLES["destination"]).max(axis=2) <= 4).sum() > 20
    expect(page.locator(".tag.chosen")).to_have_count(len(command["matches"]))

    viewer.click_tag("destination: ")
    page.get_by_label("Name").fill("piano")
    viewer.answered(viewer.button("Rename").click)
    assert viewer.ask("the piano")["object_id"] == "couch"

    page.reload()
    viewer.wait_for("lounge.json · 3 objects")
    assert viewer.ask("the piano")["object_id"] == "couch"


def test_add_remove_undo_and_download_and_corrections_outlive_the_servers_copy(visit, server, tmp_path):
    viewer = visit(server.url, refusals=[404])
    page = viewer.page
    viewer.wait_for("Demo room")
    bed = viewer.ask("the bed")
    viewer.button("Add an object").click()
    box = page.locator(".tag.chosen").bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] + 45)
    page.get_by_label("Name").fill("teddy bear")
    viewer.answered(page.locator("#apply").click)
    teddy = viewer.ask("the teddy bear on the bed")
    assert (teddy["status"], teddy["label"], teddy["box"]["size"]) == ("found", "teddy bear", [0.3] * 3)
    assert (
        np.abs(np.subtract(teddy["box"]["center"], bed["box"]["center"])) < np.divide(bed["box"]["size"], 2) + 0.1
    ).all()

    viewer.click_tag("teddy bear")
    assert viewer.answered(viewer.button("Remove").click)["status"] == "not_found"
    assert viewer.answered(viewer.button("Undo").click)["label"] == "teddy bear"

    httpx2.delete(f"{server.url}/scenes/{scene_id(page)}").raise_for_status()
    page.locator("#inventory summary").click()
    with page.expect_download() as download:
        viewer.button("Download the objects").click()
    assert download.value.suggested_filename == "train.jsonl"
    assert json.loads(download.value.path().read_text())["objects"][-1]["label"] == "teddy bear"

    httpx2.delete(f"{server.url}/scenes/{scene_id(page)}").raise_for_status()
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("only its objects")
    assert viewer.ask("the teddy bear")["object_id"] == teddy["object_id"]


def test_a_new_answer_is_in_view_and_a_viewpoint_holds_until_it_is_turned_off(visit, server):
    viewer = visit(server.url)
    viewer.wait_for("Demo room")
    viewer.ask("facing the bed, the nightstand on the left")
    viewer.button("See it as the speaker").click()
    for utterance in "facing the bed, the nightstand on the right", "the door":
        viewer.ask(utterance)
        assert 0.1 < viewer.box_at() < 0.9

    viewer.button("Overview").click()
    left = viewer.ask("the nightstand on my left", "Ask from here")
    viewer.press("ArrowLeft", 12)
    right = viewer.ask("the nightstand on my right")
    assert right["viewpoint"]["position"] == left["viewpoint"]["position"] and right["object_id"] != left["object_id"]
    assert viewer.answered(viewer.button("From where you asked").click)["viewpoint"]["source"] == "predicted"
    first = viewer.ask("the nightstand closest to the window")
    assert viewer.answered(viewer.button("Not this one").click)["object_id"] != first["object_id"]


def test_a_slow_server_shows_no_old_answer_and_is_given_up_on(visit, server):
    viewer = visit(server.url)
    page = viewer.page
    viewer.wait_for("Demo room")
    viewer.ask("the bed")
    page.clock.install()
    page.route("**/ground", lambda route: None)
    page.get_by_label("Describe one object").fill("the desk")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Waiting for the answer")).to_be_visible()
    expect(page.locator("#answer")).to_be_hidden()
    page.clock.fast_forward(31_000)
    expect(page.get_by_role("alert")).to_contain_text("has not answered")
    expect(page.locator("#waiting")).to_be_hidden()


def test_reading_again_reads_the_room_on_screen_at_any_scale(visit, server, tmp_path):
    viewer = opened(visit(server.url, refusals=[422]), shutil.copy(DEMO_ROOM, tmp_path / "bedroom.ply"))
    page = viewer.page
    (tmp_path / "line.xyz").write_text("".join(f"{at} 0 0\n" for at in range(5000)))
    (tmp_path / "package.json").write_text('{"name": "left-pad"}')
    viewer.open(tmp_path / "package.json")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("package.json was not opened.*RoomPlan"))
    viewer.open(tmp_path / "line.xyz")
    expect(page.get_by_role("alert")).to_contain_text("line.xyz was not opened")
    page.get_by_label("metres in one unit").fill("1500")
    viewer.read_again()
    expect(page.get_by_role("alert")).to_contain_text(re.compile(r"bedroom.ply was not opened.* \d,\d{3} m long"))
    page.get_by_label("metres in one unit").fill("1.1")
    viewer.read_again()
    expect(page.locator("#frame-used")).to_have_text("z up, 1.10 m a unit")
    viewer.wait_for("bedroom.ply")


def test_the_apis_page_needs_no_other_host_and_back_brings_the_room_back(visit, server, capture):
    viewer = opened(visit(server.url), capture("roomplan"))
    viewer.page.get_by_role("link", name="API").click()
    expect(viewer.page.get_by_text("/scenes/{scene_id}/edits").first).to_be_visible()
    viewer.page.go_back()
    viewer.wait_for("lounge.json")
