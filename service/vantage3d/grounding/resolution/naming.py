"""The link stage: which objects are of the kind that a mention names."""

import re
from dataclasses import dataclass, replace

import numpy as np

from vantage3d.geometry.arrays import Bools, Floats, greatest
from vantage3d.grounding.resolution.index import SceneIndex, head_noun, noun_of, tokens_of
from vantage3d.language.literal import stem
from vantage3d.language.parse import Constraint, Mention, Parse, Value

_SURE = 0.5
_NUMBER = re.compile(r"\b[a-z]?\d+[a-z]?\b|(?<= )[a-z]$")
_ANY_OTHER_NEED = 0.75
"""A need's wording fits several. What serves the likeliest few of them serves it."""


@dataclass(frozen=True)
class Naming:
    """`links` and `is_same` have a value for each of the scene's objects."""

    noun: str
    """Empty where the mention has none."""
    links: Floats
    is_same: Floats
    constraints: list[Constraint]
    """The mention's own, less those that are part of its noun, and with those that its noun implies."""
    is_known: bool = True
    """Whether the linker has learned the noun's last word."""
    is_a_room: bool = False


def name_mention(index: SceneIndex, mention: Mention, parse: Parse, is_allowed: Bools) -> Naming:
    named = _named_by(mention)
    if named is None:
        return _unnamed(index, mention, is_allowed)
    naming = _by_noun(index, named, mention.constraints)
    if mention.needs is not None and (share := float(mention.needs.sum())) > 0.05:
        serves = np.minimum(1, index.serves(mention.needs / share) / _ANY_OTHER_NEED)
        as_named = min(1, 2 * (1 - share)) * naming.links
        naming = replace(naming, links=np.maximum(min(1, 2 * share) * serves, as_named))
        if mention.form == "need":
            naming = Naming("", naming.links, np.ones(len(index)), mention.constraints)
    if mention is parse.target:
        for other, share in parse.other_targets:
            if other.role == "target" and other.form == "name" and greatest(naming.links) < _SURE:
                links, is_same = index.kind(noun_of(other.name))
                weight = share if naming.is_known and naming.noun else min(1, 3 * share)
                naming = replace(naming, links=np.maximum(naming.links, weight * links), is_same=is_same)
    return naming


def _named_by(mention: Mention) -> Mention | None:
    """The mention whose words say what kind it is."""
    seen: list[Mention] = []
    while mention.form == "anaphor" and mention.antecedent is not None and mention not in seen:
        seen.append(mention)
        mention = mention.antecedent
    return mention if mention.form in ("name", "need") else None


def _unnamed(index: SceneIndex, mention: Mention, is_allowed: Bools) -> Naming:
    """Anything; but "the other one" is of the kind of those that the request has excluded."""
    links = 1 - 0.9 * index.structure
    refused = np.flatnonzero(~is_allowed & ~index.objects.table.is_context)
    if len(refused) and mention.role == "target" and (mention.form == "anaphor" or not mention.constraints):
        nouns = sorted({head_noun(index.labels[row]) for row in refused.tolist()})
        links = np.max([index.kind(noun)[0] for noun in nouns], axis=0)
    return Naming("", links, np.ones(len(index)), mention.constraints)


def _by_noun(index: SceneIndex, named: Mention, constraints: list[Constraint]) -> Naming:
    """The reader cannot know whether "water" in "water bottle" is an adjective or a part of the noun. Labels tell."""
    linker = index.linker
    noun = noun_of(named.name)
    constraints = list(constraints)
    for constraint in list(constraints):
        text = constraint.value.text if constraint.relation == "attribute" and constraint.value else ""
        whole = noun_of(f"{text} {noun}")
        is_compound = text and named.lead[-1:] == (text,) and linker.knows(whole)
        if is_compound and linker.name(noun_of(text)).vectors.values.max() < _SURE:
            noun = whole
            constraints.remove(constraint)
    links, is_same = index.kind(noun)
    first, _, rest = noun.partition(" ")
    if rest and not linker.knows(noun):
        modifier = linker.name(first).vectors
        is_a_room = modifier.room_type.max() > _SURE and is_same.max() < _SURE
        if is_a_room or modifier.values.max() > _SURE:
            constraints.append(Constraint({"in_room" if is_a_room else "attribute": 1}, value=Value(first)))
            links, is_same = index.kind(rest)
    constraints += [Constraint({"numbered": 1}, value=Value(number)) for number in _NUMBER.findall(named.name)]
    return Naming(
        noun,
        links,
        _with_its_lead(index, named, links, is_same),
        constraints,
        is_known=linker.knows(noun.split()[-1]),
        is_a_room=greatest(linker.name(noun).vectors.room_type[0]) > _SURE,
    )


def _with_its_lead(index: SceneIndex, named: Mention, links: Floats, is_same: Floats) -> Floats:
    """Where the word before the noun is in some candidates' labels, the others are not just what was said."""
    lead = stem(named.lead[-1]) if named.lead and len(named.lead[-1]) > 2 else ""
    if lead not in index.tokens:
        return is_same
    is_same = is_same.copy()
    rows = np.flatnonzero(links > _SURE).tolist()
    has_lead = [lead in tokens_of(index.labels[row]) for row in rows]
    if any(has_lead):
        is_same[rows] *= has_lead
    return is_same
