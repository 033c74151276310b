"""A store's answers to fixed questions, to compare with a file. `python -m tests.support.reference` prints them."""

import json

import pytest

from tests.support.furnished import living_room
from vantage3d import Grounder
from vantage3d.demo import DEMO_ROOM

_ABOUT_THE_SCAN = "facing the bed, the nightstand on the left"
_UP_TO_THE_BOX = 10
_POSE = {"position": [0, -1, 1.5], "direction": [1, 0, 0]}


def _questions():
    room = living_room()
    unsure = [{**each, "score": 0.7} for each in room]
    yield room, "the chair", {}
    yield room, "facing the window, the chair on the left", {}
    yield room, "the bin that is not by the door", {}
    yield room, "the trash can behind me", {"viewpoint": _POSE}
    yield room, "the piano", {}
    yield unsure, "the seat nearest the fridge", {}
    yield DEMO_ROOM, _ABOUT_THE_SCAN, {}


def answers(grounder):
    """By model and utterance: the object, then numbers that move if any stage does."""
    return {
        f"{model}: {utterance}": _summary(grounder.ground(scene, utterance, model=model, **fields))
        for model in ("ensemble", "viewrefer", "vppnet")
        for scene, utterance, fields in _questions()
    }


def _summary(answer):
    numbers = [
        answer.found,
        *(candidate.confidence for candidate in answer.candidates[:2]),
        *answer.box.center,
        *answer.box.size,
        *answer.viewpoint.position[:2],
        *answer.viewpoint.direction[:2],
        *(view.score for view in answer.view_scores),
    ]
    return [answer.label, *(round(float(number), 3) + 0.0 for number in numbers)]


def assert_answers_as_in(path, grounder, *, same_sampling=True):
    """A release that samples a scan otherwise finds the same box, and need not agree on the rest."""
    expected = json.loads(path.read_text())
    for question, summary in answers(grounder).items():
        if same_sampling or not question.endswith(_ABOUT_THE_SCAN):
            assert summary == pytest.approx(expected[question], abs=0.01), question
        else:
            assert summary[:_UP_TO_THE_BOX] == pytest.approx(expected[question][:_UP_TO_THE_BOX], abs=0.035), question


if __name__ == "__main__":
    with Grounder(device="cpu") as shipped:
        lines = [f"  {json.dumps(key)}: {json.dumps(summary)}" for key, summary in answers(shipped).items()]
    print("{\n" + ",\n".join(lines) + "\n}")
