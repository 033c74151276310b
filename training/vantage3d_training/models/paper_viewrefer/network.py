"""ViewRefer (Guo et al., 2023) as published: PointNet++ on each object, BERT, and a fusion transformer."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from jaxtyping import Bool, Float
from torch import Tensor, nn

from vantage3d.grounding.point_sets import Sampling
from vantage3d_training.models.layers.attention import Attention, FeedForward, mask_bias
from vantage3d_training.models.layers.pointnet import ObjectEncoder
from vantage3d_training.models.layers.pretrained import PretrainedEncoder
from vantage3d_training.models.layers.prototypes import VIEWS, Pooling, Prototypes, allowed_views
from vantage3d_training.models.layers.relations import Views
from vantage3d_training.samples.batches import TensorInputs


@dataclass(frozen=True)
class PaperViewReferConfig:
    text_encoder: str = "google-bert/bert-base-uncased"
    text_layers: int = 3
    width: int = 768
    heads: int = 8
    blocks: int = 4
    feed_forward: int = 2048
    channels: int = 64
    """Of PointNet++'s first layer."""
    points: int = 1024
    training_objects: int = 52
    most_objects: int = 88
    dropout: float = 0.15
    multi_view: bool = True
    inter_view_attention: bool = True
    expanded_texts: bool = True
    view_guided_context: bool = True
    view_guided_scoring: bool = True
    context_weight: float = 0.001
    """Eq. 7's alpha."""
    context_on_each_token: bool = False
    pooling: Pooling = "max"

    @property
    def sampling(self) -> Sampling:
        return Sampling(self.points, ((32, 0.2, 32), (16, 0.4, 32)), per_object=True)


class PaperViewReferOutput(NamedTuple):
    objects: Float[Tensor, "b n"]
    """Log-probabilities."""
    views: Float[Tensor, "b v"]
    """Likewise."""
    block_views: Float[Tensor, "b blocks v"]
    headings: Float[Tensor, "b v"]
    text_classes: Float[Tensor, "b classes"]
    shape_classes: Float[Tensor, "b n classes"]


class FusionBlock(nn.Module):
    """Eqs. 4 and 5. View i reads text i."""

    def __init__(self, config: PaperViewReferConfig) -> None:
        super().__init__()
        self.intra_view, self.cross = Attention(config.width, config.heads), Attention(config.width, config.heads)
        self.inter_view = Attention(config.width, config.heads) if config.inter_view_attention else None
        self.feed_forward = FeedForward(config.width, config.feed_forward)

    def forward(
        self,
        states: Float[Tensor, "b v n w"],
        present: Bool[Tensor, "b n"],
        text: Float[Tensor, "b v t w"],
        text_present: Bool[Tensor, "b v t"],
    ) -> Float[Tensor, "b v n w"]:
        among_objects = mask_bias(present)[:, None].expand(-1, states.shape[1], -1).flatten(0, 1)
        rows = self.intra_view(states.flatten(0, 1), among_objects[:, None, None])
        rows = self.cross(rows, mask_bias(text_present).flatten(0, 1)[:, None, None], text.flatten(0, 1))
        states = rows.view_as(states)
        if self.inter_view is not None:
            by_object = states.transpose(1, 2)
            mixed = self.inter_view(by_object.flatten(0, 1), states.new_zeros(1))
            states = mixed.reshape_as(by_object).transpose(1, 2)
        return torch.as_tensor(self.feed_forward(states))


class PaperViewRefer(nn.Module):
    def __init__(self, config: PaperViewReferConfig, text: PretrainedEncoder, classes: int) -> None:
        super().__init__()
        self.config, self.text, width = config, text, config.width
        self.text_out = nn.Identity() if text.width == width else nn.Linear(text.width, width)
        self.objects = ObjectEncoder(config.sampling, config.channels, width)
        self.position = nn.Sequential(nn.Linear(4, width), nn.LayerNorm(width))
        self.prototypes = Prototypes(width, config.heads, width, config.pooling)
        self.fusion = nn.ModuleList(FusionBlock(config) for _ in range(config.blocks))
        self.norm, self.dropout = nn.LayerNorm(width), nn.Dropout(config.dropout)
        self.score = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))
        self.text_classes, self.shape_classes = nn.Linear(width, classes + 1), nn.Linear(width, classes + 1)

    def forward(self, inputs: TensorInputs) -> PaperViewReferOutput:
        config, present = self.config, inputs.object_mask
        shapes, (text, text_present) = self._shapes(inputs), self._texts(inputs)
        text_classes = self.text_classes(text[:, 0, 0]).float()
        if config.view_guided_context:
            text = self.prototypes.guide(text, config.context_weight, config.context_on_each_token)

        turns = torch.arange(text.shape[1], device=text.device).float() * (math.pi / 2)
        views = Views(inputs.pose[:, None, :2], inputs.pose[:, 2:3] + turns)
        states = self.dropout(shapes)[:, None] + self.position(_positions(inputs.boxes, views))
        block_views = []
        for block in self.fusion:
            states = block(states, present, self.dropout(text), text_present)
            block_views.append(self.prototypes.scores(self.norm(states), present))

        allowed = allowed_views(inputs.pose, text.shape[1])
        weights = (allowed + block_views[-1] if config.view_guided_scoring else allowed).log_softmax(dim=-1)
        logits = (weights.exp()[..., None] * self.score(self.norm(states))[..., 0].float()).sum(dim=1)
        objects = (logits + mask_bias(inputs.candidates > 0)).log_softmax(dim=-1)
        by_block = torch.stack(block_views, dim=1)
        return PaperViewReferOutput(
            objects, weights, by_block, views.headings, text_classes, self.shape_classes(shapes).float()
        )

    def _shapes(self, inputs: TensorInputs) -> Float[Tensor, "b n w"]:
        """Each object is encoded once, for all views. Padding must not reach batch norm's statistics."""
        assert inputs.points is not None and inputs.groups is not None
        if not self.training:
            encoded: Tensor = self.objects(inputs.points.flatten(0, 1), inputs.groups.flatten(0, 1))
            return encoded.reshape(*inputs.points.shape[:2], -1)
        encoded = self.objects(inputs.points[inputs.object_mask], inputs.groups[inputs.object_mask])
        blank: Tensor = encoded.new_zeros(*inputs.object_mask.shape, self.config.width)
        return blank.masked_scatter(inputs.object_mask[..., None], encoded)

    def _texts(self, inputs: TensorInputs) -> tuple[Float[Tensor, "b v t w"], Bool[Tensor, "b v t"]]:
        assert inputs.tokens is not None and inputs.token_mask is not None
        views = VIEWS if self.config.multi_view else 1
        count = views if self.config.expanded_texts else 1
        tokens, mask = inputs.tokens[:, :count], inputs.token_mask[:, :count]
        text = self.text_out(self.text(tokens.flatten(0, 1), mask.flatten(0, 1))).unflatten(0, (-1, count))
        return text.expand(-1, views, -1, -1), mask.expand(-1, views, -1) > 0


def _positions(boxes: Float[Tensor, "b n 6"], views: Views) -> Float[Tensor, "b v n 4"]:
    """All that differs by view: the turned centre. With it, the height and the volume."""
    places = (boxes[:, None, :, :2] - views.origins[:, :, None]) @ views.axes()
    fixed = torch.stack([boxes[..., 2], boxes[..., 3] * boxes[..., 4] * boxes[..., 5]], dim=-1)
    return torch.cat([places.float(), fixed[:, None].expand(-1, places.shape[1], -1, -1)], dim=-1)
