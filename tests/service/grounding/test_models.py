"""A manifest alone says what a model is, and which entries it runs with."""

import hashlib
import json
import shutil

import numpy as np
import onnx
import pytest

from vantage3d import Grounder
from vantage3d.errors import ModelStoreError
from vantage3d.grounding.members import Graph


def write_tallest(store, name="tallest", **changes):
    """A network that knows nothing but heights, and gives nothing but its choice."""
    network = onnx.parser.parse_model(
        """<ir_version: 9, opset_import: ["" : 18]>
        tallest (float[b, n, 6] geometry, float[b, n] candidates) => (float[b, n] objects) {
            five = Constant<value_int = 5>()
            gain = Constant<value_float = 50.0>()
            heights = Gather<axis = 2>(geometry, five)
            masked = Mul(heights, candidates)
            logits = Mul(masked, gain)
            objects = LogSoftmax(logits)
        }"""
    ).SerializeToString()
    manifest = {
        "format_version": 2,
        "kind": "grounder",
        "licence": "CC0",
        "data": "none",
        "command": "none",
        "inputs": {
            "boxes": {"shape": ["batch", "objects", 6], "tensor": "geometry"},
            "candidates": {"shape": ["batch", "objects"]},
        },
        "outputs": {"objects": {"shape": ["batch", "objects"]}},
        "members": {member: store.entry(member).checksum for member in ("text", "labeller")},
        "checksums": {"model.onnx": hashlib.sha256(network).hexdigest()},
    }
    folder = store.root / name / "1"
    folder.mkdir(parents=True)
    (folder / "model.onnx").write_bytes(network)
    (folder / "manifest.json").write_text(json.dumps(manifest | changes))


def test_a_new_model_needs_only_its_folder_and_answers_with_every_field(start, store, objects):
    write_tallest(store)
    http = start(model_store=store.root).http
    listed = http.get("/models").json()
    assert (listed["default"], "tallest" in [model["name"] for model in listed["models"]]) == ("ensemble", True)
    answer = http.post("/ground", json={"objects": objects, "utterance": "the bed", "model": "tallest"}).json()
    assert (answer["object_id"], answer["found"], answer["model"]["name"]) == ("door", True, "tallest")
    assert [view["score"] for view in answer["view_scores"]] == [0.25] * 4
    gaze = np.subtract(answer["box"]["center"], answer["viewpoint"]["position"])
    assert gaze @ answer["viewpoint"]["direction"] > 0


def test_other_weights_under_a_members_name_do_not_answer_as_the_ensemble(grounder, store, objects):
    write_tallest(store, "other")
    pinned = store.entry("viewrefer")
    shutil.move(store.root / "other/1", store.root / "viewrefer/9")
    with Grounder(model_store=store.root) as changed:
        assert changed.ground(objects, "the bed", model="viewrefer").object_id == "door"
        answer = changed.ground(objects, "the bed")
    assert (answer.object_id, answer.confidence) == (7, grounder.ground(objects, "the bed").confidence)
    shutil.rmtree(pinned.folder)
    with pytest.raises(ModelStoreError, match="a version of 'viewrefer' that the store lacks"):
        Grounder(model_store=store.root)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"features_version": 99}, "version 99 of the features"),
        ({"outputs": {"logits": {"shape": ["batch", "objects"]}}}, "declares 'logits'"),
        ({"outputs": {}}, "does not declare the output 'objects'"),
        ({"inputs": {"smell": {"shape": ["batch"]}}}, "declares 'smell'"),
        ({"members": {}}, "needs one text"),
        ({"kind": "oracle"}, "no valid manifest"),
    ],
)
def test_a_manifest_that_does_not_fit_the_interface_is_refused_with_its_cause(store, changes, cause):
    write_tallest(store, **changes)
    with pytest.raises(ModelStoreError, match=cause):
        Grounder(model_store=store.root)


def test_the_ensemble_runs_its_heads_graph_once_and_each_model_takes_its_own_outputs(grounder, objects, monkeypatch):
    runs = []
    run = Graph.run
    monkeypatch.setattr(Graph, "run", lambda *arguments: runs.append(run(*arguments)) or runs[-1])
    pending = grounder.pending({"objects": objects, "utterance": "the chair on the left"})
    (outputs,) = pending.model.run(pending.model.shortlist([pending.question]))
    ((given,),) = runs
    for head in "viewrefer", "vppnet":
        assert outputs[head].objects is given[f"{head}_objects"]
    assert (outputs["viewrefer"].headings, outputs["vppnet"].views) == (None, None)


def test_a_head_that_its_reasoner_does_not_have_is_refused(store):
    manifest = store.entry("vppnet").manifest
    outputs = {"objects": manifest.outputs["objects"].model_copy(update={"tensor": "third_objects"})}
    store.add("third", manifest.model_copy(update={"outputs": outputs}), {})
    with pytest.raises(ModelStoreError, match="declares 'third_objects'"):
        Grounder(model_store=store.root)


def test_hundreds_of_scored_repeats_are_each_object_once(grounder):
    rng = np.random.default_rng(0)
    objects = [
        {
            "label": "chair",
            "score": score,
            "center": [at % 3 * 2 + rng.uniform(0, 0.02), 0, 0.4],
            "size": [0.5, 0.5, 0.8],
        }
        for at, score in enumerate(rng.uniform(0.2, 0.9, 400).tolist())
    ]
    room = grounder.pending({"objects": objects, "utterance": "the chair"}).question.room
    best = {max(range(place, 400, 3), key=lambda at: objects[at]["score"]) for place in range(3)}
    assert set(room.objects.table.source_rows.tolist()) == best
