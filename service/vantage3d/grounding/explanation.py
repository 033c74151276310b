"""What an answer says of how it understood: its mentions, its rivals' descriptions, and a sentence to speak."""

from typing import NamedTuple

import numpy as np

from vantage3d.geometry.arrays import Ints
from vantage3d.grounding.descriptions import describe
from vantage3d.grounding.resolution.index import SceneIndex, head_noun
from vantage3d.grounding.resolution.pairs import Pairs
from vantage3d.grounding.resolution.resolver import Resolution, Resolved
from vantage3d.grounding.resolution.verdict import strong
from vantage3d.grounding.room import Room
from vantage3d.grounding.status import Outcome
from vantage3d.language.parse import Mention, Role
from vantage3d.language.words import definite, spoken_label
from vantage3d.schemas.answers import MentionRole

_ROLES: dict[Role, MentionRole] = {
    "target": "target",
    "second_target": "target",
    "landmark": "landmark",
    "destination": "destination",
    "excluded": "excluded",
}
_MOST_DESCRIBED = 12
_MOST_SPOKEN = 4
_LINKED = 0.25


class LinkedMention(NamedTuple):
    start: int
    end: int
    role: MentionRole
    rows: list[int]
    """Of the scene's table."""


class Explanation(NamedTuple):
    descriptions: list[str | None]
    mentions: list[LinkedMention]
    message: str


def explain(outcome: Outcome, resolution: Resolution | None, room: Room) -> Explanation:
    descriptions: list[str | None] = [None] * len(outcome.matches)
    sources = room.objects.table.source_rows
    labels = [spoken_label(room.table.labels[row][0][0]) for row in sources[outcome.matches[:_MOST_SPOKEN]].tolist()]
    mentions = []
    if resolution is not None and room.index is not None:
        if outcome.status in ("ambiguous", "needs_viewpoint"):
            described = outcome.matches[:_MOST_DESCRIBED].tolist()
            descriptions[: len(described)] = [describe(room.index, row) for row in described]
        for mention in resolution.parse.mentions if resolution.parse.request_logit > 0 or labels else ():
            if mention.role in _ROLES:
                rows = sources[_meant(mention, outcome, resolution, room.index)]
                mentions.append(
                    LinkedMention(mention.start, mention.end, _ROLES[mention.role], rows[rows >= 0].tolist())
                )
    return Explanation(descriptions, mentions, _message(outcome, resolution, labels, descriptions))


def _meant(mention: Mention, outcome: Outcome, resolution: Resolution, index: SceneIndex) -> Ints:
    """Of several objects that fit one landmark, the one nearest to the answer."""
    if mention.role == "target" and outcome.about is None:
        seconds = [resolution.mentions[each] for each in resolution.parse.with_role("second_target")]
        others = [row for each in seconds for row in _linked(each).tolist() if row != outcome.ranked[0]]
        return np.asarray(outcome.matches[~np.isin(outcome.matches, others)] if others else outcome.matches)
    resolved = resolution.mentions.get(mention, resolution.target)
    rows = _linked(resolved)
    if mention.role == "second_target" and outcome.status == "found":
        return np.asarray(rows[np.isin(rows, outcome.matches)])
    if mention.role == "landmark" and resolved.wanted == 1 and len(rows) > 1:
        pairs = Pairs.of(index.layout, outcome.ranked[:1], rows)
        return np.asarray(rows[np.where(pairs.is_another, pairs.apart, np.inf).argmin(axis=1)])
    return rows


def _linked(resolved: Resolved) -> Ints:
    return resolved.best_first(strong(resolved.fits) & (resolved.holds > _LINKED))


def _message(outcome: Outcome, resolution: Resolution | None, labels: list[str], descriptions: list[str | None]) -> str:
    count = len(outcome.matches)
    if outcome.status == "not_found":
        return "I cannot find that." if resolution is None else _refusal(outcome, resolution)
    kinds = {head_noun(label) for label in labels}
    noun = kinds.pop() if len(kinds) == 1 else "one"
    if outcome.status == "needs_viewpoint":
        return f"Where are you, so that I can tell which {noun} you mean?"
    if outcome.status == "found":
        wants_several = resolution is not None and resolution.parse.target.number != "any"
        if count == 1 or not wants_several:
            return f"I found {definite(labels[0])}."
        are_unlike = len(set(labels)) == count
        return f"I found {_listed(list(map(definite, labels)), 'and')}." if are_unlike else f"I found {count} of them."
    if count == 1:
        return f"Do you mean {descriptions[0] or definite(labels[0])}?"
    if count > _MOST_SPOKEN or None in descriptions:
        return f"Which {noun} do you mean, of the {count} that fit?"
    shortened = [(phrase or "").replace(f"the {noun} ", "the one ", 1) for phrase in descriptions]
    phrases = [
        short if label == noun else whole or ""
        for short, whole, label in zip(shortened, descriptions, labels, strict=True)
    ]
    return f"Which {noun}: {_listed(phrases, 'or')}?"


def _refusal(outcome: Outcome, resolution: Resolution) -> str:
    if resolution.parse.request_logit < 0:
        return "I did not understand which object you want."
    mention = outcome.about or resolution.parse.target
    resolved = resolution.mentions[mention]
    noun = resolved.naming.noun
    if resolved.naming.links.max() < _LINKED:
        return _there_is_no(noun) if noun else "There is nothing here for that."
    for landmark in resolution.missing:
        missing = resolution.mentions[landmark]
        if missing.naming.noun:
            return _there_is_no(missing.naming.noun, " like that" * bool(missing.links.max() > _LINKED))
    return _there_is_no(noun, " like that") if noun else "There is nothing like that."


def _there_is_no(noun: str, qualifier: str = "") -> str:
    is_plural = noun.endswith("s") and not noun.endswith(("ss", "us"))
    return f"There {'are' if is_plural else 'is'} no {noun}{qualifier}."


def _listed(phrases: list[str], conjunction: str) -> str:
    return f"{', '.join(phrases[:-1])}{',' * (conjunction == 'or')} {conjunction} {phrases[-1]}"
