import gc
import json
import shutil
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.processes import wait_until
from vantage3d.inference.sessions import NETWORK
from vantage3d.inference.store import MANIFEST


def next_version(store, name):
    entry = store.entry(name)
    return shutil.copytree(entry.folder, entry.folder.with_name(str(entry.version + 1)))


def test_a_new_version_is_taken_up_with_no_dropped_request_lost_scene_or_leak(start, store, objects):
    server, done = start(model_store=store.root, reload_interval_s=0.1), threading.Event()
    scene_id = server.http.post("/scenes", json={"objects": objects}).json()["scene_id"]
    old = weakref.ref(server.grounder.loaded.model())

    def ask():
        response = server.http.post("/ground", json={"scene_id": scene_id, "utterance": "bed", "model": "viewrefer"})
        return response.raise_for_status().json()["model"]["version"]

    def keep_asking():
        while not done.wait(0.01):
            ask()

    before = ask()
    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(keep_asking)
        try:
            next_version(store, "viewrefer")
            wait_until(lambda: ask() != before)
        finally:
            done.set()
        asking.result()
    gc.collect()
    assert old() is None


def corrupt(folder):
    for path in folder.glob("*.onnx"):
        path.write_bytes(path.read_bytes()[:-9])


def too_new(folder):
    (folder / MANIFEST).write_text(json.dumps({**json.loads((folder / MANIFEST).read_text()), "format_version": 99}))


@pytest.mark.parametrize(
    ("name", "spoil", "cause"), [("viewrefer", too_new, "format 99"), ("detector", corrupt, "checksum")]
)
def test_a_broken_version_is_refused_and_the_old_one_keeps_serving(start, store, rows, refused, name, spoil, cause):
    server = start(model_store=store.root, reload_interval_s=0)
    before, old = server.http.get("/models").json(), store.entry(name).folder
    spoil(next_version(store, name))
    shutil.rmtree(old)
    assert refused(server.http.post("/models/reload"), 503, cause) == "reload_refused"
    assert server.http.get("/models").json() == before
    assert server.http.post("/ground", json={"points": rows.tolist(), "utterance": "the bed"}).status_code == 200


def test_a_version_with_the_right_checksum_that_cannot_run_is_refused(start, store, refused):
    server = start(model_store=store.root, reload_interval_s=0)
    store.add("viewrefer", store.entry("viewrefer").manifest, {NETWORK: b"no network"})
    refused(server.http.post("/models/reload"), 503, "keep serving")
