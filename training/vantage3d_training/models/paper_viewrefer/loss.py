"""ViewRefer's Eq. 1, with the view supervised too."""

from torch import Tensor
from torch.nn import functional

from vantage3d_training.models.layers.losses import soft_cross_entropy, view_targets
from vantage3d_training.models.paper_viewrefer.network import PaperViewReferOutput
from vantage3d_training.samples.targets import PointTargets


def paper_viewrefer_losses(output: PaperViewReferOutput, targets: PointTargets[Tensor]) -> dict[str, Tensor]:
    is_known = targets.classes > 0
    return {
        "object": soft_cross_entropy(output.objects, targets.target),
        "text": functional.cross_entropy(output.text_classes, targets.identity[:, 0]),
        "shape": functional.cross_entropy(output.shape_classes[is_known], targets.classes[is_known]),
        "view": soft_cross_entropy(output.views, view_targets(targets.headings, output.headings)),
    }
