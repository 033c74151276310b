"""Throughput and latency beside the baselines. Each function yields rows of the table."""

import itertools
import math
import os
import statistics
import sys
from collections import Counter
from contextlib import ExitStack, contextmanager

import httpx2
import uvloop

from benchmarks.serving.bare import Bare
from benchmarks.serving.load import closed_loop
from benchmarks.serving.workload import question_body
from tests.support import processes
from vantage3d_client import Client

CALLERS = 32
_BATCHES = (1, 2, 4, 8, 16)
_LITSERVE_BATCHES = (2, 4, 16)
_LONE_TURN = 50
_CROWDED_TURN = 250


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
    """Every system answers the same questions, none of them twice.

    They take turns, a few seconds each, because a shared machine's speed drifts by more than they differ.
    """
    workload, half = bench.workload, bench.questions // 2
    with _on_core(bench.server_core):
        bare = Bare(workload)
    with ExitStack() as running:
        server, bodies = running.enter_context(serving(bench))
        server.suspend()
        rivals = {batch: running.enter_context(_litserve(bench, batch)) for batch in _LITSERVE_BATCHES}
        their_bodies = workload.bodies({room: room for room in workload.rooms})

        lone, bare_lone = [], []
        for turn in _turns(0, half, _LONE_TURN):
            lone += _ask(server, bodies[turn], 1).latencies
            with _on_core(bench.server_core):
                bare_lone += bare.seconds(workload.questions[turn], 1)
        ours, bare_seconds, their_seconds = 0, Counter(), Counter()
        for turn in _turns(half, half + bench.questions, _CROWDED_TURN):
            ours += _ask(server, bodies[turn], CALLERS).seconds
            for batch, rival in rivals.items():
                their_seconds[batch] += _ask(rival, their_bodies[turn], CALLERS).seconds
            with _on_core(bench.server_core):
                bare_seconds.update({batch: sum(bare.seconds(workload.questions[turn], batch)) for batch in _BATCHES})

        server.resume()
        with Client(server.url) as client:
            scans = itertools.cycle([client.upload(path).scene_id for path in workload.scans.values()])
        on_scans = _ask(server, [question_body(next(scans), text) for _, text in workload.questions[:half]], 1)

    rate, median, least = bench.questions / ours, 1000 * statistics.median(lone), 1000 * statistics.median(bare_lone)
    yield f"vantage3d, {CALLERS} callers", f"{rate:.0f} questions/s"
    for name, seconds in (("Bare ONNX Runtime", bare_seconds), ("LitServe", their_seconds)):
        each = ", ".join(f"{bench.questions / spent:.0f} at batch {batch}" for batch, spent in seconds.items())
        yield name, f"questions/s: {each}; vantage3d is {min(seconds.values()) / ours:.2f}x the best"
    yield "A lone caller's median", f"{median:.1f} ms, {median - least:+.1f} ms over bare ({least:.1f} ms)"
    yield "The same on the dev scans' detected objects", f"{on_scans.ms(50):.1f} ms"


def _turns(start, end, size):
    return [slice(first, min(first + size, end)) for first in range(start, end, size)]


def _ask(server, bodies, callers):
    """Between its turns a server is suspended, so that it takes no time from another."""
    server.resume()
    tally = uvloop.run(closed_loop(server.port, iter(bodies), callers, math.inf)).checked()
    server.suspend()
    return tally


@contextmanager
def _litserve(bench, batch):
    port, data = processes.free_port(), {"VANTAGE3D_DATA": os.environ["VANTAGE3D_DATA"]}
    command = [sys.executable, "-m", "benchmarks.serving.litserve_server", port, batch]
    with processes.Listener(command, port, core=bench.server_core, env=data) as server:
        processes.wait_until(lambda: httpx2.get(f"{server.url}/health", timeout=60).is_success, 120)
        _ask(server, [question_body(room, "the door") for room in bench.workload.rooms], 1)
        yield server
