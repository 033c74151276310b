"""From the networks' outputs to which object is meant, and how surely."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from vantage3d.geometry.arrays import Floats

Outputs = Mapping[str, Mapping[str, Floats]]
"""For one question: each network's outputs, by the network's and the output's name."""

_FOUND_SHARPNESS = 2


@dataclass(frozen=True)
class Calibration:
    """How a model's networks are combined. Fitted on rooms that they did not learn from."""

    weights: dict[str, float]
    """On each network's log-probabilities. Their sum is one over the temperature."""
    found_threshold: float = 0.0
    """The mean logit below which the room has nothing that fits."""
    unsure_found_threshold: float = 0.0
    """The same where the labels are a detector's or a classifier's, and so say less for or against."""

    def object_chances(self, outputs: Outputs, count: int) -> Floats:
        """Over the first `count` objects, supposing that one of them is meant."""
        return softmax(sum(weight * outputs[name]["objects"][:count] for name, weight in self.weights.items()))

    def found_margin(self, outputs: Outputs, doubt: float = 0) -> float:
        """Positive where the room has something that fits. `doubt` is the share of its labels that are not sure."""
        threshold = (1 - doubt) * self.found_threshold + doubt * self.unsure_found_threshold
        return sum(float(outputs[name]["found"]) for name in self.weights) / len(self.weights) - threshold


def chance_of_found(margin: float) -> float:
    """The factor on every object's chance. It is a half where `found` turns false."""
    return (1 + math.tanh(_FOUND_SHARPNESS * margin / 2)) / 2


def softmax(logits: Any) -> Floats:
    """SciPy's spends ten times as long on its arguments."""
    powers = np.exp(logits - logits.max())
    return np.asarray(powers / powers.sum())
