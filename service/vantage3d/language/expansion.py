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
_PHRASE = re.compile(r"\b(?:" + "|".join(sorted(_GROUP_OF, key=len, reverse=True)) + r")\b", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True)
class Expansion:
    texts: Texts
    source: ExpandedBy


def expand(utterance: str) -> Texts:
    """Four texts that name the same object."""
    turned = opposite(utterance)
    if turned is None:
        return utterance, _rephrase(utterance, 1), _rephrase(utterance, 2), _rephrase(utterance, 3)
    return utterance, _rephrase(utterance, 1), turned, _rephrase(turned, 1)


def _rephrase(text: str, step: int) -> str:
    def replace(match: re.Match[str]) -> str:
        phrase = match[0].lower()
        group = _GROUP_OF[phrase]
        return group[(group.index(phrase) + step) % len(group)]

    return _PHRASE.sub(replace, single_spaced(text))
