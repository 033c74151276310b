"""A real server with two worker processes behaves as one."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import httpx2
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support import processes
from tests.support.processes import wait_until
from vantage3d import Grounder, machine, runtime
from vantage3d.inference.store import ModelStore
from vantage3d.settings import Settings

SAID = [f"{verb} the chair {place}" for verb in ("find", "where is") for place in ("by the desk", "far from the bed")]


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    store = ModelStore(shutil.copytree(ModelStore.shipped().root, tmp_path_factory.mktemp("pair") / "store"))
    with (
        processes.vantage3d(workers=2, model_store=store.root, reload_interval_s=0, device="cpu") as server,
        httpx2.Client(base_url=server.url, timeout=120) as server.http,
    ):
        server.store = store
        wait_until(lambda: metric(server, "worker_processes") == 2, 120)
        yield server


def workers_of(process):
    return [
        each
        for each in process.children()
        if "vantage3d.workers.process" in (each.as_dict(["cmdline"])["cmdline"] or ())
    ]


def metric(server, name, **labels):
    families = text_string_to_metric_families(server.http.get("/metrics").text)
    samples = [each for family in families for each in family.samples if each.name == f"vantage3d_{name}"]
    return sum(each.value for each in samples if labels.items() <= each.labels.items())


def ask(server, **fields):
    return server.http.post("/ground", json={"utterance": "the bed", **fields})


def test_workers_give_the_answers_and_errors_of_one_process(pair, grounder, objects, scan, refused):
    stored = pair.http.post("/scenes", files={"point_cloud": scan.read_bytes()}).json()["scene_id"]
    here = grounder.add_scene(scan).scene_id
    for sent, own in ({"scene_id": stored}, {"scene_id": here}), ({"objects": objects},) * 2:
        answers = pair.http.post("/ground/batch", json={"utterances": SAID, **sent}).json()["answers"]
        for answer, text in zip(answers, SAID, strict=True):
            expected = grounder.ground(None, text, **own)
            assert (answer["object_id"], answer["status"]) == (expected.object_id, expected.status)
            assert answer["confidence"] == pytest.approx(expected.confidence, abs=1e-3)
    assert refused(ask(pair, objects=objects, exclude=["nobody"]), 422) == "unknown_object"
    pair.http.delete(f"/scenes/{stored}")
    refused(ask(pair, scene_id=stored), 404)
    assert metric(pair, "answers_total") >= 8 and metric(pair, "cache_lookups_total", cache="rooms") >= 8
    assert metric(pair, "worker_processes") == 2 and metric(pair, "worker_cpu_seconds_total") > 0


def test_a_reload_reaches_every_worker_and_fails_no_question(pair, objects):
    entry, before = pair.store.entry("ensemble"), set(workers_of(pair.family()[0]))
    shutil.copytree(entry.folder, entry.folder.with_name(str(entry.version + 1)))
    with ThreadPoolExecutor(1) as pool:
        reloading = pool.submit(pair.http.post, "/models/reload")
        while not reloading.done():
            assert ask(pair, objects=objects).json()["object_id"] == 7
    spent = metric(pair, "worker_cpu_seconds_total")
    answers = pair.http.post("/ground/batch", json={"objects": objects, "utterances": SAID}).json()["answers"]
    assert {each["model"]["version"] for each in answers} == {str(entry.version + 1)}
    assert metric(pair, "worker_cpu_seconds_total") > spent
    assert len(set(workers_of(pair.family()[0])) - before) == 2 and not any(each.is_running() for each in before)


def test_a_killed_worker_fails_no_question_and_comes_back_with_the_models_in_use(pair, objects):
    entry = pair.store.entry("ensemble")
    broken = entry.folder.with_name(str(entry.version + 1))
    broken.mkdir()
    (broken / "manifest.json").write_text("{}")
    killed = workers_of(pair.family()[0])
    for worker in killed:
        worker.kill()

    def is_mended():
        answers = pair.http.post("/ground/batch", json={"objects": objects, "utterances": SAID}).json()["answers"]
        assert [each["label"] for each in answers] == ["chair"] * 4
        return not any(each.is_running() for each in killed) and metric(pair, "worker_processes") == 2

    wait_until(is_mended, 90)
    assert pair.http.get("/health/ready").status_code == 200


def test_workers_end_with_their_server_however_it_ends(pair):
    workers = workers_of(pair.family()[0])
    pair.process.kill()
    assert len(workers) == 2
    wait_until(lambda: all(not each.is_running() or each.status() == psutil.STATUS_ZOMBIE for each in workers))


def test_python_starts_workers_only_once_there_is_much_to_do(objects):
    with Grounder(device="cpu", workers=2) as grounder:
        about = {"scene_id": grounder.add_scene(objects).scene_id}
        list(grounder.ground_many({**about, "utterance": text} for text in SAID))
        assert not workers_of(psutil.Process())
        many = [{**about, "utterance": "the bed", "top_k": 1 + number} for number in range(700)]
        assert [len(answer.candidates) for answer in grounder.ground_many(many)] == [1, 2, 3, 4] + [5] * 696
        wait_until(lambda: workers_of(psutil.Process()))
    assert not workers_of(psutil.Process())


@pytest.mark.parametrize(
    ("groups", "files", "cores", "gigabytes"),
    [
        ("0::/", {"cpu.max": "150000 100000", "memory.max": "1000000000"}, 2, 1),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "max 100000", "a/b/memory.max": "max"}, 3, 64),
        (
            "3:cpu,cpuacct:/docker/x\n2:memory:/docker/x",
            {
                "cpu,cpuacct/cpu.cfs_quota_us": "50000",
                "cpu,cpuacct/cpu.cfs_period_us": "100000",
                "memory/memory.limit_in_bytes": "2000000000",
            },
            1,
            2,
        ),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 16, 64),
    ],
)
def test_a_containers_limits_are_read(tmp_path, monkeypatch, groups, files, cores, gigabytes):
    monkeypatch.setattr(machine.os, "sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.setattr(machine.os, "sysconf", {"SC_PAGE_SIZE": 1000, "SC_PHYS_PAGES": 64_000_000}.get)
    for name, text in {"proc/self/cgroup": groups, **{f"sys/fs/cgroup/{k}": v for k, v in files.items()}}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert (machine.usable_cores(tmp_path), machine.usable_bytes(tmp_path)) == (cores, gigabytes * 1e9)


def test_by_default_there_are_as_many_workers_as_the_cores_and_the_memory_allow(monkeypatch):
    monkeypatch.setattr(runtime, "usable_cores", lambda: 16)
    for gigabytes, settings, expected in (64, {}, 16), (64, {"threads": 4}, 4), (4, {}, 4), (0.5, {}, 1):
        monkeypatch.setattr(runtime, "usable_bytes", lambda limit=gigabytes: limit * 2**30)
        assert runtime.worker_count(Settings(**settings), "cpu") == expected
