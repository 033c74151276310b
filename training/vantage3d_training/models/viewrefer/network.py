"""ViewRefer (Guo et al., 2023) on an object table."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn import functional

from vantage3d_training.models.layers.blocks import (
    FoundHead,
    FusionLayer,
    IntoViews,
    Memory,
    ObjectScorer,
    Sight,
    sights,
)
from vantage3d_training.models.layers.prototypes import VIEWS, Pooling, Prototypes, allowed_views
from vantage3d_training.models.layers.reader import Reader, Reading
from vantage3d_training.models.layers.relations import Views
from vantage3d_training.samples.batches import TensorInputs

_STAND_BACK = 1.5


@dataclass(frozen=True)
class ViewReferConfig:
    width: int = 128
    heads: int = 4
    text_layers: int = 2
    shared_blocks: int = 2
    """Blocks that see no direction, and so run once for all views."""
    view_blocks: int = 2
    dropout: float = 0.1
    own_trunk: bool = True
    """Without it the network is a head: it has no reader and no shared blocks, and only `in_views` runs."""
    decoder: bool = True
    """Without it no block runs, and objects are scored as they were encoded."""
    multi_view: bool = True
    """Four views a quarter turn apart, or the first alone."""
    inter_view_attention: bool = True
    expanded_texts: bool = True
    view_guided_context: bool = True
    view_guided_scoring: bool = True
    context_weight: float = 0.1
    """Eq. 7's alpha. The paper's is 0.001."""
    context_on_each_token: bool = False
    pooling: Pooling = "max"


class ViewReferOutput(NamedTuple):
    joint: Float[Tensor, "b v n"]
    """Log-probabilities over view and object together."""
    headings: Float[Tensor, "b v"]
    found: Float[Tensor, " b"]
    anchors: Float[Tensor, "b v n slots"]
    faces_viewer: Float[Tensor, "b v n"]
    shapes: Float[Tensor, "b n w"]
    """The objects' states before any view, for the shape loss."""
    block_views: Float[Tensor, "b blocks v"]
    """Eq. 8's logits after each block that has views: the paper's Figure 5."""
    reading: Reading


class InterViewAttention(nn.Module):
    """Eq. 5: attention over the views of one object. It knows only how far apart two views are."""

    def __init__(self, width: int, inner: int = 32) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.query_key_value = nn.Linear(width, 3 * inner)
        self.turn_bias = nn.Parameter(torch.zeros(VIEWS))
        self.out = nn.Linear(inner, width)

    def forward(self, states: Float[Tensor, "b v n w"]) -> Float[Tensor, "b v n w"]:
        query, key, value = self.query_key_value(self.norm(states)).transpose(1, 2).chunk(3, dim=-1)
        index = torch.arange(states.shape[1], device=states.device)
        logits = query @ key.mT * query.shape[-1] ** -0.5 + self.turn_bias[(index - index[:, None] + VIEWS) % VIEWS]
        return states + torch.as_tensor(self.out(logits.softmax(dim=-1) @ value)).transpose(1, 2)


