"""Fitting how networks are combined, on the training rooms that were set aside. They are asked as serving asks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from vantage3d.geometry.arrays import Floats
from vantage3d.grounding.ensemble import Calibration, CombinedOutputs, combine
from vantage3d.grounding.interface import Outputs
from vantage3d.grounding.model import GroundingModel
from vantage3d.grounding.question import Question
from vantage3d.language.expansion import expand
from vantage3d.scene.table import ObjectTable
from vantage3d_training.data.corpus import Corpus
from vantage3d_training.data.utterances import Utterance
from vantage3d_training.samples.detection_noise import DetectionNoise, NoiseRates, NoisyTable, Perception
from vantage3d_training.samples.validation import set_aside_utterances

_LEAST_SCANS = 8
_COST_OF_A_FALSE_REFUSAL = 2.5
"""Against that of a false find: most questions are about something that is there."""
_UNSURE = (Perception("detected", 1, roughness=(0.5, 0.5)), Perception("classified", 1))
_THRESHOLDS = np.linspace(-3, 4, 71)
_SMOOTHING = 4
"""The cost of a threshold is averaged with so many on either side."""


@dataclass(frozen=True)
class CalibrationTrial:
    outputs: dict[str, Outputs]
    objects: int
    target: int | None
    is_sure: bool

    def combined(self, calibration: Calibration) -> CombinedOutputs:
        return combine(self.outputs, calibration, self.objects)


def run_trials(corpus: Corpus, models: Sequence[GroundingModel]) -> list[CalibrationTrial]:
    """The models are single networks that share a labeller."""
    if len(corpus.rooms) < _LEAST_SCANS:
        return []
    noise = DetectionNoise(corpus.scans, NoiseRates())
    members = {name: member for model in models for name, member in model.members.items()}
    together = replace(models[0], members=members)
    trials = []
    for index, said in enumerate(set_aside_utterances(corpus)):
        for table, has_kind, is_sure in _cases(index, said, noise):
            (read,) = together.shortlist([Question(together.prepare(table), expand(said.text), said.speaker)])
            true_rows = table.source_rows[read.question.room.objects.table.source_rows[read.rows]]
            target = next(iter(np.flatnonzero(true_rows == said.target).tolist()), None)
            if has_kind and target is None and said.target is not None:
                continue  # the detector lost it, and a twin may still fit
            (outputs,) = together.run([read])
            trials.append(CalibrationTrial(outputs, len(read.rows), target, is_sure))
    return trials


def _cases(index: int, said: Utterance, noise: DetectionNoise) -> Iterator[tuple[ObjectTable, bool, bool]]:
    """The room, whether it has the target's kind, and whether its labels are sure.

    A third of the sentences are also asked without that kind, and another third, both ways, with unsure labels.
    """
    table = NoisyTable.exact(said.scan).table
    yield table, True, True
    if index % 3 == 2:
        return
    is_sure = index % 3 == 0
    if not is_sure:
        table = noise.perceive(said.scan, _UNSURE[index % 2], np.random.default_rng(index)).table
        yield table, True, False
    kind = None if said.target is None else said.scan.names[said.target]
    without = table.take(np.flatnonzero([row < 0 or said.scan.names[row] != kind for row in table.source_rows]))
    if len(without):
        yield without, False, is_sure


def calibrate(trials: Sequence[CalibrationTrial], networks: Sequence[str]) -> Calibration:
    """The thresholds of least cost, the mix that makes targets likeliest, and the temperature of honest confidences."""
    equal = np.full(len(networks), 1 / len(networks))
    plain = Calibration(dict(zip(networks, equal, strict=True)))
    thresholds = [_threshold([trial for trial in trials if trial.is_sure == sure], plain) for sure in (True, False)]
    answerable = [trial for trial in trials if trial.target is not None and trial.is_sure]

    def with_weights(weights: Floats) -> Calibration:
        return Calibration(dict(zip(networks, weights.round(4).tolist(), strict=True)), *thresholds)

    def nll(weights: Floats) -> float:
        calibration = with_weights(weights)
        probabilities = [trial.combined(calibration).probabilities[trial.target] for trial in answerable]
        return -float(np.log(np.array(probabilities) + 1e-3).mean())

    def brier_score(scale: float) -> float:
        calibration = with_weights(scale * mix)
        combined = [(trial.combined(calibration), trial.target) for trial in answerable]
        confidences = [(each.probabilities * each.present, target) for each, target in combined]
        return float(np.square([each.max() - (each.argmax() == target) for each, target in confidences]).mean())

    mix = minimize(nll, equal, method="Nelder-Mead", bounds=[(0.2, 2)] * len(networks), options={"xatol": 0.01}).x
    return with_weights(mix * minimize_scalar(brier_score, bounds=(0.5, 2), options={"xatol": 0.01}).x)


def _threshold(trials: Sequence[CalibrationTrial], plain: Calibration) -> float:
    is_refused = np.array([trial.combined(plain).found_margin for trial in trials]) < _THRESHOLDS[:, None]
    is_there = np.array([trial.target is not None for trial in trials])
    false_finds = (~is_refused[:, ~is_there]).sum(axis=1) / max(1, (~is_there).sum())
    costs = _COST_OF_A_FALSE_REFUSAL * is_refused[:, is_there].mean(axis=1) + false_finds
    smoothed = np.convolve(np.pad(costs, _SMOOTHING, mode="edge"), np.ones(2 * _SMOOTHING + 1), "valid")
    return round(float(_THRESHOLDS[smoothed.argmin()]), 2)
