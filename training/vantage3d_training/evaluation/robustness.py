"""What the public data sets do not measure: a known pose, a turned room, a partial map, other wording."""

import math
import random
from dataclasses import replace

import numpy as np

from vantage3d.geometry.upright import turn
from vantage3d.scene.table import STRUCTURE
from vantage3d_training.evaluation.asking import Ask, Objects, Request
from vantage3d_training.evaluation.benchmarks import Figures, Split, requests_for, with_synonym
from vantage3d_training.evaluation.measures import percent
from vantage3d_training.synthesis.sentences.wording import with_typo

_ROWS = 1000
_LIKE_OBJECTS = {
    "chair": (0.5, 0.5, 0.9),
    "box": (0.4, 0.3, 0.3),
    "plant": (0.4, 0.4, 1.1),
    "table": (1.0, 0.7, 0.75),
    "trash can": (0.3, 0.3, 0.45),
    "cone": (0.35, 0.35, 0.7),
}
_SIDE_PHRASES = (
    "the {} on the {}",
    "the {1}most {0}",
    "the {} on my {}",
    "the {1} {0}",
    "Go to the {} furthest to the {}.",
)


def known_pose(split: Split, ask: Ask) -> Figures:
    """Left and right in a row of two to five like objects, for a speaker on any side who looks at its middle.

    A view within 20 degrees of the row's own line is left out: from there, the row has no left or right.
    """
    rng, requests, wanted = random.Random(0), list[Request](), []
    for _ in range(_ROWS // split.every):
        (name, size), count = rng.choice(list(_LIKE_OBJECTS.items())), rng.randint(2, 5)
        step, angle, side = (
            max(size[:2]) + rng.uniform(0.2, 0.8),
            rng.uniform(0, 2 * math.pi),
            rng.choice(["left", "right"]),
        )
        centers = turn(np.array([[(at - (count - 1) / 2) * step, 0, size[2] / 2] for at in range(count)]), angle)
        off_line = rng.choice([1, -1]) * math.radians(rng.uniform(20, 160))
        position = turn(np.array([count * step / 2 + rng.uniform(1, 3), 0, 1.5]), angle + off_line)
        yaw = math.degrees(angle) * rng.choice([0, 1])
        objects = [
            {"id": at, "label": name, "center": centers[at].tolist(), "size": size, "yaw_deg": yaw}
            for at in range(count)
        ]
        pose = {"position": position.tolist(), "direction": [-position[0], -position[1], 0]}
        requests.append(
            {"objects": objects, "utterance": rng.choice(_SIDE_PHRASES).format(name, side), "viewpoint": pose}
        )
        wanted.append(count - 1 if (off_line > 0) == (side == "left") else 0)
    right = [answer.object_id == target for answer, target in zip(ask(requests), wanted, strict=True)]
    return {"utterances": len(right), "accuracy": percent(right)}


def invariance(split: Split, ask: Ask) -> Figures:
    """Nr3D again, with each room turned by any angle, moved and shuffled, and its boxes' rotations spelled anew."""
    rng, requests = random.Random(0), requests_for(split.referit("nr3d"))
    moved = [{**request, "objects": _moved(request["objects"], rng)} for request in requests]
    same = [one.object_id == other.object_id for one, other in zip(ask(requests), ask(moved), strict=True)]
    return {"utterances": len(same), "same_object": percent(same)}


def _moved(objects: Objects, rng: random.Random) -> Objects:
    angle, shift, moved = rng.uniform(0, 360), [rng.uniform(-50, 50) for _ in range(3)], []
    for given in rng.sample(objects, len(objects)):
        quarters, (x, y, z) = rng.randrange(4), given["size"]
        center = turn(np.array(given["center"]), math.radians(angle)) + shift
        yaw = given.get("yaw_deg", 0) + angle + 90 * quarters
        moved.append(
            {**given, "center": center.tolist(), "size": [y, x, z] if quarters % 2 else [x, y, z], "yaw_deg": yaw}
        )
    return moved


def partial_map(split: Split, ask: Ask) -> Figures:
    """Nr3D on the target's kind and what the sentence names: no walls, floor or colours; snake_case labels."""
    utterances, requests = split.referit("nr3d"), []
    for said, request in zip(utterances, requests_for(utterances), strict=True):
        assert said.target is not None
        objects = [
            {**given, "label": name.replace(" ", "_"), "color": None}
            for given, name in zip(request["objects"], said.scan.names, strict=True)
            if name == said.scan.names[said.target] or (name in said.text.lower() and name not in STRUCTURE)
        ]
        requests.append({**request, "objects": objects})
    right = [answer.object_id == said.target for said, answer in zip(utterances, ask(requests), strict=True)]
    return {"utterances": len(right), "accuracy": percent(right)}


def wording(split: Split, ask: Ask) -> Figures:
    """Nr3D with another word for the target, with a typo, and as a command in capitals."""
    rng, utterances = random.Random(0), split.referit("nr3d")
    versions = {
        "as_written": utterances,
        "synonym": [with_synonym(said, rng) for said in utterances],
        "typo": [replace(said, text=with_typo(said.text, rng)) for said in utterances],
        "command": [replace(said, text=f"Robot, please go and fetch this: {said.text}".upper()) for said in utterances],
    }
    return {"utterances": len(utterances)} | {
        name: percent(
            [answer.object_id == said.target for said, answer in zip(each, ask(requests_for(each)), strict=True)]
        )
        for name, each in versions.items()
    }
