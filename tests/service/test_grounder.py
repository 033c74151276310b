import csv
import gc
import json
import multiprocessing
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tests.support.processes import wait_until
from tests.support.rooms import room_mesh
from vantage3d import Grounder
from vantage3d.clouds import read_cloud
from vantage3d.errors import InvalidInput, ModelStoreError, NotFound
from vantage3d.language.expansion import expand

NEAR = "the chair closest to the desk"


def test_a_sentence_finds_its_object_and_the_callers_box_comes_back_unchanged(grounder, objects):
    objects[1]["xyzw"] = [0, 0, 0.3, 0.954]
    answer = grounder.ground(objects, NEAR, top_k=2)
    assert (answer.object_id, answer.label, answer.found, answer.scene_id) == ("near", "chair", True, None)
    assert (answer.box.center, answer.box.size) == ((0.1, 0.7, 0.45), (0.5, 0.55, 0.9))
    assert answer.box.wxyz == (0.954, 0, 0, 0.3)
    assert [candidate.object_id for candidate in answer.candidates] == ["near", "far"]
    assert answer.expanded_texts[0] == NEAR
    assert sum(view.score for view in answer.view_scores) == pytest.approx(1, abs=1e-4)
    assert np.linalg.norm(answer.viewpoint.direction) == pytest.approx(1)


def test_every_model_returns_every_field(grounder, objects):
    for name in grounder.loaded.grounding:
        answer = grounder.ground(objects, "the bed", model=name)
        assert (answer.model.name, answer.object_id, len(answer.view_scores)) == (name, 7, 4)


@pytest.mark.parametrize("seed", range(6))
def test_the_answer_moves_with_the_scene_under_any_motion_scale_and_handedness(grounder, objects, seed):
    random, is_left = np.random.default_rng(seed), seed % 2
    turn, scale, shift = Rotation.random(rng=random), 10 ** random.uniform(-1, 3), random.normal(0, 1e5, 3)
    mirror = np.array([-1 if is_left else 1, 1, 1])

    def direction(vector):
        return turn.apply(mirror * vector)

    def place(point):
        return direction(point) * scale + shift

    moved = [
        {**one, "center": place(one["center"]), "size": np.multiply(one["size"], scale), "xyzw": turn.as_quat()}
        for one in objects
    ]
    text = "facing the desk, the chair on the left"
    before = grounder.ground(objects, text)
    after = grounder.ground(
        moved, text, up=direction([0, 0, 1]), units=1 / scale, handedness="left" if is_left else "right"
    )
    assert (after.object_id, after.confidence) == (before.object_id, pytest.approx(before.confidence, abs=1e-3))
    assert after.box.center == pytest.approx(place(before.box.center))
    assert after.viewpoint.position == pytest.approx(place(before.viewpoint.position), abs=0.02 * scale)
    assert after.viewpoint.direction == pytest.approx(direction(before.viewpoint.direction), abs=0.01)


def test_a_known_pose_comes_back_as_it_was_given(grounder, objects):
    view = grounder.ground(objects, "the chair on my left", viewpoint={"position": [1, 1, 1], "direction": [0, 4, -3]})
    assert (view.viewpoint.source, view.viewpoint.position) == ("given", (1, 1, 1))
    assert view.viewpoint.direction == pytest.approx((0, 0.8, -0.6))


def test_missing_ids_and_labels_are_filled_in_without_clashing(grounder, objects):
    objects[0]["id"], objects[1]["id"], objects[2]["label"] = np.int64(1), "", " "
    del objects[2]["id"]
    stored = grounder.add_scene(objects).objects
    assert [one.id for one in stored] == [1, 5, 2, 7, "door"]
    assert stored[2].label.strip() and 0 < stored[2].confidence < 1


def test_a_path_an_array_and_a_scene_id_give_one_answer(grounder, scan):
    cloud = read_cloud(scan)
    first = grounder.ground(scan, "the bed")
    for scene in np.column_stack([cloud.points, cloud.colors]), first.scene_id, grounder.add_scene(str(scan)):
        again = grounder.ground(scene, "the bed")
        assert again.object_id == first.object_id
        assert again.box.center == pytest.approx(first.box.center, abs=1e-3)


def test_a_scan_is_understood_once_and_forgotten_with_its_last_id(start, rows, objects):
    grounder = start().grounder
    lookups = grounder.scenes.work_lookups
    misses = lookups["miss"]
    with ThreadPoolExecutor(3) as pool:
        scenes = list(pool.map(lambda _: grounder.add_scene(rows, objects=objects), range(3)))
    assert (lookups["miss"], len({scene.scene_id for scene in scenes})) == (misses + 1, 3)
    for scene in scenes:
        assert grounder.scene(scene.scene_id) == scene
        grounder.delete_scene(scene.scene_id)
        with pytest.raises(NotFound):
            grounder.ground(scene, "the bed")
    grounder.add_scene(rows, objects=objects)
    grounder.add_scene(rows, objects=objects, handedness="left")
    assert lookups["miss"] == misses + 3


