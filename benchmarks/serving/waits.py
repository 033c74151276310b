"""What else a user waits for, small and large, through each interface. Each function yields rows of the table."""

import compileall
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from functools import partial
from itertools import product
from pathlib import Path
from time import perf_counter, sleep

import httpx2

import vantage3d
from benchmarks.serving.systems import released
from tests.support import processes
from vantage3d import Grounder
from vantage3d.language.words import split_words
from vantage3d_client import Client

_ROUNDS = 100
"""Sentences differ in cost, so a steady median needs many."""
_SCENE_CACHE_MB = 2048
"""Room for every round's scenes."""
_STARTS = 5
_SLOW_ROUNDS = 3
_SENT = 30, 40, 200, 300, 2000
_EDIT = {"update": [{"id": 3, "label": "stool"}], "remove": [5]}
_SETTLING_S = 3
"""Workers go on starting after the port has opened."""
_ROOM_SPACING = 12


def _boxes(bench, unasked, count, rng, *, is_scored=False):
    """Real rooms side by side, each box moved a little, so that no scene is in a cache; and a sentence about one."""
    room, text = next(unasked)
    objects = []
    for at, name in enumerate([room, *rng.sample(sorted(bench.workload.rooms), 100)]):
        shift = at % 8 * _ROOM_SPACING + rng.random() / 100, at // 8 * _ROOM_SPACING, 0
        objects += [
            {"label": each["label"], "size": each["size"], "color": each["color"]}
            | {"center": [round(own + by, 4) for own, by in zip(each["center"], shift, strict=True)]}
            | ({"score": round(rng.uniform(0.4, 0.95), 2)} if is_scored else {})
            for each in bench.workload.rooms[name]
        ]
    return objects[:count], text


def _long_sentence(bench, rng):
    return " ".join(split_words(" ".join(dict(rng.sample(bench.workload.questions, 60)).values()))[:200])


def _seconds(call, *arguments, **fields):
    started = perf_counter()
    call(*arguments, **fields)
    return perf_counter() - started


def _both_cores(bench):
    return f"{bench.server_core},{bench.other_core}"


def _command(bench, *arguments):
    return ["taskset", "-c", _both_cores(bench), sys.executable, "-m", "vantage3d", *arguments]


def _ground(bench, *arguments, env=None):
    subprocess.run(_command(bench, "ground", *arguments), check=True, capture_output=True, env=os.environ | (env or {}))


class _Http:
    """The routes with nothing between, in the shape of the other two interfaces."""

    def __init__(self, http):
        self._http = http

    def ground(self, scene, utterance, **fields):
        self.post("/ground", {"utterance": utterance, "objects": scene, **fields})

    def post(self, path, fields):
        return self._http.post(path, json=fields).raise_for_status().json()


def questions(bench):
    """Medians, in milliseconds, of one caller."""
    with (
        processes.vantage3d(core=bench.server_core, device="cpu", scene_cache_mb=_SCENE_CACHE_MB) as server,
        httpx2.Client(base_url=server.url, timeout=60) as http,
        Client(server.url) as client,
        Grounder(device="cpu", scene_cache_mb=_SCENE_CACHE_MB) as grounder,
    ):
        routes, rng, spent = _Http(http), random.Random(0), defaultdict(list)
        unasked = iter(bench.workload.questions)
        interfaces = {
            "HTTP": (routes, lambda objects: routes.post("/scenes", {"objects": objects})["scene_id"]),
            "client": (client, lambda objects: client.upload(objects).scene_id),
            "`Grounder`": (grounder, lambda objects: grounder.add_scene(objects).scene_id),
        }

        def timed(what, name, call, *arguments, **fields):
            spent[what, name].append(1000 * _seconds(call, *arguments, **fields))

        def edit_and_ask(name, scene, text):
            if name == "HTTP":
                scene_id = routes.post(f"/scenes/{scene.scene_id}/edits", _EDIT)["scene_id"]
            else:
                scene_id = (scene.edit(**_EDIT) if name == "client" else grounder.edit_scene(scene, **_EDIT)).scene_id
            interfaces[name][0].ground(None, text, scene_id=scene_id)

        for _ in range(_ROUNDS):
            for name, (interface, store) in interfaces.items():
                for count in 40, 100, 200, 2000:
                    objects, text = _boxes(bench, unasked, count, rng)
                    about = {"scene_id": store(objects)}
                    interface.ground(None, "the door", **about)
                    timed(f"A stored scene of {count:,} objects", name, interface.ground, None, text, **about)
                    if count == 100:
                        scene = (grounder if interface is grounder else client).scene(about["scene_id"])
                        timed("An edit of those 100, and the next question", name, edit_and_ask, name, scene, text)
                        long = _long_sentence(bench, rng)
                        timed("200 words, on those 100", name, interface.ground, None, long, **about)
                for count in _SENT:
                    for scored in "", ", with scores":
                        objects, text = _boxes(bench, unasked, count, rng, is_scored=bool(scored))
                        timed(f"{count:,} new boxes with the question{scored}", name, interface.ground, objects, text)
                capture = json.loads(bench.workload.capture.read_bytes())
                capture["objects"][0]["dimensions"][0] += rng.random() / 100
                timed("A new RoomPlan file with the question", name, interface.ground, capture, "the table")
    for what in dict.fromkeys(what for what, _ in spent):
        yield what, "ms by " + ", ".join(f"{name} {statistics.median(spent[what, name]):.1f}" for name in interfaces)


