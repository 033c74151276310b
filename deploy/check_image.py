"""Build the Dockerfile and run the image as compose would, with no Docker engine.

    sudo python deploy/check_image.py WORK_FOLDER

It needs Debian's buildah, debootstrap, redis-server and prometheus. The base image is made from the host's own package
sources, under the name that the Dockerfile gives. Nothing isolates the network, so every service is on loopback.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import httpx2
import yaml

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.processes import ROOT, Listener, free_port, wait_until

PORT = 8000
"""The image's own, which its health check and the README's request name."""
CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"


def output(*command, **options):
    return subprocess.run(
        list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **options
    ).stdout.strip()


def make_base(buildah, work):
    """Debian with Python, which installs from where this machine does."""
    root = work / "root"
    if not (root / "usr/bin/python3").exists():
        mirror = output("apt-get", "indextargets", "--format", "$(REPO_URI)", "Codename: bookworm").split()[0]
        output("debootstrap", "--variant=minbase", "--include=python3-venv", "bookworm", root, mirror)
        (root / "usr/bin/python").symlink_to("python3")
    shutil.copy(CERTIFICATES, root / "etc/pip.crt")
    listed = re.findall(r"\.index-url='(.*)'", output(sys.executable, "-m", "pip", "config", "list"))
    (root / "etc/pip.conf").write_text(
        "[global]\ncert = /etc/pip.crt\n" + "".join(f"index-url = {url}\n" for url in listed[-1:])
    )
    container = output(*buildah, "from", "scratch")
    output(*buildah, "add", container, root, "/")
    output(*buildah, "config", "--env", "PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", container)
    output(
        *buildah,
        "commit",
        "--rm",
        container,
        re.search(r"^FROM (\S+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)[1],
    )


def with_defaults(value):
    """As compose fills in variables, where none is set."""
    return re.sub(r"\$\{\w+:-([^}]*)\}", r"\1", str(value))


def start_prometheus(work):
    """With the shipped configuration. It sends compose's name for the service, through it as a proxy."""
    config = yaml.safe_load((ROOT / "deploy/prometheus/prometheus.yml").read_text())
    config["rule_files"] = [str(ROOT / "deploy/prometheus" / name) for name in config["rule_files"]]
    own = {"scrape_interval": "1s", "authorization": {"credentials": "none"}, "proxy_url": f"http://127.0.0.1:{PORT}"}
    config["scrape_configs"][0] |= own
    (work / "prometheus.yml").write_text(yaml.safe_dump(config))
    port = free_port()
    flags = [f"--config.file={work}/prometheus.yml", f"--storage.tsdb.path={work}/series"]
    return Listener(["prometheus", *flags, f"--web.listen-address=127.0.0.1:{port}"], port)


def check(buildah, work):
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    target = services["vantage3d"]["build"]["target"]
    isolation = ("--isolation", "chroot")
    output(
        *buildah,
        "build",
        "--pull-never",
        "--format",
        "docker",
        *isolation,
        "--target",
        target,
        "--tag",
        "vantage3d",
        ROOT,
    )
    config = json.loads(output(*buildah, "inspect", "--type", "image", "vantage3d"))["Docker"]["config"]
    redis_port = free_port()
    environment = {name: with_defaults(value) for name, value in services["vantage3d"]["environment"].items()}
    environment["VANTAGE3D_REDIS_URL"] = environment["VANTAGE3D_REDIS_URL"].replace(
        "redis:6379", f"127.0.0.1:{redis_port}"
    )
    environment["VANTAGE3D_HOST"] = "127.0.0.1"  # as compose publishes it
    container = output(*buildah, "from", "--pull-never", "vantage3d")
    inside = [
        *buildah,
        "run",
        *isolation,
        *(f"--env={name}={value}" for name, value in environment.items()),
        container,
        "--",
    ]
    with (
        Listener([*services["redis"]["command"], "--bind", "127.0.0.1", "--port", redis_port], redis_port),
        Listener([*inside, *config["Entrypoint"], *services["vantage3d"].get("command", config["Cmd"])], PORT),
        start_prometheus(work) as prometheus,
    ):
        assert output(*inside, "id", "-u") == config["User"] != "0"
        output(*inside, *config["Healthcheck"]["Test"][1:])
        print("The health check passes, as user", config["User"])
        *_, printed = (
            output(*shlex.split(line), "--silent", "--fail", cwd=work)
            for line in re.findall(r"^curl .*", (ROOT / "README.md").read_text(), re.MULTILINE)
        )
        answer = json.loads(printed)
        assert (answer["status"], answer["label"]) == ("found", "nightstand"), answer
        print("The README's request:", answer["message"])

        def scraped():
            query = {"query": "sum(vantage3d_answers_total) * sum(vantage3d_redis_up)"}
            response = httpx2.get(f"{prometheus.url}/api/v1/query", params=query)
            return response.is_success and [each["value"][1] for each in response.json()["data"]["result"]] == ["1"]

        wait_until(scraped, 60)
        print("Prometheus has scraped that answer, and Redis is up")


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    os.environ["TMPDIR"] = str(folder)
    command = ["buildah", "--storage-driver", "vfs", "--root", str(folder / "images")]
    make_base(command, folder)
    check(command, folder)
