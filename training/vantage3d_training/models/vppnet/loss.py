"""VPP-Net's Eq. 12."""

import torch
from torch import Tensor, nn

from vantage3d_training.models.layers.losses import UniformRepresentation, reader_losses, soft_cross_entropy
from vantage3d_training.models.layers.overlap import box_l1, generalised_iou
from vantage3d_training.models.vppnet.network import VppNetConfig, VppNetOutput
from vantage3d_training.samples.batches import TensorInputs
from vantage3d_training.samples.targets import TableTargets


class VppNetLoss(nn.Module):
    def __init__(self, config: VppNetConfig, uniform_width: int, classes: int, instances: int) -> None:
        super().__init__()
        self.has_viewpoint = config.viewpoint_prediction
        self.uniform = None
        if config.uniform_representation:
            self.uniform = UniformRepresentation(config.width, uniform_width, classes, instances)

    def forward(self, inputs: TensorInputs, output: VppNetOutput, targets: TableTargets[Tensor]) -> dict[str, Tensor]:
        def at_target(values: Tensor) -> Tensor:
            return (values * targets.target[..., None]).sum(dim=1)

        encoding = output.encoding
        has_front = (targets.fronts != 0).any(dim=-1)
        front_errors = (encoding.fronts - targets.fronts).square().sum(dim=-1)
        terms = {
            "object": soft_cross_entropy(output.objects, targets.target),
            "query": soft_cross_entropy(encoding.query_logits, targets.target),
            "box": _box_loss(
                at_target(inputs.boxes), at_target(output.shifts), at_target(output.scales), targets.true_box
            ),
            "front": (front_errors * has_front).sum() / (has_front.sum() + 1),
            **reader_losses(inputs, encoding.reading, output.found, output.anchors, targets),
        }
        if self.has_viewpoint:  # Eq. 9
            true_headings = (targets.headings * (1 - inputs.pose[:, 3:]))[:, None]
            headings = encoding.heading_logits.log_softmax(dim=-1)
            terms["heading"] = soft_cross_entropy(headings, true_headings)
            terms["last_heading"] = soft_cross_entropy(headings[:, -1:], true_headings)
            terms["location"] = soft_cross_entropy(encoding.cell_logits.log_softmax(dim=-1), targets.cells[:, None])
            terms["place"] = soft_cross_entropy(at_target(encoding.cells_by_object), targets.cells)
        if self.uniform is not None:
            terms |= self.uniform(at_target(output.states), encoding.perspective, targets.identity)
        return terms


def _box_loss(box: Tensor, shift: Tensor, scale: Tensor, true_box: Tensor) -> Tensor:
    """L1 and generalised IoU between the refined box and the true one, where the sample's boxes are a detector's."""
    refined = torch.cat([box[:, :3] + shift, box[:, 3:] * scale.exp()], dim=-1)
    return ((box_l1(refined, true_box) + 1 - generalised_iou(refined, true_box)) * (true_box[:, 5] > 0)).mean()
