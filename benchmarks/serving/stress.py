"""The service under large uploads, overload and generated requests. Each function yields rows of the table."""

import asyncio
import itertools
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from time import perf_counter

import httpx2
import psutil
import uvloop

from benchmarks.serving.load import closed_loop, open_loop
from benchmarks.serving.speed import CALLERS
from benchmarks.serving.systems import serving
from tests.support import processes
from vantage3d.demo import DEMO_ROOM
from vantage3d_client import Client

_STEADY_RATE = 20
_CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def uploads(bench):
    with tempfile.TemporaryDirectory() as folder, serving(bench) as (server, bodies):
        paths = bench.workload.write_large_inputs(Path(folder), bench.points)
        left = itertools.cycle(bodies)
        calm, _, _ = uvloop.run(_meanwhile(server, left, asyncio.sleep(bench.seconds)))
        yield f"{_STEADY_RATE} questions/s, no upload", f"p95 {calm.ms(95):.1f} ms"
        for path in paths:
            started = perf_counter()
            asked, probes, peak = uvloop.run(_meanwhile(server, left, _upload(server, path)))
            yield (
                f"The same while {path.name} ({path.stat().st_size / 2**20:.0f} MB) is read",
                f"p95 {asked.ms(95) / calm.ms(95):.2f}x, slowest probe {probes.ms(100):.0f} ms;"
                f" read in {perf_counter() - started:.1f} s, peak memory {peak / 2**20:.0f} MB with the child",
            )


async def _upload(server, path):
    body = ("--json", f"@{path}") if path.suffix == ".json" else ("--form", f"point_cloud=@{path}")
    curl = await asyncio.create_subprocess_exec(
        "curl", "--silent", "--fail-with-body", *body, f"{server.url}/scenes", stdout=subprocess.PIPE
    )
    answer, _ = await curl.communicate()
    if curl.returncode:
        raise RuntimeError(f"{path.name} was refused: {answer}")


async def _meanwhile(server, bodies, work):
    """Steady questions, probes and the peak of resident memory, for as long as `work` takes."""
    task = asyncio.ensure_future(work)

    def resident():
        try:
            return sum(process.memory_info().rss for process in server.family())
        except psutil.NoSuchProcess:
            return 0

    async def peak():
        most = 0
        while not task.done():
            most = max(most, await asyncio.to_thread(resident))
            await asyncio.sleep(0.1)
        return most

    asked, probes, most, _ = await asyncio.gather(
        open_loop(server.port, "/ground", bodies, _STEADY_RATE, task),
        open_loop(server.port, "/health/ready", itertools.repeat(b""), _STEADY_RATE, task),
        peak(),
        task,
    )
    return asked.checked(), probes.checked(), most


def overload(bench):
    async def flood(port, bodies):
        rate = 5 * (await closed_loop(port, bodies, CALLERS, bench.seconds / 3)).checked().rate
        return rate, await open_loop(
            port, "/ground", bodies, rate, asyncio.create_task(asyncio.sleep(4 * bench.seconds))
        )

    with serving(bench) as (server, bodies):
        rate, tally = uvloop.run(flood(server.port, itertools.cycle(bodies)))
        ready = httpx2.get(f"{server.url}/health/ready").status_code
    yield (
        f"Five times its load ({rate:.0f}/s) for {4 * bench.seconds:g} s",
        f"statuses {dict(tally.statuses)}, {tally.rate:.0f} answers/s; /health/ready afterwards {ready}",
    )


def schema(bench):
    """Once as the OpenAPI file stands, and once with the id of a stored scan, which no generator would guess."""
    with processes.vantage3d(core=bench.server_core) as server, Client(server.url) as client:
        scene_id = client.upload(DEMO_ROOM).scene_id
        stored = f'[parameters]\n"path.scene_id" = "{scene_id}"\n"body.scene_id" = "{scene_id}"\n'
        reading = ("--include-path-regex", "^/ground|scene_id", "--exclude-method", "DELETE")
        passed = [_schemathesis(server, bench.examples, ""), _schemathesis(server, bench.examples, stored, *reading)]
        sent = [json.loads(line) for line in server.log.splitlines() if '"message": "request"' in line]
    answered = dict(Counter(line["route"] for line in sent if line["status"] == 200))
    verdict = "no failure" if all(passed) else "FAILED, as printed above"
    yield "Schemathesis", f"{len(sent):,} requests; {verdict}; 200s by route {answered}"


def _schemathesis(server, examples, config, *options):
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json", *options]
    command += ["--checks", _CHECKS, "--max-examples", str(examples), "--seed", "0", "--no-color"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "schemathesis.toml").write_text(config)
        return subprocess.run(command, cwd=folder, stdout=sys.stderr).returncode == 0
