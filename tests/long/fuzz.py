"""Send cut and mutated files to a real server: each must get an answer or a 4xx, and the server must live on.

    python -m tests.long.fuzz [COUNT]

The seeds are a small cloud in every format, a Draco mesh, a room, and the small files of `$VANTAGE3D_DATA/formats`.
"""

import os
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import httpx2
import numpy as np

from tests.support import processes
from tests.support.files import WRITERS
from tests.support.mutation import mutate
from tests.support.rooms import room_cloud, room_mesh
from vantage3d.clouds import write_ply
from vantage3d.demo import DEMO_ROOM

MEMORY_MB = 2048
DEADLINE_S = 30


def seeds():
    """File names and bytes."""
    with tempfile.TemporaryDirectory() as folder:
        cloud = room_cloud(150)
        for name, write in WRITERS.items():
            write(Path(folder, name), cloud)
        paths = sorted(Path(folder).iterdir())
        if data := os.environ.get("VANTAGE3D_DATA"):
            paths += [path for path in sorted(Path(data).glob("formats/*/*.*")) if "LICENSE" not in path.name]
        files = [(path.name, path.read_bytes()) for path in paths if path.stat().st_size < 40_000]
    draco = room_mesh().export(file_type="glb", extension_draco=True)
    return [*files, ("draco.glb", draco), ("room.ply", write_ply(room_cloud(3000)))]


def main(count):
    rng, files, outcomes, slowest = np.random.default_rng(0), seeds(), Counter(), (0.0, "")
    with (
        processes.vantage3d(reader_memory_mb=MEMORY_MB, upload_deadline_s=DEADLINE_S) as server,
        httpx2.Client(base_url=server.url, timeout=2 * DEADLINE_S) as http,
    ):
        for number in range(count):
            name, data = files[number % len(files)]
            started = time.perf_counter()
            response = http.post("/scenes", files={"point_cloud": (name, mutate(rng, data))})
            slowest = max(slowest, (time.perf_counter() - started, f"{name}, number {number}"))
            code = response.json().get("code", "answered")
            outcomes[response.status_code, code] += 1
            if response.status_code >= 500 or code == "unreadable_input":
                print(number, name, response.status_code, response.json()["detail"])
        http.post("/scenes", files={"point_cloud": DEMO_ROOM.read_bytes()}).raise_for_status()
    for (status, code), times in sorted(outcomes.items()):
        print(f"{times:5} {status} {code}")
    print(f"{count} files from {len(files)} seeds; the slowest took {slowest[0]:.1f} s ({slowest[1]})")
    return any(status >= 500 for status, _ in outcomes)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 3000))
