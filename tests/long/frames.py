"""Is the frame found, with `up` and `units` on auto? It is right if the units are and up is within 5°.

python -m tests.long.frames          # through the whole pipeline, with recall
python -m tests.long.frames harder   # the frame alone, of edited scans in any pose and unit
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from tests.long.recall import data_folder, recalled
from vantage3d import Grounder
from vantage3d.clouds import Cloud, read_cloud, write_ply
from vantage3d.errors import InvalidInput
from vantage3d.geometry.frames import METRES_PER_UNIT, FrameOptions
from vantage3d.scene.upright import upright_cloud
from vantage3d_training.evaluation.detector import labelled_scans

Y_UP = Rotation.from_euler("x", -90, degrees=True)
FAR = np.array([5e8, 0, -5e8])
"""500 km along each level axis, in millimetres."""


def verdict(frame, up, metres_per_unit):
    degrees = np.degrees(np.arccos(np.clip(np.dot(frame.up, up), -1, 1)))
    return ("right" if degrees < 5 and frame.metres_per_unit == metres_per_unit else "WRONG"), degrees


def unlabelled_scans(data):
    paths = [*sorted(data.glob("scans/other/*")), *data.glob("scans/scannet_release/*/*_vh_clean_2.ply")]
    return [(path, (0, 1, 0) if path.suffix == ".glb" else (0, 0, 1)) for path in paths]


def through_the_pipeline(data):
    rng, plain, moved = np.random.default_rng(0), 0, 0
    with Grounder() as grounder, tempfile.TemporaryDirectory() as folder:
        for path, rows in labelled_scans(data, "dev"):
            cloud, turn = read_cloud(path), Y_UP * Rotation.from_euler("z", rng.uniform(0, 2 * np.pi))
            copy = Path(folder, path.name)
            copy.write_bytes(write_ply(Cloud(turn.apply(cloud.points.astype(float)) * 1000 + FAR, cloud.colors)))
            scene = grounder.add_scene(copy)
            print(
                "{:34} turned, y up, mm, far: {} ({:.1f}°)".format(path.name, *verdict(scene.frame, (0, 1, 0), 0.001))
            )
            plain += recalled(grounder.add_scene(path).objects, rows)
            moved += recalled(scene.objects, rows, lambda corners, turn=turn: (corners - FAR) @ turn.as_matrix() / 1000)
        print(f"recall@0.25 of {plain[1]}: {plain[0] / plain[1]:.1%} as they are, {moved[0] / moved[1]:.1%} moved")
        for path, up in unlabelled_scans(data):
            print("{:34} as it is: {} ({:.1f}°)".format(path.name, *verdict(grounder.add_scene(path).frame, up, 1)))


def edits(rng, points):
    """A z-up scan as other scanners and editors leave it."""
    low, high = np.quantile(points, [0.005, 0.995], axis=0)
    count = len(points)
    yield "as scanned", points
    yield "no floor", points[points[:, 2] > low[2] + 0.12]
    top = max(high[2], low[2] + 2.4)
    yield "a ceiling", np.vstack([points, rng.uniform((*low[:2], top), (*high[:2], top + 0.01), (count // 4, 3))])
    sky = rng.normal(size=(count // 10, 3))
    sky *= 50 / np.linalg.norm(sky, axis=1, keepdims=True)
    yield "strays and a sky", np.vstack([points, sky, rng.uniform(low - 3, high + 3, (count // 50, 3))])
    yield "5,000 points, 1 cm noise", rng.choice(points, 5000, replace=False) + rng.normal(0, 0.01, (5000, 3))
    yield "a third cut away", points[points[:, 0] < np.quantile(points[:, 0], 2 / 3)]


def harder(data):
    rng, tally = np.random.default_rng(0), {}
    scans = [(path, (0, 0, 1)) for path in sorted(data.glob("scans/dev/*.ply"))] + unlabelled_scans(data)[:4]
    for number, (path, up) in enumerate(scans):
        points = read_cloud(path).points.astype(float)
        points = rng.permutation(points if up[2] else Y_UP.inv().apply(points))[:100_000]
        for step, (name, edited) in enumerate(edits(rng, points)):
            turn, unit = Rotation.random(rng=rng), list(METRES_PER_UNIT)[(number + step) % len(METRES_PER_UNIT)]
            try:
                frame = upright_cloud(Cloud(turn.apply(edited) / METRES_PER_UNIT[unit]), FrameOptions()).frame
                outcome, degrees = verdict(frame, turn.apply((0, 0, 1)), METRES_PER_UNIT[unit])
            except InvalidInput as error:
                outcome, degrees = error.code, np.nan
            tally.setdefault(name, Counter())[outcome] += 1
            if outcome != "right":
                print(f"{path.name}, {name}, {unit}: {outcome} ({degrees:.1f}°)")
    for name, outcomes in tally.items():
        print(f"{name:26} {dict(outcomes)}")


if __name__ == "__main__":
    (harder if sys.argv[1:] == ["harder"] else through_the_pipeline)(data_folder())
