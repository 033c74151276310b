"""Programs that follow the manual of 0.1.0 work unchanged, with its client too."""

import sys

import pytest

from tests.support.manual import check_example, check_readme, printed

PRINTED = {
    "01_own_scan.py": ["the bed: bed at", "the chair closest to the desk: chair at"],
    "02_own_boxes.py": ["next to the sofa: lamp-1", "closest to the desk: lamp-2", "the bathtub: not found"],
    "03_robot_pose.py": ["from (0, 0): drive to the north chair", "from (6, 0): drive to the south chair"],
    "04_client.py": ["the bed: bed", "in the corner: plant", "on the right: nightstand"],
}


def test_its_readme_runs(release, server, tmp_path):
    check_readme(release / "README.md", server.url, tmp_path)


@pytest.mark.parametrize("example", PRINTED)
def test_its_examples_run_with_its_client(release, server, tmp_path, example):
    client = str(release / "clients/python")
    check_example(release / "examples" / example, PRINTED[example], server.url, tmp_path, PYTHONPATH=client)


def test_its_client_reads_every_kind_of_reply(release, server, objects, tmp_path):
    program = f"""
import vantage3d_client
from vantage3d_client import Client, NotFound
assert vantage3d_client.__file__.startswith({str(release)!r})
with Client({server.url!r}) as client:
    scene = client.upload({objects!r})
    print(client.models().default, scene.ground("the chair closest to the desk", model="vppnet").object_id)
    scene.delete()
    try:
        client.ground(None, "the bed", scene_id=scene.scene_id)
    except NotFound as error:
        print(error.code)
"""
    output = printed([sys.executable, "-c", program], tmp_path, PYTHONPATH=str(release / "clients/python"))
    assert output.split() == ["ensemble", "near", "scene_not_found"]
