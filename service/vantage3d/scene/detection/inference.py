"""The detector's exported networks, averaged over turned and mirrored views of a room."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_softmax, softmax

from vantage3d.geometry.arrays import Floats
from vantage3d.inference.sessions import Device, open_network
from vantage3d.inference.store import Entry
from vantage3d.scene.detection.patches import Patches, moved_bounds
from vantage3d.scene.detection.proposals import Links, Proposals
from vantage3d.scene.table import STRUCTURE

PATCH_NETWORK, PROPOSAL_NETWORK = "patches.onnx", "proposals.onnx"
VIEWS = [
    np.array([[*x, 0], [*y, 0], [0, 0, 1]], np.float32)
    for x, y in [((1, 0), (0, 1)), ((0, -1), (-1, 0)), ((-1, 0), (0, -1)), ((0, 1), (1, 0))]
]
"""Each is its own inverse."""
_WEIGHT_OF_PARTS = 0.4
"""The weight of its patches' labels in a proposal's name."""


@dataclass(frozen=True)
class PatchPredictions:
    """What the patch network makes of a room."""

    patches: Patches
    labels: Floats
    """`(patches, labels)` probabilities."""
    links: Links
    votes: Floats
    """`(patches, 6)` the bounds of the object that each patch believes itself part of."""
    axes: Sequence[Floats]
    views: list[dict[str, NDArray[Any]]]
    """The network's inputs and outputs along each of `axes`."""

    @property
    def structure(self) -> Floats:
        """`(patches,)` the probability of being wall, floor or ceiling."""
        return np.asarray(self.labels[:, : len(STRUCTURE)].sum(axis=1))


@dataclass(frozen=True)
class ProposalPredictions:
    """What the proposal network makes of each proposal."""

    scores: Floats
    """`(proposals,)` 0-1, not calibrated."""
    labels: Floats
    """`(proposals, labels)` logits."""
    lows: Floats
    """`(proposals, 3)` the least corner of the refined bounds."""
    highs: Floats


class Networks:
    """The two sessions of a detector's entry."""

    def __init__(self, entry: Entry, *, device: Device, threads: int) -> None:
        self._patches = open_network(entry, PATCH_NETWORK, device=device, threads=threads)
        self._proposals = open_network(entry, PROPOSAL_NETWORK, device=device, threads=threads)

    def read_patches(self, patches: Patches, axes: Sequence[Floats]) -> PatchPredictions:
        inputs = [patches.moved(each).network_inputs() for each in axes]
        views = [given | self._patches(given) for given in inputs]
        labels = np.mean([softmax(view.pop("patch_labels"), axis=1) for view in views], axis=0)
        affinities = np.mean([expit(view["affinities"]) for view in views], axis=0)
        turned_back = zip(axes, (np.hsplit(view["votes"], 2) for view in views), strict=True)
        votes = np.mean([np.hstack(moved_bounds(lows, highs, each)) for each, (lows, highs) in turned_back], axis=0)
        return PatchPredictions(patches, labels, Links.from_affinities(patches, affinities), votes, axes, views)

    def score_proposals(self, predicted: PatchPredictions, proposals: Proposals) -> ProposalPredictions:
        """For one or more proposals."""
        given = proposals.network_inputs(predicted.patches, predicted.links)
        scores, labels, bounds = [], [], []
        for axes, view in zip(predicted.axes, predicted.views, strict=True):
            turned = np.hstack(moved_bounds(proposals.lows, proposals.highs, axes), dtype=np.float32)
            outputs = self._proposals(view | given | {"bounds": turned})
            scores.append(expit(outputs["qualities"]).mean(axis=1))
            labels.append(log_softmax(outputs["labels"], axis=1))
            bounds.append(moved_bounds(outputs["refined"][:, :3], outputs["refined"][:, 3:], axes))
        weights = np.sqrt(predicted.patches.areas)[:, None]
        of_parts = np.log(proposals.members @ (predicted.labels * weights) / (proposals.members @ weights) + 1e-6)
        named = (1 - _WEIGHT_OF_PARTS) * np.mean(labels, axis=0) + _WEIGHT_OF_PARTS * of_parts
        return ProposalPredictions(np.mean(scores, axis=0), named, *np.mean(bounds, axis=0))
