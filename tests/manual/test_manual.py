"""The README's code and the examples run as they are written, and the demo room answers what the manual asks of it."""

import re
from pathlib import Path

import pytest

from tests.support.manual import blocks, check_example, check_readme
from vantage3d import Grounder
from vantage3d.demo import DEMO_ROOM

ROOT = Path(__file__).parents[2]
PRINTED = {
    "01_own_scan.py": ["the bed: bed at", "the chair closest to the desk: chair at"],
    "02_own_boxes.py": ["next to the sofa: lamp-1", "closest to the desk: lamp-2", "the bathtub: not found"],
    "03_robot_pose.py": ["from (0, 0): drive to the north chair", "from (6, 0): drive to the south chair"],
    "04_client.py": ["the bed: bed", "in the corner: plant", "on the right: nightstand"],
}


@pytest.fixture(scope="module")
def demo():
    with Grounder(device="cpu") as grounder:
        scene = grounder.add_scene(DEMO_ROOM)
        yield lambda utterance: grounder.ground(scene, utterance)


def test_the_readmes_code_runs_in_order(server, tmp_path):
    targets = re.findall(r"^make (\w+)", blocks(ROOT / "README.md", "sh")[0], re.MULTILINE)
    assert targets == ["serve", "test"]
    assert all(f"\n{target}:" in (ROOT / "Makefile").read_text() for target in targets)
    check_readme(ROOT / "README.md", server.url, tmp_path)


@pytest.mark.parametrize("example", sorted(path.name for path in (ROOT / "examples").glob("*.py")))
def test_an_example_runs_and_gives_the_right_answers(example, server, tmp_path):
    check_example(ROOT / "examples" / example, PRINTED[example], server.url, tmp_path)


def test_the_demo_room_answers_the_sentences_that_are_offered(demo):
    bed, desk, chair = demo("the bed"), demo("the desk"), demo("the chair closest to the desk")
    left, right = (demo(f"facing the bed, the nightstand on the {side}") for side in ("left", "right"))
    answers = [bed, desk, chair, left, right]
    assert [(one.found, one.label) for one in answers] == [
        (True, label) for label in ("bed", "desk", "chair", "nightstand", "nightstand")
    ]
    assert chair.box.center[:2] == pytest.approx(desk.box.center[:2], abs=1)
    # The bed's head is against the wall at +y, so whoever faces it from its foot has -x on the left.
    assert left.box.center[1] > bed.box.center[1] and left.box.center[0] < bed.box.center[0] < right.box.center[0]
    assert not demo("the piano").found


def test_every_link_of_the_manual_leads_to_a_file_and_a_heading():
    broken = []
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"), ROOT / "clients/python/README.md"):
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            target = page.parent / file if file else page
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor and target.exists() else []
            slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            if not target.exists() or (anchor and anchor not in slugs):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []
