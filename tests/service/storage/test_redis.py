"""Two replicas and a real Redis."""

import dataclasses
import signal
import time

import numpy as np
import pytest
import redis

from tests.support import processes
from tests.support.chaos import Chaos
from tests.support.processes import free_port, wait_until
from vantage3d import Grounder
from vantage3d.errors import InvalidInput, NotFound, Unavailable
from vantage3d.storage.encoding import decode, decode_points, encode, encode_points


@pytest.fixture
def replicas(redis_server):
    settings = {"device": "cpu", "redis_url": redis_server.url}
    with Grounder(**settings) as first, Grounder(**settings) as second:
        yield first, second


@pytest.fixture
def keys(redis_server):
    with redis.Redis.from_url(redis_server.url) as connection:
        yield connection


def answers(replica, scene):
    try:
        return replica.ground(scene, "the bed").object_id == 7
    except NotFound:
        return False


def test_a_scene_answers_on_every_replica_and_once_deleted_on_none(replicas, keys, objects, rows):
    first, second = replicas
    scene = first.add_scene(rows, objects=objects)
    twin = second.add_scene(rows, objects=objects)
    assert (second.scenes.work_lookups, len(keys.keys("*[^s]:scene:*"))) == ({"hit": 1, "miss": 0}, 1)
    assert second.scene(scene.scene_id) == scene
    assert second.scene_points(scene.scene_id) == first.scene_points(scene.scene_id)
    assert all(0 < keys.ttl(name) <= 3600 for name in keys.scan_iter())
    second.delete_scene(scene.scene_id)
    assert not answers(first, scene) and not answers(second, scene)
    assert answers(first, twin)
    first.delete_scene(twin.scene_id)
    assert [name.rpartition(b":")[2] for name in keys.scan_iter()] == [b"removal"]
    assert not answers(second, twin) and second.scenes.held.size == 0


def test_a_detected_scene_survives_encoding(grounder, scan):
    scene = grounder.scenes.get(grounder.add_scene(scan).scene_id).scene
    back = decode(encode(scene), lambda _: decode_points(encode_points(scene.points)))
    np.testing.assert_equal(dataclasses.asdict(back), dataclasses.asdict(scene))


@pytest.mark.parametrize("fault", ["down", "frozen", "demoted"])
def test_a_failing_redis_stops_only_deletion_and_sharing_resumes_by_itself(
    replicas, redis_server, keys, objects, fault
):
    first, second = replicas
    held, deleted = first.add_scene(objects), first.add_scene(objects[1:])
    second.delete_scene(deleted.scene_id)
    spoil, mend = {
        "down": (redis_server.kill, redis_server.start),
        "frozen": [lambda n=n: redis_server.process.send_signal(n) for n in (signal.SIGSTOP, signal.SIGCONT)],
        "demoted": [lambda to=to: keys.replicaof(*to) for to in (("127.0.0.1", free_port()), ("NO", "ONE"))],
    }[fault]
    spoil()
    wait_until(lambda: not first.scenes.link.is_reachable)
    during = first.add_scene(objects[::-1])
    assert answers(first, held) and answers(first, during) and not answers(first, deleted)
    with pytest.raises(Unavailable):
        first.delete_scene(held.scene_id)
    mend()
    assert wait_until(lambda: answers(second, during))
    assert answers(first, held) == answers(second, held) == (fault == "frozen")
    first.delete_scene(during.scene_id)
    assert not answers(second, during)


def test_a_snapshot_brings_no_deleted_scene_back(replicas, redis_server, keys, objects):
    first, second = replicas
    scene = first.add_scene(objects)
    assert answers(second, scene)
    keys.save()
    first.delete_scene(scene.scene_id)
    redis_server.kill()
    redis_server.start()
    until = time.monotonic() + 1
    while time.monotonic() < until:
        assert not answers(first, scene) and not answers(second, scene)
    assert "keys loaded: 3" in redis_server.log
    wait_until(lambda: keys.dbsize() == 0)


def test_a_random_run_with_a_failing_redis_revives_no_scene_and_fails_no_call(start, redis_server):
    chaos = Chaos(redis_server, [start(redis_url=redis_server.url).port for _ in range(2)], seed=0)
    chaos.run(70)
    assert chaos.statuses[204] >= 3 and chaos.steps.keys() >= {"killed", "frozen"}


@pytest.mark.parametrize("fault", ["cut", "flipped", "another type", "evicted"])
def test_a_spoilt_entry_is_a_miss_until_the_scene_is_sent_again(replicas, keys, objects, fault):
    first, second = replicas
    scene = first.add_scene(objects)
    (name,) = keys.keys("*[^s]:scene:*")
    content = keys.getdel(name)
    if fault == "another type":
        keys.rpush(name, "x")
    elif fault != "evicted":
        keys.set(name, content[:-40] if fault == "cut" else content.replace(b"desk", b"dusk"))
    assert not answers(second, scene)
    assert answers(second, first.add_scene(objects))


def test_a_cluster_is_refused_at_the_start(program, tmp_path):
    program("redis-server")
    flags = ("--dir", tmp_path, "--cluster-enabled", "yes", "--cluster-port", free_port())
    with processes.redis_server(*flags) as cluster, pytest.raises(InvalidInput, match="Redis Cluster"):
        Grounder(device="cpu", redis_url=cluster.url)
