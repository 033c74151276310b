"""The scale of a room that stands upright, from how high it is, how wide, and where its seats and tables are."""

import numpy as np

from vantage3d.errors import InvalidInput
from vantage3d.geometry.arrays import Floats
from vantage3d.geometry.frames import METRES_PER_UNIT
from vantage3d.scene.orientation.standing import Standing

Mixture = tuple[tuple[float, float, float], ...]
"""Log-normal parts, each as its share, its median in metres and its spread."""

_HEIGHTS: Mixture = ((0.60, 2.5, 0.13), (0.33, 1.9, 0.27), (0.07, 3.1, 0.33))
"""Of a scan: most reach the ceiling, many stop short of it, and a few are of halls."""
_WIDTHS: Mixture = ((0.9, 3.7, 0.42), (0.1, 9.0, 0.8))
_TOPS: Mixture = ((0.27, 0.41, 0.13), (0.13, 0.62, 0.11), (0.24, 0.73, 0.06), (0.14, 0.84, 0.06), (0.2, 0.7, 1.1))
"""Of level surfaces above the floor: seats, beds, tables, counters and everything else."""

_HEIGHT_GRID = np.geomspace(0.4, 16, 150)
_SCALE_ERROR = 0.04
_LEAST_FIT = {"m": 0.02, "mm": 0.003, "cm": 0.01, "ft": 0.3, "in": 0.15}
"""The density of the scale's logarithm, 2 or so at its peak, below which a unit is not believed.

It is highest for units that are rare, and for those in which a room measures what one with no scale often does.
"""
_LEAD = 6
"""How many times better than any other a unit must be."""


def find_units(room: Standing) -> float:
    """The metres in a unit, if one standard unit fits the room and no other comes near."""
    height = room.high[2] - room.floor
    # A floor of many rooms is as wide as it likes.
    width = min((room.high - room.low)[:2].min() / height, 3.5)
    fit = _density(_HEIGHT_GRID, _HEIGHTS) * _density(_HEIGHT_GRID * width, _WIDTHS) * _tops_likelihood(room)
    scales = np.log(_HEIGHT_GRID / height)
    support = {
        name: float(fit @ _bell(scales, np.log(METRES_PER_UNIT[name]), _SCALE_ERROR) / fit.sum()) / least
        for name, least in _LEAST_FIT.items()
    }
    *_, second, best = sorted(support, key=lambda name: support[name])
    if not support[best] > max(1, _LEAD * support[second]):
        length, width = sorted((room.high - room.low)[:2], reverse=True)
        raise InvalidInput(
            f"The scan's units cannot be told: it is {length:.3g} by {width:.3g} and {height:.3g} high. It may have no "
            "true scale, or be no room. Give `units`: m, cm, mm, ft, in, or the metres in one unit.",
            code="units_unclear",
        )
    return METRES_PER_UNIT[best]


def height_fit(height: float, metres_per_unit: float | None) -> float:
    """The log-density of a scan's being this high, in the given unit or else in any common one."""
    weights = {metres_per_unit: 1.0} if metres_per_unit else {1.0: 1.0, 0.01: 1.0, 0.001: 1.0, 0.3048: 0.1}
    densities = _density(height * np.array(list(weights)), _HEIGHTS)
    return float(np.log(densities @ list(weights.values()) + 0.05))


def _tops_likelihood(room: Standing) -> Floats:
    """The level surfaces between floor and ceiling count as up to two observations of where such surfaces are."""
    levels = (room.survey.points[:, 2] - room.floor) / (room.high[2] - room.floor)
    shares, edges = np.histogram(levels, 80, (0.08, 0.88), weights=room.shares * room.is_level)
    # Squaring favours the broad tops over the scatter between them.
    weights = shares**2 / max(float(shares @ shares), 1e-12)
    fit = np.log(_density(_HEIGHT_GRID[:, None] * (edges[1:] + edges[:-1]) / 2, _TOPS) + 0.03) @ weights
    return np.asarray(np.exp(fit * min(2.0, shares.sum() / 0.05)))


def _density(metres: Floats, mixture: Mixture) -> Floats:
    """The density of the logarithm."""
    logs = np.log(metres)
    return np.asarray(sum(share * _bell(logs, np.log(median), spread) for share, median, spread in mixture))


def _bell(values: Floats, mean: float, spread: float) -> Floats:
    return np.asarray(np.exp(-0.5 * ((values - mean) / spread) ** 2) / (spread * np.sqrt(2 * np.pi)))
