"""Each device's page, from the device's file to an answer, as it is written."""

import json
import sys
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image

from tests.support.captures import Lounge
from tests.support.manual import blocks, printed
from vantage3d.clouds import read_cloud

DOCS = Path(__file__).parents[2] / "docs"


def test_an_iphone(scan, tmp_path):
    lounge, camera = Lounge("roomplan", 50), np.eye(4)
    camera[:3, 3], camera[:3, 2] = lounge.viewpoint["position"], np.negative(lounge.viewpoint["direction"])
    (tmp_path / "Room.json").write_text(json.dumps(lounge.file))
    (tmp_path / "camera.json").write_text(json.dumps(camera.T.ravel().tolist()))
    (program,), (command,) = (blocks(DOCS / "iphone.md", language) for language in ("python", "sh"))
    assert printed([sys.executable, "-c", program], tmp_path).startswith("west ")

    cloud = read_cloud(scan)
    trimesh.PointCloud(cloud.points[:, [1, 2, 0]], cloud.colors).export(tmp_path / "scan.glb")
    assert "object  chair" in printed(["sh", "-ec", command], tmp_path)
    assert Image.open(tmp_path / "answer.png").width > 1000


def test_a_quest(server, tmp_path):
    (tmp_path / "room.json").write_text(json.dumps(Lounge("mruk").file))
    (command,) = blocks(DOCS / "quest.md", "sh")
    answer = json.loads(printed(["sh", "-ec", command.replace("localhost:8000", server.url)], tmp_path))
    assert answer["object_id"] == "west"


def test_a_ros_robot(server, tmp_path):
    (tmp_path / "detections.json").write_text(json.dumps(Lounge("ros").file))
    (program,) = blocks(DOCS / "ros.md", "python")
    output = printed([sys.executable, "-c", program.replace("http://localhost:8000", server.url)], tmp_path)
    assert output.startswith("drive to west") and output.endswith("pick up mug-1\n")
