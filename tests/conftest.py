import os
import shutil
import socket
import threading
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

import httpx2
import numpy as np
import pytest
from typer.testing import CliRunner

from tests.support import processes
from tests.support.data_folders import write_rooms
from vantage3d import Grounder
from vantage3d.api.app import create_app
from vantage3d.clouds import read_cloud
from vantage3d.demo import DEMO_ROOM
from vantage3d.grounding.model import GroundingModel
from vantage3d.inference.store import ModelStore
from vantage3d.server.service import Service
from vantage3d.server.startup import create_server


@pytest.fixture(scope="session")
def data():
    """The folder of research data; a test that asks for it skips where there is none."""
    folder = os.environ.get("VANTAGE3D_DATA")
    if not folder:
        pytest.skip("needs the research data: set VANTAGE3D_DATA")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def grounder():
    with Grounder(device="cpu") as shared:
        yield shared


@pytest.fixture
def objects():
    """An office, in metres with z up. Chair `near` is at the desk."""
    return [
        {"id": "desk", "label": "desk", "center": [0, 0, 0.4], "size": [1.4, 0.7, 0.8]},
        {"id": "near", "label": "chair", "center": [0.1, 0.7, 0.45], "size": [0.5, 0.55, 0.9]},
        {"id": "far", "label": "chair", "center": [3, 2.5, 0.45], "size": [0.5, 0.55, 0.9]},
        {"id": 7, "label": "bed", "center": [-2, 2.2, 0.3], "size": [1.6, 2.0, 0.6]},
        {"id": "door", "label": "door", "center": [3.5, 0.5, 1.0], "size": [0, 0.9, 2.0]},
    ]


@pytest.fixture(scope="session")
def scan():
    return DEMO_ROOM


@pytest.fixture(scope="session")
def rows(scan):
    """A third of the demo room's points, as `x y z r g b`."""
    cloud = read_cloud(scan)
    return np.column_stack([cloud.points, cloud.colors])[::3].astype(float).round(3)


@pytest.fixture
def store(tmp_path):
    """A copy of the shipped model store."""
    return ModelStore(shutil.copytree(ModelStore.shipped().root, tmp_path / "store"))


@contextmanager
def running(**settings):
    """The real server on a thread of this process, where a test can reach into it."""
    with (
        Grounder(device="cpu", **{"workers": 1} | settings) as grounder,
        closing(Service(grounder)) as service,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        server, port = create_server(service, create_app), listener.getsockname()[1]
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        processes.wait_until(lambda: server.started)
        url = f"http://127.0.0.1:{port}"
        try:
            with httpx2.Client(base_url=url, timeout=120) as http:
                yield SimpleNamespace(url=url, port=port, http=http, grounder=grounder, service=service)
        finally:
            server.should_exit = True
            thread.join(30)


@pytest.fixture(scope="session")
def server():
    with running() as shared:
        yield shared


@pytest.fixture
def start():
    """Starts servers with settings of their own."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(running(**settings))


@pytest.fixture
def hold(monkeypatch):
    """Makes a grounder's batches wait for `release`, and records their sizes."""
    held = SimpleNamespace(release=threading.Event(), batches=[])

    def apply(grounder):
        run = GroundingModel.run

        def waiting(model, questions, *limits):
            if model is grounder.loaded.model():
                held.batches.append(len(questions))
                held.release.wait(30)
            return run(model, questions, *limits)

        monkeypatch.setattr(GroundingModel, "run", waiting)
        return held

    yield apply
    held.release.set()


@pytest.fixture
def refused():
    """Checks that a response is a problem with this status, whose detail holds these words; returns its code."""

    def check(response, status, *words):
        assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
        problem = response.json()
        assert problem["status"] == status
        for word in words:
            assert word in problem["detail"]
        return problem["code"]

    return check


@pytest.fixture
def program():
    """The path of a system program; the test skips where it is not installed."""
    return lambda name: shutil.which(name) or shutil.which(name, path="/usr/sbin") or pytest.skip(f"needs {name}")


@pytest.fixture
def redis_server(program, tmp_path):
    program("redis-server")
    with processes.redis_server("--dir", tmp_path) as started:
        yield started


@pytest.fixture(scope="session")
def offline():
    """Runs an offline command, with no data folder unless it names one, and returns what it printed."""
    from vantage3d_training.commands import app  # only now, since it imports PyTorch

    def run(*words):
        result = CliRunner().invoke(app, list(map(str, words)), env={"VANTAGE3D_DATA": None}, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


@pytest.fixture(scope="session")
def rooms(tmp_path_factory):
    return write_rooms(tmp_path_factory.mktemp("rooms"), 6, seed=0)


@pytest.fixture(scope="session")
def other_rooms(tmp_path_factory):
    return write_rooms(tmp_path_factory.mktemp("other"), 6, seed=1)
