"""Each dev scan 3 m above another, with no options: are its objects found, and its sentences answered, as when alone?

    python -m tests.long.storeys

The sentences are asked of the whole building with the other storey's objects excluded, since they do not say which.
"""

from collections import Counter

import numpy as np

from tests.long.recall import data_folder, recalled, sentences_by_scan
from vantage3d import Grounder
from vantage3d.clouds import read_cloud
from vantage3d_training.evaluation.detector import labelled_scans
from vantage3d_training.evaluation.measures import overlaps

RISE = 3.0


def right_answers(grounder, scene, said, rise=0.0, exclude=()):
    requests = ({"scene_id": scene.scene_id, "utterance": each.text, "exclude": list(exclude)} for each in said)
    answers = []
    for answer in grounder.ground_many(requests):
        corners = (np.array(answer.box.corners) - (0, 0, rise)).tolist()
        answers.append(answer.model_copy(update={"box": answer.box.model_copy(update={"corners": corners})}))
    return int((np.array(overlaps(said, answers)) >= 0.25).sum())


def main(data):
    scans, sentences, tally = labelled_scans(data, "dev"), sentences_by_scan(data), Counter()
    with Grounder() as grounder:
        for pair in zip(scans, scans[3:] + scans[:3], strict=True):
            clouds = [read_cloud(path) for path, _ in pair]
            rows = [
                np.column_stack([np.add(c.points, (0, 0, z)), c.colors]) for c, z in zip(clouds, (0, RISE), strict=True)
            ]
            building = grounder.add_scene(np.vstack(rows))
            print(*(path.stem for path, _ in pair), building.frame.metres_per_unit, np.round(building.floors, 2))
            whole = grounder.scenes.get(building.scene_id).scene
            stored = whole.objects_at(range(len(whole.ids)))
            for (path, truth), rise, storey in zip(pair, (0, RISE), ("below", "above"), strict=True):
                alone, said = grounder.add_scene(path), sentences.get(path, [])
                found, count = recalled(building.objects, truth, lambda corners, rise=rise: corners - (0, 0, rise))
                others = [one.id for one in stored if (one.box.center[2] > RISE - 0.1) != bool(rise)]
                tally.update({storey: found, f"{storey} alone": recalled(alone.objects, truth)[0], "objects": count})
                if rise:
                    tally["right above"] += right_answers(grounder, building, said, rise, others)
                    tally.update({"right alone": right_answers(grounder, alone, said), "sentences": len(said)})
    each = tally["objects"] / 2
    for storey in "below", "above":
        print(f"recall@0.25 {storey}: {tally[storey] / each:.1%}, against {tally[f'{storey} alone'] / each:.1%} alone")
    print(f"answers above: {tally['right above'] / tally['sentences']:.1%}, against", end=" ")
    print(f"{tally['right alone'] / tally['sentences']:.1%} alone")


if __name__ == "__main__":
    main(data_folder())
