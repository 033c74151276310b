"""Terms of the loss that several grounders share."""

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn
from torch.nn import functional

from vantage3d.grounding.viewpoint_grid import HEADINGS
from vantage3d_training.models.layers.reader import Reading
from vantage3d_training.samples.batches import TensorInputs
from vantage3d_training.samples.targets import TableTargets

_VIEW_SHARPNESS = 10


def soft_cross_entropy(log_probabilities: Tensor, soft_targets: Tensor) -> Tensor:
    """A row of targets that sums to less than 1 counts for that much less."""
    return -(log_probabilities * soft_targets).sum(dim=-1).mean()


def view_targets(heading_targets: Float[Tensor, "b 36"], views: Float[Tensor, "b v"]) -> Float[Tensor, "b v"]:
    """Soft targets over the 36 headings as soft targets over the views nearest to them."""
    turns = heading_targets.new_tensor(HEADINGS) - views[..., None]
    return (heading_targets[:, None] * (_VIEW_SHARPNESS * turns.cos()).softmax(dim=1)).sum(dim=-1)


def reader_losses(
    inputs: TensorInputs, reading: Reading, found: Tensor, anchors: Tensor, targets: TableTargets[Tensor]
) -> dict[str, Tensor]:
    """The text loss (in an open vocabulary: which of the room's names is the target's), the anchors, and `found`."""
    kinds = functional.binary_cross_entropy_with_logits(
        reading.kinds, targets.kinds, inputs.name_mask.float(), reduction="sum"
    )
    on_noun = (reading.noun.softmax(dim=-1)[:, 1:] * targets.noun).sum(dim=-1)
    either_slot = anchors.logsumexp(dim=-1).mean(dim=1).clamp(max=0)
    each_anchor = targets.anchors / targets.anchors.sum(dim=-1, keepdim=True).clamp(min=1)
    return {
        "kind": kinds / len(found),
        "noun": -((on_noun + 1e-6).log() * targets.noun.amax(dim=-1)).mean(),
        "anchor": soft_cross_entropy(either_slot, each_anchor),
        "found": functional.binary_cross_entropy_with_logits(found, targets.target.sum(dim=-1)),
    }


class UniformRepresentation(nn.Module):
    """VPP-Net's Eqs. 10 and 11: one learned vector for each training object, which no viewpoint changes."""

    def __init__(self, width: int, inner: int, classes: int, instances: int) -> None:
        super().__init__()
        self.representations = nn.Embedding(instances, inner)
        nn.init.normal_(self.representations.weight, std=0.1)
        self.fuse = nn.Linear(2 * width, inner)
        self.narrow = nn.Identity() if inner == width else nn.Linear(width, inner)
        self.semantic = nn.Linear(inner, classes + 1)

    def forward(
        self, target: Float[Tensor, "b w"], perspective: Float[Tensor, "b w"], identity: Int[Tensor, "b 2"]
    ) -> dict[str, Tensor]:
        classes, instances = identity.unbind(dim=-1)
        uniform = self.representations(instances)
        is_known = instances > 0
        target = target.float()
        distance = (self.fuse(torch.cat([target, perspective], dim=-1)).tanh() - uniform).abs().mean(dim=-1)
        target_nll = functional.cross_entropy(self.semantic(self.narrow(target)), classes, reduction="none")
        uniform_nll = functional.cross_entropy(self.semantic(uniform), classes, reduction="none")
        return {
            "uniform": (distance * is_known).mean(),
            "uniform_class": ((target_nll + uniform_nll) * is_known).mean(),
        }


def mean_of_terms(first: dict[str, Tensor], second: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name: (term + second[name]) / 2 for name, term in first.items()}
