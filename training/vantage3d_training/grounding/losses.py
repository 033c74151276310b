"""The losses of both papers."""

from typing import NamedTuple

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn
from torch.nn import functional

from vantage3d.runtime.floor import HEADINGS
from vantage3d_training.models.overlap import generalised_iou
from vantage3d_training.models.reader import Batch, Reading
from vantage3d_training.models.viewrefer import ViewReferOutput
from vantage3d_training.models.vppnet import VppNetOutput

_UNIFORM_WIDTH = 16


class Truth(NamedTuple):
    """A padded batch of `samples.Targets`."""

    target: Tensor
    anchors: Tensor
    kinds: Tensor
    noun: Tensor
    headings: Tensor
    cells: Tensor
    fronts: Tensor
    classes: Tensor
    identity: Tensor
    true_box: Tensor
    needs_views: Tensor


def cross_entropy(log_chances: Tensor, shares: Tensor) -> Tensor:
    """A row of shares that sums to less than 1 counts for that much less."""
    return -(log_chances * shares).sum(dim=-1).mean()


def view_shares(shares: Float[Tensor, "b 36"], views: Float[Tensor, "b v"]) -> Float[Tensor, "b v"]:
    """Shares of the 36 headings as shares of the views nearest to them."""
    turns = shares.new_tensor(HEADINGS) - views[..., None]
    return (shares[:, None] * (10 * turns.cos()).softmax(dim=1)).sum(dim=-1)


def _any_of(log_chances: Tensor, marks: Tensor) -> Tensor:
    """The loss of picking none of the marked, in rows that have a mark."""
    return -(((log_chances.exp() * marks).sum(dim=-1) + 1e-6).log() * marks.amax(dim=-1)).mean()


def _shared(batch: Batch, reading: Reading, found: Tensor, anchors: Tensor, truth: Truth) -> dict[str, Tensor]:
    """The text loss (in an open vocabulary: which of the room's names is the target's), the anchors, and `found`."""
    has_target = truth.target.sum(dim=-1)
    used = batch.chances.amax(dim=1) > 0
    kinds = functional.binary_cross_entropy_with_logits(reading.kinds, truth.kinds, used.float(), reduction="sum")
    either_slot = anchors.logsumexp(dim=-1).mean(dim=1).clamp(max=0)
    return {
        "text": 0.5 * kinds / len(found) + 0.2 * _any_of(reading.noun.log_softmax(dim=-1), truth.noun),
        "anchor": 0.3
        * cross_entropy(either_slot, truth.anchors / truth.anchors.sum(dim=-1, keepdim=True).clamp(min=1)),
        "found": functional.binary_cross_entropy_with_logits(found, has_target),
    }


class ViewReferLoss(nn.Module):
    """Eq. 1's three terms, with the view and the objects' fronts supervised too."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.shape_classes = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, classes + 1))

    def forward(self, batch: Batch, output: ViewReferOutput, truth: Truth) -> dict[str, Tensor]:
        at_target = (output.joint * truth.target[:, None]).sum(dim=-1)
        shares = view_shares(truth.headings, output.headings) * (1 - batch.pose[:, 3:])
        gaze = torch.stack([output.headings.cos(), output.headings.sin()], dim=-1)
        faces_viewer = (-6 * gaze @ truth.fronts.mT).softmax(dim=1) * (truth.fronts != 0).any(dim=-1)[:, None]
        hidden = truth.classes > 0
        shape = functional.cross_entropy(
            self.shape_classes(output.shapes[hidden]), truth.classes[hidden], reduction="sum"
        )
        return {
            "object": cross_entropy(output.joint.logsumexp(dim=1), truth.target),
            "view": 0.7 * cross_entropy(at_target.log_softmax(dim=-1), shares),
            "front": -0.3 * (output.faces_viewer.log_softmax(dim=1) * faces_viewer).sum() / (faces_viewer.sum() + 1),
            "shape": 0.05 * shape / (hidden.sum() + 1),
            **_shared(batch, output.reading, output.found, output.anchors, truth),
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
    ) -> tuple[Tensor, Tensor]:
        classes, instances = identity.unbind(dim=-1)
        uniform, known, target = self.representations(instances), instances > 0, target.float()
        distance = (self.fuse(torch.cat([target, perspective], dim=-1)).tanh() - uniform).abs().mean(dim=-1)
        of_target, of_uniform = (
            functional.cross_entropy(self.semantic(each), classes, reduction="none")
            for each in (self.narrow(target), uniform)
        )
        return (distance * known).mean(), ((of_target + of_uniform) * known).mean()


class VppNetLoss(nn.Module):
    """Eq. 12."""

    def __init__(self, width: int, classes: int, instances: int, *, viewpoint: bool, uniform: bool) -> None:
        super().__init__()
        self.viewpoint = viewpoint
        self.uniform = UniformRepresentation(width, _UNIFORM_WIDTH, classes, instances) if uniform else None

    def forward(self, batch: Batch, output: VppNetOutput, truth: Truth) -> dict[str, Tensor]:
        encoding, pick = output.encoding, truth.target[..., None]
        has_front = (truth.fronts != 0).any(dim=-1)
        front_errors = (encoding.fronts - truth.fronts).square().sum(dim=-1)
        box, shift, scale = ((each * pick).sum(dim=1) for each in (batch.boxes, output.shifts, output.scales))
        losses = {
            "object": cross_entropy(output.objects, truth.target),
            "query": 0.3 * cross_entropy(encoding.query_logits, truth.target),
            "box": _box_loss(box, shift, scale, truth.true_box),
            "front": 0.3 * (front_errors * has_front).sum() / (has_front.sum() + 1),
            **_shared(batch, encoding.reading, output.found, output.anchors, truth),
        }
        if self.viewpoint:  # Eq. 9
            headings = (truth.headings * (1 - batch.pose[:, 3:]))[:, None]
            each_step = encoding.heading_logits.log_softmax(dim=-1)
            losses["heading"] = 0.3 * cross_entropy(each_step, headings) + 0.6 * cross_entropy(
                each_step[:, -1:], headings
            )
            losses["location"] = 0.2 * cross_entropy(encoding.cell_logits.log_softmax(dim=-1), truth.cells[:, None])
            losses["place"] = 0.3 * cross_entropy((encoding.cells_by_object * pick).sum(dim=1), truth.cells)
        if self.uniform is not None:
            distance, naming = self.uniform((output.states * pick).sum(dim=1), encoding.perspective, truth.identity)
            losses["uniform"] = 0.1 * distance + 0.01 * naming
        return losses


def _box_loss(box: Tensor, shift: Tensor, scale: Tensor, true_box: Tensor) -> Tensor:
    """L1 and generalised IoU between the refined box and the true one, where the sample's boxes are a detector's."""
    refined = torch.cat([box[:, :3] + shift, box[:, 3:] * scale.exp()], dim=-1)
    offsets = (refined - true_box).abs()
    l1 = offsets[:, :3].sum(dim=-1) + 0.2 * offsets[:, 3:].sum(dim=-1)
    return ((l1 + 1 - generalised_iou(refined, true_box)) * (true_box[:, 5] > 0)).mean()
