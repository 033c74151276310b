"""Which objects of a scene the networks read."""

import numpy as np

from vantage3d.geometry.arrays import Bools, Floats, Ints, greatest
from vantage3d.geometry.pose import Pose
from vantage3d.grounding.resolution.index import SceneIndex
from vantage3d.grounding.resolution.pairs import Pairs
from vantage3d.grounding.resolution.resolver import Resolution
from vantage3d.language.lexicon import MEANING, Lexicon
from vantage3d.language.words import split_words
from vantage3d.scene.object_features import ObjectFeatures

_CANDIDATES = 14
_LEAST_SHARE = 0.03
"""Of the best candidate's score."""
_BY_WORDS_ALONE = 0.03
_PER_LANDMARK = 4
_OTHERS = 5
_FOR_DOUBT = 3
"""More of them where no label is sure, since a landmark may then go by another name."""


def relevance(lexicon: Lexicon, objects: ObjectFeatures, utterance: str) -> Floats:
    """`(n,)` from 0 to 1: how plainly the utterance names each object."""
    words = lexicon.words(split_words(utterance))
    names = lexicon.names(objects.names)
    likeness = np.maximum(words[:, :MEANING] @ names[:, :MEANING].T, words[:, MEANING:] @ names[:, MEANING:].T)
    plainness = np.minimum(2 * np.maximum.reduce(likeness, initial=0.35) - 0.7, 1)
    return np.asarray(np.minimum(np.sqrt(objects.probabilities) @ (plainness * plainness), 1))


def by_meaning(
    resolution: Resolution, index: SceneIndex, named: Floats, is_allowed: Bools, unsure_share: float
) -> Ints:
    """The target's best candidates, a few objects for each landmark, and whatever is nearest to them.

    Ranks have been taken over all the candidates, so the answer is among these however large the scene. `named` is
    each object's relevance, which brings in what the reader may have missed.
    """
    target = resolution.target
    fits = target.fits
    scores = _BY_WORDS_ALONE * named + resolution.other_targets
    scores[target.rows] += target.links + fits * (greatest(target.links) / max(greatest(fits), 1e-9))
    scores = (scores + 1e-6) * is_allowed
    best = (-scores).argsort(kind="stable")[:_CANDIDATES]
    candidates = best[scores[best] >= _LEAST_SHARE * scores[best[0]]]
    gaps = Pairs.of(index.layout, candidates, np.arange(len(scores))).gaps
    nearness = np.maximum.reduce(scores[candidates][:, None] / (1 + gaps))
    nearness /= max(greatest(nearness), 1e-9)
    priority = nearness * (0.3 + named)
    for resolved in resolution.mentions.values():
        if resolved is not target:
            own = resolved.links * (1 + resolved.fits) * (1 + nearness[resolved.rows])
            kept = (-own).argsort(kind="stable")[:_PER_LANDMARK]
            priority[resolved.rows[kept]] += own[kept]
    priority[candidates] = np.inf
    count = len(candidates) + _OTHERS + round(_FOR_DOUBT * unsure_share)
    return np.sort((-priority).argsort(kind="stable")[:count])


def by_words(objects: ObjectFeatures, named: Floats, is_allowed: Bools, pose: Pose | None, most: int) -> Ints:
    """For a model with no reader: all the rows, or in a large scene the named objects and their surroundings.

    The rarer a named kind, the more it says of where to look, and so does the speaker's place.
    """
    if len(objects) <= most:
        return np.arange(len(objects))
    kinds = objects.probabilities.argmax(axis=1)
    weights = named / np.bincount(kinds)[kinds]
    places = objects.boxes[:, :2]
    if pose is not None:
        speaker = objects.axes.pose_in(pose)
        weights = np.append(weights, 1)
        places = np.vstack([places, [speaker.x, speaker.y]])
    nearness = (weights / (1 + np.linalg.norm(objects.boxes[:, None, :2] - places, axis=-1))).sum(axis=1)
    priority = named * is_allowed + 0.5 * nearness / max(nearness.max(), 1e-6) + 0.1 * is_allowed
    priority[np.where(is_allowed, priority, -1).argmax()] = np.inf  # context alone could give no answer
    return np.sort(np.argsort(-priority, kind="stable")[:most])
