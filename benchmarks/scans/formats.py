"""Does the same room give the same object in every format and spelling?

    python -m benchmarks.scans.formats [SCAN]

The questions name the scan's surest objects. An answer is the same if its hull has an IoU of 0.5 with the PLY's.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from benchmarks.scans.files import WRITERS
from benchmarks.scans.recall import data_folder

from vantage3d import Grounder
from vantage3d.clouds import read_cloud
from vantage3d.geometry.upright import aligned_iou


def hulls(grounder, scene, utterances):
    corners = np.array([grounder.ground(scene, utterance).box.corners for utterance in utterances])
    return corners.mean(axis=1), np.ptp(corners, axis=1)


def main(path):
    cloud = read_cloud(path)
    with Grounder() as grounder, tempfile.TemporaryDirectory() as folder:
        scene = grounder.add_scene(path)
        utterances = list(dict.fromkeys(f"the {found.label}" for found in scene.objects))[:5]
        expected = hulls(grounder, scene, utterances)
        print(utterances)
        for name, write in WRITERS.items():
            write(Path(folder, name), cloud)
            ious = aligned_iou(
                *hulls(grounder, grounder.add_scene(Path(folder, name)), utterances), *expected
            ).diagonal()
            print(f"{name:18} {np.count_nonzero(ious >= 0.5)} of {len(ious)} the same; least IoU {ious.min():.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else data_folder() / "scans/dev/scene0146_02.ply")
