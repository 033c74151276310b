"""Time and memory from points to objects: `python -m benchmarks.detection [SCAN]`, by default on the demo room.

It measures what an upload does after parsing: finding the frame, loading the detector, and detecting.
"""

import json
import resource
import sys
import time
from pathlib import Path

import numpy as np

from vantage3d.clouds import read_cloud
from vantage3d.demo import DEMO_ROOM
from vantage3d.geometry.frames import FrameOptions
from vantage3d.inference.store import ModelStore
from vantage3d.scene.detector import Detector
from vantage3d.scene.upright import upright_cloud

POINTS, REPEATS, THREADS = 150_000, 5, 2


def measure(cloud):
    """The seconds of each stage, and the number of objects."""
    marks = [time.perf_counter()]
    room = upright_cloud(cloud, FrameOptions())
    marks.append(time.perf_counter())
    detector = Detector(ModelStore.shipped().entry("detector"), threads=THREADS)
    marks.append(time.perf_counter())
    found = detector.detect(room.cloud, room.floors)
    marks.append(time.perf_counter())
    return np.diff(marks), int((~found.objects.is_reserve).sum())


def main():
    cloud = read_cloud(Path(sys.argv[1]) if len(sys.argv) > 1 else DEMO_ROOM)
    cloud = cloud.take(np.random.default_rng(0).permutation(len(cloud.points))[:POINTS])
    times, counts = zip(*(measure(cloud) for _ in range(REPEATS)), strict=True)
    seconds = dict(zip(("frame_s", "load_s", "detect_s"), np.median(times, axis=0).round(3), strict=True))
    seconds["total_s"] = np.median(np.sum(times, axis=1)).round(3)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(json.dumps({"points": len(cloud.points), "objects": counts[0], **seconds, "peak_mb": peak}))


if __name__ == "__main__":
    main()
