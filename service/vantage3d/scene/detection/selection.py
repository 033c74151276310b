"""Which of the overlapping proposals are the room's objects."""

import numpy as np

from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.geometry.upright import aligned_iou
from vantage3d.scene.detection.inference import ProposalPredictions
from vantage3d.scene.detection.proposals import Proposals

_LEAST_SCORE = 0.12
_SAME_BOX = 0.3
"""The IoU above which two boxes are taken for one object."""
_NESTED_COST = 0.2
_ALIKE_COST = 0.5


def select(proposals: Proposals, scored: ProposalPredictions, areas: Floats) -> tuple[Ints, Floats]:
    """The proposals to keep, best first, and their scores.

    One that shares its surface with a better one loses score, the more so the more alike their names are: a pillow
    may be part of a bed's group, but half a bed is no second bed.
    """
    rows = np.flatnonzero(scored.scores > _LEAST_SCORE)
    members, scores = proposals.members[rows], scored.scores[rows]
    centers, sizes = (scored.lows + scored.highs)[rows] / 2, (scored.highs - scored.lows)[rows] + 0.01
    own, roots = members @ areas, np.exp(scored.labels[rows] / 2)
    roots /= np.linalg.norm(roots, axis=1, keepdims=True)
    shared = (members.multiply(areas) @ members.T).tocsr()
    kept, kept_scores = [], []
    while len(rows) and scores[best := int(scores.argmax())] > _LEAST_SCORE:
        kept.append(best)
        kept_scores.append(scores[best])
        nested = shared[[best]].toarray()[0] / np.minimum(own, own[best])
        scores *= 1 - nested * (_NESTED_COST + (1 - _NESTED_COST) * _ALIKE_COST * (roots @ roots[best]))
        scores[aligned_iou(centers[[best]], sizes[[best]], centers, sizes)[0] > _SAME_BOX] = 0
    return rows[kept], np.array(kept_scores)


def owners(objects: Proposals) -> Ints:
    """The object of each patch, or -1. Objects come best first; a shared patch is the better's, unless all are."""
    owner_of = np.full(objects.members.shape[1], -1)
    groups = np.split(objects.members.indices, objects.members.indptr[1:-1])[: len(objects)]
    for row, patches in enumerate(groups):
        free = patches[owner_of[patches] < 0]
        if len(free):
            owner_of[free] = row
        elif len(patches) < (owner_of == owner_of[patches[0]]).sum():
            owner_of[patches[owner_of[patches] == owner_of[patches[0]]]] = row
    return owner_of
