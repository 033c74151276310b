"""Whether an LLM's rewrite still names the same object.

A rewrite may change the wording around a sentence's things and relations. It may not add, lose or reorder one.
"""

import re

from vantage3d.language.words import MAX_CHARACTERS, MAX_WORDS, split_words

_RELATIONS = {
    "facing": r"fac(?:e|es|ing)|(?:look|star|gaz)(?:s|ing)? (?:at|towards?)",
    "turned": r"(?:your |my )?back (?:is )?(?:turned )?(?:to|towards?)",
    "nearest": r"closest|nearest",
    "nearer": r"closer|nearer",
    "farthest": r"farthest|furthest|most distant",
    "farther": r"farther|further",
    "near": r"next|beside|adjacent|alongside|near|nearby|close|by",
    "under": r"under|underneath|beneath|below",
    "above": r"above|over",
    "on": r"on top|atop",
    "across": r"across|opposite",
    "middle": r"middle|center|centre",
    "left": r"(?:on )?(?:the )?left(?: hand)?(?: side)?",
    "right": r"(?:on )?(?:the )?right(?: hand)?(?: side)?",
    "largest": r"biggest|largest",
    "larger": r"bigger|larger",
    "large": r"big|large",
    "small": r"little|small",
}
_RELATION = re.compile("|".join(rf"\b(?P<{name}>{phrases})\b" for name, phrases in _RELATIONS.items()))
_WORDING = re.compile(
    r"[.,;]|a|an|the|this|that|which|it|its|s|one|is|are|be|there|to|of|from|at|in|with|away|you|re|when|while|as|if"
    r"|please|find|choose|select|pick|identify|locate[ds]?|situated|positioned|placed|found|directly"
)


def is_faithful(rewrite: str, meaning: str) -> bool:
    """Whether `rewrite` says what `meaning` does, and fits the models."""
    fits = len(rewrite) <= MAX_CHARACTERS and len(split_words(rewrite)) <= MAX_WORDS
    return fits and _substance(rewrite) == _substance(meaning) != []


def _substance(text: str) -> list[str]:
    named = _RELATION.sub(lambda match: str(match.lastgroup), " ".join(split_words(text)))
    return [word for word in named.split() if not _WORDING.fullmatch(word)]
