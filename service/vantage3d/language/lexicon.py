"""Words and names as vectors: what they mean, and how they are spelled."""

import io
import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Self

import numpy as np
from tokenizers import Tokenizer

from vantage3d.geometry.arrays import Floats
from vantage3d.inference.store import Entry

MEANING = 256
SPELLING = 128
WIDTH = MEANING + SPELLING
MODIFIER_WEIGHT = 0.75
"""A word of a name weighs this much of the next one: a "table lamp" is more lamp than table."""

TOKENIZER_FILE = "tokenizer.json"
MEANINGS_FILE = "meanings.npy"


class Lexicon:
    """A vector has two halves of unit length. Meaning brings "sofa" to "couch"; spelling brings "cuoch" to it."""

    def __init__(self, tokenizer: bytes, meanings: bytes) -> None:
        self._tokenizer = Tokenizer.from_buffer(tokenizer)
        self._meanings = np.load(io.BytesIO(meanings))
        self._word = lru_cache(maxsize=30_000)(self._embed_word)
        self._name = lru_cache(maxsize=5_000)(self._embed_name)

    @classmethod
    def open(cls, entry: Entry) -> Self:
        return cls(entry.read(TOKENIZER_FILE), entry.read(MEANINGS_FILE))

    def words(self, words: Sequence[str]) -> Floats:
        """`(len(words), WIDTH)`"""
        return _as_rows(map(self._word, words))

    def names(self, names: Sequence[str]) -> Floats:
        """`(len(names), WIDTH)` for plain names of one or more words."""
        return _as_rows(map(self._name, names))

    def _embed_word(self, word: str) -> bytes:
        pieces = self._tokenizer.encode(word, add_special_tokens=False).ids or [0]
        meaning = _unit(_unit(self._meanings[pieces].astype(np.float32)).sum(axis=0))
        # The pieces of an unknown word say little of it, and its shorter vector tells a model so.
        return np.concatenate([meaning if len(pieces) == 1 else meaning / 2, _spelling(word)]).tobytes()

    def _embed_name(self, name: str) -> bytes:
        words = self.words(name.split())
        total = MODIFIER_WEIGHT ** np.arange(len(words), dtype=np.float32)[::-1] @ words
        return np.concatenate([_unit(total[:MEANING]), _unit(total[MEANING:])]).tobytes()


def _as_rows(vectors: Iterable[bytes]) -> Floats:
    """Bytes join several times faster than arrays stack."""
    return np.frombuffer(bytearray().join(vectors), np.float32).reshape(-1, WIDTH)


def _spelling(word: str) -> Floats:
    """The word's letters, pairs and triples of letters, hashed."""
    marked = f"<{word}>"
    grams = [*word, *(marked[at : at + size] for size in (2, 3) for at in range(len(marked) - size + 1))]
    vector = np.zeros(SPELLING, dtype=np.float32)
    for gram in grams:
        code = zlib.crc32(gram.encode()) * 2654435761 >> 16
        vector[code % SPELLING] += 1 if code // SPELLING % 2 else -1
    return _unit(vector)


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors))[..., None], 1e-6))
