"""What the heights of named furniture say of a scan's scale."""

import numpy as np

from vantage3d.geometry.arrays import Floats
from vantage3d.language.words import plain_name
from vantage3d.scene.table import ObjectTable

_TOPS = {
    (0.46, 0.14): "coffee table, ottoman",
    (0.62, 0.14): "nightstand",
    (0.76, 0.06): "dining table, keyboard",
    (0.78, 0.12): "table, toilet",
    (0.83, 0.11): "desk, couch, sofa, armchair, sofa chair, mini fridge, dishwasher",
    (0.86, 0.12): "chair",
    (0.93, 0.11): "office chair, sink, laptop, washing machine",
    (1.0, 0.1): "counter, kitchen counter, bathroom vanity",
    (1.12, 0.12): "stove, copier",
    (1.19, 0.08): "monitor",
    (1.7, 0.1): "refrigerator, person",
    (1.93, 0.09): "wardrobe, wardrobe closet, shower curtain",
    (2.07, 0.06): "door, doorframe",
}
"""The usual height of a box's top above the floor, in metres, and the spread of its logarithm."""
_TOP_OF = {name: usual for usual, names in _TOPS.items() for name in names.split(", ")}
_ANY_HEIGHT = 0.5
"""The density of a top's logarithm where the name is wrong, or the scan is cut short."""


def furniture_fit(table: ObjectTable, factors: Floats) -> Floats:
    """The log-likelihood of each factor by which the room, as the table has it, should be enlarged."""
    tops = table.centers[:, 2] + table.sizes[:, 2] / 2 - np.nan_to_num(table.floors)
    fit = np.zeros(len(factors))
    for top, guesses in zip(tops.clip(min=0.01), table.labels, strict=True):
        known = [(share, *_TOP_OF[plain]) for name, share in guesses if (plain := plain_name(name)) in _TOP_OF]
        if known:
            shares, usual, spreads = np.array(known).T
            densities = np.exp(-0.5 * (np.log(top * factors[:, None] / usual) / spreads) ** 2) / (2.5 * spreads)
            fit += shares.sum() * np.log(densities @ shares / (shares.sum() + 1e-9) + _ANY_HEIGHT)
    return fit
