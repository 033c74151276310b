"""Every answer of an evaluation, as a file of JSON lines."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from scipy.special import softmax

from vantage3d import Grounder
from vantage3d.errors import InvalidInput
from vantage3d.schemas.answers import Answer
from vantage3d.schemas.requests import GroundRequest
from vantage3d.timing import Stopwatch
from vantage3d_training.data.utterances import Utterance
from vantage3d_training.evaluation.asking import Ask, Request, objects_of
from vantage3d_training.evaluation.measures import percent
from vantage3d_training.evaluation.report import Trial

Line = dict[str, Any]


def write_lines(path: Path, lines: Iterable[Line]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps({"format_version": 1, **line}) + "\n" for line in lines)


@dataclass(frozen=True)
class Recording:
    """Asks, and keeps the answers."""

    ask: Ask
    answers: list[Answer] = field(default_factory=list)

    def __call__(self, requests: Sequence[Request]) -> list[Answer]:
        answers = self.ask(requests)
        self.answers.extend(answers)
        return answers

    def lines(self, trials: Sequence[Trial]) -> Iterable[Line]:
        """With the truth, where the benchmark has one for each answer. An `object_id` is a row of the scan's table."""
        truths = {id(trial.answer): _about(trial.said) | {"right": trial.right} for trial in trials}
        for answer in self.answers:
            body = answer.model_dump(mode="json", exclude={"timing_ms", "scene_id"})
            yield {**truths.get(id(answer), {}), "answer": body}

    def agreement(self, path: Path) -> float:
        """The share of answers with the same object as in an earlier run's file."""
        earlier = [json.loads(line)["answer"] for line in path.read_bytes().splitlines()]
        if [each["expanded_texts"][0] for each in earlier] != [each.expanded_texts[0] for each in self.answers]:
            raise InvalidInput(f"{path} holds the answers to other questions.")
        same = [one["object_id"] == other.object_id for one, other in zip(earlier, self.answers, strict=True)]
        return percent(same, digits=2)


def view_scores_by_block(grounder: Grounder, utterances: Iterable[Utterance], scans: Path) -> Iterable[Line]:
    """ViewRefer's Figure 5: Eq. 8 after each block, and the answer's own scores. A scan's points go along."""
    for said in utterances:
        path = scans / f"{said.scan.scan_id}.ply"
        fields = {"objects": objects_of(said.scan), "utterance": said.text, "model": "viewrefer"}
        request = GroundRequest.parse(
            fields | ({"point_cloud": path} if path.exists() else {}), max_objects=grounder.settings.max_objects
        )
        inquiry = grounder.inquire(request, *grounder.scene_of(request), Stopwatch())
        (outputs,) = inquiry.models.run([inquiry.question])
        prediction = inquiry.models.predict(inquiry.question, outputs)
        yield _about(said) | {
            "true_headings": said.headings,
            "view_headings": prediction.view_headings.tolist(),
            "by_block": softmax(outputs["viewrefer"]["block_views"], axis=-1).tolist(),
            "view_scores": prediction.view_scores.tolist(),
        }


def _about(said: Utterance) -> Line:
    return {"scan_id": said.scan.scan_id, "utterance": said.text, "target": said.target}
