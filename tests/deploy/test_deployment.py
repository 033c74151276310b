"""The files under deploy/, with the real programs that read them."""

import json
import subprocess
from urllib.parse import urlsplit

import httpx2
import pytest
import yaml

from tests.support.processes import ROOT, Listener, free_port, wait_until
from vantage3d import Settings
from vantage3d.settings import variable
from vantage3d_client import Client, NotFound

DEPLOY = ROOT / "deploy"


def test_the_alerts_fire_on_their_faults_and_on_nothing_else(program):
    done = subprocess.run([program("promtool"), "test", "rules", DEPLOY / "prometheus/alerts_test.yml"])
    assert done.returncode == 0


def test_prometheus_scrapes_the_service_and_every_query_finds_its_series(
    start, redis_server, program, objects, tmp_path
):
    server = start(redis_url=redis_server.url, api_key="sesame")
    config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
    (tmp_path / "key").write_text("sesame")
    config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
    config["scrape_configs"][0] |= {
        "scrape_interval": "500ms",
        "authorization": {"credentials_file": str(tmp_path / "key")},
        "static_configs": [{"targets": [urlsplit(server.url).netloc]}],
    }
    (tmp_path / "prometheus.yml").write_text(yaml.safe_dump(config))
    panels = json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]
    rules = yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"][0]["rules"]
    queries = {target["expr"] for panel in panels for target in panel["targets"]}
    queries |= {rule["expr"].rsplit(maxsplit=2)[0] for rule in rules}  # without the threshold
    port = free_port()
    flags = [f"--config.file={tmp_path}/prometheus.yml", f"--storage.tsdb.path={tmp_path}/data"]
    with (
        Client(server.url, api_key="sesame") as client,
        Listener([program("prometheus"), *flags, f"--web.listen-address=127.0.0.1:{port}"], port) as prometheus,
        httpx2.Client(base_url=prometheus.url) as http,
    ):
        client.upload(objects).ground("the bed")

        def finds(query):
            response = http.get("/api/v1/query", params={"query": query})
            return response.is_success and response.json()["data"]["result"]

        wait_until(lambda: finds("count_over_time(up[1m]) > 2"), 60)
        assert [query for query in queries if not finds(query)] == []


def test_no_request_can_add_a_label_value(server):
    for number in range(3):
        server.http.get(f"/scenes/mine{number}")
        server.http.get(f"/mine{number}")
    text = server.http.get("/metrics").text
    assert 'route="/scenes/{scene_id}"' in text and "mine" not in text


def test_two_replicas_behind_nginx_share_their_scenes(start, redis_server, program, objects, scan, tmp_path):
    replicas, port = [start(redis_url=redis_server.url) for _ in range(2)], free_port()
    site = (DEPLOY / "nginx.conf").read_text()
    for old, new in (8000, port), (8001, replicas[0].port), (8002, replicas[1].port):
        site = site.replace(f":{old};", f":{new};")
    folders = "".join(f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    main = f"daemon off; master_process off; pid {tmp_path}/pid; events {{}} http {{ {folders}\n{site} }}"
    (tmp_path / "nginx.conf").write_text(main)
    command = [program("nginx"), "-e", "stderr", "-c", tmp_path / "nginx.conf"]
    with Listener(command, port) as nginx, Client(nginx.url) as client:
        scene = client.scene(client.upload(scan, objects=objects).scene_id)  # by id, so that it is never sent again
        assert [scene.ground("the bed").object_id for _ in range(4)] == [7] * 4
        assert all("vantage3d_answers_total{" in replica.http.get("/metrics").text for replica in replicas)
        own_page = {"origin": nginx.url, "x-request-id": "mine-1"}
        assert (
            httpx2.post(f"{nginx.url}/models/reload", headers=own_page).raise_for_status().headers["x-request-id"]
            == "mine-1"
        )
        assert httpx2.get(f"{nginx.url}/models", headers={"host": "example.com"}).status_code == 403
        scene.delete()
        for _ in replicas:
            with pytest.raises(NotFound):
                scene.ground("the bed")


def test_compose_publishes_only_on_loopback_and_never_redis():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    ports = [port for service in services.values() for port in service.get("ports", ())]
    assert all(port.startswith(("127.0.0.1:", "${VANTAGE3D_PUBLISH:-127.0.0.1}:")) for port in ports)
    assert "ports" not in services["redis"]
    assert set(services["vantage3d"]["environment"]) <= set(map(variable, Settings.model_fields))


def test_the_manual_lists_every_setting():
    manual = (ROOT / "docs/deployment.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in manual] == []
