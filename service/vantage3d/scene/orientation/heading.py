"""Which of the four wall directions is a room's +x. The room's own shape decides, so a turned room chooses alike."""

import numpy as np

from vantage3d.geometry.arrays import Floats


def leaning_quarter(places: Floats, weights: Floats, middle: Floats) -> float:
    """The multiple of 90°, in radians, nearest to the side of `middle` toward which the weighted places lean."""
    x, y = weights @ (places[:, :2] - middle[:2])
    return float(np.rint(np.arctan2(y, x) / (np.pi / 2)) * np.pi / 2)
