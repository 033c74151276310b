"""Requests with a known status and known objects, as people put them to a robot."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from vantage3d.errors import InvalidInput
from vantage3d.schemas.answers import Answer, Status
from vantage3d_training.evaluation.asking import Ask, Request
from vantage3d_training.evaluation.benchmarks import Figures, Split
from vantage3d_training.evaluation.measures import percent

REQUESTS = Path(__file__).parent / "requests"


class Case(BaseModel):
    scene: str
    kind: str
    utterance: str
    status: Status
    ids: list[int | str] = []
    any: bool = False
    """Whether one of `ids` is enough."""
    destination: list[int | str] = []
    viewpoint: dict[str, Any] | None = None
    exclude: list[int | str] | None = None

    def is_right(self, answer: Answer) -> bool:
        linked = {id_ for each in answer.mentions if each.role == "destination" for id_ in each.object_ids}
        has_destination = not self.destination or not linked.isdisjoint(self.destination)
        return answer.status == self.status and self._has_its_objects(answer) and has_destination

    def acts_wrongly(self, answer: Answer) -> bool:
        return answer.status == "found" and not (self.status == "found" and self._has_its_objects(answer))

    def _has_its_objects(self, answer: Answer) -> bool:
        matched = {match.object_id for match in answer.matches}
        return bool(matched) and matched <= set(self.ids) if self.any else matched == set(self.ids)


class _File(BaseModel):
    scenes: dict[str, list[dict[str, Any]]]
    cases: list[Case]


def read_cases(paths: Iterable[Path]) -> list[tuple[Case, Request]]:
    cases = []
    for path in paths:
        try:
            file = _File.model_validate(json.loads(path.read_bytes()))
        except (ValueError, ValidationError) as error:
            raise InvalidInput(f"{path} is no file of cases: {error}") from None
        for case in file.cases:
            fields = case.model_dump(include={"utterance", "viewpoint", "exclude"})
            cases.append((case, {"objects": file.scenes[case.scene], **fields}))
    return cases


def requests(split: Split, ask: Ask) -> Figures:
    """The project's own chatty requests: the half for reporting, or else the half for tuning."""
    return _figures(sorted((REQUESTS / ("tuning" if split.set_aside else "report")).glob("*.json")), split, ask)


def commands(split: Split, ask: Ask) -> Figures:
    return _figures([split.file("sentences/commands_dev.json")], split, ask)


def _figures(paths: Sequence[Path], split: Split, ask: Ask) -> Figures:
    cases = read_cases(paths)[:: split.every]
    answered = list(zip((case for case, _ in cases), ask([request for _, request in cases]), strict=True))
    by_kind = defaultdict(list)
    for case, answer in answered:
        by_kind[case.kind].append(case.is_right(answer))
    return {
        "utterances": len(cases),
        "accuracy": percent([case.is_right(answer) for case, answer in answered]),
        "acts_wrongly": percent([case.acts_wrongly(answer) for case, answer in answered]),
    } | {f"right/{kind}": percent(rights) for kind, rights in by_kind.items()}
