"""What a web page in the operator's browser can do to a server."""

import pytest

FORM = {"objects": (None, '[{"label": "bed", "center": [0, 0, 0.3], "size": [2, 1.6, 0.6]}]')}


@pytest.mark.parametrize("origin", ["https://example.com", "null", "http://127.0.0.1:1", "http://localhost"])
def test_a_page_of_another_origin_is_refused(server, refused, origin):
    for path in "/scenes", "/models/reload":
        response = server.http.post(path, files=FORM, headers={"origin": origin, "sec-fetch-site": "same-site"})
        assert refused(response, 403, "VANTAGE3D_ALLOWED_ORIGINS") == "origin_not_allowed"


def test_the_servers_own_page_may_call_also_through_a_proxy(server):
    for headers in {"origin": server.url}, {"origin": "https://example.com", "sec-fetch-site": "same-origin"}:
        assert server.http.post("/scenes", files=FORM, headers=headers).status_code == 200


def test_a_listed_origin_may_call_with_a_key_and_read_errors(start, refused):
    http = start(allowed_origins="https://App.example.com/, http://localhost:5173", api_key="sesame").http
    origin = {"origin": "https://app.example.com"}
    asking = {"access-control-request-method": "POST", "access-control-request-headers": "authorization, content-type"}
    preflight = http.options("/scenes", headers=origin | asking)
    stored = http.post("/scenes", files=FORM, headers=origin | {"authorization": "Bearer sesame"})
    keyless = http.post("/scenes", files=FORM, headers=origin)
    assert [each.status_code for each in (preflight, stored, keyless)] == [200, 200, 401]
    assert {each.headers["access-control-allow-origin"] for each in (preflight, stored, keyless)} == {origin["origin"]}
    refused(http.get("/models", headers={"origin": "https://example.com"}), 403)


def test_with_no_key_only_the_servers_own_names_reach_it(start, refused):
    http = start(allowed_hosts="Robot.example.com, vantage3d:8000").http
    for host in "localhost", "LOCALHOST.:80", "192.0.2.7:8000", "[::1]:8000", "robot.example.com:1", "vantage3d":
        assert http.get("/models", headers={"host": host}).status_code == 200, host
    for host in "example.com", "localhost.example.com", "127.0.0.1.example.com", "a:b:c":
        assert refused(http.get("/models", headers={"host": host}), 403, "ALLOWED_HOSTS") == "host_not_allowed"
        assert http.get("/health/ready", headers={"host": host}).status_code == 200
    keyed = start(api_key="sesame").http
    assert keyed.get("/models", headers={"host": "example.com", "authorization": "Bearer sesame"}).status_code == 200
