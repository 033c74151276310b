"""Successes are recorded several at a time, and none is lost or out of order for it."""

import logging

import pytest
from benchmarks.serving.processes import wait_until

from vantage3d.api import ledger


@pytest.fixture
def logged(caplog):
    caplog.set_level(logging.INFO, ledger.log.name)

    def requests():
        lines = [record.fields for record in caplog.records if record.name == ledger.log.name]
        return [(line["request_id"], line["status"]) for line in lines if line["request_id"].startswith("mine-")]

    return requests


def test_a_success_is_logged_though_nothing_follows_it(server, logged):
    server.http.get("/models", headers={"x-request-id": "mine-1"})
    assert wait_until(logged) == [("mine-1", 200)]


def test_a_failure_and_a_scrape_do_not_wait(start, logged, objects, monkeypatch):
    monkeypatch.setattr(ledger, "_DELAY_S", 3600)
    http = start().http
    for number, path in enumerate(["/models", "/health/ready", "/models", "/nowhere"]):
        http.get(path, headers={"x-request-id": f"mine-{number}"})
    assert wait_until(lambda: logged()[2:] and logged()) == [("mine-0", 200), ("mine-2", 200), ("mine-3", 404)]
    http.post("/ground", json={"objects": objects, "utterance": "the bed"})
    text = http.get("/metrics").text
    assert 'vantage3d_requests_total{route="/ground",status="200"} 1.0' in text
    assert 'vantage3d_answers_total{found="true",model="ensemble"} 1.0' in text
