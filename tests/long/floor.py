"""Ten real rooms side by side as one floor: are each room's objects found, and can they be asked for?

    python -m tests.long.floor

The question is for the room's surest object, from a speaker who stands beside it: "the chair closest to me".
"""

import numpy as np

from tests.long.recall import data_folder, recalled
from vantage3d import Grounder
from vantage3d.clouds import read_cloud
from vantage3d_training.data.folders import training_scans
from vantage3d_training.evaluation.detector import labelled_scans

GAP = 0.3


def ten_rooms(data):
    """The dev scans, the labelled rooms of other sensors, and training rooms to make up the number."""
    others = [scan for scan in labelled_scans(data, "other") if "video" not in scan[0].name]
    return (labelled_scans(data, "dev") + others + training_scans(data)[::-1])[:10]


def main(data):
    rooms, corner, deepest = [], np.zeros(3), 0
    for number, (path, rows) in enumerate(ten_rooms(data)):
        cloud = read_cloud(path)
        if number == 5:
            corner = np.array([0, deepest + GAP, 0])
        shift = corner - (*cloud.points[:, :2].min(axis=0), np.quantile(cloud.points[:, 2], 0.01))
        table = np.column_stack([cloud.points + shift, cloud.colors])
        rooms.append((path, rows, shift, table))
        corner, deepest = np.array([table[:, 0].max() + GAP, corner[1], 0]), max(deepest, table[:, 1].max())
    with Grounder() as grounder:
        floor = grounder.add_scene(np.vstack([table for *_, table in rooms]))
        print(f"{sum(len(table) for *_, table in rooms):,} points, {len(floor.objects)} objects, {floor.frame}")
        alone = together = asked = 0
        for path, rows, shift, table in rooms:
            low, high = table[:, :2].min(axis=0), table[:, :2].max(axis=0)
            own = [
                one for one in floor.objects if (low < one.box.center[:2]).all() and (one.box.center[:2] < high).all()
            ]
            found = recalled(own, rows, lambda corners, shift=shift: corners - shift)
            found_alone = recalled(grounder.add_scene(path).objects, rows)
            target = max(own, key=lambda one: one.confidence)
            gaze = np.array([*(target.box.center[:2] - (low + high) / 2), 0])
            viewpoint = {"position": target.box.center - 0.6 * gaze / np.linalg.norm(gaze), "direction": gaze}
            answer = grounder.ground(floor, f"the {target.label} closest to me", viewpoint=viewpoint)
            is_answered = any(answer.object_id == one.id and one.label == target.label for one in own)
            alone, together, asked = alone + found_alone, together + found, asked + is_answered
            print(f"{path.stem:24} {found[0]:2} of {found[1]:2} ({found_alone[0]:2} alone)", target.label, is_answered)
    print(f"recall@0.25 {together[0] / together[1]:.1%} ({alone[0] / alone[1]:.1%} alone); answered in {asked} rooms")


if __name__ == "__main__":
    main(data_folder())
