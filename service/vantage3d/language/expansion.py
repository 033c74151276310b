"""ViewRefer's four texts (its section 3.2), from a phrase dictionary."""

import re
from dataclasses import dataclass
from typing import Literal

from vantage3d.language.views import opposite, single_spaced

ExpandedBy = Literal["dictionary", "llm", "fallback"]

Texts = tuple[str, str, str, str]
"""The utterance, a rephrasing, then two from the opposite view or, where there is none, two more rephrasings."""

_SAME_MEANING = (
    ("closest to", "nearest to", "closest by"),
    ("closer to", "nearer to"),
    ("farthest from", "furthest from", "farthest away from", "furthest away from"),
    ("farther from", "further from"),
    ("far from", "far away from"),
    ("next to", "beside", "adjacent to"),
    ("close to", "near to"),
    ("under", "underneath", "beneath"),
    ("on top of", "atop"),
    ("in between", "between"),
    ("in the middle of", "in the center of", "in the centre of"),
    ("across from", "opposite from"),
    ("to the left of", "on the left side of", "on the left of"),
    ("to the right of", "on the right side of", "on the right of"),
    ("leftmost", "left most"),
    ("rightmost", "right most"),
    ("looking at", "looking toward", "looking towards"),
    ("biggest", "largest"),
    ("bigger", "larger"),
    ("big", "large"),
    ("small", "little"),
    ("choose", "select"),
    ("couch", "sofa"),
    ("refrigerator", "fridge"),
    ("trash can", "garbage can", "waste bin"),
    ("tv", "television"),
    ("gray", "grey"),
)
_GROUP_OF = {phrase: group for group in _SAME_MEANING for phrase in group}
_PHRASE = re.compile(rf"\b(?=\w)({'|'.join(sorted(_GROUP_OF, key=len, reverse=True))})\b", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True)
class Expansion:
    texts: Texts
    source: ExpandedBy


def expand(utterance: str) -> Texts:
    """Four texts that name the same object."""
    turned = opposite(utterance)
    parts = _PHRASE.split(single_spaced(utterance))
    if turned is None:
        return utterance, _rephrased(parts, 1), _rephrased(parts, 2), _rephrased(parts, 3)
    return utterance, _rephrased(parts, 1), turned, _rephrased(_PHRASE.split(turned), 1)


def _rephrased(parts: list[str], step: int) -> str:
    """Every second part is a phrase of the dictionary."""
    parts = parts.copy()
    for at in range(1, len(parts), 2):
        phrase = parts[at].lower()
        group = _GROUP_OF[phrase]
        parts[at] = group[(group.index(phrase) + step) % len(group)]
    return "".join(parts)
