"""The decider's inputs: what the reader, the geometry and the networks each make of every candidate."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from vantage3d.geometry.arrays import Floats, Ints, greatest, trues
from vantage3d.grounding.ensemble import CombinedOutputs
from vantage3d.grounding.question import Shortlisted
from vantage3d.grounding.resolution.index import SceneIndex
from vantage3d.grounding.resolution.landmarks import CLOSE
from vantage3d.grounding.resolution.naming import Naming
from vantage3d.grounding.resolution.pairs import Pairs
from vantage3d.grounding.resolution.resolver import Resolution
from vantage3d.grounding.resolution.verdict import FAMILIES
from vantage3d.language.literal import stems

Array = TypeVar("Array")

FEATURES_VERSION = 2
"""Raised whenever these features, or the geometry behind them, change so that an older decider would misread them."""

USUALLY_UNLISTED = 0.15
"""Of a word that people have not been seen to use."""

_MOST_CANDIDATES = 24
_LINKED = 0.1

TERMS = (
    *("link", "fit", "networks", "same"),
    *(f"{family}_truth" for family in FAMILIES),
    *(f"{family}_preference" for family in FAMILIES),
)
"""Of each candidate, from 0 to 1. Each is a reason for it, and the decider weighs their logarithms."""
_VERDICTS = slice(TERMS.index(f"{FAMILIES[0]}_truth"), len(TERMS))
HINTS = (
    *("relative_link", "fits", "is_read", "sureness", "relevance"),
    *("other_target", "landmark", "structure", "chroma", "closeness"),
    *("starkness", "akin"),
)
"""Also from 0 to 1."""
SENTENCE = (
    *("request", "exactness", "doubt", "found_margin", "unsure_share", "words", "mentions", "constraints"),
    *("one", "any", "all", "need", "has_noun", "is_known", "missing_known", "missing_unknown"),
    *("lacks_viewpoint", "has_pose", "of_its_kind", "fitting", "objects", "unlike_targets"),
    *("unlisted", "missing_unlisted", "missing_link", "missing_akin", "starkness"),
)


@dataclass(frozen=True)
class DeciderInputs(Generic[Array]):
    """One question, with each field's axes. A batch has one axis more, and zeros pad it."""

    terms: Annotated[Array, "candidates terms"]
    hints: Annotated[Array, "candidates hints"]
    candidate_mask: Annotated[Array, "candidates"]
    sentence: Annotated[Array, "sentence"]


def gather_evidence(
    shortlisted: Shortlisted, outputs: CombinedOutputs, unlisted: Mapping[str, float]
) -> tuple[Ints, DeciderInputs[NDArray[Any]]]:
    """The rows of the candidates, which are those that the networks read or that fit best, and their evidence.

    `unlisted` has, by a word's stem, how often people truly use it about a room that has no label for it.
    """
    resolution = shortlisted.resolution
    room = shortlisted.question.room
    assert resolution is not None and room.index is not None
    target = resolution.target
    is_offered = shortlisted.is_offered
    read = shortlisted.rows[is_offered]
    fits = target.fits
    best = (-0.01 * target.links - fits).argsort(kind="stable")[:_MOST_CANDIDATES]
    rows = np.array(sorted({*read.tolist(), *target.rows[best[target.links[best] > 0]].tolist()}), dtype=int)
    index = room.index

    every = np.zeros((len(TERMS) + len(HINTS), len(index)), dtype=np.float32)
    of = dict(zip(TERMS + HINTS, every, strict=True))
    every[_VERDICTS] = 1
    every[_VERDICTS, target.rows] = target.verdicts.reshape(-1, len(fits))
    of["link"][:] = target.naming.links
    of["relative_link"][:] = target.naming.links / max(greatest(target.links), 1e-3)
    of["fits"][target.rows] = fits
    of["fit"][target.rows] = fits / max(greatest(fits), 1e-9)
    of["same"][target.rows] = target.is_same
    of["networks"][read] = outputs.probabilities[is_offered]
    of["is_read"][read] = 1
    of["relevance"][:] = shortlisted.relevance
    of["other_target"][:] = resolution.other_targets
    for mention, each in resolution.mentions.items():
        if mention.role != "target":
            of["landmark"][each.rows] = np.maximum(of["landmark"][each.rows], each.links)
    of["sureness"][:] = index.sureness
    of["structure"][:] = index.structure
    of["chroma"][:] = index.chromas
    of["starkness"][:] = index.starkness
    of["akin"][:] = index.akin(target.naming.noun)
    of["closeness"][rows] = _closeness(resolution, index, rows)
    chosen = every.T[rows]
    values = [*_sentence(shortlisted, resolution, outputs, fits), *_looseness(index, resolution, unlisted)]
    terms, hints = chosen[:, : len(TERMS)], chosen[:, len(TERMS) :]
    return rows, DeciderInputs(terms, hints, trues(len(rows)), np.array(values, dtype=np.float32))


def _closeness(resolution: Resolution, index: SceneIndex, rows: Ints) -> Floats:
    """To the farthest of the landmarks that each should be at. It tells a loose description from a false one."""
    farthest = np.zeros(len(rows))
    for constraint in resolution.target.naming.constraints:
        landmark = resolution.mentions.get(constraint.landmarks[0]) if constraint.landmarks else None
        if landmark is not None and constraint.relation in CLOSE and greatest(landmark.links) > _LINKED:
            gaps = Pairs.nearby(index.layout, rows, landmark.rows[landmark.links > _LINKED]).gaps
            farthest = np.maximum(farthest, gaps.min(axis=1))
    return np.exp(-farthest)


def _sentence(shortlisted: Shortlisted, resolution: Resolution, outputs: CombinedOutputs, fits: Floats) -> list[Any]:
    """Each is of the order of one."""
    question = shortlisted.question
    parse = resolution.parse
    naming = resolution.target.naming
    missing = [resolution.mentions[mention].naming.is_known for mention in resolution.missing]
    return [
        math.tanh(parse.request_logit / 4),
        math.tanh(parse.exactness_logit / 5),
        parse.doubt,
        math.tanh(outputs.found_margin / 4),
        question.room.unsure_share,
        math.log(len(question.texts[0].split())) - 2,
        math.log(len(parse.mentions)),
        math.log1p(len(naming.constraints)),
        *parse.number_probabilities,
        0 if parse.target.needs is None else parse.target.needs.sum(),
        bool(naming.noun),
        naming.is_known,
        any(missing),
        not all(missing),
        min(1, resolution.lacks_viewpoint),
        question.pose is not None,
        math.log1p(min(resolution.target.links.sum(), 30)),
        math.log1p(min(fits.sum(), 30)),
        math.log(min(len(question.room.objects), 100) / 30),
        len({stems(each.name)[-1] for each in parse.with_role("target") if each.form == "name"}) > 1,
    ]


def _looseness(index: SceneIndex, resolution: Resolution, unlisted: Mapping[str, float]) -> list[Any]:
    """What tells a thing that is absent from one that is named loosely, or that a scan does not show."""

    def share(naming: Naming) -> float:
        return unlisted.get(stems(naming.noun)[-1], USUALLY_UNLISTED) if naming.noun else 1.0

    missing = [resolution.mentions[mention].naming for mention in resolution.missing]
    return [
        share(resolution.target.naming),
        min(map(share, missing), default=1),
        min((greatest(each.links) ** 0.25 for each in missing), default=1),
        min((greatest(index.akin(each.noun)) for each in missing), default=1),
        index.mean_starkness,
    ]
