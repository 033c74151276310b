"""Prints a Markdown table. Linux only; needs two idle cores, curl, wrk, redis-server and VANTAGE3D_DATA."""

import argparse
import os
import resource

from benchmarks.serving.soak import soak
from benchmarks.serving.speed import cores, speed
from benchmarks.serving.stress import overload, schema, uploads
from benchmarks.serving.waits import commands, questions, scans, starts
from benchmarks.serving.workload import Workload

PARTS = {
    part.__name__: part for part in (speed, cores, questions, commands, scans, starts, uploads, overload, soak, schema)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), help="the parts to run")
    parser.add_argument("--questions", type=int, default=1000, help="that each system answers")
    parser.add_argument(
        "--seconds", type=float, default=15, help="of other timings; the overload takes four times this"
    )
    parser.add_argument("--points", type=int, default=10_000_000, help="in the large files")
    parser.add_argument("--soak-requests", type=int, default=50_000, help="calls in the soak run")
    parser.add_argument("--soak-questions", type=float, default=0.5, help="their share that asks on a stored scene")
    parser.add_argument("--examples", type=int, default=100, help="that Schemathesis generates for each route")
    bench = parser.parse_args()
    bench.workload = Workload.read()
    bench.server_core, *_, bench.other_core = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, {bench.other_core})
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    print(f"Load average before the run: {os.getloadavg()[0]:.1f}\n\n| what | measured |\n| --- | --- |")
    for name in bench.only:
        for what, measured in PARTS[name](bench):
            print(f"| {what} | {measured} |", flush=True)


if __name__ == "__main__":
    main()
