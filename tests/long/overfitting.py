"""Does a `paper` configuration, at its published size, learn a few real samples, export, and answer them from a store?

VANTAGE3D_DATA=DATA python -m tests.long.overfitting viewrefer runs/overfit --steps 60
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from vantage3d import Grounder
from vantage3d.errors import InvalidInput
from vantage3d_training.data.corpus import Corpus
from vantage3d_training.data.folders import training_scans
from vantage3d_training.evaluation.asking import objects_of
from vantage3d_training.samples.points import a_few


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=["viewrefer", "vppnet"])
    parser.add_argument("work", type=Path)
    parser.add_argument("--steps", default="60")
    parser.add_argument("--samples", type=int, default=3)
    given = parser.parse_args()
    data, runs, command = (
        Path(os.environ["VANTAGE3D_DATA"]),
        given.work / given.model,
        [sys.executable, "-m", "vantage3d"],
    )
    options = ["--config", "paper", "--overfit", str(given.samples), "--steps", given.steps]
    subprocess.run([*command, "train", given.model, "--runs", runs, *options], check=True)
    subprocess.run([*command, "export", "--runs", runs, "--to", runs / "store"], check=True)

    files = {path.stem: path for path, _ in training_scans(data)}
    utterances = [said for said in Corpus.read(data).utterances if said.scan.scan_id in files]
    with Grounder(model_store=runs / "store") as grounder:
        for said in a_few(utterances, given.samples):
            objects = objects_of(said.scan)
            answer = grounder.ground(files[said.scan.scan_id], said.text, objects=objects)
            verdict = "right" if answer.object_id == said.target else "WRONG"
            print(f"{verdict} among {len(objects)} objects, confidence {answer.confidence:.2f}, {answer.timing_ms}")
        try:
            grounder.ground(objects, said.text)
        except InvalidInput as refusal:
            print(f"without points: {refusal.code}")


if __name__ == "__main__":
    main()
