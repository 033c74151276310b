"""Candidates: the scored proposals of several cuts of one surface, on the pieces that those cuts have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.scene.detection.inference import Networks, PatchPredictions
from vantage3d.scene.detection.proposals import Proposals
from vantage3d.scene.detection.surface import Surface


@dataclass(frozen=True)
class Candidates:
    """One cut may join a pillow to its bed, and another shatter it. Together they make fewer mistakes."""

    proposals: Proposals
    """With their refined bounds. Their members are pieces."""
    scores: Floats
    """`(n,)` 0-1, not calibrated."""
    labels: Floats
    """`(n, labels)` logits."""
    piece_of: Ints
    """`(samples,)`"""
    areas: Floats
    """`(pieces,)`"""

    @classmethod
    def pooled(cls, networks: Networks, surface: Surface, cuts: Sequence[tuple[PatchPredictions, Ints]]) -> Self | None:
        """Each cut comes with the patch of each sample. `None` where nothing is proposed."""
        keys = np.ravel_multi_index([patch_of for _, patch_of in cuts], [len(each.patches) for each, _ in cuts])
        _, firsts, piece_of = np.unique(keys, return_index=True, return_inverse=True)
        members: list[csr_array] = []
        scored = []
        for predicted, patch_of in cuts:
            proposals = Proposals.from_beliefs(predicted.patches, predicted.links, predicted.votes, predicted.structure)
            if len(proposals):
                members.append(proposals.members[:, patch_of[firsts]])
                scored.append(networks.score_proposals(predicted, proposals))
        if not scored:
            return None
        scores, labels, lows, highs = map(np.concatenate, zip(*(vars(each).values() for each in scored), strict=True))
        pooled = Proposals(vstack(members, format="csr"), lows, highs)
        return cls(pooled, scores, labels, piece_of, np.bincount(piece_of, surface.areas).astype(np.float32))
