"""Which way is up and how large a unit is. Each helps to tell the other, so they are found together."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from vantage3d.errors import InvalidInput, in_figures
from vantage3d.geometry.arrays import Floats
from vantage3d.geometry.boxes import Vector
from vantage3d.geometry.frames import METRES_PER_UNIT, ScaleSource
from vantage3d.scene.orientation.furniture import furniture_fit
from vantage3d.scene.orientation.prior import HEIGHT_STEP, HEIGHTS, RoomPrior
from vantage3d.scene.orientation.profile import SIDES, Profile
from vantage3d.scene.orientation.standing import Standing
from vantage3d.scene.table import ObjectTable

_LOGS = np.log(HEIGHTS)

_CUSTOM = {(0, 0, 1): 2.3, (0, 1, 0): 1.8, (0, 0, -1): 0.7, (0, -1, 0): 0.7}
"""The log-odds in favour of a direction near one that scanners call up."""
_DECLARED = 2.5
"""More, for the one that the file's format prescribes."""
_NEAR = np.cos(np.radians(25))
_CERTAIN = 0.8

_UNIT_WEIGHTS = {"m": 0.6, "mm": 0.3, "cm": 0.3, "ft": 0.12, "in": 0.12}
"""Feet and inches are rare, and a scan with no scale often measures as if it were in one of them."""
_NO_SCALE = 0.055
"""Against those, for each unit of the scale's logarithm. Metres win to about three standard deviations, feet to two."""
_UNFAMILIAR_HEIGHT, _UNFAMILIAR_SPREAD = 3.0, 0.55
"""The log-normal height of a place that is like no room which the prior knows: a hall, a rack, a corner."""
_UNFAMILIAR_FOR_UP = 0.1
"""Such a place counts for less there: the prior ranks its sides well even where it cannot size it."""
_SCALE_ERRORS = ((0.85, 0.025), (0.15, 0.14))
"""Shares and spreads. The prior is too sure of rooms whose furniture is unusual."""
_FURNITURE_ERROR = 0.06
_FURNITURE_DOUBT = 0.003
"""The furniture may be misnamed, or a child's."""
_NEAR_ENOUGH = np.log(1.15)
"""An estimate so near a standard unit is that unit."""
_WORTH_TRYING = np.log(2.1)
_TOLERANCE = np.log(1.25)
_LEAST_WITHIN = 0.5
"""The probability of being within that tolerance, below which no scale is estimated."""
_SCALE_STEP = 0.02
"""Of an estimate's logarithm, so that a slightly different scan gets the same."""


