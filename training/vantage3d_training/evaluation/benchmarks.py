"""The protocols on the public data sets."""

import math
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from vantage3d.errors import InvalidInput
from vantage3d_training.data.tables import LabelledScan, is_set_aside, read_rows, read_tables
from vantage3d_training.data.utterances import LINKED, Utterance, read_linked, read_referit, read_scanrefer
from vantage3d_training.evaluation.asking import Ask, Request, objects_of
from vantage3d_training.evaluation.measures import calibration_error, is_view_dependent, like_objects, overlaps, percent
from vantage3d_training.evaluation.report import Trial
from vantage3d_training.synthesis.vocabulary import SYNONYMS

Figures = dict[str, float]


@dataclass(frozen=True)
class Split:
    """The test data, which is for reporting only, or the training rooms that are set aside for tuning."""

    data: Path
    set_aside: bool = False
    every: int = 1
    """Take one utterance in so many."""
    trials: list[Trial] = field(default_factory=list)
    """Where a benchmark leaves each answer that has a truth beside it."""

    @cached_property
    def scans(self) -> dict[str, LabelledScan]:
        scans = read_tables(self.file("objects/train.jsonl" if self.set_aside else "objects/val.jsonl"))
        return {scan_id: scan for scan_id, scan in scans.items() if not self.set_aside or is_set_aside(scan_id)}

    def file(self, name: str) -> Path:
        if not (self.data / name).exists():
            raise InvalidInput(f"This benchmark needs {self.data / name}.")
        return self.data / name

    def referit(self, name: str) -> list[Utterance]:
        path = self.file(f"language/{name}_{'train' if self.set_aside else 'test'}.csv")
        return read_referit(path, self.scans)[:: self.every]

    def scanrefer(self) -> list[Utterance]:
        linked = self.data / LINKED
        if self.set_aside and linked.exists():
            return read_linked(linked, self.scans)[:: self.every]
        path = self.file(f"language/scanrefer_{'train' if self.set_aside else 'val'}.json")
        return read_scanrefer(path, self.scans)[:: self.every]


def requests_for(utterances: Sequence[Utterance], *, predicted: bool = False) -> list[Request]:
    scans = {said.scan.scan_id: said.scan for said in utterances}
    if predicted and not any(name for scan in scans.values() for name in scan.predicted_names):
        raise InvalidInput("This benchmark needs each object's `predicted_label`, and the object table has none.")
    objects = {scan_id: objects_of(scan, predicted=predicted) for scan_id, scan in scans.items()}
    return [{"objects": objects[said.scan.scan_id], "utterance": said.text} for said in utterances]


def referit(split: Split, ask: Ask, *, name: str, predicted: bool) -> Figures:
    """Nr3D or Sr3D: the right object among the scan's true boxes."""
    utterances = split.referit(name)
    answers = ask(requests_for(utterances, predicted=predicted))
    right = np.array([answer.object_id == said.target for said, answer in zip(utterances, answers, strict=True)])
    split.trials.extend(map(Trial, utterances, answers, right.tolist()))
    easy = np.array([like_objects(said) <= 2 for said in utterances])
    dependent = np.array([is_view_dependent(said) for said in utterances])
    acts = np.array([answer.status == "found" for answer in answers])
    figures = {
        "utterances": len(utterances),
        "accuracy": percent(right),
        "easy": percent(right[easy]),
        "hard": percent(right[~easy]),
        "view_dependent": percent(right[dependent]),
        "view_independent": percent(right[~dependent]),
        "found": percent([answer.found for answer in answers]),
        "acts": percent(acts),
        "right_when_acting": percent(right[acts]),
        "calibration_error": calibration_error(np.array([answer.confidence for answer in answers])[acts], right[acts]),
    }
    if name == "nr3d":
        figures["correct_guess"] = percent(right[[said.human_guessed for said in utterances]])
        cosines = [
            np.dot(answer.viewpoint.direction[:2], (math.cos(said.headings[0]), math.sin(said.headings[0])))
            for said, answer in zip(utterances, answers, strict=True)
            if len(said.headings) == 1
        ]
        figures["heading_within_45"] = percent(np.array(cosines) >= math.sqrt(0.5))
    return figures


