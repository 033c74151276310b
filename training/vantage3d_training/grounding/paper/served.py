"""The `paper` networks as they are served: they answer with the same outputs as the compact ones."""

from collections.abc import Mapping
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from vantage3d.language.lexicon import WIDTH
from vantage3d.runtime.point_sets import Sampling
from vantage3d_training.export.exportable import Shapes
from vantage3d_training.grounding.paper.batch import PaperBatch
from vantage3d_training.grounding.paper.text import TextEncoder
from vantage3d_training.grounding.paper.viewrefer import PaperViewRefer, PaperViewReferConfig
from vantage3d_training.grounding.paper.vppnet import PaperVppNet, PaperVppNetConfig
from vantage3d_training.models.attention import mask_bias
from vantage3d_training.models.overlap import generalised_iou

_SAME_BOX_SHARPNESS = 12


class ServedPaper(nn.Module):
    OUTPUTS: ClassVar[tuple[str, ...]]

    def __init__(self, sampling: Sampling) -> None:
        super().__init__()
        sets, (centres, _, neighbours) = "objects" if sampling.per_object else 1, zip(*sampling.levels, strict=True)
        self.SHAPES: Shapes = {
            "tokens": [1, 4, "tokens"],
            "token_mask": [1, 4, "tokens"],
            "points": [1, sets, sampling.count, 6],
            "groups": [1, sets, sum(centres), max(neighbours)],
            "names": [1, "names", WIDTH],
            "chances": [1, "objects", "names"],
            "boxes": [1, "objects", 6],
            "candidates": [1, "objects"],
            "reach": [1, 2],
            "pose": [1, 4],
        }

    def forward(
        self,
        tokens: Tensor,
        token_mask: Tensor,
        points: Tensor,
        groups: Tensor,
        names: Tensor,
        chances: Tensor,
        boxes: Tensor,
        candidates: Tensor,
        reach: Tensor,
        pose: Tensor,
    ) -> tuple[Tensor, ...]:
        return self.answer(
            PaperBatch(tokens, token_mask, points, groups, names, chances, boxes, candidates, reach, pose)
        )

    def answer(self, batch: PaperBatch) -> tuple[Tensor, ...]:
        raise NotImplementedError


class ServedPaperViewRefer(ServedPaper):
    OUTPUTS = ("objects", "found", "views", "block_views")

    def __init__(self, config: Mapping[str, Any], paper: Mapping[str, Any]) -> None:
        settings = PaperViewReferConfig(**config)
        super().__init__(settings.sampling)
        self.network = PaperViewRefer(settings, TextEncoder.blank(paper["text_encoder"]), paper["classes"])

    def answer(self, batch: PaperBatch) -> tuple[Tensor, ...]:
        """The paper has no `found`. Ours is the chance that the text's class is that of some object."""
        output = self.network(batch)
        classes = (output.shape_classes.softmax(dim=-1) * batch.candidates[..., None]).amax(dim=1)
        found = (output.text_classes.softmax(dim=-1) * classes).sum(dim=-1)
        views = output.views[..., None] + output.objects[:, None]
        return output.objects, _logit(found), views.expand(-1, 4, -1), output.block_views


class ServedPaperVppNet(ServedPaper):
    OUTPUTS = ("objects", "found", "headings", "cells", "shifts", "scales")

    def __init__(self, config: Mapping[str, Any], paper: Mapping[str, Any]) -> None:
        settings = PaperVppNetConfig(**config)
        super().__init__(settings.sampling)
        self.network = PaperVppNet(settings, TextEncoder.blank(paper["text_encoder"]), paper["classes"])

    def answer(self, batch: PaperBatch) -> tuple[Tensor, ...]:
        """A query's chance goes to the objects whose boxes are most like its own, and its box refines theirs."""
        output = self.network(batch)
        boxes, meant = output.detections.boxes[:, -1], output.detections.token_logits[:, -1].log_softmax(dim=-1)[..., 0]
        likeness = _SAME_BOX_SHARPNESS * generalised_iou(boxes[:, :, None], batch.boxes[:, None])
        joint = meant[..., None] + (likeness + mask_bias(batch.candidates > 0)[:, None]).log_softmax(dim=-1)
        refined = (joint + likeness).softmax(dim=1).mT @ boxes
        cells = output.cell_logits[:, -1:].log_softmax(dim=-1).expand(-1, refined.shape[1], -1)
        return (
            joint.logsumexp(dim=1).log_softmax(dim=-1),
            _logit(2 * meant.exp().amax(dim=-1)),  # a target shares its query between token 0 and its name
            output.heading_logits[:, -1],
            cells,
            refined[..., :3] - batch.boxes[..., :3],
            (refined[..., 3:] / batch.boxes[..., 3:].clamp(min=0.02)).log(),
        )


def _logit(chance: Tensor) -> Tensor:
    return torch.logit(chance.clamp(1e-4, 1 - 1e-4))
