"""Does the same room give the same object in every format and spelling?

    python -m tests.long.formats [SCAN]

The questions name the scan's surest objects. Each answer is set beside the one from the scan as it is: the same object
has its label and lies within 10 cm of it, and the same box has an IoU of 0.5.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from tests.long.recall import data_folder
from tests.support.files import WRITERS
from vantage3d import Grounder
from vantage3d.clouds import read_cloud
from vantage3d.geometry.upright import aligned_iou


def ask(grounder, scene, utterances):
    """The answers' labels, and the centres and sizes of their hulls."""
    answers = [grounder.ground(scene, utterance) for utterance in utterances]
    corners = np.array([answer.box.corners for answer in answers])
    return np.array([answer.label for answer in answers]), corners.mean(axis=1), np.ptp(corners, axis=1)


def main(path):
    cloud = read_cloud(path)
    with Grounder() as grounder, tempfile.TemporaryDirectory() as folder:
        scene = grounder.add_scene(path)
        utterances = list(dict.fromkeys(f"the {found.label}" for found in scene.objects))[:5]
        labels, *expected = ask(grounder, scene, utterances)
        print(utterances)
        for name, write in WRITERS.items():
            write(Path(folder, name), cloud)
            named, *hulls = ask(grounder, grounder.add_scene(Path(folder, name)), utterances)
            same = (named == labels) & (np.linalg.norm(hulls[0] - expected[0], axis=1) < 0.1)
            ious = aligned_iou(*hulls, *expected).diagonal()
            print(
                f"{name:18} of {len(ious)}: {same.sum()} objects, {sum(ious >= 0.5)} boxes; least IoU {ious.min():.2f}"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else data_folder() / "scans/dev/scene0146_02.ply")
