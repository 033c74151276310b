"""Checks a GPU: `python -m benchmarks.gpu`, or `--device cpu` to rehearse. It needs no data and no network.

The shipped networks, as TorchScript on the device, are compared with themselves and with ONNX on the CPU, timed by
batch size, and trained on. It exits with 1 if the answers differ.
"""

import argparse
import json
import logging
import math
import random
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from vantage3d import Grounder
from vantage3d.inference.batching import BatchLimits
from vantage3d.inference.store import ModelStore
from vantage3d_training import finetuning
from vantage3d_training.data.scene_graph import SceneGraph
from vantage3d_training.data.tables import read_tables
from vantage3d_training.engine import distributed, loop
from vantage3d_training.publishing.store import export_store
from vantage3d_training.synthesis.rooms.procedural import procedural_layout
from vantage3d_training.synthesis.sentences import describe

ROOMS = 24
BATCH_SIZES = (1, 4, 16, 64, 256)
LEAST_AGREEMENT = 0.97
"""With ONNX, whose reader rounds."""
MOST_CONFIDENCE_GAP = 0.01


def write_rooms(folder):
    """A data folder of procedural layouts, and the objects of each."""
    rooms = {
        f"room{number}": [
            {"id": index, "label": slot.label, "center": slot.center.tolist(), "size": slot.size.tolist()}
            for index, slot in enumerate(procedural_layout(np.random.default_rng(number)))
        ]
        for number in range(ROOMS)
    }
    (folder / "objects").mkdir(parents=True)
    lines = (json.dumps({"scan_id": name, "objects": objects}) + "\n" for name, objects in rooms.items())
    (folder / "objects/train.jsonl").write_text("".join(lines))
    return rooms


def sentences(folder, count):
    rng, graphs = random.Random(0), list(map(SceneGraph, read_tables(folder / "objects/train.jsonl").values()))
    found = {}
    while len(found) < count:
        if said := describe(rng.choice(graphs), rng):
            found[said.text] = said.scan.scan_id
    return found


def requests(grounder, rooms, said):
    ids = {name: grounder.add_scene(objects).scene_id for name, objects in rooms.items()}
    return [{"scene_id": ids[name], "utterance": text} for text, name in said.items()]


def parity(expected, answers):
    pairs = list(zip(expected, answers, strict=True))
    return {
        "questions": len(pairs),
        "same_object": sum(one.object_id == other.object_id for one, other in pairs),
        "same_status": sum(one.status == other.status for one, other in pairs),
        "greatest_confidence_gap": max(abs(one.confidence - other.confidence) for one, other in pairs),
    }


def throughput(grounder, asked, size):
    """From parsed requests to predictions, and through the reasoner alone."""
    model, questions = grounder.loaded.model(), [grounder.pending(fields).question for fields in asked]
    batches = [questions[start : start + size] for start in range(0, min(len(questions), 64 * size), size)]
    whole = BatchLimits(tokens=2**20, padding=math.inf)
    shortlists = list(map(model.shortlist, batches))
    rates = {"batch": size}
    for name, run, given in (("questions_a_second", model.predict, batches), ("reasoner_alone", model.run, shortlists)):
        run(given[0], whole)
        started = time.perf_counter()
        rates[name] = round(sum(len(run(batch, whole)) for batch in given) / (time.perf_counter() - started))
    return rates


def training(folder, steps):
    """Fine-tuning, which logs its losses, and stops at a gradient that is not finite."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("vantage3d_training").setLevel(logging.INFO)
    schedule = replace(finetuning.SCHEDULE, steps=steps)
    started = time.perf_counter()
    finetuning.finetune(ModelStore.shipped(), folder / "data", folder / "runs", schedule, command="")
    with loop.mixed_precision():
        precision = (
            torch.ones(2, 2, device=distributed.device()) @ torch.ones(2, 2, device=distributed.device())
        ).dtype
    return {"steps": steps, "precision": str(precision), "seconds": round(time.perf_counter() - started)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--questions", type=int, default=512)
    parser.add_argument("--steps", type=int, default=200)
    options = parser.parse_args()
    if options.device == "cuda" and not torch.cuda.is_available():
        sys.exit("PyTorch finds no GPU. Rehearse with --device cpu.")
    name = torch.cuda.get_device_name() if options.device == "cuda" else "cpu"
    print(json.dumps({"device": name, "torch": torch.__version__}), flush=True)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        rooms, said = write_rooms(folder / "data"), sentences(folder / "data", options.questions)
        export_store(ModelStore(folder / "store"), folder / "runs", ModelStore.shipped(), None, "torchscript")
        with Grounder(device=options.device, model_store=folder / "store") as script:
            asked, compared = requests(script, rooms, said), {}
            answers = list(script.ground_many(asked))
            for form, store in ("torchscript", folder / "store"), ("onnx", None):
                with Grounder(device="cpu", model_store=store) as on_cpu:
                    compared[form] = parity(on_cpu.ground_many(requests(on_cpu, rooms, said)), answers)
            print(json.dumps(compared), flush=True)
            for size in BATCH_SIZES:
                print(json.dumps(throughput(script, asked, size)), flush=True)
        print(json.dumps(training(folder, options.steps)))
    is_near_onnx = compared["onnx"]["same_object"] >= LEAST_AGREEMENT * len(answers)
    return int(compared["torchscript"]["greatest_confidence_gap"] > MOST_CONFIDENCE_GAP or not is_near_onnx)


if __name__ == "__main__":
    sys.exit(main())
