"""The layers that fuse objects with text in a set of views, and the heads that score them."""

from typing import NamedTuple

import torch
from jaxtyping import Bool, Float
from torch import Tensor, nn

from vantage3d_training.models.layers import relations
from vantage3d_training.models.layers.attention import (
    PAIR_WIDTH,
    Attention,
    FeedForward,
    SpatialAttention,
    log_sum_exp,
    mask_bias,
)
from vantage3d_training.models.layers.reader import Reading
from vantage3d_training.samples.batches import TensorInputs

ANCHOR_SLOTS = 2


class Memory(NamedTuple):
    """The tokens that objects attend to."""

    tokens: Float[Tensor, "b m w"]
    present: Bool[Tensor, "b m"]
    mentions: Float[Tensor, "b n m"]


class FusionLayer(nn.Module):
    """Objects read the text, then one another (ViewRefer's Eq. 4, in the other order: a relation is named first)."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.cross = Attention(width, heads)
        self.mention_weight = nn.Parameter(torch.linspace(3, 0, heads)[:, None, None])
        self.intra_view = SpatialAttention(width, heads)
        self.feed_forward = FeedForward(width)

    def forward(
        self,
        states: Float[Tensor, "b v n w"],
        pairs: Float[Tensor, "b v n n p"],
        present: Bool[Tensor, "b n"],
        memory: Memory,
    ) -> Float[Tensor, "b v n w"]:
        bias = self.mention_weight * memory.mentions[:, None] + mask_bias(memory.present)[:, None, None]
        read = self.cross(states.flatten(1, 2), bias.repeat(1, 1, states.shape[1], 1), memory.tokens)
        return torch.as_tensor(self.feed_forward(self.intra_view(read.view_as(states), pairs, present)))


class Sight(NamedTuple):
    """How objects and pairs lie in some observers' frames."""

    views: relations.Views
    objects: Float[Tensor, "b v n f"]
    pairs: Float[Tensor, "b v n n g"]


def sights(inputs: TensorInputs, reading: Reading, *groups: relations.Views) -> list[Sight]:
    """Of each group of views. In one pass, since a graph pays for each of its steps however few the views."""
    views = relations.Views(*(torch.cat(parts, dim=1) for parts in zip(*groups, strict=True)))
    with torch.autocast(inputs.boxes.device.type, enabled=False):
        features = relations.view_features(inputs.boxes, inputs.half_extent, reading.distractors, views)
    counts = [int(group.headings.shape[1]) for group in groups]
    return list(map(Sight, groups, *(torch.split(each, counts, dim=1) for each in features)))


class IntoViews(nn.Module):
    """Adds to the states of objects and pairs how they lie in each observer's frame."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.objects = nn.Linear(relations.VIEW_FEATURES, width)
        self.pairs = nn.Linear(relations.VIEW_PAIR_FEATURES, PAIR_WIDTH, bias=False)
        self.given = nn.Parameter(torch.randn(width) * 0.3)

    def forward(
        self, states: Float[Tensor, "b 1 n w"], reading: Reading, inputs: TensorInputs, sight: Sight
    ) -> tuple[Float[Tensor, "b v n w"], Float[Tensor, "b v n n p"]]:
        states = states + 2 * self.objects(sight.objects) + self.given * inputs.pose[:, 3, None, None, None]
        return states, (reading.pairs[:, None] + self.pairs(sight.pairs)).relu()


class Scores(NamedTuple):
    objects: Float[Tensor, "b v n"]
    anchors: Float[Tensor, "b v n slots"]
    """Log-probabilities over the objects that the utterance measures from."""


class ObjectScorer(nn.Module):
    """An object's own logit, plus how well it stands to the anchors, summed over which objects those might be."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.own = nn.Linear(width, 1 + ANCHOR_SLOTS)
        self.relation = nn.Linear(width, ANCHOR_SLOTS * PAIR_WIDTH)

    def forward(
        self,
        states: Float[Tensor, "b v n w"],
        pairs: Float[Tensor, "b v n n p"],
        reading: Reading,
        inputs: TensorInputs,
    ) -> Scores:
        own = self.own(states).float()
        anchors = (own[..., 1:] + mask_bias(inputs.object_mask)[:, None, :, None]).log_softmax(dim=2)
        wanted = self.relation(states).unflatten(-1, (ANCHOR_SLOTS, -1))
        fit = (wanted @ pairs.mT * 0.5).float()  # anchor, slot, object
        related = log_sum_exp(anchors[..., None] + fit, 2).sum(dim=2)
        prior = reading.prior(inputs.candidates)
        return Scores(own[..., 0] + related + prior[:, None], anchors)


class FoundHead(nn.Module):
    """The logit that the room has what the utterance asks for."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.states = nn.Linear(2 * width, 24)
        self.decide = nn.Sequential(nn.Linear(24 + 4, 48), nn.ReLU(), nn.Linear(48, 1))

    def forward(self, chosen: Float[Tensor, "b w"], reading: Reading) -> Float[Tensor, " b"]:
        states = self.states(torch.cat([chosen, reading.text[:, 0, 0]], dim=-1)).float()
        decided = self.decide(torch.cat([0.3 * states, reading.evidence], dim=-1))[:, 0].float()
        return torch.as_tensor(decided + 3 + 3 * reading.evidence[:, 2])
