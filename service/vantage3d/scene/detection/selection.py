"""Which of the overlapping candidates are the room's objects, and which are kept in reserve."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from vantage3d.geometry.arrays import Bools, Floats, Ints
from vantage3d.geometry.upright import aligned_iou
from vantage3d.scene.detection.candidates import Candidates
from vantage3d.scene.detection.proposals import Proposals

_SAME_BOX = 0.25
"""The IoU above which two boxes are taken for one object."""
_NESTED_COST = 0.2
_ALIKE_COST = 0.5
_VOTE_POWER = 4
"""Of its score, in the say that a box has in the mean of those for one object."""
_MOSTLY = 0.6
_OVERLAPPING, _FAR_LESS_SURE = 0.15, 0.5
"""An IoU, and a share of the better score."""
_ALIKE = 0.9
"""The Bhattacharyya coefficient of two names' probabilities."""


@dataclass(frozen=True)
class Selection:
    """Best first. Bounds and labels are the means of all the candidates for an object."""

    proposals: Proposals
    scores: Floats
    labels: Floats
    """`(n, labels)` probabilities."""
    is_reserve: Bools
    """Too doubtful to list, or a second reading of what is listed."""


def select(candidates: Candidates, least_kept: float, least_listed: float) -> Selection:
    """One that shares its surface with a better one loses score, the more so the more alike their names are.

    A pillow may be part of a bed's group, but half a bed is no second bed.
    """
    rows = np.flatnonzero(candidates.scores > least_kept)
    proposals, scores = candidates.proposals.take(rows), candidates.scores[rows]
    bounds = np.hstack([proposals.lows, proposals.highs])
    centers, sizes = (proposals.lows + proposals.highs) / 2, proposals.highs - proposals.lows + 0.01
    labels = softmax(candidates.labels[rows], axis=1)
    roots, areas = np.sqrt(labels), proposals.members @ candidates.areas
    weighted = proposals.members.multiply(candidates.areas).tocsc()
    is_second = np.zeros(len(rows), bool)
    kept, readings = [], []
    while len(rows) and scores[best := int(scores.argmax())] > least_kept:
        ious = aligned_iou(centers[[best]], sizes[[best]], centers, sizes)[0]
        same = np.union1d(np.flatnonzero(ious > _SAME_BOX), best)
        votes = scores[same] ** _VOTE_POWER * ious[same] + 1e-30
        is_reserve = is_second[best] or scores[best] < least_listed
        kept.append(best)
        readings.append(np.r_[scores[best], is_reserve, votes @ np.hstack([bounds[same], labels[same]]) / votes.sum()])
        pieces = proposals.members.indices[slice(*proposals.members.indptr[best : best + 2])]
        shared = weighted[:, pieces].sum(axis=1)
        nested, alike = shared / np.minimum(areas, areas[best]), roots @ roots[best]
        if not is_reserve:
            is_an_echo = (ious > _OVERLAPPING) & (scores < _FAR_LESS_SURE * scores[best])
            is_second |= ((nested > _MOSTLY) | is_an_echo) & (alike > _ALIKE)
            is_second |= shared > _MOSTLY * np.maximum(areas, areas[best])
        scores = scores * (1 - nested * (_NESTED_COST + (1 - _NESTED_COST) * _ALIKE_COST * alike))
        scores[same] = 0
    score, reserve, lows, highs, named = np.hsplit(np.reshape(readings, (-1, 8 + labels.shape[1])), [1, 2, 5, 8])
    return Selection(Proposals(proposals.members[kept], lows, highs), score[:, 0], named, reserve[:, 0] > 0)


def owners(objects: Proposals, rows: Ints) -> Ints:
    """Each piece's object among `rows`, which come best first, or -1. A shared one is the better's, unless all are."""
    owner_of = np.full(objects.members.shape[1], -1)
    groups = np.split(objects.members.indices, objects.members.indptr[1:-1])
    for row in rows:
        pieces = groups[row]
        free = pieces[owner_of[pieces] < 0]
        if len(free):
            owner_of[free] = row
        elif len(pieces) < (owner_of == owner_of[pieces[0]]).sum():
            owner_of[pieces[owner_of[pieces] == owner_of[pieces[0]]]] = row
    return owner_of