def commands(bench):
    """Medians of `vantage3d ground` on both cores, each from a cold start."""
    unasked, rng, spent = iter(bench.workload.questions), random.Random(0), defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        room, edits = Path(folder, "room.json"), Path(folder, "edits.json")
        edits.write_text(json.dumps(_EDIT))

        def timed(what, *arguments):
            spent[what].append(_seconds(_ground, bench, *arguments))

        for _ in range(_SLOW_ROUNDS):
            for count in _SENT:
                for scored in "", ", with scores":
                    objects, text = _boxes(bench, unasked, count, rng, is_scored=bool(scored))
                    room.write_text(json.dumps(objects))
                    timed(f"{count:,} boxes{scored}", room, text)
            objects, text = _boxes(bench, unasked, 100, rng)
            room.write_text(json.dumps(objects))
            timed("100 boxes and an edit", room, text, "--edits", edits)
            timed("100 boxes and 200 words", room, _long_sentence(bench, rng))
            timed("a RoomPlan file", bench.workload.capture, "the table")
    for what, seconds in spent.items():
        yield f"`vantage3d ground` with {what}", f"{statistics.median(seconds):.2f} s"


def scans(bench):
    """Medians, on both cores, from a PLY to the first answer about it. A comment in its header makes each new."""
    spent = defaultdict(list)
    os.sched_setaffinity(0, {bench.server_core, bench.other_core})
    with (
        tempfile.TemporaryDirectory() as folder,
        processes.vantage3d(core=_both_cores(bench), device="cpu") as server,
        httpx2.Client(base_url=server.url, timeout=60) as http,
        Client(server.url) as client,
        Grounder(device="cpu") as grounder,
    ):

        def post(scan, text):
            with scan.open("rb") as file:
                http.post("/ground", data={"utterance": text}, files={"point_cloud": file}).raise_for_status()

        ways = {"HTTP": post, "client": client.ground, "`Grounder`": grounder.ground}
        ways["the command"] = partial(_ground, bench)
        large, *_ = bench.workload.write_large_inputs(Path(folder), bench.points)
        sources = {"A real room's scan": next(iter(bench.workload.scans.values())), f"{bench.points:,} points": large}
        scan = Path(folder, "scan.ply")
        for turn, (what, name, _) in enumerate(product(sources, ways, range(_SLOW_ROUNDS))):
            scan.write_bytes(sources[what].read_bytes().replace(b"end_header", b"comment %d\nend_header" % turn, 1))
            spent[what, name].append(_seconds(ways[name], scan, "the door"))
    os.sched_setaffinity(0, {bench.other_core})
    for what in sources:
        yield what, "s by " + ", ".join(f"{name} {statistics.median(spent[what, name]):.2f}" for name in ways)


def starts(bench):
    """Medians, on both cores, by turns with 0.1.0."""
    spent = defaultdict(list)
    compileall.compile_dir(Path(vantage3d.__file__).parent, quiet=1)  # as installing has done for 0.1.0
    for _ in range(_STARTS):
        for name, env in ("this", {}), ("0.1.0", released()):
            spent['`vantage3d ground demo "the bed"`', name].append(
                _seconds(_ground, bench, "demo", "the bed", env=env)
            )
            port, started = processes.free_port(), perf_counter()
            with processes.Listener(_command(bench, "serve", "--port", port), port, env=env) as server:
                httpx2.get(f"{server.url}/health/ready", timeout=60).raise_for_status()
                spent["`vantage3d serve`, until it is ready", name].append(perf_counter() - started)
                sleep(_SETTLING_S)
                scan, started = next(iter(bench.workload.scans.values())).read_bytes(), perf_counter()
                httpx2.post(f"{server.url}/scenes", files={"point_cloud": scan}, timeout=60).raise_for_status()
                spent["`POST /scenes` of a real room's scan", name].append(perf_counter() - started)
    for what in dict.fromkeys(what for what, _ in spent):
        now, before = (statistics.median(spent[what, name]) for name in ("this", "0.1.0"))
        yield what, f"{now:.2f} s; 0.1.0's is {before:.2f}"
