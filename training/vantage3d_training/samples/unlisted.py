"""How often people truly speak of a thing that their room's labels lack: often of a headboard, seldom of a piano."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from vantage3d.grounding.evidence import USUALLY_UNLISTED
from vantage3d.grounding.resolution.index import noun_of, tokens_of
from vantage3d.language.linker import Linker, link
from vantage3d.language.literal import stem
from vantage3d.language.words import split_words
from vantage3d_training.data.utterances import Utterance

_LEAST_ROOMS = 2
_PRIOR_ROOMS = 2
_LINKED = 0.25
_WORDS_AT_ONCE = 256


def unlisted_shares(utterances: Sequence[Utterance], linker: Linker) -> dict[str, float]:
    """By a word's stem: of the scans about which it was said, the share with no label for it."""
    scans = {said.scan.scan_id: said.scan for said in utterances}
    said_of = {(word, said.scan.scan_id) for said in utterances for word in split_words(said.text) if word.isalpha()}
    words = sorted({word for word, _ in said_of})
    labels = sorted({name for scan in scans.values() for name in scan.names})
    named = {}
    for start in range(0, len(words), _WORDS_AT_ONCE):
        some = words[start : start + _WORDS_AT_ONCE]
        links = link(linker.names(some), linker.names(list(map(noun_of, labels))))[:, 0]
        for word, row in zip(some, links > _LINKED, strict=True):
            named[word] = {labels[at] for at in np.flatnonzero(row)}
    tokens = {scan_id: frozenset().union(*map(tokens_of, scan.names)) for scan_id, scan in scans.items()}
    uses = Counter(stem(word) for word, _ in said_of)
    misses = Counter(
        stem(word)
        for word, scan_id in said_of
        if named[word].isdisjoint(scans[scan_id].names) and stem(word) not in tokens[scan_id]
    )
    return {
        word: round((misses[word] + _PRIOR_ROOMS * USUALLY_UNLISTED) / (count + _PRIOR_ROOMS), 2)
        for word, count in sorted(uses.items())
        if count >= _LEAST_ROOMS
    }
