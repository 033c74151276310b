"""One sentence about one room as a network's inputs, and many of them as a padded batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vantage3d.geometry.arrays import Bools, Floats, Ints
from vantage3d.geometry.pose import Pose
from vantage3d.language.lexicon import MEANING, Lexicon
from vantage3d.language.views import opposite, sets_own_view
from vantage3d.language.words import split_words
from vantage3d.runtime.layout import Layout

MAX_OBJECTS = 128


@dataclass(frozen=True)
class Inputs:
    """The arrays of one question, named as the networks' inputs are. Zeros pad every one of them."""

    words: Floats
    """`(texts, words, WIDTH)`"""
    text_views: Floats
    """`(texts,)` 1 for a text from the opposite view."""
    names: Floats
    """`(names, WIDTH)`"""
    chances: Floats
    """`(objects, names)`"""
    boxes: Floats
    """`(objects, 6)`"""
    traits: Floats
    """`(objects, len(TRAITS))`"""
    candidates: Floats
    """`(objects,)` 1 for an object that can be the answer."""
    reach: Floats
    """`(2,)`"""
    pose: Floats
    """`(4,)` x, y and heading of a pose that decides the view, then 1; zeros where there is none."""

    @classmethod
    def of(cls, lexicon: Lexicon, layout: Layout, texts: Sequence[str], candidates: Floats, pose: Pose | None) -> Self:
        """The inputs for texts whose first is the utterance. `pose` is in the room frame."""
        view = np.zeros(4, dtype=np.float32)
        if pose is not None:
            layout, candidates = layout.with_speaker(pose), np.append(candidates, 0)
            if not sets_own_view(texts[0]):
                inside = layout.axes.pose_in(pose)
                view[:] = inside.x, inside.y, inside.heading % (2 * np.pi), 1
        turned = len(texts) > 2 and opposite(texts[0]) is not None
        vectors = {text: lexicon.words(split_words(text)) for text in set(texts)}
        return cls(
            words=pad([vectors[text] for text in texts]),
            text_views=np.array([turned and index >= 2 for index in range(len(texts))], dtype=np.float32),
            names=lexicon.names(layout.names),
            chances=layout.chances,
            boxes=layout.boxes,
            traits=layout.traits,
            candidates=candidates.astype(np.float32),
            reach=layout.axes.reach.astype(np.float32),
            pose=view,
        )


def pad(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Stack arrays of one rank, with zeros after the end of the smaller ones."""
    shapes = [array.shape for array in arrays]
    if shapes.count(shapes[0]) == len(shapes):
        return np.array(arrays)
    stacked = np.zeros((len(arrays), *map(max, zip(*shapes, strict=True))), dtype=arrays[0].dtype)
    for index, array in enumerate(arrays):
        stacked[index, ...][tuple(map(slice, array.shape))] = array
    return stacked


def stack_fields(records: Sequence[Any]) -> dict[str, NDArray[Any]]:
    """Dataclasses of arrays as one padded batch, by field name."""
    return {name: pad([getattr(record, name) for record in records]) for name in vars(records[0])}


def relevance(lexicon: Lexicon, layout: Layout, utterance: str) -> Floats:
    """`(n,)` from 0 to 1: how plainly the utterance names each object."""
    words, names = lexicon.words(split_words(utterance)), lexicon.names(layout.names)
    likeness = np.maximum(names[:, :MEANING] @ words[:, :MEANING].T, names[:, MEANING:] @ words[:, MEANING:].T)
    return np.asarray(np.sqrt(layout.chances) @ np.clip(2 * likeness.max(axis=1) - 0.7, 0, 1) ** 2).clip(0, 1)


def rows_that_matter(
    lexicon: Lexicon, layout: Layout, is_object: Bools, utterance: str, pose: Pose | None, most: int
) -> Ints:
    """The rows that a model reads: all, or in a large scene the named objects and their surroundings.

    The rarer a named kind, the more it says of where to look, and so does the speaker's place.
    """
    if len(layout.boxes) <= most:
        return np.arange(len(layout.boxes))
    named = relevance(lexicon, layout, utterance)
    kinds = layout.chances.argmax(axis=1)
    weights, places = named / np.bincount(kinds)[kinds], layout.boxes[:, :2]
    if pose is not None:
        speaker = layout.axes.pose_in(pose)
        weights, places = np.append(weights, 1), np.vstack([places, [speaker.x, speaker.y]])
    nearness = (weights / (1 + np.linalg.norm(layout.boxes[:, None, :2] - places, axis=-1))).sum(axis=1)
    priority = named * is_object + 0.5 * nearness / max(nearness.max(), 1e-6) + 0.1 * is_object
    priority[np.where(is_object, priority, -1).argmax()] = np.inf  # context alone could give no answer
    return np.sort(np.argsort(-priority, kind="stable")[:most])
