"""What the reader is taught about one sentence: everything where it was generated, and a part where people wrote it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from vantage3d.language.parse import FORMS, NUMBERS, ROLES, SPANS
from vantage3d.language.tokens import Word
from vantage3d_training.data.commands import Command
from vantage3d_training.data.utterances import Utterance
from vantage3d_training.synthesis.requests.knowledge import plural, read_knowledge
from vantage3d_training.synthesis.requests.phrasebook import Phrasebook
from vantage3d_training.synthesis.requests.wording import Sentence

Array = TypeVar("Array")

_PRONOUN_LIST = """it its itself they them their this that these those there here which one ones he she"""
_PRONOUNS = frozenset(_PRONOUN_LIST.split())
_NOT_A_THING = [SPANS.index(span) for span in ("outside", "value", "inside_value")]
_A_THING = [SPANS.index(span) for span in ("thing", "inside_thing")]
_LONGEST_NAME = 3


@dataclass(frozen=True)
class Tags(Generic[Array]):
    """Each field marks the choices that are right. A row with no mark teaches nothing."""

    spans: Annotated[Array, "words spans"]
    target: Annotated[Array, "words"]
    roles: Annotated[Array, "words roles"]
    forms: Annotated[Array, "words forms"]
    numbers: Annotated[Array, "words numbers"]
    relations: Annotated[Array, "words relations"]
    parents: Annotated[Array, "words words"]
    needs: Annotated[Array, "needs"]
    sentence: Annotated[Array, "pair"]
    has_sentence: Annotated[Array, "pair"]


class Tagger:
    def __init__(self, book: Phrasebook) -> None:
        self._relations = {name: index for index, name in enumerate(book.relations)}
        self._knowledge = read_knowledge()

    def generated(self, sentence: Sentence, words: Sequence[Word]) -> Tags[NDArray[Any]]:
        tags = self._blank(len(words), sentence.is_request, sentence.is_exact)
        places = {phrase: _within(words, phrase.start, phrase.end) for phrase in sentence.phrases}
        spans = np.zeros(len(words), dtype=int)
        for phrase, rows in places.items():
            mention = phrase.mention
            spans[rows] = SPANS.index("inside_thing" if mention else "inside_value")
            spans[rows[:1]] = SPANS.index("thing" if mention else "value")
            tags.relations[rows, self._relations[phrase.relation]] = True
            if phrase.parent in places:
                tags.parents[np.ix_(rows, places[phrase.parent])] = True
            if mention is None:
                continue
            tags.target[rows] = mention.role == "target"
            tags.roles[rows, ROLES.index(mention.role)] = True
            tags.forms[rows, FORMS.index(mention.form)] = True
            tags.numbers[rows, NUMBERS.index(mention.number)] = True
            if mention.needs is not None:
                tags.needs[:] = mention.needs > 0
        tags.spans[np.arange(len(words)), spans] = True
        return tags

    def described(self, said: Utterance, words: Sequence[Word]) -> Tags[NDArray[Any]] | None:
        """By the phrases that people linked, or else by the names of the room's objects. `None` with no target."""
        assert said.target is not None
        tags = self._blank(len(words), True, False)
        if said.phrases:
            for index, word in enumerate(words):
                if word.text in _PRONOUNS or self._knowledge.noun_of(word.text) is None:
                    tags.spans[index, _NOT_A_THING] = word.text not in ("one", "ones")
            for phrase in said.phrases:
                rows = [row for row in _within(words, phrase.start, phrase.end) if words[row].text not in _PRONOUNS]
                roles = ["target"] * (said.target in phrase.rows) + ["landmark"] * (phrase.rows != (said.target,))
                tags.spans[rows] = False
                self._mark_thing(tags, rows[-1:], roles)
        else:
            own = _occurrences(words, self._names_of(said.scan.names[said.target]))
            for rows in _occurrences(words, {form for name in said.scan.names for form in (name, plural(name))}):
                if not any(row in other for other in own for row in rows):
                    self._mark_thing(tags, rows, ["landmark"])
            for rows in own:
                self._mark_thing(tags, rows, ["target"] + ["landmark", "excluded"] * (len(own) > 1))
        return tags if tags.target.any() else None

    def commanded(self, command: Command, words: Sequence[Word]) -> Tags[NDArray[Any]] | None:
        tags = self._blank(len(words), True, None)
        given = command.target.lower().split()
        names = [" ".join(given[start:end]) for end in range(len(given), 0, -1) for start in range(end)]
        noun = min(
            (name for name in names if self._knowledge.noun_of(name)), key=command.target.lower().find, default=""
        )
        found = _occurrences(words, {noun, plural(noun)}) if noun else []
        if len(found) != 1:
            return None
        self._mark_thing(tags, found[0], ["target"], is_one=False)
        return tags

    def _names_of(self, label: str) -> set[str]:
        noun = self._knowledge.noun_of(label)
        names = {label, label.split()[-1], *((*noun.names, *noun.broader[:1]) if noun else ())}
        return names | set(map(plural, names)) | {name.removesuffix("s") for name in names}

    def _mark_thing(self, tags: Tags[NDArray[Any]], rows: list[int], roles: Iterable[str], is_one: bool = True) -> None:
        indices = [index for index, role in enumerate(ROLES) if role in roles]
        for row in rows:
            tags.spans[row, _A_THING] = True
            tags.roles[row, indices] = True
            if "target" in roles:
                tags.target[row] = True
                tags.numbers[row, NUMBERS.index("one")] = is_one

    def _blank(self, count: int, is_request: bool, is_exact: bool | None) -> Tags[NDArray[Any]]:
        def marks(*shape: int) -> NDArray[np.bool_]:
            return np.zeros(shape, dtype=bool)

        return Tags[NDArray[Any]](
            spans=marks(count, len(SPANS)),
            target=marks(count),
            roles=marks(count, len(ROLES)),
            forms=marks(count, len(FORMS)),
            numbers=marks(count, len(NUMBERS)),
            relations=marks(count, len(self._relations)),
            parents=marks(count, count),
            needs=marks(len(self._knowledge.needs)),
            sentence=np.array([is_request, bool(is_exact)]),
            has_sentence=np.array([True, is_exact is not None]),
        )


def _within(words: Sequence[Word], start: int, end: int) -> list[int]:
    return [index for index, word in enumerate(words) if word.start < end and word.end > start]


def _occurrences(words: Sequence[Word], names: Collection[str]) -> list[list[int]]:
    """The longest first, and none overlapping."""
    texts = [word.text for word in words]
    found = []
    start = 0
    while start < len(texts):
        lengths = range(min(_LONGEST_NAME, len(texts) - start), 0, -1)
        length = next((length for length in lengths if " ".join(texts[start : start + length]) in names), 0)
        if length:
            found.append(list(range(start, start + length)))
        start += length or 1
    return found
