import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from vantage3d.language.lexicon import Lexicon
from vantage3d_training.data.expansions import read_expansions


@pytest.fixture
def llm():
    """The options that name a server which babbles about the lamp, and the list of what it was asked to rephrase."""
    asked = []

    class Rephraser(BaseHTTPRequestHandler):
        def do_POST(self):
            prompt = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"][-1]["content"]
            asked.append(text := re.search(r'"(.*)"', prompt)[1])
            self.send_response(200)
            self.end_headers()
            reply = "No." if "tango" in text else f"{text}, directly"
            self.wfile.write(json.dumps({"choices": [{"message": {"content": reply}}]}).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Rephraser) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield ("--llm-url", f"http://127.0.0.1:{server.server_port}/v1", "--llm-model", "small"), asked
        server.shutdown()


def test_bulk_expansion_goes_on_where_it_stopped_and_training_reads_it(rooms, runs, offline, llm, monkeypatch):
    (options, asked), file = llm, runs / "expansions.jsonl"
    command = ("synthesize", "expansions", "--data", rooms, "--to", file, *options)
    offline(*command, "--most", 1)
    file.write_bytes(file.read_bytes() + b'{"format_version": 1, "model": "sm')
    asked.clear()
    assert offline(*command).startswith("2 more utterances")
    assert set(asked) == {"go to the quill", "go to the marlin", "go to the tango"}
    assert {texts[1] for texts in read_expansions(file).values()} == {
        f"go to the {word}, directly" for word in ("zorb", "quill", "marlin")
    }

    read, words = set(), Lexicon.words
    monkeypatch.setattr(Lexicon, "words", lambda self, given: (read.update(given), words(self, given))[1])
    small = ("--steps", 1, "--batch-size", 4, "--set", "width=32")
    offline("train", "viewrefer", "--data", rooms, "--runs", runs, "--expansions", file, *small)
    assert "directly" in read
