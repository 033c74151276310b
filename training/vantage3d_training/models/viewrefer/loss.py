"""ViewRefer's Eq. 1, with the view and the objects' fronts supervised too."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from vantage3d_training.models.layers.losses import reader_losses, soft_cross_entropy, view_targets
from vantage3d_training.models.viewrefer.network import ViewReferOutput
from vantage3d_training.samples.batches import TensorInputs
from vantage3d_training.samples.targets import TableTargets

_FRONT_SHARPNESS = 6


class ViewReferLoss(nn.Module):
    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.shape_classes = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, classes + 1))

    def forward(
        self, inputs: TensorInputs, output: ViewReferOutput, targets: TableTargets[Tensor]
    ) -> dict[str, Tensor]:
        at_target = (output.joint * targets.target[:, None]).sum(dim=-1)
        true_views = view_targets(targets.headings, output.headings) * (1 - inputs.pose[:, 3:])
        gaze = torch.stack([output.headings.cos(), output.headings.sin()], dim=-1)
        has_front = (targets.fronts != 0).any(dim=-1)
        faces_viewer = (-_FRONT_SHARPNESS * gaze @ targets.fronts.mT).softmax(dim=1) * has_front[:, None]
        is_hidden = targets.classes > 0
        shape_logits = self.shape_classes(output.shapes[is_hidden])
        shape_nll = functional.cross_entropy(shape_logits, targets.classes[is_hidden], reduction="sum")
        return {
            "object": soft_cross_entropy(output.joint.logsumexp(dim=1), targets.target),
            "view": soft_cross_entropy(at_target.log_softmax(dim=-1), true_views),
            "front": -(output.faces_viewer.log_softmax(dim=1) * faces_viewer).sum() / (faces_viewer.sum() + 1),
            "shape": shape_nll / (is_hidden.sum() + 1),
            **reader_losses(inputs, output.reading, output.found, output.anchors, targets),
        }
