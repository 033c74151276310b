"""Send cut and mutated files to a real server: each must get an answer or a 4xx, and the server must live on.

    python -m benchmarks.scans.fuzz [COUNT]

The seeds are a small cloud in every format, a Draco mesh, a room, and the small files of `$VANTAGE3D_DATA/formats`.
"""

import os
import re
import struct
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import httpx2
import numpy as np
from benchmarks.scans.files import WRITERS
from benchmarks.scans.rooms import room_cloud, room_mesh
from benchmarks.serving import processes

from vantage3d.clouds import write_ply
from vantage3d.demo import DEMO_ROOM

MEMORY_MB = 2048
DEADLINE_S = 30


def mutate(rng, data):
    """The bytes cut, overwritten, or with a number changed. Half the changes fall in the first 512 bytes."""
    data = bytearray(data)
    at = int(rng.integers(min(len(data), 512) if rng.random() < 0.5 else len(data)))
    match rng.integers(6):
        case 0:
            del data[at:]
        case 1:
            data[at] ^= 1 << rng.integers(8)
        case 2:
            for place in rng.integers(len(data), size=8):
                data[place] = rng.integers(256)
        case 3:
            data[at : at + 4] = struct.pack("<I", rng.choice([0, 10**6, 19_000_000, 2**31 - 1, 2**31, 2**32 - 1]))
        case 4:
            del data[at : at + rng.integers(1, 64)]
        case 5:
            if number := re.compile(rb"\d+").search(data, at):
                data[number.start() : number.end()] = rng.choice([b"0", b"-1", b"19000000", b"1e308", b"9" * 30])
    return bytes(data)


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
