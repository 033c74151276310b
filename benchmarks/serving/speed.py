"""Throughput and latency beside the baselines. Each function yields rows of the table."""

import itertools
import math
import os
import statistics
import sys
from contextlib import contextmanager

import httpx2
import uvloop
from benchmarks.serving import eager, processes
from benchmarks.serving.bare import Bare
from benchmarks.serving.load import closed_loop
from benchmarks.serving.workload import question_body

from vantage3d_client import Client

CALLERS = 32
_BATCHES = (1, 2, 4, 8, 16)
_LITSERVE_BATCHES = (2, 4, 16)


@contextmanager
def serving(bench, **settings):
    """The service on its core with every room stored and asked about once, and the questions' bodies."""
    with processes.vantage3d(core=bench.server_core, device="cpu", **settings) as server, Client(server.url) as client:
        scenes = {room: client.upload(objects) for room, objects in bench.workload.rooms.items()}
        for scene in scenes.values():
            scene.ground("the door")
        yield server, bench.workload.bodies({room: scene.scene_id for room, scene in scenes.items()})


@contextmanager
def _on_core(core):
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {core})
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def speed(bench):
    """Every system answers the same questions, none of them twice."""
    workload, alone, crowded = bench.workload, slice(bench.questions // 2), slice(-bench.questions, None)
    with serving(bench) as (server, bodies), Client(server.url) as client:
        lone = _ask(server, bodies[alone], 1)
        ours = _ask(server, bodies[crowded], CALLERS)
        scans = itertools.cycle([client.upload(path).scene_id for path in workload.scans.values()])
        on_scans = _ask(server, [question_body(next(scans), text) for _, text in workload.questions[alone]], 1)
    yield f"vantage3d, {CALLERS} callers", f"{ours.rate:.0f} questions/s"

    with _on_core(bench.server_core):
        bare = Bare(workload)
        median = 1000 * statistics.median(bare.seconds(workload.questions[alone], 1))
        rates = {batch: bench.questions / sum(bare.seconds(workload.questions[crowded], batch)) for batch in _BATCHES}
    yield _beside(ours, "Bare ONNX Runtime", rates)
    yield "A lone caller's median", f"{lone.ms(50):.1f} ms, {lone.ms(50) - median:+.1f} ms over bare ({median:.1f} ms)"
    yield "The same on the dev scans' detected objects", f"{on_scans.ms(50):.1f} ms"

    yield _beside(ours, "LitServe", {batch: _litserve_rate(bench, crowded, batch) for batch in _LITSERVE_BATCHES})

    with _on_core(bench.server_core):
        rate = eager.rate(workload, bench.seconds)
    yield "Eager PyTorch, from the points each time", f"{rate:.2f} questions/s; vantage3d is {ours.rate / rate:.0f}x"


def _ask(server, bodies, callers):
    return uvloop.run(closed_loop(server.port, iter(bodies), callers, math.inf)).checked()


def _beside(ours, name, rates):
    each = ", ".join(f"{rate:.0f} at batch {batch}" for batch, rate in rates.items())
    return name, f"questions/s: {each}; vantage3d is {ours.rate / max(rates.values()):.2f}x the best"


def _litserve_rate(bench, asked, batch):
    port, workload = processes.free_port(), bench.workload
    command = [sys.executable, "-m", "benchmarks.serving.litserve_server", port, batch]
    with processes.Listener(
        command, port, core=bench.server_core, env={"VANTAGE3D_DATA": os.environ["VANTAGE3D_DATA"]}
    ) as server:
        processes.wait_until(lambda: httpx2.get(f"{server.url}/health", timeout=60).is_success, 120)
        _ask(server, [question_body(room, "the door") for room in workload.rooms], 1)
        return _ask(server, workload.bodies({room: room for room in workload.rooms})[asked], CALLERS).rate
