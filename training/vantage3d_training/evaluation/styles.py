"""Benchmarks in other styles than those that the grounders learn from. Each has true boxes and labels."""

import numpy as np

from vantage3d.errors import InvalidInput
from vantage3d.schemas.answers import Answer
from vantage3d_training.data.utterances import Utterance, read_linked
from vantage3d_training.evaluation.asking import Ask
from vantage3d_training.evaluation.benchmarks import Figures, Split, requests_for
from vantage3d_training.evaluation.measures import percent
from vantage3d_training.evaluation.report import Trial


def one_target(split: Split, ask: Ask, *, name: str) -> Figures:
    """Locate 3D or Anywhere3D."""
    answered = _answered(split, ask, name)
    right = np.array([answer.object_id in (said.target, *said.others) for said, answer in answered])
    split.trials.extend(Trial(*pair, is_right) for pair, is_right in zip(answered, right.tolist(), strict=True))
    is_found = np.array([answer.found for _, answer in answered])
    return {"utterances": len(right), "accuracy": percent(right), "accuracy_and_found": percent(right & is_found)}


def beacon3d(split: Split, ask: Ask) -> Figures:
    """The F1 of `matches` against every object that fits, averaged over the sentences."""
    answered = _answered(split, ask, "beacon3d")
    scores = []
    for said, answer in answered:
        true = {said.target, *said.others}
        matched = {match.object_id for match in answer.matches}
        scores.append(2 * len(true & matched) / (len(true) + len(matched)))
        split.trials.append(Trial(said, answer, true == matched))
    has_several = np.array([bool(said.others) for said, _ in answered])
    return {"utterances": len(scores), "f1": percent(scores), "f1_several": percent(np.array(scores)[has_several])}


def descriptions(split: Split, ask: Ask) -> Figures:
    """Each rival's `description` in an ambiguous answer to Nr3D, sent back about the same room."""
    requests = requests_for(split.referit("nr3d"))
    rivals = {
        (id(request["objects"]), match.object_id): (request, match)
        for request, answer in zip(requests, ask(requests), strict=True)
        if answer.status == "ambiguous" and len(answer.matches) > 1
        for match in answer.matches
    }
    described = [(request, match) for request, match in rivals.values() if match.description]
    answers = ask([{**request, "utterance": match.description} for request, match in described])
    finds = [
        answer.status == "found" and answer.object_id == match.object_id
        for (_, match), answer in zip(described, answers, strict=True)
    ]
    share = round(100 * len(described) / max(1, len(rivals)), 1)
    return {"rivals": len(rivals), "described": share, "finds_it": percent(finds)}


def _answered(split: Split, ask: Ask, name: str) -> list[tuple[Utterance, Answer]]:
    if split.set_aside:
        raise InvalidInput("This benchmark is for reporting only, and has no set-aside part.")
    utterances = read_linked(split.file(f"sentences/{name}_dev.jsonl"), split.scans)[:: split.every]
    return list(zip(utterances, ask(requests_for(utterances)), strict=True))
