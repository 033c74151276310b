"""Limits, deadlines, callers who leave, and children that die."""

import json
import os
import shutil
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from multiprocessing import util
from pathlib import Path

import psutil
import pytest

from tests.support.processes import wait_until
from vantage3d import Settings
from vantage3d.errors import CallerLeft, InternalError, InvalidInput, TooLarge, Unavailable
from vantage3d.server.sandbox import Sandbox


def begin(server, *headers, body=b""):
    """A connection with a POST /ground on it, whose body may be unfinished."""
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=30)
    lines = ["POST /ground HTTP/1.1", "Host: localhost", "Content-Type: application/json", *headers, "", ""]
    connection.sendall("\r\n".join(lines).encode() + body)
    return connection


def status(connection):
    with connection:
        return int(connection.recv(4096).split()[1])


def test_the_key_guards_all_but_the_probes_and_the_page_and_is_checked_before_the_body(start, refused):
    server = start(api_key="sesame")
    for path in "/models", "/metrics", "/docs", "/openapi.json", "/scenes/abc", "/nowhere":
        assert refused(server.http.get(path), 401) == "unauthorized"
    for wrong in b"Bearer sesam", b"sesame", b"Bearer s\xe9same":
        refused(server.http.get("/models", headers={"authorization": wrong}), 401)
    assert server.http.get("/models", headers={"authorization": "bearer sesame"}).status_code == 200
    assert all(server.http.get(path).status_code < 400 for path in ("/", "/health/live", "/health/ready"))
    assert status(begin(server, "Content-Length: 1000")) == 401


def test_input_past_a_limit_is_a_413_that_names_the_setting_before_the_body_ends(start, objects, scan, refused):
    server = start(max_upload_mb=0.5, max_objects=4, max_points=1000)
    assert status(begin(server, "Content-Length: 600000")) == 413
    assert status(begin(server, "Transfer-Encoding: chunked", body=b"927c0\r\n" + b" " * 600_000)) == 413
    refused(server.http.post("/scenes", files={"point_cloud": ("a.ply", bytes(600_000))}), 413, "MAX_UPLOAD_MB")
    refused(server.http.post("/scenes", json={"objects": objects}), 413, "VANTAGE3D_MAX_OBJECTS")
    refused(server.http.post("/scenes", json={"points": [[0, 0, 0]] * 1001}), 413, "VANTAGE3D_MAX_POINTS")


def test_a_full_queue_is_a_429_and_a_late_answer_a_504(start, objects, hold, refused):
    server = start(max_queue=2, deadline_s=2)
    held = hold(server.grounder)

    def ask(text):
        return server.http.post("/ground", json={"objects": objects, "utterance": text})

    with ThreadPoolExecutor(2) as pool:
        late = [pool.submit(ask, "the bed")]
        wait_until(lambda: held.batches)
        late.append(pool.submit(ask, "the desk"))
        wait_until(lambda: server.grounder.runtime.batcher.depth)
        turned_away = ask("the door")
        refused(turned_away, 429, "VANTAGE3D_MAX_QUEUE")
        assert int(turned_away.headers["retry-after"]) >= 1
        for future in late:
            refused(future.result(), 504, "VANTAGE3D_DEADLINE_S")
    held.release.set()
    assert ask("the door").status_code == 200
    assert held.batches == [1, 1]


def test_a_stalled_upload_that_keeps_others_out_is_soon_dropped(start, objects):
    server = start(max_uploads=1)
    with begin(server, "Content-Length: 1000000", body=b" " * 300_000):
        wait_until(lambda: server.service.uploads.taken)
        assert status(begin(server, "Content-Length: 1000000")) == 429
        assert server.http.post("/ground", json={"objects": objects, "utterance": "the bed"}).status_code == 200
        wait_until(lambda: server.service.uploads.taken == 0, 8)


def test_a_body_that_outlasts_its_deadline_is_a_504(start):
    assert status(begin(start(upload_deadline_s=1), "Content-Length: 1000000")) == 504


def test_the_question_of_a_caller_who_left_is_dropped(start, objects, hold):
    server = start()
    held = hold(server.grounder)
    first, second = (json.dumps({"objects": objects, "utterance": text}).encode() for text in ("the bed", "the desk"))
    stayer = begin(server, f"Content-Length: {len(first)}", body=first)
    wait_until(lambda: held.batches)
    with begin(server, f"Content-Length: {len(second)}", body=second):
        wait_until(lambda: server.grounder.runtime.batcher.depth == 1)
    wait_until(lambda: server.grounder.runtime.batcher.depth == 0)
    held.release.set()
    assert (status(stayer), held.batches) == (200, [1])


def test_the_child_of_a_caller_who_left_is_killed(start, rows, monkeypatch):
    server, known = start(), set(psutil.Process().children(recursive=True))
    run = Sandbox.run
    monkeypatch.setattr(Sandbox, "run", lambda self, work, dropped: run(self, partial(time.sleep, 100), dropped))
    body = json.dumps({"points": rows[:100].tolist(), "utterance": "the bed"}).encode()
    with begin(server, f"Content-Length: {len(body)}", body=body):
        (child,) = wait_until(lambda: set(psutil.Process().children(recursive=True)) - known)
    assert wait_until(lambda: not child.is_running() and server.service.uploads.taken == 0)


def test_a_child_that_dies_or_outgrows_its_memory_fails_only_its_own_work():
    children, staying = Sandbox(Settings(reader_memory_mb=1500, readers=1)), threading.Event()
    with pytest.raises(InvalidInput, match="died"):
        children.run(os.abort, staying)
    with pytest.raises(TooLarge, match="VANTAGE3D_READER_MEMORY_MB"):
        children.run(partial(bytearray, 2 * 2**30), staying)
    assert children.run(os.getpid, staying) != os.getpid()
    staying.set()
    with pytest.raises(CallerLeft):
        children.run(os.getpid, staying)


@pytest.mark.parametrize(
    ("work", "error"),
    [
        (partial(int, "x"), InternalError),
        (partial(Path("/dev/full").write_bytes, b"x"), Unavailable),
        (partial(signal.raise_signal, signal.SIGKILL), Unavailable),
    ],
)
def test_a_fault_of_the_servers_is_not_blamed_on_the_input(work, error):
    with pytest.raises(error):
        Sandbox(Settings()).run(work, threading.Event())


def test_uploads_go_on_after_a_cleaner_has_removed_the_sandboxs_socket():
    children = Sandbox(Settings())
    assert children.run(partial(abs, -1), threading.Event()) == 1
    shutil.rmtree(util.get_temp_dir())
    assert children.run(partial(abs, -2), threading.Event()) == 2


def test_a_dead_worker_fails_the_probes_and_questions_at_once(start, objects, refused):
    server = start()
    server.grounder.runtime.batcher.close()
    wait_until(lambda: server.http.get("/health/ready").status_code != 200)
    assert refused(server.http.get("/health/live"), 503) == "not_ready"
    refused(server.http.post("/ground", json={"objects": objects, "utterance": "the bed"}), 503)