class ViewRefer(nn.Module):
    def __init__(self, config: ViewReferConfig) -> None:
        super().__init__()
        self.config = config
        width, heads = config.width, config.heads
        if config.own_trunk:
            self.reader = Reader(width, heads, config.text_layers, config.dropout)
        self.prototypes = Prototypes(width, heads, 32, config.pooling)
        self.opposite_tag = nn.Parameter(torch.randn(width) * 0.3)
        shared_blocks = config.shared_blocks if config.decoder and config.own_trunk else 0
        self.shared = nn.ModuleList(FusionLayer(width, heads) for _ in range(shared_blocks))
        self.into_views = IntoViews(width)
        self.fusion = nn.ModuleList(FusionLayer(width, heads) for _ in range(config.view_blocks * config.decoder))
        self.inter_view = nn.ModuleList(InterViewAttention(width) for _ in self.fusion)
        self.norm = nn.LayerNorm(width)
        self.scorer = ObjectScorer(width)
        self.front = nn.Linear(width, 1)
        self.found = FoundHead(width)

    def forward(self, inputs: TensorInputs, *, one_view: bool = False) -> ViewReferOutput:
        """`one_view` is for training on a batch whose answers need no choice of view: it takes half the time."""
        if not self.config.expanded_texts:
            inputs = replace(
                inputs,
                words=inputs.words[:, :1],
                word_mask=inputs.word_mask[:, :1],
                text_views=inputs.text_views[:, :1],
            )
        reading = self.reader(inputs)
        memory = self.memory(reading, inputs)
        shapes = reading.objects[:, None]
        for block in self.shared:
            shapes = block(shapes, reading.pairs[:, None].relu(), inputs.object_mask, memory)
        return self.in_views(inputs, reading, memory, shapes, *sights(inputs, reading, self.views(inputs, one_view)))

    def in_views(
        self,
        inputs: TensorInputs,
        reading: Reading,
        memory: Memory,
        shapes: Float[Tensor, "b 1 n w"],
        sight: Sight,
    ) -> ViewReferOutput:
        """Eqs. 4, 5 and 8, on objects that have read the text from no view."""
        present = inputs.object_mask
        states, pairs = self.into_views(shapes, reading, inputs, sight)
        block_views = []
        for block, inter_view in zip(self.fusion, self.inter_view, strict=True):
            states = block(inter_view(states) if self.config.inter_view_attention else states, pairs, present, memory)
            block_views.append(self.prototypes.scores(self.norm(states), present))
        states = self.norm(states)
        block_views = block_views or [self.prototypes.scores(states, present)]

        scores = self.scorer(states, pairs, reading, inputs)
        logits = scores.objects + self._view_logits(block_views[-1], inputs)[..., None]
        joint = logits.flatten(1).log_softmax(dim=-1).view_as(logits)
        found = self.found((joint.exp().detach()[..., None] * states).sum(dim=(1, 2)), reading)
        faces_viewer = self.front(states)[..., 0].float()
        by_block = torch.stack(block_views, dim=1)
        return ViewReferOutput(
            joint, sight.views.headings, found, scores.anchors, faces_viewer, shapes[:, 0], by_block, reading
        )

    def memory(self, reading: Reading, inputs: TensorInputs) -> Memory:
        """All the texts as one sequence, each tagged with its view and given Eq. 7's context."""
        text = reading.text + inputs.text_views[..., None, None] * self.opposite_tag
        if self.config.view_guided_context:
            text = self.prototypes.guide(text, self.config.context_weight, self.config.context_on_each_token)
        mentions = functional.pad(reading.mentions[:, :, None], (0, 0, 0, text.shape[1] - 1))
        return Memory(text.flatten(1, 2), reading.text_present.flatten(1), mentions.flatten(2))

    def views(self, inputs: TensorInputs, one_view: bool) -> Views:
        """Along the room's axes from outside it. A known pose is every view: others would blur ahead and behind."""
        quarters = torch.arange(VIEWS if self.config.multi_view and not one_view else 1, device=inputs.pose.device)
        headings = inputs.pose[:, 2:3] + quarters.float() * (math.pi / 2) * (1 - inputs.pose[:, 3:])
        ahead = (headings[..., None] + headings.new_tensor([math.pi / 2, 0])).sin()
        outside = -ahead * (inputs.half_extent[:, None] + _STAND_BACK)
        return Views(torch.where(inputs.pose[:, None, 3:] > 0, inputs.pose[:, None, :2], outside), headings)

    def _view_logits(self, scores: Float[Tensor, "b v"], inputs: TensorInputs) -> Float[Tensor, "b v"]:
        allowed = allowed_views(inputs.pose, scores.shape[1])
        return allowed + scores if self.config.view_guided_scoring else allowed
