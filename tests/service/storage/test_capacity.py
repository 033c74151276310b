"""A scene from `POST /scenes` lasts until it expires, or is refused. Those that questions leave go first."""

import dataclasses
import time

import pytest
import redis

from vantage3d.errors import NotFound, Overloaded
from vantage3d.settings import Settings
from vantage3d.storage.opening import open_storage

MEGABYTES = 8


@pytest.fixture(scope="module")
def scene(grounder, scan):
    return grounder.scenes.get(grounder.add_scene(scan).scene_id).scene


@pytest.fixture(params=["alone", "noeviction", "volatile-lru"])
def open_store(request):
    """Opens replicas, whose memory and whose Redis each hold a few scenes."""
    given = {"scene_cache_mb": MEGABYTES}
    if request.param != "alone":
        given["redis_url"] = request.getfixturevalue("redis_server").url
        with redis.Redis.from_url(given["redis_url"]) as keys:
            keys.config_set("maxmemory", f"{4 * MEGABYTES}mb", "maxmemory-policy", request.param)
    opened = []

    def open_one(**settings):
        if not opened or "redis_url" in given:
            opened.append(open_storage(Settings(**given, **settings))[0])
        return opened[-1]

    yield open_one
    for store in opened:
        store.close()


def add(store, scene, key, **options):
    return store.add(key, lambda: dataclasses.replace(scene, key=key, points_key=key), **options).scene_id


@pytest.mark.parametrize(("count", "distinct"), [(1000, 1), (60, 60)])
def test_one_shot_uploads_crowd_out_no_stored_scene(open_store, scene, count, distinct):
    store = open_store()
    kept = add(store, scene, "kept")
    left_over = [add(store, scene, f"scan{number % distinct}", is_left_over=True) for number in range(count)]
    other = open_store()
    assert other.get(kept).scene.key == "kept"
    assert other.get(left_over[-1]).scene.listed == scene.listed
    assert store.work_lookups["miss"] == 1 + distinct
    assert store.held.size <= MEGABYTES * 2**20
    if distinct == 1:
        assert other.get(left_over[0])
    else:
        with pytest.raises(NotFound):
            other.get(left_over[0])


def test_a_full_store_refuses_and_loses_nothing_until_a_scene_is_deleted(open_store, scene):
    store = open_store()
    add(store, scene, "left over", is_left_over=True)
    kept = []
    with pytest.raises(Overloaded, match="full"):
        for number in range(50):
            kept.append(add(store, scene, f"scan{number}"))
    assert add(store, scene, "a question's", is_left_over=True) == ""
    other = open_store()
    assert len(kept) > 1 and all(map(other.get, kept))
    other.delete(kept[0])
    assert add(store, scene, "another")


def test_expired_scenes_make_room(open_store, scene):
    store = open_store(scene_ttl_s=1)
    with pytest.raises(Overloaded):
        for number in range(50):
            add(store, scene, f"scan{number}")
    time.sleep(1.3)
    assert add(store, scene, "another")


def test_a_question_is_answered_when_there_is_no_room_for_its_scene(start, rows, objects, refused):
    http = start(scene_cache_mb=0.01).http
    assert http.post("/scenes", json={"objects": objects}).status_code == 200
    *_, last = (http.post("/scenes", json={"objects": objects[first:]}) for first in (1, 2, 3))
    assert refused(last, 429, "SCENE_CACHE_MB") == "overloaded"
    answer = http.post("/ground", json={"points": rows.tolist(), "objects": objects, "utterance": "the bed"}).json()
    assert (answer["object_id"], answer["scene_id"]) == (7, None)
