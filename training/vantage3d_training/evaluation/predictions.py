"""Every answer of an evaluation, as a file of JSON lines."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from vantage3d.errors import InvalidInput
from vantage3d.schemas.answers import Answer
from vantage3d_training.data.json_lines import read_lines
from vantage3d_training.data.utterances import Utterance
from vantage3d_training.evaluation.asking import Ask, Request
from vantage3d_training.evaluation.measures import percent
from vantage3d_training.evaluation.report import Trial

Line = dict[str, Any]


class _Choice(BaseModel):
    object_id: int | str
    expanded_texts: list[str] = Field(min_length=1)


class _Earlier(BaseModel):
    format_version: Literal[1]
    answer: _Choice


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
        truths = {id(trial.answer): about(trial.said) | {"right": trial.right} for trial in trials}
        for answer in self.answers:
            body = answer.model_dump(mode="json", exclude={"timing_ms", "scene_id"})
            yield {**truths.get(id(answer), {}), "answer": body}

    def agreement(self, path: Path) -> float:
        """The share of answers with the same object as in an earlier run's file."""
        earlier = [line["answer"] for line in read_lines(path, _Earlier)]
        if [each["expanded_texts"][0] for each in earlier] != [each.expanded_texts[0] for each in self.answers]:
            raise InvalidInput(f"{path} holds the answers to other questions.")
        same = [one["object_id"] == other.object_id for one, other in zip(earlier, self.answers, strict=True)]
        return percent(same, digits=2)


def about(said: Utterance) -> Line:
    return {"scan_id": said.scan.scan_id, "utterance": said.text, "target": said.target}
