"""A sentence as the reader takes it: words with their places in it, and each word's pieces."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from vantage3d.geometry.arrays import trues
from vantage3d.language.quantities import Measure, find_measures

Array = TypeVar("Array")

MAX_PIECES = 512

_WORD = re.compile(r"[^\W_]+|([^\w\s])[^\w\s]*")
"""A run of marks counts as its first."""
_STAND_INS = {"length": "metres", "area": "acres", "volume": "gallons"}
_MOST_PIECES_OF_A_WORD = 6


class Word(NamedTuple):
    text: str
    """Lower case."""
    start: int
    end: int
    measure: Measure | None = None


@dataclass(frozen=True)
class ReaderInputs(Generic[Array]):
    """One sentence, with each field's axes. A batch has one axis more, and zeros pad it."""

    pieces: Annotated[Array, "pieces"]
    piece_mask: Annotated[Array, "pieces"]
    first_pieces: Annotated[Array, "words"]
    """Where each word begins among the pieces."""
    word_mask: Annotated[Array, "words"]


def split_sentence(text: str) -> list[Word]:
    """A measure is one word, which says only whether it is a length, an area or a volume."""
    words: list[Word] = []
    done = 0
    for measure in find_measures(text):
        words += _plain_words(text, done, measure.start)
        words.append(Word(_STAND_INS[measure.dimension], measure.start, measure.end, measure))
        done = measure.end
    return words + _plain_words(text, done, len(text))


def _plain_words(text: str, start: int, end: int) -> list[Word]:
    return [
        Word(unicodedata.normalize("NFKC", match[1] or match[0]).lower().replace("\u2019", "'"), *match.span())
        for match in _WORD.finditer(text, start, end)
    ]


class PieceTokenizer:
    """WordPiece, a word at a time."""

    def __init__(self, tokenizer: bytes) -> None:
        self._tokenizer = Tokenizer.from_buffer(tokenizer)
        numbers: dict[str, int] = self._tokenizer.get_vocab()
        self._first, self._last, self.unknown = (numbers[mark] for mark in ("[CLS]", "[SEP]", "[UNK]"))
        self._pieces = lru_cache(maxsize=30_000)(self._split)

    def __call__(self, words: list[Word]) -> ReaderInputs[NDArray[Any]]:
        most = min(_MOST_PIECES_OF_A_WORD, max(1, (MAX_PIECES - 2) // len(words)))
        pieces = [self._first]
        firsts = []
        for word in words:
            firsts.append(len(pieces))
            pieces += self._pieces(word.text)[:most]
        pieces.append(self._last)
        return ReaderInputs(
            pieces=np.array(pieces, dtype=np.int64),
            piece_mask=trues(len(pieces)),
            first_pieces=np.array(firsts, dtype=np.int64),
            word_mask=trues(len(words)),
        )

    def _split(self, word: str) -> list[int]:
        return list(self._tokenizer.encode(word, add_special_tokens=False).ids) or [self.unknown]
