"""Two replicas and a real Redis."""

import dataclasses
import signal

import numpy as np
import pytest
import redis

from tests.support.processes import wait_until
from vantage3d import Grounder
from vantage3d.errors import NotFound, Unavailable
from vantage3d.storage.encoding import decode, encode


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
    assert second.scene(scene.scene_id) == scene
    assert second.scene_points(scene.scene_id) == first.scene_points(scene.scene_id)
    assert all(0 < keys.ttl(name) <= 3600 for name in keys.scan_iter())
    twin = second.add_scene(rows, objects=objects)
    assert second.scenes.work_lookups == {"hit": 1, "miss": 0}
    second.delete_scene(scene.scene_id)
    assert not answers(first, scene) and not answers(second, scene)
    assert not keys.keys(f"*{scene.scene_id}")
    assert all(keys.ttl(name) > 0 for name in keys.scan_iter())
    assert answers(first, twin)


def test_a_detected_scene_survives_encoding(grounder, scan):
    stored = grounder.scenes.get(grounder.add_scene(scan).scene_id)
    np.testing.assert_equal(dataclasses.asdict(decode(encode(stored))), dataclasses.asdict(stored))


@pytest.mark.parametrize("fault", ["down", "frozen", "full"])
def test_a_failing_redis_stops_only_deletion_and_sharing_resumes_by_itself(
    replicas, redis_server, keys, objects, fault
):
    first, second = replicas
    held, deleted = first.add_scene(objects), first.add_scene(objects[1:])
    second.delete_scene(deleted.scene_id)
    wait_until(lambda: first.scenes.held.peek(deleted.scene_id) is None)
    spoil, mend = {
        "down": (redis_server.kill, redis_server.start),
        "frozen": [lambda n=n: redis_server.process.send_signal(n) for n in (signal.SIGSTOP, signal.SIGCONT)],
        "full": [lambda size=size: keys.config_set("maxmemory", size) for size in (1, 0)],
    }[fault]
    spoil()
    during = first.add_scene(objects[::-1])
    assert answers(first, held) and answers(first, during) and not answers(first, deleted)
    with pytest.raises(Unavailable):
        first.delete_scene(held.scene_id)
    mend()
    assert wait_until(lambda: answers(second, during) and answers(second, held))
    first.delete_scene(held.scene_id)
    assert not answers(second, held)


@pytest.mark.parametrize("fault", ["cut", "flipped", "another type", "evicted"])
def test_a_spoilt_entry_is_a_miss_and_the_replica_that_holds_the_scene_mends_it(replicas, keys, objects, fault):
    first, second = replicas
    scene = first.add_scene(objects)
    (name,) = keys.keys(f"*{scene.scene_id}")
    content = keys.getdel(name)
    if fault == "another type":
        keys.rpush(name, "x")
    elif fault != "evicted":
        keys.set(name, content[:-40] if fault == "cut" else content.replace(b"desk", b"dusk"))
    assert not answers(second, scene)
    assert answers(first, scene)
    assert wait_until(lambda: answers(second, scene))
