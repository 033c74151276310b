"""Short true descriptions, cut from people's long ones: "brown chair next to the desk"."""

import re
from dataclasses import replace

from vantage3d_training.data.utterances import LinkedPhrase, Utterance

_PRONOUN = re.compile(r"(?:it|its|this|that|they|these|there|which|the object|this object|one)$", re.IGNORECASE)
_PREDICATE = re.compile(
    r" (?:is |are |sits |'s )?(?:also |located |placed |sitting |positioned |situated )?"
    r"((?:on|in|under|above|below|near|next|to|by|beside|between|behind|at|against|close\w*|right|left|with)\b[^.,;]*)"
)
_SECOND_CLAUSE = re.compile(r" (?:and (?:is|it|has|to|on|in)|it is|which|that|while|there)\b")


def clauses_of(said: Utterance) -> list[Utterance]:
    """The target's name with each thing that is said of where it is. Other objects may fit one as well."""
    own = [phrase for phrase in said.phrases if phrase.rows == (said.target,)]
    name = next((text for phrase in own if not _PRONOUN.match(text := _text(said, phrase))), None)
    predicates = [match[1] for phrase in own if (match := _PREDICATE.match(said.text, phrase.end))]
    texts = [f"{name} {_SECOND_CLAUSE.split(predicate)[0].strip()}" for predicate in predicates if name]
    return [replace(said, text=text, phrases=()) for text in dict.fromkeys(texts)]


def _text(said: Utterance, phrase: LinkedPhrase) -> str:
    return said.text[phrase.start : phrase.end]
