"""Callers who stop in the middle: of a header, of a body, or of reading a response."""

import contextlib
import signal
import socket
import time

import httpx2

from tests.support import processes
from tests.support.processes import wait_until
from vantage3d.server import connections

POST = b"POST /scenes HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: 9000000\r\n\r\n"


def connect(port, sent):
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.connect(("127.0.0.1", port))
    connection.sendall(sent)
    return connection


def is_dropped(connection):
    try:
        return connection.recv(1, socket.MSG_DONTWAIT) == b""
    except BlockingIOError:
        return False
    except ConnectionError:
        return True


def test_two_hundred_stalled_callers_keep_nobody_out_and_do_not_hold_up_a_stop(scan, objects):
    with processes.vantage3d() as server, httpx2.Client(base_url=server.url) as http, contextlib.ExitStack() as stack:
        upload = {"files": {"point_cloud": ("room.ply", scan.read_bytes())}, "timeout": 60}
        scene_id = http.post("/scenes", **upload).json()["scene_id"]
        download = f"GET /scenes/{scene_id}/points HTTP/1.1\r\nHost: localhost\r\n\r\n".encode() * 4
        for sent in [b"", POST[:30], POST + b"{"] * 65 + [download] * 5:
            stack.enter_context(connect(server.port, sent))
        assert http.post("/ground", json={"objects": objects, "utterance": "the bed"}).status_code == 200
        assert http.post("/scenes", **upload).status_code == 200
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(30) == 0


def test_a_dribbling_caller_is_dropped_and_a_slow_or_waiting_one_is_not(start, objects, hold, monkeypatch):
    monkeypatch.setattr(connections, "PATIENCE_S", 1)
    monkeypatch.setattr(connections, "_CHECK_INTERVAL_S", 0.2)
    server = start()
    held = hold(server.grounder)
    body = httpx2.Request("POST", "/", json={"objects": objects, "utterance": "the bed"}).content
    question = POST.replace(b"scenes", b"ground").replace(b"9000000", b"%d" % len(body)) + body
    with contextlib.ExitStack() as stack:
        header, dribbler, slow, waiting = (
            stack.enter_context(connect(server.port, sent)) for sent in (POST[:-4], POST, POST, question)
        )
        for _ in range(20):
            for connection, piece in (header, b"0"), (dribbler, b" "), (slow, b" " * 2000):
                with contextlib.suppress(ConnectionError):
                    connection.sendall(piece)
            time.sleep(0.1)
        wait_until(lambda: is_dropped(header) and is_dropped(dribbler), 0.5)
        assert not is_dropped(slow)
        held.release.set()
        assert waiting.recv(12) == b"HTTP/1.1 200"
