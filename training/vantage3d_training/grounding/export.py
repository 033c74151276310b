"""Exporting the grounders, their labeller and their word vectors to a model store."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from vantage3d.geometry.pose import Pose
from vantage3d.language.expansion import expand
from vantage3d.language.lexicon import Lexicon
from vantage3d.runtime.layout import Layout
from vantage3d.runtime.models import NETWORKS
from vantage3d.runtime.naming import LabellerInputs
from vantage3d.runtime.question import Inputs, stack_fields
from vantage3d.runtime.sessions import NETWORK, Session
from vantage3d.runtime.store import Entry, Manifest, ModelStore
from vantage3d.scene.table import ObjectTable
from vantage3d_training.fitting import read_checkpoint
from vantage3d_training.grounding.calibration import calibrate, run_trials
from vantage3d_training.grounding.corpus import Corpus
from vantage3d_training.grounding.lexicon import ENCODER, load_lexicon, read_files
from vantage3d_training.grounding.served import from_checkpoint
from vantage3d_training.onnx_export import Example, export_onnx

_NAMES = ("chair", "table", "window", "trash can", "office chair", "wall", "door", "lamp", "bed")
_TRACED = [(11, "facing the window, the chair on the left"), (5, "the lamp"), (7, "the bin")]
_CHECKED = (
    [(1, "chair")],
    [(40, "the second chair from the right, " * 5), (2, "the door behind me")],
    [(23, "a bed")] * 5,
)
"""Batches of other shapes than the traced one: for each question, its number of objects and its text."""


def export_grounders(runs: Path, set_aside: Corpus, store: ModelStore, licence: str) -> list[Entry]:
    """Add what `runs` holds to the store. Nothing is added unless every network passes its check."""
    lexicon = load_lexicon(runs / "text")
    trained = [name for name in NETWORKS if (runs / f"{name}.pt").exists()]
    checkpoints = {name: read_checkpoint(runs / f"{name}.pt") for name in ("labeller", *trained)}
    contents, manifests = {}, {}
    for name, checkpoint in checkpoints.items():
        served = from_checkpoint(name, checkpoint)
        examples = [_example(name, lexicon, questions) for questions in (_TRACED, *_CHECKED)]
        contents[name] = export_onnx(served, served.SHAPES, served.OUTPUTS, examples)
        manifests[name] = Manifest(
            licence=licence,
            data=checkpoint["data"],
            command=checkpoint["command"],
            seed=checkpoint["seed"],
            inputs={key: list(shape) for key, shape in served.SHAPES.items()},
            config={"network": checkpoint["config"], "steps_done": checkpoint["step"]},
        )
    trials = run_trials(set_aside, lexicon, {name: Session(contents[name]).run for name in trained})

    text = Manifest(licence="Apache-2.0", data=f"word vectors of {ENCODER}", command="vantage3d train text")
    entries = [
        store.add("text", text, read_files(runs / "text")),
        store.add("labeller", manifests["labeller"], {NETWORK: contents["labeller"]}),
    ]
    for name in trained:
        config = {**manifests[name].config, "calibration": asdict(calibrate(trials, [name]))}
        entries.append(
            store.add(name, manifests[name].model_copy(update={"config": config}), {NETWORK: contents[name]})
        )
    if len(trained) > 1:
        ensemble = Manifest(
            licence=licence,
            data=f"that of {' and '.join(trained)}; calibrated on {len(set_aside.rooms)} set-aside scans",
            command="vantage3d export",
            config={"calibration": asdict(calibrate(trials, trained))},
        )
        entries.append(store.add("ensemble", ensemble, {}))
    return entries


def _example(network: str, lexicon: Lexicon, questions: list[tuple[int, str]]) -> Example:
    rng, records = np.random.default_rng(len(questions)), list[Any]()
    for count, text in questions:
        table = ObjectTable(
            centers=rng.uniform((-3, -2, 0), (3, 2, 1.5), (count, 3)),
            sizes=rng.uniform(0.1, 1.2, (count, 3)),
            yaws=np.zeros(count),
            colors=rng.uniform(0, 255, (count, 3)),
            labels=tuple(((_NAMES[row % len(_NAMES)], 0.9),) for row in range(count)),
        )
        if network == "labeller":
            records.append(LabellerInputs.of(table, {"chair": 1, "table": 2}))
        else:
            pose = Pose(0.5, -1, 2) if text.endswith("me") else None
            records.append(Inputs.of(lexicon, Layout.of(table), expand(text), np.ones(count), pose))
    return {name: torch.from_numpy(array) for name, array in stack_fields(records).items()}
