"""Figures from answers."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from vantage3d.geometry.upright import aligned_iou, hull_sizes
from vantage3d.language.words import split_words
from vantage3d.schemas.answers import Answer
from vantage3d_training.data.utterances import Utterance

_VIEW_WORDS = frozenset(
    ("front", "behind", "back", "right", "left", "facing", "leftmost", "rightmost", "looking", "across")
)


def percent(flags: ArrayLike, digits: int = 1) -> float:
    return round(100 * float(np.asarray(flags).mean()), digits) if np.size(flags) else float("nan")


def is_view_dependent(said: Utterance) -> bool:
    """ReferIt3D's split."""
    return not _VIEW_WORDS.isdisjoint(said.tokens or split_words(said.text))


def like_objects(said: Utterance) -> int:
    """How many objects have the target's label, itself among them."""
    return 0 if said.target is None else said.scan.names.count(said.scan.names[said.target])


def calibration_error(confidences: ArrayLike, right: ArrayLike, bins: int = 10) -> float:
    """The expected gap between confidence and accuracy, over bins of equal width."""
    stated = np.asarray(confidences)
    gaps = np.bincount(np.minimum((stated * bins).astype(int), bins - 1), stated - np.asarray(right))
    return round(float(np.abs(gaps).sum() / max(1, len(stated))), 3)


def overlaps(utterances: Sequence[Utterance], answers: Sequence[Answer]) -> list[float]:
    """The IoU of the axis-aligned hulls of each answer's box and its target's."""
    found = []
    for said, answer in zip(utterances, answers, strict=True):
        assert said.target is not None
        corners, true = np.array([answer.box.corners]), said.scan.table.take([said.target])
        boxes = corners.mean(axis=1), np.ptp(corners, axis=1), true.centers, hull_sizes(true.sizes, true.yaws)
        found.append(float(aligned_iou(*boxes)[0, 0]))
    return found