def sentences(split: Split, ask: Ask) -> Figures:
    """A user's own sentences, about rooms that training has not seen."""
    scans = read_tables(split.file("objects/train.jsonl"))
    utterances = read_referit(split.file("language/sentences.csv"), scans, strict=True)[:: split.every]
    answers = ask(requests_for(utterances))
    right = [answer.object_id == said.target for said, answer in zip(utterances, answers, strict=True)]
    split.trials.extend(map(Trial, utterances, answers, right))
    return {"utterances": len(right), "accuracy": percent(right), "found": percent([each.found for each in answers])}


def scanrefer(split: Split, ask: Ask) -> Figures:
    """ScanRefer on a published detector's boxes."""
    if split.set_aside:
        raise InvalidInput("Detected boxes exist for the test rooms only.")
    fields = ("id", "label", "score", "center", "size", "color")
    detected = {
        scan_id: [{name: row[name] for name in fields if name in row} for row in rows]
        for scan_id, rows in read_rows(split.file("objects/val_detected.jsonl")).items()
    }
    utterances = split.scanrefer()
    answers = ask([{"objects": detected[said.scan.scan_id], "utterance": said.text} for said in utterances])
    overlap, unique = (
        np.array(overlaps(utterances, answers)),
        np.array([like_objects(said) == 1 for said in utterances]),
    )
    split.trials.extend(map(Trial, utterances, answers, (overlap >= 0.25).tolist()))
    return {"utterances": len(utterances)} | {
        f"{part}_{least}": percent(overlap[rows] >= least)
        for part, rows in (("accuracy", unique | ~unique), ("unique", unique), ("multiple", ~unique))
        for least in (0.25, 0.5)
    }


def location(split: Split, ask: Ask) -> Figures:
    """The distance on the floor to ScanRefer's camera, with true boxes and labels."""
    utterances = split.scanrefer()
    pairs = list(zip(utterances, ask(requests_for(utterances)), strict=True))
    errors = [
        math.dist(answer.viewpoint.position[:2], (said.camera.x, said.camera.y))
        for said, answer in pairs
        if said.camera
    ]
    return {
        "utterances": len(errors),
        "median_error_m": round(float(np.median(errors)), 3),
        "accuracy": percent([answer.object_id == said.target for said, answer in pairs]),
    }


def found(split: Split, ask: Ask, *, predicted: bool = False, synonyms: bool = False) -> Figures:
    """Nr3D as it is, and with every object of the target's label taken out."""
    utterances = split.referit("nr3d")
    if synonyms:
        rng = random.Random(0)
        utterances = [changed for said in utterances if (changed := with_synonym(said, rng)).text != said.text]
    whole, emptied, without = requests_for(utterances, predicted=predicted), dict[tuple[str, str], object](), []
    for said, request in zip(utterances, whole, strict=True):
        assert said.target is not None
        names, kind = said.scan.names, said.scan.names[said.target]
        others = [given for given in request["objects"] if names[given["id"]] != kind]
        without.append({**request, "objects": emptied.setdefault((said.scan.scan_id, kind), others)})
    return {
        "utterances": len(utterances),
        "false_without": percent([not answer.found for answer in ask(without)]),
        "true_with": percent([answer.found for answer in ask(whole)]),
    }


def with_synonym(said: Utterance, rng: random.Random) -> Utterance:
    """The utterance with another word for its target, where we know one."""
    kind = "" if said.target is None else said.scan.names[said.target]
    if kind not in SYNONYMS:
        return said
    return replace(said, text=re.sub(rf"\b{kind}(?=s?\b)", rng.choice(SYNONYMS[kind]), said.text, flags=re.IGNORECASE))


def end_to_end(split: Split, ask: Ask) -> Figures:
    """Nr3D's and ScanRefer's utterances about the scans that have points, from those points alone."""
    folder = split.file("scans/train" if split.set_aside else "scans/dev")
    utterances = [*split.referit("nr3d"), *split.scanrefer()]
    utterances = [said for said in utterances if (folder / f"{said.scan.scan_id}.ply").exists()]
    answers = ask([{"point_cloud": folder / f"{said.scan.scan_id}.ply", "utterance": said.text} for said in utterances])
    overlap = np.array(overlaps(utterances, answers))
    split.trials.extend(map(Trial, utterances, answers, (overlap >= 0.25).tolist()))
    return {
        "utterances": len(utterances),
        "accuracy_0.25": percent(overlap >= 0.25),
        "accuracy_0.5": percent(overlap >= 0.5),
        "found": percent([answer.found for answer in answers]),
    }
