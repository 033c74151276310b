"""How two names are alike on their face. It holds for words that no network has met."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Self

import numpy as np

from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.language.lexicon import MEANING, Lexicon

LITERAL_FEATURES = 11

_ENDINGS = ((r"(?<=..)ies$", "y"), (r"ves$", "f"), (r"(?<=ch|sh|ss)es$|(?<=[xo])es$", ""), (r"(?<=..[^s])s$", ""))


@lru_cache(maxsize=30_000)
def stem(word: str) -> str:
    """The same for a noun and its plural."""
    for ending, replacement in _ENDINGS:
        word, changed = re.subn(ending, replacement, word)
        if changed:
            break
    return re.sub(r"(?<=..)(?:ie|e)$", lambda match: "y" * (match[0] == "ie"), word)


@lru_cache(maxsize=30_000)
def stems(name: str) -> tuple[str, ...]:
    """With its head last: "bottle of water" is as "water bottle"."""
    head, _, rest = name.partition(" of ")
    return tuple(map(stem, f"{rest} {head}".split()))


@dataclass(frozen=True)
class Faces:
    """What some names look like. Words and wholes are held as their hashes."""

    wholes: Ints
    heads: Ints
    words: Ints
    """Each name's distinct words, one name after another."""
    starts: Ints
    counts: Ints
    vectors: Floats
    """The lexicon's."""

    @classmethod
    def of(cls, names: Sequence[str], lexicon: Lexicon) -> Self:
        stemmed = list(map(stems, names))
        counts = np.array([len(set(each)) for each in stemmed])
        return cls(
            wholes=np.array([hash("".join(each)) for each in stemmed]),
            heads=np.array([hash(each[-1]) for each in stemmed]),
            words=np.array([hash(word) for each in stemmed for word in set(each)]),
            starts=counts.cumsum() - counts,
            counts=counts,
            vectors=lexicon.names(names),
        )


def literal_features(asked: Faces, labels: Faces) -> Floats:
    """`(asked, labels, LITERAL_FEATURES)`"""
    by_word = np.add.reduceat(asked.words[:, None] == labels.words, labels.starts, axis=1, dtype=int)
    shared = np.add.reduceat(by_word, asked.starts)
    is_equal = asked.wholes[:, None] == labels.wholes
    same_head = asked.heads[:, None] == labels.heads
    features = _BY_WORDS[
        8 * is_equal + 4 * same_head + 2 * (shared == asked.counts[:, None]) + (shared == labels.counts)
    ]
    meaning = asked.vectors[:, :MEANING] @ labels.vectors[:, :MEANING].T
    spelling = asked.vectors[:, MEANING:] @ labels.vectors[:, MEANING:].T
    features[..., 6] = meaning
    features[..., 7] = np.maximum(2 * meaning - 1, 0)
    features[..., 8] = np.maximum(4 * spelling - 2.2, 0)
    features[..., 9] = np.maximum(6 * spelling - 4.5, 0)
    return np.asarray(features)


def _by_words(is_equal: bool, same_head: bool, label_has_all: bool, asked_has_all: bool) -> list[bool]:
    """With room for the four features of the vectors, and then a constant."""
    overlaps = [
        *(same_head and each for each in (label_has_all, asked_has_all, not label_has_all and not asked_has_all)),
        *(not same_head and each for each in (label_has_all, asked_has_all)),
    ]
    return [is_equal, *(each and not is_equal for each in overlaps), *[False] * 4, True]


_BY_WORDS = np.array([_by_words(*case) for case in product((False, True), repeat=4)], dtype=np.float32)
