"""The reader's tags, and how they become a tree."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Annotated, Any, Generic, TypeVar

from numpy.typing import NDArray

from vantage3d.geometry.arrays import Floats, greatest
from vantage3d.language.parse import (
    ARGUMENT,
    FORMS,
    NO_RELATION,
    NUMBERS,
    ROLES,
    SPANS,
    Constraint,
    Mention,
    Parse,
    Value,
)
from vantage3d.language.quantities import whole_number
from vantage3d.language.tokens import Word

Array = TypeVar("Array")

_LIKELY = 0.12
"""A target that is less likely is left out."""
_PERHAPS_A_LANDMARK = 0.2
_POSSIBLE = 0.08
_MOST_RESCALING = 2
"""What is left of the relations' probability goes to those that are possible, up to this factor."""
_MOST_PHRASES = 48
_LEAD_WORDS = 2


@dataclass(frozen=True)
class ReaderOutputs(Generic[Array]):
    """Probabilities, but for `sentence`."""

    spans: Annotated[Array, "words spans"]
    target: Annotated[Array, "words"]
    """Over the words: that each is part of the target's name."""
    roles: Annotated[Array, "words roles"]
    forms: Annotated[Array, "words forms"]
    numbers: Annotated[Array, "words numbers"]
    relations: Annotated[Array, "words relations"]
    """What a phrase says of its parent."""
    parents: Annotated[Array, "words words"]
    needs: Annotated[Array, "needs"]
    """Of the target, if it is a need."""
    sentence: Annotated[Array, "pair"]
    """The logits of being a request, and an exact one."""


@dataclass(eq=False)
class _Phrase:
    """Words that name a thing, give a value, or state a relation by themselves."""

    first: int
    last: int
    is_thing: bool
    constraint: Constraint | None = None
    """What it says of its parent."""

    @property
    def words(self) -> slice:
        return slice(self.first, self.last + 1)