def test_an_answer_in_a_batch_of_unrelated_questions_is_the_same_as_alone(objects, hold):
    stools = [{"label": "stool", "center": [x, y, 0.3], "size": [0.4, 0.4, 0.6]} for x in (1, 2) for y in (-1, -2, -3)]
    pose = {"position": [1, 1, 1.5], "direction": [1, 0, 0]}
    requests = [
        {"objects": objects, "utterance": NEAR},
        {"objects": objects[:2], "utterance": "desk"},
        {"objects": objects + stools, "utterance": "when you stand at the door, it is the stool that is on the right"},
        {"objects": stools, "utterance": "the stool on my left", "viewpoint": pose},
    ]
    with Grounder(device="cpu", workers=1) as grounder, ThreadPoolExecutor(5) as pool:
        alone = [grounder.ground(**request) for request in requests]
        planned = list(grounder.ground_many(requests))
        held = hold(grounder)
        pool.submit(grounder.ground, objects, "the bed")
        wait_until(lambda: held.batches)
        together = [pool.submit(grounder.ground, **request) for request in requests]
        wait_until(lambda: grounder.runtime.batcher.depth == len(requests))
        held.release.set()
        for single, *batched in zip(alone, planned, (future.result() for future in together), strict=True):
            for answer in batched:
                assert answer.object_id == single.object_id
                assert answer.confidence == pytest.approx(single.confidence, abs=0.001)
    assert held.batches[0] == 1 and max(held.batches) > 1


def test_a_floor_of_500_objects_is_answered_and_says_how_many_were_read(grounder, objects):
    boxes = [{"label": "box", "center": [5 + n % 25, n // 25, 0.2], "size": [0.4, 0.4, 0.4]} for n in range(495)]
    answer = grounder.ground(objects + boxes, "the bed")
    assert (answer.object_id, answer.objects_in_scene) == (7, 500)
    assert answer.objects_read <= 128


def test_every_sentence_in_the_data_fits(grounder, objects, data):
    texts = [
        row["description"] for path in data.glob("language/scanrefer_*.json") for row in json.loads(path.read_text())
    ]
    for path in data.glob("language/*.csv"):
        with path.open(encoding="utf-8") as lines:
            texts += [row["utterance"] for row in csv.DictReader(lines)]
    longest = sorted(texts, key=len)[-40:] + sorted(texts, key=lambda text: text.count(" "))[-40:]
    scene_id = grounder.add_scene(objects).scene_id
    answers = grounder.ground_many({"scene_id": scene_id, "utterance": text} for text in longest)
    assert [answer.expanded_texts for answer in answers] == [list(expand(text)) for text in longest]


def test_an_unknown_argument_or_a_missing_file_is_refused(grounder, objects):
    with pytest.raises(InvalidInput, match="`unit`: is an unknown field"):
        grounder.ground(objects, NEAR, unit="mm")
    with pytest.raises(InvalidInput, match=r"nowhere\.ply cannot be read"):
        grounder.ground("nowhere.ply", NEAR)


def test_a_grounder_that_is_dropped_leaves_no_thread(objects):
    before = set(threading.enumerate())
    Grounder(device="cpu").ground(objects, NEAR)
    gc.collect()
    assert wait_until(lambda: set(threading.enumerate()) <= before)


def test_a_bad_row_comes_after_the_answers_before_it_and_is_named(grounder, objects):
    answers = grounder.ground_many({"objects": objects, "utterance": text} for text in ("bed", "desk", "?", "door"))
    assert [next(answers).object_id, next(answers).object_id] == [7, "desk"]
    with pytest.raises(InvalidInput, match=r"requests\[2\]") as caught:
        next(answers)
    assert caught.value.code == "utterance_empty"


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("kind", ["plain", "threads", "redis"])
def test_a_forked_child_answers_and_leaves_its_parent_working(objects, request, kind):
    settings = {"redis_url": request.getfixturevalue("redis_server").url} if kind == "redis" else {}
    with Grounder(device="cpu", threads=2 if kind == "threads" else 1, **settings) as grounder:
        scene = grounder.add_scene(objects)

        def answer():
            sys.exit(grounder.ground(scene, "the bed").object_id)

        child = multiprocessing.get_context("fork").Process(target=answer, daemon=True)
        child.start()
        child.join(60)
        assert child.exitcode == grounder.ground(scene, "the bed").object_id == 7


def test_a_fault_in_the_store_is_not_taken_for_a_lack_of_cuda(store, monkeypatch):
    def open_on(_, *, device, threads):
        raise ModelStoreError(f"a fault on {device}")

    monkeypatch.setattr("vantage3d.loading.load_cuda_libraries", int)
    monkeypatch.setattr("vantage3d.loading.open_models", open_on)
    with pytest.raises(ModelStoreError, match="a fault on cuda"):
        Grounder(model_store=store.root, device="auto")


def test_boxes_that_are_near_none_of_their_points_are_refused(grounder, rows):
    def add(height):
        box = {
            "label": "lamp",
            "center": [*rows[rows[:, 2].argmax(), :2], rows[:, 2].max() + height],
            "size": [0.2] * 3,
        }
        return grounder.add_scene(rows, objects=[box], up="z", units="m")

    assert add(0.4).objects
    with pytest.raises(InvalidInput, match="one frame"):
        add(0.8)


def test_a_glb_is_never_left_handed(grounder, tmp_path):
    (tmp_path / "room.glb").write_bytes(room_mesh().export(file_type="glb"))
    with pytest.raises(InvalidInput, match="always right-handed"):
        grounder.add_scene(tmp_path / "room.glb", handedness="left")
