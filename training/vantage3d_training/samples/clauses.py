"""Short true descriptions, cut from people's long ones: "brown chair next to the desk". Others may fit one as well."""

import re
from collections.abc import Iterator

from vantage3d_training.data.utterances import LinkedPhrase, Utterance

_PRONOUN = re.compile(r"(?:it|its|this|that|they|them|these|there|which|(?:the |this )?(?:object|item|one)|another)$")
_ADJECTIVES = re.compile(
    r"\b(?:an?|the|this) ((?:(?!(?:an?|the|is|of|on|to|and|with|other|same|left|right)\b)\w+ ){1,2})$"
)
_PREDICATE = re.compile(
    r" (?:is |are |sits |'s )?(?:also |located |placed |sitting |positioned |situated )?"
    r"((?:on|in|under|above|below|near|next|to|by|beside|between|behind|at|against|close\w*|right|left|with)\b[^.,;]*)"
)
_SECOND_CLAUSE = re.compile(r" (?:and (?:is|it|has|to|on|in)|it is|which|that|while|there)\b")
_CONVERSES = {
    r"(?:to|on) the (?:left|right)(?: side)? of|(?:left|right) of|next to|beside|near|by|close to": "near",
    r"on top of|on|above": "under",
    r"under|underneath|below|beneath": "above",
}


def clauses_of(said: Utterance) -> list[Utterance]:
    """The target's name with each thing that is said of where it is."""
    name = _name(said)
    return [Utterance(said.scan, f"{name} {predicate}", said.target) for _, predicate in _predicates(said) if name]


def converses_of(said: Utterance) -> list[Utterance]:
    """The same about its landmarks. Annotators were shown the target's label, and named the landmarks freely."""
    name = _name(said)
    converses = []
    for start, predicate in _predicates(said) if name else ():
        inside = [each for each in said.phrases if start < each.start < start + len(predicate)]
        if len(inside) != 1 or len(inside[0].rows) != 1 or _PRONOUN.match(landmark := _words(said, inside[0])):
            continue
        for relation, converse in _CONVERSES.items():
            if re.fullmatch(rf"(?:{relation}) (?:an?|the) {re.escape(landmark)}", predicate):
                converses.append(Utterance(said.scan, f"{landmark} {converse} the {name}", inside[0].rows[0]))
    return [each for each in converses if each.target != said.target]


def _own(said: Utterance) -> list[LinkedPhrase]:
    return [phrase for phrase in said.phrases if phrase.rows == (said.target,)]


def _name(said: Utterance) -> str | None:
    return next((words for phrase in _own(said) if not _PRONOUN.match(words := _words(said, phrase))), None)


def _predicates(said: Utterance) -> Iterator[tuple[int, str]]:
    """Each with its place in the text."""
    for phrase in _own(said):
        if match := _PREDICATE.match(said.text, phrase.end):
            yield match.start(1), _SECOND_CLAUSE.split(match[1])[0].strip()


def _words(said: Utterance, phrase: LinkedPhrase) -> str:
    """With the adjectives before it."""
    adjectives = _ADJECTIVES.search(said.text, 0, phrase.start)
    return (adjectives[1] if adjectives else "") + said.text[phrase.start : phrase.end]