class TreeBuilder:
    """Builds one sentence's tree. `traits` are the relations that have no landmark and no value."""

    def __init__(
        self, words: list[Word], tags: ReaderOutputs[NDArray[Any]], relations: Sequence[str], traits: Collection[str]
    ) -> None:
        self._words = words
        self._tags = tags
        self._relations = relations
        self._traits = traits
        self._roles: dict[_Phrase, list[float]] = {}
        self._sureness = 1.0
        self._mentions: dict[_Phrase, Mention] = {}

    def parse(self) -> Parse:
        tags = self._tags
        phrases = self._phrases()
        self._roles = {phrase: tags.roles[phrase.last].tolist() for phrase in phrases if phrase.is_thing}
        pointer = tags.target.tolist()
        shares = {phrase: sum(pointer[phrase.words]) for phrase in phrases if phrase.is_thing}
        main = max(shares, key=lambda each: shares[each] * (self._roles[each][ROLES.index("target")] + 0.05))
        self._mentions = {phrase: self._mention(phrase, phrase is main) for phrase in shares}
        target = self._mentions[main]
        target.needs = tags.needs * tags.forms[main.last, FORMS.index("need")]
        others = [(self._mentions[each], share) for each, share in shares.items() if each is not main]
        parse = Parse(
            target,
            list(self._mentions.values()),
            other_targets=[(mention, share) for mention, share in others if share > _LIKELY],
            request_logit=float(tags.sentence[0]),
            exactness_logit=float(tags.sentence[1]),
            number_probabilities=tuple(tags.numbers[main.last].tolist()),
        )
        self._drop_alternatives(main)
        self._attach(phrases, main, parse)
        _join_targets(parse)
        elsewhere = sum(share for mention, share in parse.other_targets if mention.role != "target")
        parse.doubt = max(1 - self._sureness, elsewhere)
        return parse

    def _phrases(self) -> list[_Phrase]:
        """The likeliest word of the target's name is in a thing's phrase, however it is tagged."""
        count = len(self._words)
        spans = [SPANS[index] for index in self._tags.spans[:count].argmax(axis=1).tolist()]
        pointed = int(self._tags.target[:count].argmax())
        if not spans[pointed].endswith("thing"):
            spans[pointed] = "inside_thing"
        phrases: list[_Phrase] = []
        for index, span in enumerate(spans):
            if span == "outside":
                continue
            is_thing = span.endswith("thing")
            is_next = bool(phrases) and (phrases[-1].last, phrases[-1].is_thing) == (index - 1, is_thing)
            if is_next and span.startswith("inside"):
                phrases[-1].last = index
            else:
                phrases.append(_Phrase(index, index, is_thing))
        return [each for at, each in enumerate(phrases) if at < _MOST_PHRASES or each.first <= pointed <= each.last]

    def _mention(self, phrase: _Phrase, is_main: bool) -> Mention:
        tags = self._tags
        roles = self._roles[phrase]
        sureness = max(roles)
        if not is_main:
            self._sureness = min(self._sureness, sureness)
        form = FORMS[int(tags.forms[phrase.last].argmax())]
        words = self._words[phrase.words]
        measures = [word.measure for word in words[:-1] if word.measure and form == "name"]  # "a 2 litre bottle"
        return Mention(
            name=_text([word for word in words if word.measure not in measures]),
            constraints=[Constraint({f"{each.dimension}_about": 1}, value=Value("", each.amount)) for each in measures],
            role="target" if is_main else "aside" if form == "need" else ROLES[roles.index(sureness)],
            sureness=sureness,
            form=form,
            number=NUMBERS[int(tags.numbers[phrase.last].argmax())],
            start=self._words[phrase.first].start,
            end=self._words[phrase.last].end,
            lead=tuple(word.text for word in self._words[max(0, phrase.first - _LEAD_WORDS) : phrase.first]),
        )

    def _drop_alternatives(self, main: _Phrase) -> None:
        """The reader takes a choice for a list. In "the apple, the pear or the plum", only one is wanted.

        What an "and" has joined stays wanted, whatever choice follows.
        """
        seconds = {phrase for phrase, mention in self._mentions.items() if mention.role == "second_target"}
        unsettled = set(islice(self._mentions, 1))
        after = next(reversed(self._mentions)).last + 3  # past ", or", where it has left the last choice untagged
        for before, phrase in pairwise([*self._mentions, _Phrase(after, after, is_thing=False)]):
            joined_by = {word.text for word in self._words[before.last + 1 : phrase.first]}
            unsettled = set() if "and" in joined_by else unsettled | {phrase}
            if "or" in joined_by and {before, phrase} & {main, *seconds}:
                for second in unsettled & seconds:
                    self._mentions[second].role = "aside"

    def _attach(self, phrases: list[_Phrase], main: _Phrase, parse: Parse) -> None:
        """Hang each phrase on its parent. Things come first, and the rest backwards, to join their noun's span."""
        arguments = []
        for phrase in [*self._mentions, *(each for each in reversed(phrases) if not each.is_thing)]:
            mention = self._mentions.get(phrase)
            is_modifier = mention is None or mention.role == "landmark"
            weight = 1.0 if is_modifier else self._roles[phrase][ROLES.index("landmark")]
            parent = self._parent(phrase, is_modifier) or main
            relations = self._likely_relations(phrase, is_modifier)
            if mention and mention.form == "anaphor" and parent is not phrase:
                mention.antecedent = self._mentions[parent]
            if mention and mention.role == "destination" and relations:
                parse.destination_relation = max(relations, key=relations.__getitem__)
            if not relations or phrase is main or weight < _PERHAPS_A_LANDMARK:
                continue
            relations = {relation: weight * probability for relation, probability in relations.items()}
            constraint = Constraint(relations, [mention] if mention else [], None if mention else self._value(phrase))
            phrase.constraint = constraint
            if constraint.relation == ARGUMENT:
                arguments.append((constraint, parent))
            elif constraint.relation.startswith("view_"):
                parse.views.append(constraint)
            else:
                self._add(constraint, phrase, self._mentions[parent])
        for argument, parent in arguments:
            if parent.constraint is not None:
                parent.constraint.landmarks += argument.landmarks
                parent.constraint.value = parent.constraint.value or argument.value

    def _add(self, constraint: Constraint, phrase: _Phrase, parent: Mention) -> None:
        """A trait may be stated on both sides of its noun, as in "the nearest chair to me". The surer half counts."""
        following = self._words[phrase.last + 1 : phrase.last + 2]
        if not phrase.is_thing and following and following[0].start == parent.start:
            parent.start = self._words[phrase.first].start
        if constraint.relation in self._traits:
            for other in parent.constraints:
                if not other.landmarks and other.relations.keys() & constraint.relations.keys():
                    other.relations = max(other.relations, constraint.relations, key=lambda each: max(each.values()))
                    return
        parent.constraints.append(constraint)

    def _parent(self, phrase: _Phrase, is_modifier: bool) -> _Phrase | None:
        pointer = _summed(self._tags.parents, phrase).tolist()
        shares = {other: sum(pointer[other.words]) for other in self._mentions if other is not phrase}
        if not shares:
            return None
        if is_modifier:
            self._sureness = min(self._sureness, max(shares.values()) / max(sum(shares.values()), 1e-6))
        return max(shares, key=shares.__getitem__)

    def _likely_relations(self, phrase: _Phrase, is_modifier: bool) -> dict[str, float]:
        probabilities = _summed(self._tags.relations, phrase) / (phrase.last + 1 - phrase.first)
        if is_modifier:
            self._sureness = min(self._sureness, greatest(probabilities))
        possible = (probabilities > _POSSIBLE).nonzero()[0].tolist()
        likely = {self._relations[each]: float(probabilities[each]) for each in possible}
        is_none = likely.pop(NO_RELATION, 0)
        scale = min(_MOST_RESCALING, (1 - is_none) / max(sum(likely.values()), 1e-6))
        return {relation: probability * scale for relation, probability in likely.items()}

    def _value(self, phrase: _Phrase) -> Value:
        words = self._words[phrase.words]
        amounts = (word.measure.amount if word.measure else whole_number(word.text) for word in words)
        return Value(_text(words), next((amount for amount in amounts if amount is not None), None))


def _summed(by_word: Floats, phrase: _Phrase) -> Floats:
    total: Floats = by_word[phrase.first] if phrase.first == phrase.last else by_word[phrase.words].sum(axis=0)
    return total


def _text(words: Sequence[Word]) -> str:
    """Lower case, with a space only where the sentence has one."""
    return words[0].text + "".join(" " * (word.start > before.end) + word.text for before, word in pairwise(words))


def _join_targets(parse: Parse) -> None:
    """In "there is a chair; the chair is red; the one by the door", all is said of one thing."""
    target = parse.target
    for mention in parse.with_role("target"):
        if mention is not target:
            target.constraints += mention.constraints
            mention.constraints = []
            if target.form in ("thing", "anaphor") and mention.form == "name":
                target.form = "anaphor"
                target.antecedent = mention
