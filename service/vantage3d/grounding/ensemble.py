"""The outputs of a model's networks as one. A single network is an ensemble of one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
from scipy.special import expit

from vantage3d.geometry.arrays import Floats, softmax
from vantage3d.grounding.interface import Outputs

_FOUND_SHARPNESS = 2
_AVERAGED = attrgetter("found", "views", "headings", "cells", "shifts", "scales")


@dataclass(frozen=True)
class Calibration:
    """How a model's networks are combined. Fitted on rooms that they did not learn from."""

    weights: dict[str, float]
    """On each network's log-probabilities. Their sum is one over the temperature."""
    found_threshold: float = 0.0
    """The mean logit below which the room has nothing that fits."""
    unsure_found_threshold: float = 0.0
    """The same where the labels are a detector's or a classifier's, and so say less for or against."""


@dataclass(frozen=True)
class CombinedOutputs:
    """Over the objects that were read, with no padding."""

    probabilities: Floats
    """`(n,)` of being the target, supposing that one is."""
    found_margin: float
    """Positive where the room has something that fits; infinite where no network judges that."""
    views: Floats | None
    """`(4, n)`"""
    headings: Floats | None
    """`(36,)` probabilities."""
    cells: Floats | None
    """`(100,)` probabilities."""
    shifts: Floats
    """`(n, 3)` zeros where no network refines boxes."""
    scales: Floats

    @property
    def present(self) -> float:
        """The probability that something fits."""
        return float(expit(_FOUND_SHARPNESS * self.found_margin))


def combine(
    outputs: Mapping[str, Outputs], calibration: Calibration, objects: int, unsure_share: float = 0
) -> CombinedOutputs:
    """Objects by the calibration's weights, and every other output as the mean of the networks that give it."""
    logits = sum(weight * outputs[network].objects[:objects] for network, weight in calibration.weights.items())
    probabilities = softmax(np.asarray(logits))
    threshold = (1 - unsure_share) * calibration.found_threshold + unsure_share * calibration.unsure_found_threshold
    by_network = [_AVERAGED(outputs[network]) for network in calibration.weights]
    found, views, headings, cells, shifts, scales = map(_mean, zip(*by_network, strict=True))
    return CombinedOutputs(
        probabilities=probabilities,
        found_margin=np.inf if found is None else float(found) - threshold,
        views=None if views is None else views[:, :objects],
        headings=None if headings is None else softmax(headings),
        cells=None if cells is None else probabilities @ np.exp(cells[:objects]),
        shifts=np.zeros((objects, 3)) if shifts is None else shifts[:objects],
        scales=np.zeros((objects, 3)) if scales is None else scales[:objects],
    )


def _mean(arrays: Iterable[Floats | None]) -> Floats | None:
    given = [array for array in arrays if array is not None]
    if len(given) < 2:
        return given[0] if given else None
    return sum(given[1:], given[0]) / len(given)