@dataclass(frozen=True)
class Sizes:
    """How likely a room that stands on one side is to be each of `HEIGHTS`."""

    room: Standing
    familiar: Floats
    """As a room of a known kind."""
    likelihood: Floats
    """As that, or as some other place."""

    @classmethod
    def of(cls, room: Standing, prior: RoomPrior, unfamiliar: float = 1) -> Self:
        errors = sum(share * _blur(spread) for share, spread in _SCALE_ERRORS)
        familiar = errors @ prior.odds(Profile.of(room))
        other = _bell(_LOGS, np.log(_UNFAMILIAR_HEIGHT), _UNFAMILIAR_SPREAD) / len(SIDES)
        return cls(room, familiar, familiar + unfamiliar * other)

    def at(self, metres_per_unit: float) -> float:
        """The density over the logarithm of the scale."""
        height = self.room.headroom * metres_per_unit
        return float(np.interp(height, HEIGHTS, self.likelihood, left=1e-12, right=1e-12) / HEIGHT_STEP)

    def evidence(self, metres_per_unit: float | None) -> float:
        """For this side, in the given unit or else in any."""
        return self.at(metres_per_unit) if metres_per_unit else sum(self._by_unit().values()) + self._with_no_scale()

    def first_guess(self) -> float:
        """The metres in a unit at which to look for furniture: a unit that fits, or metres if they are near."""
        if (unit := self._unit()) is not None:
            return unit
        best = self._estimate()[0]
        return 1.0 if abs(np.log(best)) < _WORTH_TRYING else best

    def with_furniture(self, table: ObjectTable, metres_per_unit: float) -> Self:
        """With what the objects say, which were found or brought in at this scale."""
        fit = furniture_fit(table, HEIGHTS / (self.room.headroom * metres_per_unit))
        weights = _blur(_FURNITURE_ERROR) @ np.exp(fit - fit.max())
        weights = weights / weights.max() + _FURNITURE_DOUBT
        return replace(self, familiar=self.familiar * weights, likelihood=self.likelihood * weights)

    def scale(self) -> tuple[float, ScaleSource]:
        """The metres in a unit: exactly a standard one where that fits, and else what the furniture says."""
        if (unit := self._unit()) is not None:
            return unit, "recognised"
        estimate, within = self._estimate()
        if not within > _LEAST_WITHIN:
            length, width = sorted((self.room.high - self.room.low)[:2], reverse=True)
            raise InvalidInput(
                f"The scan's scale cannot be told: it is {in_figures(length)} by {in_figures(width)} "
                f"and {in_figures(self.room.height)} high, and has too little furniture to size it by. "
                "Give `units`: m, cm, mm, ft, in, or the metres in one unit.",
                code="units_unclear",
            )
        return estimate, "estimated"

    def _unit(self) -> float | None:
        by_unit = self._by_unit()
        name = max(by_unit, key=lambda name: by_unit[name])
        is_near = abs(np.log(self._estimate()[0] / METRES_PER_UNIT[name])) < _NEAR_ENOUGH
        return METRES_PER_UNIT[name] if is_near or by_unit[name] > self.evidence(None) / 2 else None

    def _estimate(self) -> tuple[float, float]:
        """The likeliest metres in a unit, and the probability that it is a known kind of room of about that size."""
        best = (_blur(_TOLERANCE / 2) @ self.likelihood).argmax()
        is_near = np.abs(_LOGS - _LOGS[best]) <= _TOLERANCE
        mean = np.average(_LOGS, weights=self.likelihood * is_near) - np.log(self.room.headroom)
        return float(np.exp(np.rint(mean / _SCALE_STEP) * _SCALE_STEP)), self.familiar @ is_near / self.likelihood.sum()

    def _by_unit(self) -> dict[str, float]:
        return {name: weight * self.at(METRES_PER_UNIT[name]) for name, weight in _UNIT_WEIGHTS.items()}

    def _with_no_scale(self) -> float:
        return _NO_SCALE * float(self.likelihood.sum())


def find_up(
    room: Standing, axes: Floats, prior: RoomPrior, metres_per_unit: float | None, declared_up: Vector | None
) -> Floats:
    """Up, in the caller's frame, of a room that is surveyed along the rows of `axes`."""
    ups = SIDES[:, 2] @ axes
    sizes = [Sizes.of(room.turned(side), prior, _UNFAMILIAR_FOR_UP) for side in SIDES]
    scores = np.log([each.evidence(metres_per_unit) for each in sizes])
    scores += (ups @ np.array(list(_CUSTOM)).T > _NEAR) @ list(_CUSTOM.values())
    if declared_up is not None:
        scores += _DECLARED * (ups @ declared_up > _NEAR)
    if not 1 / np.exp(scores - scores.max()).sum() > _CERTAIN:
        raise InvalidInput(
            "Which way is up cannot be told from the scan: it may be an empty room, part of one, or no room. "
            "Give `up`: x, y, z, -x, -y, -z or a vector.",
            code="up_unclear",
        )
    return np.asarray(ups[scores.argmax()])


@cache
def _blur(spread: float) -> Floats:
    """The matrix that spreads each of `HEIGHTS` over its neighbours."""
    return _bell(_LOGS[:, None], _LOGS, spread)


def _bell(values: Floats, mean: Floats | float, spread: float) -> Floats:
    """A normal density, as the probability of each step of `HEIGHTS`."""
    return np.asarray(np.exp(-0.5 * ((values - mean) / spread) ** 2) * HEIGHT_STEP / (spread * np.sqrt(2 * np.pi)))
