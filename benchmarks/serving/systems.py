"""The servers that are compared, each with the workload's rooms stored and asked about once."""

import math
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager

import httpx2
import numpy as np
import uvloop

from benchmarks.serving.load import closed_loop
from benchmarks.serving.workload import question_body
from tests.support import processes

RELEASED = "4cd4611"


def released():
    """The environment in which `vantage3d` is 0.1.0, installed from git beside this one's libraries."""
    folder = processes.ROOT / "runs" / f"released-{RELEASED}"
    if not folder.exists():
        source = f"git+{processes.ROOT.as_uri()}@{RELEASED}"
        subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "-t", folder, source], check=True)
    return {"PYTHONPATH": str(folder)}


@contextmanager
def serving(bench, cores=None, **settings):
    """This code's server, and the questions' bodies."""
    with processes.vantage3d(core=cores or bench.server_core, device="cpu", **settings) as server:
        _store_rooms(bench, server)
        yield server, server.bodies


@contextmanager
def metered(bench, env=None):
    """On one core, and suspended. Its `meter` is the seconds that it has spent in its networks."""
    port = processes.free_port()
    with tempfile.NamedTemporaryFile() as file:
        meter = np.memmap(file.name, float, "w+", shape=1)
        command = [sys.executable, "-m", "benchmarks.serving.metered", file.name, "serve", "--port", port]
        with processes.Listener([*command, "--device", "cpu"], port, core=bench.server_core, env=env) as server:
            server.meter = meter
            _store_rooms(bench, server)
            server.suspend()
            yield server


@contextmanager
def litserve(bench, batch):
    """Likewise. A room's id is its name."""
    port, data = processes.free_port(), {"VANTAGE3D_DATA": os.environ["VANTAGE3D_DATA"]}
    command = [sys.executable, "-m", "benchmarks.serving.litserve_server", port, batch]
    with processes.Listener(command, port, core=bench.server_core, env=data) as server:
        processes.wait_until(lambda: httpx2.get(f"{server.url}/health", timeout=60).is_success, 120)
        _warm_up(bench, server, {room: room for room in bench.workload.rooms})
        server.suspend()
        yield server


def ask(server, bodies, callers, path="/ground"):
    return uvloop.run(closed_loop(server.port, iter(bodies), callers, math.inf, path)).checked()


def _store_rooms(bench, server):
    with httpx2.Client(base_url=server.url) as http:
        stored = {room: http.post("/scenes", json={"objects": each}) for room, each in bench.workload.rooms.items()}
    _warm_up(bench, server, {room: response.json()["scene_id"] for room, response in stored.items()})


def _warm_up(bench, server, scene_ids):
    ask(server, [question_body(scene_id, "the door") for scene_id in scene_ids.values()], 8)
    server.scene_ids = scene_ids
    server.bodies = bench.workload.bodies(scene_ids)
