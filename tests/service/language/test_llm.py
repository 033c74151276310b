"""Expansion by an LLM, against an OpenAI-compatible server whose replies the test writes."""

import contextlib
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import redis

from tests.support.processes import wait_until
from vantage3d import Grounder
from vantage3d.language.expansion import expand
from vantage3d.language.rewrites import is_faithful

NEAR, REWRITE = "the chair closest to the desk", "Find the chair that is nearest the desk."


def completion(text):
    return [json.dumps({"choices": [{"message": {"content": text}}]}).encode()]


@pytest.fixture
def llm():
    """`reply` turns a prompt into the chunks of a response's body."""
    state = SimpleNamespace(prompts=[], reply=lambda prompt: completion(REWRITE))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            state.prompts.append(prompt := request["messages"][-1]["content"])
            asked = self.path, request["model"], self.headers["authorization"]
            self.send_response(200 if asked == ("/v1/chat/completions", "small", "Bearer key") else 400)
            self.end_headers()
            with contextlib.suppress(OSError):
                for chunk in state.reply(prompt):
                    self.wfile.write(chunk)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        state.settings = {"llm_url": url, "llm_model": "small", "llm_api_key": "key"}
        yield state
        server.shutdown()


@pytest.mark.parametrize(
    ("rewrite", "meaning", "kept"),
    [
        (REWRITE, NEAR, True),
        ("The desk closest to the chair.", NEAR, False),
        ("The one closest to the desk.", NEAR, False),
        ("The chair farthest from the desk.", NEAR, False),
        ("The chair that is not closest to the desk.", NEAR, False),
        ("The red chair closest to the desk.", NEAR, False),
        ("Sure! Here is a poem about chairs.", NEAR, False),
        ("The box under the table.", "the box on the table", False),
        ("Looking at the bed, pick the lamp to the left.", "facing the bed, the lamp on the left", True),
        ("Facing the bed, the lamp on the right.", "facing the bed, the lamp on the left", False),
        ("Facing the bed, the lamp on the right.", "with your back to the bed, the lamp on the right", False),
    ],
)
def test_a_rewrite_is_kept_only_if_it_names_the_same_object(rewrite, meaning, kept):
    assert is_faithful(rewrite, meaning) == kept


def test_the_opposite_view_is_asked_for_and_a_half_flipped_rewrite_is_dropped(llm, objects):
    text, turned = (
        'facing the "desk", the chair on the left',
        "With your back to the desk, pick the chair to the right.",
    )
    llm.reply = lambda prompt: completion(
        turned if "opposite" in prompt else "Facing the desk, the chair on the right."
    )
    with Grounder(device="cpu", **llm.settings) as grounder:
        answer = grounder.ground(objects, text)
    assert answer.expanded_texts == [text, expand(text)[1], turned, expand(text)[3]]
    (asked,) = (prompt for prompt in llm.prompts if "opposite" in prompt)
    assert json.dumps(text) in asked and '"with your back to", "right"' in asked


def test_an_utterance_is_expanded_once_for_all_callers_and_replicas(llm, start, redis_server, objects):
    server, release = start(redis_url=redis_server.url, llm_timeout_s=20, **llm.settings), threading.Event()
    llm.reply = lambda prompt: release.wait(30) and completion(REWRITE)
    with ThreadPoolExecutor(3) as pool:
        asked = [pool.submit(server.http.post, "/ground", json={"objects": objects, "utterance": NEAR}) for _ in "abc"]
        wait_until(lambda: server.service.questions.taken == 3 and len(llm.prompts) == 3)
        release.set()
    assert [one.result().json()["expanded_texts"] for one in asked] == [[NEAR] + [REWRITE] * 3] * 3
    with Grounder(device="cpu", redis_url=redis_server.url, **llm.settings) as other:
        assert (other.ground(objects, NEAR).expanded_by, len(llm.prompts)) == ("llm", 3)
    with Grounder(device="cpu", redis_url=redis_server.url, **llm.settings | {"llm_model": "unknown"}) as other:
        assert other.ground(objects, NEAR).expanded_by == "fallback"


def test_a_failing_llm_gives_the_dictionarys_texts_which_are_not_stored(llm, start, redis_server, objects):
    server = start(redis_url=redis_server.url, llm_timeout_s=1, **llm.settings)

    def drip(prompt):
        while True:
            time.sleep(0.1)
            yield b" "

    def ask():
        return server.http.post("/ground", json={"objects": objects, "utterance": NEAR}).json()

    faults = [drip, lambda _: iter(lambda: b" " * 4096, None), lambda _: [b"<html>"], lambda _: completion("la la la")]
    with redis.Redis.from_url(redis_server.url) as keys:
        for llm.reply in faults:
            answer = ask()
            assert (answer["expanded_by"], answer["expanded_texts"]) == ("fallback", list(expand(NEAR)))
        assert keys.keys() == []
        llm.reply = lambda prompt: completion(REWRITE)
        assert ask()["expanded_by"] == "llm"
        assert [keys.ttl(name) > 0 for name in keys.scan_iter()] == [True]
    assert 'vantage3d_expansions_total{source="fallback"} 4.0' in server.http.get("/metrics").text


def test_the_networks_read_an_llms_texts_and_do_not_pay_for_the_dictionarys(llm, grounder, objects):
    def texts_read(asked):
        pending = asked.pending({"objects": objects, "utterance": NEAR})
        return pending.model.shortlist([pending.question])[0].common_inputs.word_mask.sum(axis=1).tolist()

    assert texts_read(grounder) == [6]
    with Grounder(device="cpu", **llm.settings) as expanding:
        assert texts_read(expanding)[:2] == [6, 9]
