"""The published losses."""

import torch
from jaxtyping import Float
from scipy.optimize import linear_sum_assignment
from torch import Tensor, nn
from torch.nn import functional

from vantage3d_training.grounding.losses import UniformRepresentation, cross_entropy, view_shares
from vantage3d_training.grounding.paper.batch import PaperBatch, PaperTruth
from vantage3d_training.grounding.paper.viewrefer import PaperViewReferOutput
from vantage3d_training.grounding.paper.vppnet import PaperVppNetOutput
from vantage3d_training.models.overlap import generalised_iou

_VIEWPOINT_WEIGHT = 30
_UNMATCHED_WEIGHT = 0.1
_TEMPERATURE = 0.07
_SEEDS_OF_AN_OBJECT = 4


def viewrefer_losses(output: PaperViewReferOutput, truth: PaperTruth) -> dict[str, Tensor]:
    """Eq. 1, and our term that ties a view's score to the speaker's heading."""
    known = truth.classes > 0
    return {
        "object": cross_entropy(output.objects, truth.target),
        "text": 0.5 * functional.cross_entropy(output.text_classes, truth.identity[:, 0]),
        "shape": 0.5 * functional.cross_entropy(output.shape_classes[known], truth.classes[known]),
        "view": 0.5 * cross_entropy(output.views, view_shares(truth.headings, output.headings)),
    }


class PaperVppNetLoss(nn.Module):
    """Eq. 12, whose grounding term is BUTD-DETR's."""

    def __init__(self, width: int, classes: int, instances: int, *, viewpoint: bool, uniform: bool) -> None:
        super().__init__()
        self.viewpoint = viewpoint
        self.uniform = UniformRepresentation(width, width, classes, instances) if uniform else None

    def forward(self, batch: PaperBatch, output: PaperVppNetOutput, truth: PaperTruth) -> dict[str, Tensor]:
        terms, targets = [], []
        for sample, (mentioned, spans) in enumerate(zip(truth.mentioned, truth.spans, strict=True)):
            real, words = mentioned[:, 5] > 0, batch.token_mask[sample, 0] > 0
            for boxes, logits, aligned in zip(*(each[sample] for each in output.detections), strict=True):
                alignment = aligned @ output.aligned_text[sample, words].T / _TEMPERATURE
                matched, term = _matched_losses(boxes, logits, alignment, mentioned[real], spans[real][:, words])
                terms.append(term)
            targets.append(output.states[sample, matched[0]])
        losses = dict(zip(("token", "l1", "giou", "alignment"), torch.stack(terms).mean(dim=0), strict=True))
        losses["seed"] = 8 * _seed_loss(output.seeds, output.seed_logits, truth.mentioned)
        if self.viewpoint:  # Eq. 9
            for name, logits, shares in (
                ("heading", output.heading_logits, truth.headings),
                ("location", output.cell_logits, truth.cells),
            ):
                losses[name] = _VIEWPOINT_WEIGHT * cross_entropy(logits.log_softmax(dim=-1), shares[:, None])
        if self.uniform is not None:
            losses["uniform"], losses["class"] = self.uniform(torch.stack(targets), output.perspective, truth.identity)
        return losses


def _matched_losses(
    boxes: Float[Tensor, "q 6"],
    logits: Float[Tensor, "q tokens"],
    alignment: Float[Tensor, "q t"],
    true_boxes: Float[Tensor, "k 6"],
    spans: Float[Tensor, "k t"],
) -> tuple[Tensor, Float[Tensor, " 4"]]:
    """The query that Hungarian matching gives each true box; and the soft-token, L1, GIoU and contrastive losses."""
    log_chances = logits.log_softmax(dim=-1)
    naming = log_chances[:, : spans.shape[1]]
    offsets = (true_boxes[:, None] - boxes).abs()
    l1, giou = (
        offsets[..., :3].sum(dim=-1) + 0.2 * offsets[..., 3:].sum(dim=-1),
        generalised_iou(true_boxes[:, None], boxes),
    )
    costs = l1 - 2 * giou - spans @ naming.exp().T
    rows, matched = (torch.as_tensor(each) for each in linear_sum_assignment(costs.detach().cpu().numpy()))
    unmatched = torch.ones(len(boxes), dtype=torch.bool).index_fill(0, matched, False)
    token = -(naming[matched] * spans).sum() - _UNMATCHED_WEIGHT * log_chances[unmatched, -1].sum()

    # Each query is drawn to its box's tokens, or to the last token if it has no box; and each token to its query.
    to_tokens, to_queries = alignment.log_softmax(dim=1), alignment.log_softmax(dim=0)
    contrast = -((to_tokens + to_queries)[matched] * spans).sum() - _UNMATCHED_WEIGHT * to_tokens[unmatched, -1].sum()
    sums = [token, 5 * l1[rows, matched].sum(), (1 - giou[rows, matched]).sum(), contrast / 2]
    return matched, torch.stack(sums) / len(true_boxes)


def _seed_loss(seeds: Float[Tensor, "b s 3"], logits: Float[Tensor, "b s"], boxes: Float[Tensor, "b k 6"]) -> Tensor:
    """A focal loss for choosing, as queries, the few seeds nearest the middle of each mentioned object."""
    distances = ((seeds[:, None] - boxes[:, :, None, :3]) / (boxes[:, :, None, 3:] + 0.05)).norm(dim=-1)
    nearest = distances.topk(_SEEDS_OF_AN_OBJECT, largest=False).indices
    wanted = (torch.zeros_like(distances).scatter(-1, nearest, 1.0) * (boxes[..., 5:] > 0)).amax(dim=1)
    surprise = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    return ((0.75 - 0.5 * wanted) * (logits.sigmoid() - wanted).square() * surprise).mean()
