"""What the detector is trained to do, on one batch."""

from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, pairwise

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, nll_loss

from vantage3d.scene.table import STRUCTURE
from vantage3d_training.models.detector.grouping import Beliefs, Grouped, joined
from vantage3d_training.models.detector.network import DetectorNetworks, PatchOutputs, ProposalOutputs, bounds_iou
from vantage3d_training.models.detector.recipe import DetectorRecipe
from vantage3d_training.samples.patch_batches import PatchBatch, tensors

Grouper = Callable[[Iterable[Beliefs]], Iterator[Grouped]]

_GUESSED = 0.12
"""The most IoU that a proposal is credited with for refining its box."""


def detector_losses(
    networks: DetectorNetworks, batch: PatchBatch, recipe: DetectorRecipe, group: Grouper, seed: tuple[int, ...]
) -> dict[str, Tensor]:
    """The terms of the loss. The proposal network learns on the groups that the patch network gives now."""
    device = next(networks.parameters()).device
    inputs, truth = _on(device, batch.inputs), _on(device, batch.truth)
    patches: PatchOutputs = networks.patches(**inputs)
    patches = patches._replace(patch_labels=patches.patch_labels.log_softmax(-1))

    ends = [0, *accumulate(len(room.patches) for room in batch.rooms)]
    believed = patches.affinities.sigmoid(), patches.votes, patches.patch_labels[:, : len(STRUCTURE)].exp().sum(-1)
    affinities, votes, structure = (each.detach()[: ends[-1]].cpu().numpy() for each in believed)
    parts = group(
        Beliefs(room, affinities[start:end], votes[start:end], structure[start:end], recipe.proposals, (*seed, start))
        for room, (start, end) in zip(batch.rooms, pairwise(ends), strict=True)
    )
    losses = _patch_losses(patches, truth)  # while any workers group
    groups = joined(list(parts), ends[:-1])
    if not groups["may_match"].any():
        return losses
    given = _on(device, tensors(groups))
    proposed = networks.proposals(
        patches.states,
        patches.votes,
        inputs["lows"],
        inputs["highs"],
        given["members"],
        given["bounds"],
        given["cohesion"],
    )
    return losses | _proposal_losses(proposed, given, truth, recipe.label_smoothing)


def _patch_losses(outputs: PatchOutputs, truth: dict[str, Tensor]) -> dict[str, Tensor]:
    """`outputs` has its labels as log probabilities."""
    goal = truth["bounds"][truth["owners"]]
    strays = ((outputs.votes - goal).abs() / (goal[:, 3:] - goal[:, :3] + 0.2).repeat(1, 2)).log1p().mean(-1)
    mislabelled = nll_loss(outputs.patch_labels, truth["labels"][truth["owners"]], reduction="none")
    structure = outputs.patch_labels[:, : len(STRUCTURE)].logsumexp(-1).clamp(max=-1e-5)
    structure = structure - (-structure.expm1()).log()
    mistaken = binary_cross_entropy_with_logits(structure, (truth["object_weights"] == 0).float(), reduction="none")
    unlinked = binary_cross_entropy_with_logits(outputs.affinities, truth["same"].float(), reduction="none")
    return {
        "label": _mean(mislabelled, truth["weights"]),
        "structure": _mean(mistaken, truth["weights"]),
        "vote_iou": _mean(1 - bounds_iou(outputs.votes, goal), truth["object_weights"]),
        "first_vote_iou": _mean(1 - bounds_iou(outputs.first_votes, goal), truth["object_weights"]),
        "vote_offset": _mean(strays, truth["object_weights"]),
        "affinity": _mean(unlinked, truth["pair_weights"]),
    }


def _proposal_losses(
    outputs: ProposalOutputs, given: dict[str, Tensor], truth: dict[str, Tensor], smoothing: float
) -> dict[str, Tensor]:
    may_match, is_scored = given["may_match"], given["is_scored"].float()
    bounds = truth["bounds"][: may_match.shape[1]]
    all_fits = torch.maximum(bounds_iou(given["bounds"][:, None], bounds[None]), given["surface_ious"]) * may_match
    fits, matches = all_fits.max(dim=1)
    # A chair's leg that guesses the whole chair's box is not as good as the chair.
    ious = bounds_iou(outputs.refined.detach()[:, None], bounds[None], slack=0).minimum(all_fits + _GUESSED)
    ious = (ious * may_match).amax(dim=1)
    targets = torch.stack([((ious - 0.25) / 0.03).sigmoid(), ((ious - 0.5) / 0.03).sigmoid(), ious], dim=-1)
    is_near = (fits > 0.2).float()
    rivals = bounds.new_zeros(len(bounds)).index_add_(0, matches, is_near)[matches]
    near = is_near * fits / rivals.clamp(min=1).sqrt()
    misjudged = binary_cross_entropy_with_logits(outputs.qualities, targets, reduction="none").mean(-1)
    misnamed = cross_entropy(outputs.labels, truth["labels"][matches], reduction="none", label_smoothing=smoothing)
    return {
        "quality": _mean(misjudged, is_scored),
        "name": _mean(misnamed, near),
        "refinement": _mean(1 - bounds_iou(outputs.refined, bounds[matches]), near * is_scored),
    }


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1e-6)


def _on(device: torch.device, named: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name: tensor.to(device, non_blocking=True) for name, tensor in named.items()}
