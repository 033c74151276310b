"""Fitting how networks are combined, on the training rooms that were set aside."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from vantage3d.geometry.arrays import Floats
from vantage3d.language.expansion import expand
from vantage3d.language.lexicon import Lexicon
from vantage3d.runtime.layout import Layout
from vantage3d.runtime.naming import Labeller
from vantage3d.runtime.question import Inputs, stack_fields
from vantage3d.runtime.sessions import Network
from vantage3d.runtime.verdict import Calibration, Outputs, chance_of_found
from vantage3d_training.data.mistakes import Mistakes, Sighting
from vantage3d_training.grounding.corpus import Corpus
from vantage3d_training.synthesis.sentences import describe

_LEAST_SCANS = 8
_LEAST_SENTENCES = 400
_COST_OF_A_FALSE_REFUSAL = 2.5
"""Against that of a false find: most questions are about something that is there."""


@dataclass(frozen=True)
class Trial:
    outputs: Outputs
    objects: int
    target: int | None
    is_sure: bool


def run_trials(corpus: Corpus, lexicon: Lexicon, labeller: Labeller, networks: Mapping[str, Network]) -> list[Trial]:
    """People's sentences, and generated ones where those are few.

    A third of them are also asked without their target's kind, and another third, both ways, with unsure labels.
    """
    if len(corpus.rooms) < _LEAST_SCANS:
        return []
    rng, rooms, mistakes = random.Random(0), list(corpus.rooms.values()), Mistakes(corpus.scans)
    generated = (describe(rng.choice(rooms), rng) for _ in range(_LEAST_SENTENCES - len(corpus.nr3d)))
    trials = []
    for index, said in enumerate([*corpus.nr3d, *filter(None, generated)]):
        exact, noise = Sighting.exact(said.scan), np.random.default_rng(index)
        cases = [(exact, True), (exact, False)] if index % 3 == 0 else [(exact, True)]
        if index % 3 == 1:
            seen = (
                mistakes.classified(said.scan, noise)
                if index % 2
                else mistakes.detected(said.scan, noise, roughness=0.5)
            )
            cases += [(seen, True), (seen, False)]
        for sighting, has_kind in cases:
            kind = None if has_kind or said.target is None else said.scan.names[said.target]
            shown = sighting.take(np.flatnonzero([row < 0 or said.scan.names[row] != kind for row in sighting.sources]))
            if not len(shown.table):
                continue
            table, rows = labeller.consolidate(shown.table)
            target = next(iter(np.flatnonzero(shown.sources[rows] == said.target).tolist()), None)
            if has_kind and target is None and said.target is not None:
                continue  # the detector lost it, and a twin may still fit
            inputs = Inputs.of(lexicon, Layout.of(table), expand(said.text), np.ones(len(table)), said.speaker)
            batch = stack_fields([inputs])
            outputs = {name: {key: array[0] for key, array in run(batch).items()} for name, run in networks.items()}
            trials.append(Trial(outputs, len(table), target, sighting is exact))
    return trials


def calibrate(trials: Sequence[Trial], networks: Sequence[str]) -> Calibration:
    """The thresholds of least cost, the mix that makes targets likeliest, and the temperature of honest confidences."""
    equal = np.full(len(networks), 1 / len(networks))
    plain = Calibration(dict(zip(networks, equal, strict=True)))
    thresholds = [_threshold([trial for trial in trials if trial.is_sure == sure], plain) for sure in (True, False)]
    answerable = [trial for trial in trials if trial.target is not None and trial.is_sure]

    def with_weights(weights: Floats) -> Calibration:
        return Calibration(dict(zip(networks, weights.round(4).tolist(), strict=True)), *thresholds)

    def surprise_at_targets(weights: Floats) -> float:
        calibration = with_weights(weights)
        chances = [calibration.object_chances(trial.outputs, trial.objects)[trial.target] for trial in answerable]
        return -float(np.log(np.array(chances) + 1e-3).mean())

    def squared_error_of_confidences(scale: float) -> float:
        calibration, errors = with_weights(scale * mix), []
        for trial in answerable:
            chances = calibration.object_chances(trial.outputs, trial.objects)
            confidence = chances.max() * chance_of_found(calibration.found_margin(trial.outputs))
            errors.append(confidence - (chances.argmax() == trial.target))
        return float(np.square(errors).mean())

    bounds = [(0.2, 2)] * len(networks)
    mix = minimize(surprise_at_targets, equal, method="Nelder-Mead", bounds=bounds, options={"xatol": 0.01}).x
    return with_weights(mix * minimize_scalar(squared_error_of_confidences, bounds=(0.5, 2), options={"xatol": 0.01}).x)


def _threshold(trials: Sequence[Trial], plain: Calibration) -> float:
    logits = np.array([plain.found_margin(trial.outputs) for trial in trials])
    there, thresholds = np.array([trial.target is not None for trial in trials]), np.linspace(-3, 4, 71)
    refused = logits < thresholds[:, None]
    false_finds = (~refused[:, ~there]).sum(axis=1) / max(1, (~there).sum())
    costs = _COST_OF_A_FALSE_REFUSAL * refused[:, there].mean(axis=1) + false_finds
    return round(float(thresholds[np.convolve(np.pad(costs, 4, mode="edge"), np.ones(9), "valid").argmin()]), 2)
