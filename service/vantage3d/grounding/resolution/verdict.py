"""What one relation says of some candidates."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from scipy.special import expit

from vantage3d.geometry.arrays import Bools, Floats, greatest

Family = Literal["attribute", "fact", "place", "view", "exclusion"]
"""Kinds of evidence, which the decider trusts each in its own way. A fact is a number, a measure, a room, or the
speaker's own place. A view is a side for which the viewpoint had to be guessed."""
FAMILIES: tuple[Family, ...] = get_args(Family)

_STRONG = 0.5
_LOOSER_FOR_A_SET = 3


def above_zero(values: Floats | float, softness: Floats | float) -> Floats:
    """A step that is 0.73 at `softness`, and 0.95 at three times that."""
    return np.asarray(expit(values / softness))


def strong(weights: Floats) -> Bools:
    """Those that count as candidates when things are ranked."""
    return np.asarray(weights >= _STRONG * greatest(weights))


@dataclass(frozen=True)
class Verdict:
    """A relation may be true or false of each candidate by itself, and may also prefer some to others."""

    family: Family
    truth: Floats | float = 1.0
    order: Floats | None = None
    """Lower is better."""
    tolerance: Floats | float = 1.0
    """A difference in `order` that is only just noticed."""
    rank: float | None = None
    """The place in that order that is asked for, from 1; 0.5 for the middle. `None` where it is a mere preference."""

    def weighed(self, weights: Floats, wanted: float) -> tuple[Floats | float, Floats | float]:
        """The truth and the preference for each, among candidates of these weights of which so many are wanted."""
        if self.order is None:
            return self.truth, 1.0
        ranked = sorted(self.order[strong(weights * self.truth)].tolist())
        tolerance = self.tolerance
        if self.rank == 0.5:
            offsets = self.order - np.array(ranked[(len(ranked) - 1) // 2 : len(ranked) // 2 + 1])[:, None]
            return self.truth, _bell(offsets / tolerance).max(axis=0)
        if self.rank is not None and self.rank > 1:
            if self.rank > len(ranked):
                return 0.0, 1.0
            return self.truth, _bell((self.order - ranked[int(self.rank) - 1]) / tolerance)
        if wanted == np.inf and self.rank is not None:  # "the big boxes"
            return self.truth, above_zero((ranked[0] + ranked[-1]) / 2 + tolerance - self.order, tolerance / 4)
        if wanted == np.inf:
            return self.truth, _bell(np.maximum(self.order - ranked[0], 0) / (_LOOSER_FOR_A_SET * tolerance))
        last = ranked[min(int(wanted), len(ranked)) - 1]
        return self.truth, _bell(np.maximum(self.order - last, 0) / tolerance)


def _bell(offsets: Floats) -> Floats:
    """With long tails, so that the second best is still told from the worst."""
    return np.asarray((1 + np.square(offsets) / 3) ** -3)


def compared(amounts: Floats, comparison: str, stated: float, least_error: float = 0.0) -> Verdict:
    """Amounts against a stated one. `(n, k)` amounts are as many ways of measuring; the first is the usual one."""
    ratios = np.log((amounts.reshape(len(amounts), -1) + least_error) / max(stated + least_error, 1e-9) + 1e-9)
    if comparison == "about":
        errors = np.abs(ratios).min(axis=1)
        return Verdict("fact", above_zero(0.35 - errors, 0.06), errors, 0.05)
    margins = ratios[:, 0] if comparison == "over" else -ratios[:, 0]
    return Verdict("fact", above_zero(margins + 0.003, 0.012))
