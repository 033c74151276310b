"""Sentences and labels as words."""

import re
import unicodedata
from collections.abc import Set
from functools import lru_cache
from itertools import pairwise

from vantage3d.errors import InvalidInput

MAX_WORDS = 200
MAX_CHARACTERS = 2000

_WORD = re.compile(r"[^\W_]+|[.,;]")
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_LETTERS = re.compile(r"[^\W\d_]+")
_DETERMINERS = frozenset({"the", "a", "an", "this", "my", "your", "our"})


def split_words(text: str) -> list[str]:
    """Lower-case words, and the marks that end a clause."""
    return _WORD.findall(unicodedata.normalize("NFKC", text).lower())


def check_utterance(utterance: str) -> None:
    """Refuse a sentence that a model cannot read whole."""
    if len(utterance) > MAX_CHARACTERS:
        raise InvalidInput(
            f"The utterance has {len(utterance)} characters; the models read {MAX_CHARACTERS}.", "utterance_too_long"
        )
    words = split_words(utterance)
    if not any(word.isalnum() for word in words):
        raise InvalidInput("The utterance has no word in it.", "utterance_empty")
    if len(words) > MAX_WORDS:
        raise InvalidInput(
            f"The utterance has {len(words)} words and marks; the models read {MAX_WORDS}.", "utterance_too_long"
        )


@lru_cache(maxsize=4096)
def plain_name(label: str) -> str:
    """A label as a person would say it: `coffee_table`, `coffeeTable` and `Coffee Table 2` are all `coffee table`."""
    spaced = _CAMEL_HUMP.sub(" ", unicodedata.normalize("NFKC", label))
    return " ".join(_LETTERS.findall(spaced.lower())) or "object"


@lru_cache(maxsize=4096)
def spoken_label(label: str) -> str:
    """The same with its numbers: `StorageBin_7` is `storage bin 7`."""
    return " ".join(word for word in split_words(_CAMEL_HUMP.sub(" ", label)) if word.isalnum()) or "object"


def definite(name: str) -> str:
    """With its article, which a numbered thing such as "bin 7" goes without."""
    return name if name[-1].isdecimal() else f"the {name}"


def shortened_names(names: Set[str], words: list[str]) -> dict[str, str]:
    """Those of a room's names that an utterance calls by their last word: "the table", where none is a plain table."""
    bare = {word for before, word in pairwise(words) if before in _DETERMINERS} - names
    parts = {name: name.split() for name in names if name.rpartition(" ")[2] in bare}
    return {name: last for name, (*others, last) in parts.items() if set(others).isdisjoint(words)}
