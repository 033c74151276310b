"""Which objects of a large scene a model reads."""

import numpy as np

from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.geometry.pose import Pose
from vantage3d.language.lexicon import MEANING, Lexicon
from vantage3d.language.words import split_words
from vantage3d.scene.object_features import ObjectFeatures


def relevance(lexicon: Lexicon, objects: ObjectFeatures, utterance: str) -> Floats:
    """`(n,)` from 0 to 1: how plainly the utterance names each object."""
    words = lexicon.words(split_words(utterance))
    names = lexicon.names(objects.names)
    likeness = np.maximum(names[:, :MEANING] @ words[:, :MEANING].T, names[:, MEANING:] @ words[:, MEANING:].T)
    return np.asarray(np.sqrt(objects.probabilities) @ np.clip(2 * likeness.max(axis=1) - 0.7, 0, 1) ** 2).clip(0, 1)


def shortlist(lexicon: Lexicon, objects: ObjectFeatures, utterance: str, pose: Pose | None, most: int) -> Ints:
    """The rows that a model reads: all, or in a large scene the named objects and their surroundings.

    The rarer a named kind, the more it says of where to look, and so does the speaker's place.
    """
    if len(objects) <= most:
        return np.arange(len(objects))
    named = relevance(lexicon, objects, utterance)
    kinds = objects.probabilities.argmax(axis=1)
    weights = named / np.bincount(kinds)[kinds]
    places = objects.boxes[:, :2]
    if pose is not None:
        speaker = objects.axes.pose_in(pose)
        weights = np.append(weights, 1)
        places = np.vstack([places, [speaker.x, speaker.y]])
    nearness = (weights / (1 + np.linalg.norm(objects.boxes[:, None, :2] - places, axis=-1))).sum(axis=1)
    is_candidate = ~objects.table.is_context
    priority = named * is_candidate + 0.5 * nearness / max(nearness.max(), 1e-6) + 0.1 * is_candidate
    priority[np.where(is_candidate, priority, -1).argmax()] = np.inf  # context alone could give no answer
    return np.sort(np.argsort(-priority, kind="stable")[:most])
