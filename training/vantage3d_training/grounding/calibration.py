"""Fitting how networks are combined, on the training rooms that were set aside."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from vantage3d.language.expansion import expand
from vantage3d.language.lexicon import Lexicon
from vantage3d.runtime.layout import Layout
from vantage3d.runtime.question import Inputs, stack_fields
from vantage3d.runtime.sessions import Network
from vantage3d.runtime.verdict import Calibration, Outputs
from vantage3d_training.grounding.corpus import Corpus
from vantage3d_training.synthesis.sentences import describe

_LEAST_SCANS = 8
_LEAST_SENTENCES = 400
_WITHOUT_TARGET_EVERY = 3
_COST_OF_A_FALSE_REFUSAL = 2.5
"""Against that of a false find: most questions are about something that is there."""


@dataclass(frozen=True)
class Trial:
    outputs: Outputs
    objects: int
    target: int | None


def run_trials(corpus: Corpus, lexicon: Lexicon, networks: Mapping[str, Network]) -> list[Trial]:
    """People's sentences, and generated ones where those are few; a third of them also without their target's kind."""
    if len(corpus.rooms) < _LEAST_SCANS:
        return []
    rng, rooms = random.Random(0), list(corpus.rooms.values())
    generated = (describe(rng.choice(rooms), rng) for _ in range(_LEAST_SENTENCES - len(corpus.nr3d)))
    said = [*corpus.nr3d, *filter(None, generated)]
    trials = []
    for index, each in enumerate(said):
        cases = [(each.scan.table, each.target)]
        if each.target is not None and index % _WITHOUT_TARGET_EVERY == 0:
            others = [row for row, name in enumerate(each.scan.names) if name != each.scan.names[each.target]]
            cases += [(each.scan.table.take(others), None)] if others else []
        for table, target in cases:
            inputs = stack_fields(
                [Inputs.of(lexicon, Layout.of(table), expand(each.text), np.ones(len(table)), each.speaker)]
            )
            outputs = {name: {key: array[0] for key, array in run(inputs).items()} for name, run in networks.items()}
            trials.append(Trial(outputs, len(table), target))
    return trials


def calibrate(trials: Sequence[Trial], networks: Sequence[str]) -> Calibration:
    """The threshold of least cost; then the weights under which the stated confidences are likeliest to be true."""
    plain = Calibration(dict.fromkeys(networks, 1 / len(networks)))
    logits = np.array([plain.found_margin(trial.outputs) for trial in trials])
    there = np.array([trial.target is not None for trial in trials])
    thresholds = np.linspace(-3, 4, 71)
    refused = logits < thresholds[:, None]
    costs = _COST_OF_A_FALSE_REFUSAL * refused[:, there].mean(axis=1) + (~refused[:, ~there]).sum(axis=1) / max(
        1, (~there).sum()
    )
    threshold = round(float(thresholds[np.convolve(np.pad(costs, 4, mode="edge"), np.ones(9), "valid").argmin()]), 2)
    answerable = [trial for trial in trials if trial.target is not None]

    def with_weights(weights: Sequence[float]) -> Calibration:
        return Calibration(
            {name: round(float(weight), 4) for name, weight in zip(networks, weights, strict=True)}, threshold
        )

    def surprise(weights: Sequence[float]) -> float:
        calibration = with_weights(weights)
        return -float(
            np.mean([np.log(calibration.object_chances(t.outputs, t.objects)[t.target] + 1e-3) for t in answerable])
        )

    start, bounds = list(plain.weights.values()), [(0.1, 2)] * len(networks)
    return with_weights(minimize(surprise, start, method="Nelder-Mead", bounds=bounds, options={"xatol": 0.01}).x)
