"""Whether boxes that come without points plainly contradict z up and metres.

Labels are often wrong and boxes are often partial, so it takes several objects that agree to refuse a scene.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from vantage3d.errors import InvalidInput, in_figures
from vantage3d.geometry.arrays import Floats

_LONGEST = {
    noun: metres
    for metres, nouns in {
        0.6: "bottle cup mug mouse phone telephone laptop keyboard",
        1.1: "backpack bin can microwave monitor nightstand pillow printer sink stool toilet",
        1.5: "armchair chair ottoman",
        2.4: "bathtub dresser fridge lamp refrigerator television tv",
        3.2: "bed door",
        3.9: "cabinet couch desk sofa table wardrobe",
    }.items()
    for noun in nouns.split()
}
"""A length in metres that few things of each name exceed."""
_SEATS = {"armchair", "chair", "couch", "ottoman", "sofa", "stool", "toilet"}
_STANDING = _SEATS | {
    "bathtub",
    "bed",
    "desk",
    "dresser",
    "floor",
    "fridge",
    "nightstand",
    "refrigerator",
    "rug",
    "table",
    "wardrobe",
}
_LEVEL = {"floor", "rug", "carpet"}
_DIRECTIONS = ("x", "y", "z", "-x", "-y", "-z")


def check_metres(centers: Floats, sizes: Floats, labels: Sequence[str | None]) -> None:
    """Refuse `(n, 3)` sizes that furniture does not have in metres."""
    lengths = sizes.max(axis=1)
    measured = np.sort(lengths[lengths > 0])
    if not len(measured):  # points have no size to judge by
        return
    middling = float(measured[(len(measured) - 1) // 2])
    limits = np.array([_LONGEST.get(_noun(label), np.nan) for label in labels])
    excess = lengths / np.maximum(limits, 2.05)
    furniture, oversized = np.count_nonzero(limits >= 1.5), np.count_nonzero(excess > 1)
    least_span = ((centers + sizes / 2).max(axis=0) - (centers - sizes / 2).min(axis=0)).min()
    # A room in feet is eight high. So is a stairwell in metres, but it holds few things.
    is_cavernous = len(sizes) >= 10 and least_span > (5 if len(sizes) >= 25 else 7.2)
    if (
        not 0.005 < middling < 18
        or np.count_nonzero(excess > 5) > np.count_nonzero(limits > 0) / 2
        or oversized >= max(3, 0.5 * furniture)
        or (is_cavernous and middling > 2.05 and oversized >= 0.25 * furniture)
    ):
        raise InvalidInput(
            f"The boxes do not look like metres: the typical one is {in_figures(middling)} long. "
            "Give `units`: m, cm, mm, ft, in, or the metres in one unit.",
            code="units_unclear",
        )


def check_z_up(centers: Floats, sizes: Floats, rotations: Floats, labels: Sequence[str | None]) -> None:
    """Refuse boxes, in metres and the caller's axes, that float or lean with z up and stand well along another axis."""
    nouns = [_noun(label) for label in labels]
    standing, level = (np.array([noun in group for noun in nouns])[:, None] for group in (_STANDING, _LEVEL))
    reach = np.abs(rotations)
    halves = np.tile((reach @ sizes[:, :, None])[:, :, 0] / 2, 2)
    bottoms = np.hstack([centers, -centers]) - halves
    bottoms -= bottoms.min(axis=0)
    floats = np.where(standing, (bottoms - 0.6) / 0.5, (bottoms - 3) / 1.5).clip(0, 1)
    floats *= (bottoms + 2 * halves).max(axis=0) > 2  # In less height than that, a step or a stage explains it.
    leans = np.tile((reach.max(axis=2) < np.cos(np.radians(10))).sum(axis=0), 2)
    is_on_edge = level & (halves > 0.6) & (halves > 2 * halves.min(axis=1, keepdims=True))
    faults = floats.sum(axis=0) + 2 * is_on_edge.sum(axis=0) + np.where(leans > 0.6 * len(sizes), leans / 2, 0)
    best = int(faults.argmin())
    if faults[2] >= max(1.9, 0.05 * len(sizes)) + 4 * faults[best]:
        raise InvalidInput(
            f"The boxes float or lean if z is up, and would stand with up={_DIRECTIONS[best]}. "
            "Give `up`: x, y, z, -x, -y, -z or a vector.",
            code="up_unclear",
        )


@lru_cache(maxsize=4096)
def _noun(label: str | None) -> str:
    """The last word of `coffee table`, `coffee_table` or `CoffeeTable2`."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", label or "")
    return str(words[-1]).lower() if words else ""
