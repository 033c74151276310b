"""The dialects of OpenAI-compatible servers, on stand-ins that refuse as those servers' documentation says."""

import json
import threading
import time
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from vantage3d import Settings
from vantage3d.language.llm import LlmExpander
from vantage3d.storage.expansions import ExpansionCache

REWRITE = "Find the chair that is nearest the desk."


def said(content):
    return 200, {}, {"choices": [{"message": {"content": content}}]}


@pytest.fixture
def expander():
    """Of a function from a handler and its request to a status, headers and a body."""
    with ExitStack() as stack:

        def start(respond, path="/v1", **settings):
            class Handler(BaseHTTPRequestHandler):
                def do_POST(self):
                    status, headers, body = respond(
                        self, json.loads(self.rfile.read(int(self.headers["content-length"])))
                    )
                    self.send_response(status)
                    for header in headers.items():
                        self.send_header(*header)
                    self.end_headers()
                    self.wfile.write(json.dumps(body).encode())

            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
            stack.callback(server.shutdown)
            url = f"http://127.0.0.1:{server.server_port}{path}"
            own = Settings(llm_url=url, llm_model="any", llm_api_key="key", llm_timeout_s=10, **settings)
            llm = stack.enter_context(closing(LlmExpander(own, ExpansionCache(None))))
            return lambda text="the chair closest to the desk": llm.submit(text).result().source

        yield start


def test_options_that_a_server_refuses_are_left_out_from_then_on(expander):
    requests = []

    def respond(_, request):
        requests.append(request)
        for name, advice in ("max_tokens", "Use 'max_completion_tokens'."), ("temperature", ""), ("seed", ""):
            if name in request:
                return 400, {}, {"error": {"message": f"Unsupported parameter: '{name}'. {advice}"}}
        return said(REWRITE)

    expand = expander(respond)
    assert expand() == "llm"
    requests.clear()
    assert expand("the chair nearest the desk") == "llm"
    assert [sorted(request) for request in requests] == [["max_completion_tokens", "messages", "model"]] * 3


@pytest.mark.parametrize("cut_off", ["<think>The user wants", "", None])
def test_a_model_that_thinks_first_gets_room_to_answer(expander, cut_off):
    whole = f"<think>The user wants\na rewrite.</think>\n\n{REWRITE}"
    assert expander(lambda _, request: said(cut_off if "max_tokens" in request else whole))() == "llm"


def test_a_query_in_the_url_is_kept(expander):
    def respond(handler, _):
        asked = handler.path, handler.headers["api-key"]
        return said(REWRITE) if asked == ("/deployments/a/chat/completions?api-version=1", "key") else (404, {}, {})

    assert expander(respond, "/deployments/a?api-version=1")() == "llm"


def test_a_short_retry_after_is_waited_for_and_a_long_one_is_logged_once(expander, caplog):
    opens = time.monotonic() + 0.5
    assert (
        expander(lambda *_: said(REWRITE) if time.monotonic() > opens else (429, {"Retry-After": "1"}, {}))() == "llm"
    )
    requests = []
    expand = expander(lambda _, request: requests.append(request) or (429, {"Retry-After": "100"}, {}))
    assert [expand(f"chair {number}") for number in range(4)] == ["fallback"] * 4
    assert len(requests) <= 3
    assert ["Retry-After" in message for message in caplog.messages if "LLM" in message] == [True]
