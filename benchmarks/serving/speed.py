"""Throughput and latency beside the baselines. Each function yields rows of the table."""

import json
import re
import statistics
import subprocess
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import psutil

from benchmarks.serving.systems import ask, litserve, metered, released, serving

CALLERS = 32
_LITSERVE_BATCHES = (8, 32)
_LONE_TURN = 50
_CROWDED_TURN = 250
_WRK_TURNS = 3
_WRK_TRIAL = 500
_WRK_SCRIPT = """
local bodies, at = {}, 0
function init(arguments) for line in io.lines(arguments[1]) do bodies[#bodies + 1] = line end end
function request()
  at = at + 1
  return wrk.format("POST", "/ground", {["Content-Type"] = "application/json"}, assert(bodies[at]))
end
"""


@dataclass
class _Spent:
    """By one server, over its turns. Between them it is suspended, so that it takes no time from another."""

    questions: int = 0
    wall: float = 0
    cpu: float = 0
    networks: float = 0
    latencies: list = field(default_factory=list)

    def turn(self, server, bodies, callers, path="/ground", questions=None):
        meter = getattr(server, "meter", [0])
        cpu, networks = server.cpu_seconds(), meter[0]
        server.resume()
        tally = ask(server, bodies, callers, path)
        server.suspend()
        self.questions += questions or len(bodies)
        self.wall += tally.seconds
        self.cpu += server.cpu_seconds() - cpu
        self.networks += meter[0] - networks
        self.latencies += tally.latencies

    @property
    def rate(self):
        return self.questions / self.wall

    @property
    def median_ms(self):
        return 1000 * statistics.median(self.latencies)

    @property
    def outside_ms(self):
        return 1000 * (self.cpu - self.networks) / self.questions


def speed(bench):
    """On one core. Every system answers the same questions, none of them twice.

    They take turns, a few seconds each, because a shared machine's speed drifts by more than they differ.
    """
    half = bench.questions // 2
    lone, crowded, batched = defaultdict(_Spent), defaultdict(_Spent), _Spent()
    with ExitStack() as running:
        ours, old = (running.enter_context(metered(bench, env)) for env in (None, released()))
        rivals = [running.enter_context(litserve(bench, batch)) for batch in _LITSERVE_BATCHES]
        for turn in _turns(0, half, _LONE_TURN):
            for server in ours, old:
                lone[server].turn(server, server.bodies[turn], 1)
        end = half + bench.questions
        batches = _batches(bench.workload.questions[end:], ours.scene_ids)
        for turn in _turns(half, end, _CROWDED_TURN):
            for server in ours, old, *rivals:
                crowded[server].turn(server, server.bodies[turn], CALLERS)
            while batched.questions < crowded[ours].questions:
                count, body = next(batches)
                batched.turn(ours, [body], 1, "/ground/batch", count)

    now, before, rival = crowded[ours], crowded[old], max(crowded[each].rate for each in rivals)
    bare = batched.questions / batched.networks
    yield f"Questions a second on one core, {CALLERS} callers", f"{now.rate:.0f}"
    yield "0.1.0", f"{before.rate:.0f}; this is {now.rate / before.rate:.2f}x"
    yield (
        "LitServe with the same networks and pipeline",
        f"{rival:.0f} at best; this is {now.rate / rival:.1f}x",
    )
    yield "ONNX Runtime alone, on the batch route's inputs", f"{bare:.0f}; this is {now.rate / bare:.2f}x"
    yield "`POST /ground/batch`, a room's sentences at a time", f"{batched.rate:.0f} a second"
    yield (
        "CPU time a question outside the networks",
        f"{batched.outside_ms:.2f} ms in a batch, and {now.outside_ms:.2f} in `POST /ground`;"
        f" 0.1.0's is {before.outside_ms:.2f}",
    )
    yield "A lone caller's median", f"{lone[ours].median_ms:.1f} ms; 0.1.0's is {lone[old].median_ms:.1f}"


def cores(bench):
    """`wrk` shares the server's cores. The time of the process that serves is the part that no worker can take."""
    choices = str(bench.server_core), f"{bench.server_core},{bench.other_core}"
    rates = defaultdict(list)
    with ExitStack() as running:
        servers = [running.enter_context(serving(bench, each)) for each in choices]
        trial_s = min(ask(server, bodies[-_WRK_TRIAL:], 2 * CALLERS).seconds for server, bodies in servers)
        bodies_last_s = (len(bench.workload.questions) / _WRK_TRIAL - 1) * trial_s
        seconds = max(1, int(min(bench.seconds, bodies_last_s / 2) / _WRK_TURNS))  # so that none is asked twice
        before = _cpu_seconds(servers[1][0])
        for turn in range(_WRK_TURNS):
            for chosen, (server, bodies) in zip(choices, servers, strict=True):
                rates[chosen].append(_wrk(server, bodies[turn:-_WRK_TRIAL:_WRK_TURNS], chosen, seconds))
        front, total = _cpu_seconds(servers[1][0]) - before
    one, two = (statistics.mean(rates[each]) for each in choices)
    yield "Two cores against one, under `wrk`", f"{two:.0f} against {one:.0f} a second: {two / one:.2f}x"
    yield (
        "The serial share of a question",
        f"{front / total:.0%}, a ceiling of {total / front:.0f} cores",
    )


def _cpu_seconds(server):
    return np.array([sum(psutil.Process(server.process.pid).cpu_times()[:2]), server.cpu_seconds()])


def _wrk(server, bodies, chosen, seconds):
    with tempfile.TemporaryDirectory() as folder:
        script, lines = Path(folder, "ask.lua"), Path(folder, "bodies")
        script.write_text(_WRK_SCRIPT)
        lines.write_bytes(b"\n".join(bodies))
        load = ["wrk", "-t1", f"-c{2 * CALLERS}", f"-d{seconds}s", "-s", script, server.url, "--", lines]
        printed = subprocess.run(["taskset", "-c", chosen, *load], check=True, capture_output=True, text=True).stdout
    if "Non-2xx" in printed or "Socket errors" in printed:
        raise RuntimeError(printed)
    return float(re.search(r"Requests/sec: +([\d.]+)", printed)[1])


def _batches(questions, scene_ids):
    by_room = defaultdict(list)
    for room, text in questions:
        by_room[room].append(text)
    for room, said in by_room.items():
        yield len(said), json.dumps({"scene_id": scene_ids[room], "utterances": said}).encode()


def _turns(start, end, size):
    return [slice(first, min(first + size, end)) for first in range(start, end, size)]
