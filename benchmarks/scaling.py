"""Time and memory of `POST /scenes` for one room at one and at ten million points, on a real server.

    python -m benchmarks.scaling [POINTS]

Memory is the peak sum of the resident sizes of the server and its children, so shared pages count in each.
"""

import contextlib
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import numpy as np
import psutil

from tests.support import processes
from tests.support.files import WRITERS
from vantage3d.clouds import Cloud, read_cloud
from vantage3d.demo import DEMO_ROOM


def densified(cloud, count):
    rng = np.random.default_rng(0)
    rows = rng.integers(len(cloud.points), size=count)
    return Cloud(cloud.points[rows] + 0.004 * rng.standard_normal((count, 3), np.float32), cloud.colors[rows])


def usage(server):
    """The resident bytes of the server's processes, and the CPU seconds of all that they have run."""
    resident = seconds = 0
    for process in server.family():
        with contextlib.suppress(psutil.NoSuchProcess):
            resident, seconds = resident + process.memory_info().rss, seconds + sum(process.cpu_times()[:4])
    return resident, seconds


def upload(server, path):
    """The wall seconds, CPU seconds and peak bytes of one upload."""
    started, (peak, cpu_before) = time.perf_counter(), usage(server)
    with path.open("rb") as file, ThreadPoolExecutor(1) as pool:
        response = pool.submit(httpx2.post, f"{server.url}/scenes", files={"point_cloud": file}, timeout=600)
        while not response.done():
            peak = max(peak, usage(server)[0])
            time.sleep(0.05)
    response.result().raise_for_status()
    return time.perf_counter() - started, usage(server)[1] - cpu_before, peak


def main(count):
    room = read_cloud(DEMO_ROOM)
    with processes.vantage3d() as server, tempfile.TemporaryDirectory() as folder:
        upload(server, DEMO_ROOM)
        for name in ("binary.ply", "16-bit.laz", "plain.xyz"):
            path, results = Path(folder, name), []
            for points in (count // 10, count):
                WRITERS[name](path, densified(room, points))
                wall, cpu, peak = upload(server, path)
                results.append((wall, cpu))
                size = path.stat().st_size / 1e6
                print(f"{name:11} {points:>10,}, {size:4.0f} MB: {wall:5.1f} s, {cpu:5.1f} CPU s, {peak / 1e9:.2f} GB")
            path.unlink()
            print(
                "{:11} ten times the points: {:.1f} times the time, {:.1f} the CPU".format(
                    name, *np.divide(*results[::-1])
                )
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000_000)
