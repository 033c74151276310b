"""The dev scans with their points shuffled, rounded to 0.1 mm, or rescaled.

python -m tests.long.steadiness          # the same answer, which is a box with an IoU above 0.5
python -m tests.long.steadiness turned   # likewise, for scans that follow none of the axes
python -m tests.long.steadiness scale    # the scale that is found, at ten factors from 0.2 to 5
"""

import sys
from collections import Counter

import numpy as np
from scipy.spatial.transform import Rotation

from tests.long.recall import data_folder, iou, sentences_by_scan
from vantage3d import Grounder
from vantage3d.clouds import read_cloud
from vantage3d.errors import InvalidInput
from vantage3d_training.evaluation.detector import labelled_scans


def answers(grounder, rows, said):
    scene = grounder.add_scene(rows)
    return scene, list(grounder.ground_many({"scene_id": scene.scene_id, "utterance": each.text} for each in said))


def same_answers(grounder, data, *, is_turned):
    rng, tally = np.random.default_rng(0), Counter()
    for path, said in sentences_by_scan(data).items():
        cloud = read_cloud(path)
        turn = Rotation.from_euler("zx", rng.uniform((10, 5), (80, 15)) * is_turned, degrees=True)
        rows = np.column_stack([turn.apply(cloud.points), cloud.colors])
        scene, plain = answers(grounder, rows, said)
        shuffled_scene, shuffled = answers(grounder, rng.permutation(rows), said)
        _, rounded = answers(grounder, rows.round(4), said)
        tally.update(scans=1, identical_scenes=scene.objects == shuffled_scene.objects)
        for one, other, third in zip(plain, shuffled, rounded, strict=True):
            is_found, holds = one.status == "found", iou(one.box, third.box) > 0.5
            tally.update(asked=1, shuffled=one.box == other.box, rounded=holds, found=is_found, held=is_found and holds)
    print(f"shuffled: {tally['identical_scenes']} of {tally['scans']} scenes are identical, and", end=" ")
    print(f"{tally['shuffled'] / tally['asked']:.1%} of {tally['asked']} answers")
    print(
        f"rounded: {tally['rounded'] / tally['asked']:.1%} of all;",
        f"{tally['held'] / tally['found']:.1%} of the {tally['found']} that are `found`",
    )


def scales(grounder, data):
    rng, tally = np.random.default_rng(0), Counter()
    for path, _ in labelled_scans(data, "dev"):
        cloud = read_cloud(path)
        errors = []
        for factor in 5 ** ((np.arange(10) + rng.random(10)) / 5 - 1):
            try:
                frame = grounder.add_scene(np.column_stack([cloud.points * factor, cloud.colors])).frame
                errors.append(frame.metres_per_unit * factor)
                tally["within a quarter" if 0.8 <= errors[-1] <= 1.25 else "wrong"] += 1
            except InvalidInput as error:
                tally[error.code] += 1
        print(path.stem, np.round(errors, 2))
    print({outcome: f"{count / tally.total():.1%}" for outcome, count in tally.items()}, f"of {tally.total()}")


if __name__ == "__main__":
    with Grounder() as shipped:
        if sys.argv[1:] == ["scale"]:
            scales(shipped, data_folder())
        else:
            same_answers(shipped, data_folder(), is_turned=sys.argv[1:] == ["turned"])
