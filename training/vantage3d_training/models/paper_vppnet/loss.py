"""VPP-Net's Eq. 12, whose grounding term is BUTD-DETR's."""

import torch
from jaxtyping import Float
from scipy.optimize import linear_sum_assignment
from torch import Tensor, nn
from torch.nn import functional

from vantage3d_training.models.layers.losses import UniformRepresentation, soft_cross_entropy
from vantage3d_training.models.layers.overlap import box_l1, generalised_iou
from vantage3d_training.models.paper_vppnet.network import PaperVppNetOutput
from vantage3d_training.models.paper_vppnet.recipe import PaperVppNetRecipe
from vantage3d_training.samples.batches import TensorInputs
from vantage3d_training.samples.targets import PointTargets

_FOCAL_ALPHA = 0.25


class PaperVppNetLoss(nn.Module):
    def __init__(self, recipe: PaperVppNetRecipe, classes: int, instances: int) -> None:
        super().__init__()
        self._recipe = recipe
        width = recipe.network.width
        self.uniform = (
            UniformRepresentation(width, width, classes, instances) if recipe.network.uniform_representation else None
        )

    def forward(
        self, inputs: TensorInputs, output: PaperVppNetOutput, targets: PointTargets[Tensor]
    ) -> dict[str, Tensor]:
        assert inputs.token_mask is not None
        by_layer = []
        target_states = []
        for sample, (mentioned, spans) in enumerate(zip(targets.mentioned, targets.spans, strict=True)):
            is_real = mentioned[:, 5] > 0
            is_token = inputs.token_mask[sample, 0] > 0
            for boxes, logits, aligned in zip(*(each[sample] for each in output.queries), strict=True):
                alignment = aligned @ output.aligned_text[sample, is_token].T / self._recipe.temperature
                matched, values = self._matched(
                    boxes, logits, alignment, mentioned[is_real], spans[is_real][:, is_token]
                )
                by_layer.append(values)
            target_states.append(output.states[sample, matched[0]])
        terms = dict(zip(("token", "l1", "giou", "alignment"), torch.stack(by_layer).mean(dim=0), strict=True))
        terms["seed"] = self._seed_loss(output.seeds, output.seed_logits, targets.mentioned)
        if self._recipe.network.viewpoint_prediction:  # Eq. 9
            terms["heading"] = soft_cross_entropy(output.heading_logits.log_softmax(dim=-1), targets.headings[:, None])
            terms["location"] = soft_cross_entropy(output.cell_logits.log_softmax(dim=-1), targets.cells[:, None])
        if self.uniform is not None:
            terms |= self.uniform(torch.stack(target_states), output.perspective, targets.identity)
        return terms

    def _matched(
        self,
        boxes: Float[Tensor, "q 6"],
        logits: Float[Tensor, "q tokens"],
        alignment: Float[Tensor, "q t"],
        true_boxes: Float[Tensor, "k 6"],
        spans: Float[Tensor, "k t"],
    ) -> tuple[Tensor, Float[Tensor, " 4"]]:
        """The query that Hungarian matching gives each true box; and the soft-token, L1, GIoU and contrastive terms."""
        log_probabilities = logits.log_softmax(dim=-1)
        of_tokens = log_probabilities[:, : spans.shape[1]]
        l1 = box_l1(true_boxes[:, None], boxes)
        giou = generalised_iou(true_boxes[:, None], boxes)
        costs = l1 - 2 * giou - spans @ of_tokens.exp().T
        rows, matched = (torch.as_tensor(each) for each in linear_sum_assignment(costs.detach().cpu().numpy()))
        unmatched = torch.ones(len(boxes), dtype=torch.bool).index_fill(0, matched, False)
        weight = self._recipe.unmatched_weight
        token = -(of_tokens[matched] * spans).sum() - weight * log_probabilities[unmatched, -1].sum()
        # Each query is drawn to its box's tokens, or to the last token if it has no box; and each token to its query.
        to_tokens = alignment.log_softmax(dim=1)
        to_queries = alignment.log_softmax(dim=0)
        contrast = -((to_tokens + to_queries)[matched] * spans).sum() - weight * to_tokens[unmatched, -1].sum()
        sums = [token, l1[rows, matched].sum(), (1 - giou[rows, matched]).sum(), contrast]
        return matched, torch.stack(sums) / len(true_boxes)

    def _seed_loss(
        self, seeds: Float[Tensor, "b s 3"], logits: Float[Tensor, "b s"], boxes: Float[Tensor, "b k 6"]
    ) -> Tensor:
        """A focal loss for choosing, as queries, the few seeds nearest the middle of each mentioned object."""
        distances = ((seeds[:, None] - boxes[:, :, None, :3]) / (boxes[:, :, None, 3:] + 0.05)).norm(dim=-1)
        nearest = distances.topk(self._recipe.seeds_of_an_object, largest=False).indices
        wanted = (torch.zeros_like(distances).scatter(-1, nearest, 1.0) * (boxes[..., 5:] > 0)).amax(dim=1)
        nll = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
        balance = _FOCAL_ALPHA * wanted + (1 - _FOCAL_ALPHA) * (1 - wanted)
        return (balance * (logits.sigmoid() - wanted).square() * nll).mean()
