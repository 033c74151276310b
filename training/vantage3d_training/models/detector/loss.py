"""What the detector is trained to do, on one batch."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import vstack
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, nll_loss

from vantage3d.scene.detection.proposals import LINKED_RANGES, Links, Proposals, membership
from vantage3d.scene.table import STRUCTURE
from vantage3d_training.models.detector.network import DetectorNetworks, PatchOutputs, bounds_iou
from vantage3d_training.models.detector.recipe import DetectorRecipe
from vantage3d_training.samples.patches import Example

_UNKNOWN = -100
_GUESSED = 0.12
"""The most IoU that a proposal is credited with for refining its box."""


def detector_losses(
    networks: DetectorNetworks, batch: Example, recipe: DetectorRecipe, rng: np.random.Generator
) -> dict[str, Tensor]:
    """The terms of the loss. The proposal network learns on the groups that the patch network gives now."""
    device = next(networks.parameters()).device
    number_of = {label: number for number, label in enumerate(networks.config.labels)}
    labels = np.array([number_of.get(name, _UNKNOWN) for name in batch.names])
    truth = _tensors({"labels": labels, "bounds": np.column_stack([batch.lows, batch.highs]).astype("f4")}, device)
    inputs = _tensors(batch.patches.network_inputs(), device)
    patches: PatchOutputs = networks.patches(**inputs)

    links = Links.from_affinities(batch.patches, patches.affinities.detach().sigmoid().cpu().numpy())
    patches = patches._replace(patch_labels=patches.patch_labels.log_softmax(-1))
    structure = patches.patch_labels.detach()[:, : len(STRUCTURE)].exp().sum(-1).cpu().numpy()
    found = Proposals.from_beliefs(batch.patches, links, patches.votes.detach().cpu().numpy(), structure)
    is_object = ~np.isin(batch.names, STRUCTURE)
    owned = np.flatnonzero(np.r_[is_object, False][batch.owners])
    objects = np.unique(batch.owners[owned])
    if len(found):  # as many as round the count, so that few shapes occur
        found = found.take(np.resize(rng.permutation(len(found)), recipe.proposals + -len(objects) % 64))
    true_groups = membership(batch.owners[owned], owned, len(batch.names), len(batch.patches))
    members = vstack([found.members, true_groups[objects]], format="csr")
    losses = _patch_losses(patches, batch, truth["labels"], truth["bounds"], is_object)
    if not len(objects):
        return losses
    proposals = Proposals.from_members(batch.patches, members)
    given = _tensors(proposals.network_inputs(batch.patches, links), device)
    qualities, names, refined = networks.proposals(
        patches.states, patches.votes, inputs["lows"], inputs["highs"], **given
    )

    bounds, true_labels = (truth[name][torch.from_numpy(is_object)] for name in ("bounds", "labels"))
    areas = members @ batch.patches.areas
    shared = (members.multiply(batch.patches.areas) @ true_groups[np.flatnonzero(is_object)].T).toarray()
    arrays = {
        "surface_ious": shared / (areas[:, None] + (true_groups @ batch.patches.areas)[is_object] - shared),
        "is_judged": members @ (batch.patches.areas * batch.is_judged) > areas / 2,
    }
    truth = _tensors(arrays, device)
    all_fits = torch.maximum(bounds_iou(given["bounds"][:, None], bounds[None]), truth["surface_ious"])
    fits, matches = all_fits.max(dim=1)
    # A chair's leg that guesses the whole chair's box is not as good as the chair.
    ious = bounds_iou(refined.detach()[:, None], bounds[None], slack=0).minimum(all_fits + _GUESSED).amax(dim=1)
    targets = torch.stack([((ious - 0.25) / 0.03).sigmoid(), ((ious - 0.5) / 0.03).sigmoid(), ious], dim=-1)
    # True groups teach names alone: they are better than any that will be scored.
    is_found = ((torch.arange(len(proposals), device=device) < len(found)) & truth["is_judged"]).float()
    near = (fits > 0.2) * fits / torch.bincount(matches[fits > 0.2], minlength=len(bounds))[matches].clamp(min=1).sqrt()
    misnamed = cross_entropy(names, true_labels[matches], reduction="none", label_smoothing=recipe.label_smoothing)
    return losses | {
        "quality": _mean(binary_cross_entropy_with_logits(qualities, targets, reduction="none").mean(-1), is_found),
        "name": _mean(misnamed, near),
        "refinement": _mean(1 - bounds_iou(refined, bounds[matches]), near * is_found),
    }


def _patch_losses(
    outputs: PatchOutputs, batch: Example, labels: Tensor, bounds: Tensor, is_object: NDArray[np.bool_]
) -> dict[str, Tensor]:
    """`outputs` has its labels as log probabilities."""
    owners, known = batch.owners, batch.owners >= 0
    on_object = known & is_object[owners]
    # A small object counts for more than its few patches, and a wall for less than its many.
    weights = known * np.sqrt(batch.patches.areas).clip(0.05, 0.3) / np.bincount(owners + 1)[owners + 1] ** 0.35
    neighbours = batch.patches.neighbours[:, :LINKED_RANGES]
    pair_weights = np.sqrt(weights[:, None, None] * weights[neighbours])
    pair_weights *= np.where(on_object[:, None, None] | on_object[neighbours], 1, 0.2)
    arrays = {
        "owners": owners.astype(np.int64),
        "weights": weights.astype("f4"),
        "object_weights": (weights * on_object).astype("f4"),
        "same": (owners[:, None, None] == owners[neighbours]).astype("f4"),
        "pair_weights": pair_weights.astype("f4"),
    }
    truth = _tensors(arrays, labels.device)
    goal = bounds[truth["owners"]]
    strays = ((outputs.votes - goal).abs() / (goal[:, 3:] - goal[:, :3] + 0.2).repeat(1, 2)).log1p().mean(-1)
    mislabelled = nll_loss(outputs.patch_labels, labels[truth["owners"]], reduction="none")
    structure = outputs.patch_labels[:, : len(STRUCTURE)].logsumexp(-1).clamp(max=-1e-5)
    structure = structure - (-structure.expm1()).log()
    mistaken = binary_cross_entropy_with_logits(structure, (truth["object_weights"] == 0).float(), reduction="none")
    unlinked = binary_cross_entropy_with_logits(outputs.affinities, truth["same"], reduction="none")
    return {
        "label": _mean(mislabelled, truth["weights"]),
        "structure": _mean(mistaken, truth["weights"]),
        "vote_iou": _mean(1 - bounds_iou(outputs.votes, goal), truth["object_weights"]),
        "first_vote_iou": _mean(1 - bounds_iou(outputs.first_votes, goal), truth["object_weights"]),
        "vote_offset": _mean(strays, truth["object_weights"]),
        "affinity": _mean(unlinked, truth["pair_weights"]),
    }


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1e-6)


def _tensors(arrays: dict[str, NDArray[Any]], device: torch.device) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}
