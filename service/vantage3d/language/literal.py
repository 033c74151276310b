"""How two names are alike on their face. It holds for words that no network has met."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from vantage3d.geometry.arrays import Floats
from vantage3d.language.lexicon import MEANING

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


def literal_features(
    asked: Sequence[str], asked_vectors: Floats, labels: Sequence[str], label_vectors: Floats
) -> Floats:
    """`(len(asked), len(labels), LITERAL_FEATURES)`. The vectors are the lexicon's, of those names."""
    numbers: dict[str, int] = {}
    wholes, heads, counts, bags = [], [], [], []
    for name in (*asked, *labels):
        words = stems(name)
        wholes.append(numbers.setdefault("".join(words), len(numbers)))
        heads.append(numbers.setdefault(words[-1], len(numbers)))
        bags.append([numbers.setdefault(word, len(numbers)) for word in set(words)])
        counts.append(len(bags[-1]))
    has_word = np.zeros((len(bags), len(numbers)), dtype=np.float32)
    has_word[np.repeat(np.arange(len(bags)), counts), [number for bag in bags for number in bag]] = 1
    split = len(asked)
    shared = has_word[:split] @ has_word[split:].T
    is_equal = np.equal.outer(wholes[:split], wholes[split:])
    same_head = np.equal.outer(heads[:split], heads[split:]) & ~is_equal
    other_head = ~same_head & ~is_equal
    label_has_all = shared == np.array(counts[:split])[:, None]
    asked_has_all = shared == np.array(counts[split:])
    meaning = asked_vectors[:, :MEANING] @ label_vectors[:, :MEANING].T
    spelling = asked_vectors[:, MEANING:] @ label_vectors[:, MEANING:].T
    features = [
        is_equal,
        same_head & label_has_all,
        same_head & asked_has_all,
        same_head & ~label_has_all & ~asked_has_all,
        other_head & label_has_all,
        other_head & asked_has_all,
        meaning,
        np.maximum(2 * meaning - 1, 0),
        np.maximum(4 * spelling - 2.2, 0),
        np.maximum(6 * spelling - 4.5, 0),
        np.ones_like(shared),
    ]
    return np.stack(features, axis=-1, dtype=np.float32)
