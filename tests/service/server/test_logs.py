import logging

from tests.support.processes import wait_until
from vantage3d.api import middleware


def test_every_request_but_a_good_probe_is_logged_and_counted(start, caplog, objects):
    caplog.set_level(logging.INFO, middleware.log.name)
    http = start().http
    for path in "/models", "/health/ready", "/scenes/abc", "/nowhere":
        http.get(path)
    http.post("/ground", json={"objects": objects, "utterance": "the bed"})

    def logged():
        lines = [record.fields for record in caplog.records if record.name == middleware.log.name]
        return [(line["route"], line["status"]) for line in lines]

    wait_until(lambda: len(logged()) == 4)
    assert logged() == [("/models", 200), ("/scenes/{scene_id}", 404), ("other", 404), ("/ground", 200)]
    text = http.get("/metrics").text
    assert 'vantage3d_requests_total{route="/ground",status="200"} 1.0' in text
    assert 'vantage3d_answers_total{found="true",model="ensemble"} 1.0' in text
