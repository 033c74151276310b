"""Throughput and latency beside the baselines. Each function yields rows of the table."""

import os
import statistics
import sys
from contextlib import contextmanager

import httpx2
import uvloop
from benchmarks.serving import bare, eager, processes
from benchmarks.serving.load import closed_loop

from vantage3d import Grounder
from vantage3d_client import Client

CALLERS = 32
_BARE_BATCHES = (1, 2, 4, 8, 16, 32)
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
    with serving(bench) as (server, bodies):
        left = iter(bodies)
        lone = uvloop.run(closed_loop(server.port, (next(left) for _ in range(bench.lone_questions)), 1, 600)).checked()
        spent = server.cpu_seconds()
        ours = uvloop.run(closed_loop(server.port, left, CALLERS, bench.seconds)).checked()
        cpu_ms = 1000 * (server.cpu_seconds() - spent) / len(ours.latencies)
    yield f"vantage3d, {CALLERS} callers", f"{ours.rate:.0f} questions/s, {cpu_ms:.2f} ms of CPU each"

    with _on_core(bench.server_core), Grounder(device="cpu") as grounder:
        questions = bare.questions_of(grounder, bench.workload, bench.lone_questions)
        times = {batch: bare.run_times(grounder.loaded.grounding, questions, batch) for batch in _BARE_BATCHES}
    best = min(times, key=lambda batch: sum(times[batch]))
    rate, alone = len(questions) / sum(times[best]), 1000 * statistics.median(times[1])
    yield f"Bare ONNX Runtime, best batch ({best})", f"{rate:.0f} questions/s; vantage3d is {ours.rate / rate:.2f}x"
    yield "A lone caller's median", f"{lone.ms(50):.1f} ms, {lone.ms(50) - alone:+.1f} ms over bare ({alone:.1f} ms)"

    rate, batch = max((_litserve_rate(bench, batch), batch) for batch in _LITSERVE_BATCHES)
    yield f"LitServe, best batch ({batch})", f"{rate:.0f} questions/s; vantage3d is {ours.rate / rate:.2f}x"

    with _on_core(bench.server_core):
        rate = eager.rate(bench.workload, bench.seconds)
    yield "Eager PyTorch, from the points each time", f"{rate:.2f} questions/s; vantage3d is {ours.rate / rate:.0f}x"


def _litserve_rate(bench, batch):
    port, workload = processes.free_port(), bench.workload
    command = [sys.executable, "-m", "benchmarks.serving.litserve_server", port, batch]
    with processes.Listener(
        command, port, core=bench.server_core, env={"VANTAGE3D_DATA": os.environ["VANTAGE3D_DATA"]}
    ) as server:
        processes.wait_until(lambda: httpx2.get(f"{server.url}/health", timeout=60).is_success, 120)
        for room in workload.rooms:
            httpx2.post(f"{server.url}/ground", json={"scene_id": room, "utterance": "the door"}).raise_for_status()
        bodies = workload.bodies({room: room for room in workload.rooms})[bench.lone_questions :]
        return uvloop.run(closed_loop(port, iter(bodies), CALLERS, bench.seconds)).checked().rate
