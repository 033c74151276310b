"""The last stage: from all the evidence to calibrated probabilities, and from those to a status."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Generic, Self, TypeVar

import numpy as np

from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.grounding.ensemble import CombinedOutputs
from vantage3d.grounding.evidence import FEATURES_VERSION, gather_evidence
from vantage3d.grounding.question import Shortlisted
from vantage3d.inference.padding import run_padded
from vantage3d.inference.sessions import Device, Network, open_network
from vantage3d.inference.store import Entry

Array = TypeVar("Array")

UNLISTED_FILE = "unlisted.json"


@dataclass(frozen=True)
class DeciderOutputs(Generic[Array]):
    """Probabilities, of one question."""

    which: Annotated[Array, "candidates"]
    """Over the candidates: of being the one meant, supposing that one is."""
    fits: Annotated[Array, "candidates"]
    """Each on its own: of fitting all that is said, supposing that something does."""
    present: Annotated[Array, ""]
    """That something fits."""


@dataclass(frozen=True)
class Thresholds:
    """Fitted on rooms and wording that the networks did not learn from."""

    sure: float = 0.5
    """The least confidence of an answer that is `found`."""
    present: float = 0.5
    """Below this probability that something fits, it is `not_found`."""


@dataclass(frozen=True)
class Judgement:
    """What a model believes about one question."""

    rows: Ints
    """Of the candidates, among the room's objects."""
    outputs: DeciderOutputs[Floats]
    thresholds: Thresholds

    @classmethod
    def of_networks(cls, shortlisted: Shortlisted, combined: CombinedOutputs) -> Self:
        """That of a model which has no decider."""
        is_offered = shortlisted.is_offered
        which = combined.probabilities[is_offered]
        return cls(shortlisted.rows[is_offered], DeciderOutputs(which, which, np.array(combined.present)), Thresholds())


class Decider:
    """Safe to share between threads."""

    def __init__(self, network: Network, thresholds: Thresholds, unlisted: Mapping[str, float]) -> None:
        self._network = network
        self._thresholds = thresholds
        self._unlisted = unlisted

    @classmethod
    def open(cls, entry: Entry, *, device: Device = "cpu", threads: int = 1) -> Self:
        entry.check_features(FEATURES_VERSION)
        thresholds = Thresholds(**entry.manifest.config["calibration"])
        return cls(
            open_network(entry, device=device, threads=threads), thresholds, json.loads(entry.read(UNLISTED_FILE))
        )

    def judge(self, questions: Sequence[Shortlisted], outputs: Sequence[CombinedOutputs]) -> list[Judgement]:
        evidence = [gather_evidence(*pair, self._unlisted) for pair in zip(questions, outputs, strict=True)]
        judged = run_padded(self._network, [inputs for _, inputs in evidence])
        judgements = []
        for (rows, _), own in zip(evidence, judged, strict=True):
            which, fits = (own[name][: len(rows)].astype(float) for name in ("which", "fits"))
            judgements.append(Judgement(rows, DeciderOutputs(which, fits, own["present"]), self._thresholds))
        return judgements
