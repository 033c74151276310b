"""The labeller: what each box is, from its size, colour, place, neighbours and any label that came with it."""

from dataclasses import dataclass

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn

from vantage3d.runtime.layout import TRAITS
from vantage3d_training.models.attention import PAIR_WIDTH, FeedForward, SpatialAttention
from vantage3d_training.models.relations import PAIR_FEATURES, pair_features

_COLOR = slice(TRAITS.index("red"), TRAITS.index("blueness") + 1)


@dataclass(frozen=True)
class LabellerConfig:
    vocabulary: tuple[str, ...]
    width: int = 96
    heads: int = 3
    blocks: int = 2
    dropout: float = 0.2


class LabellerNetwork(nn.Module):
    def __init__(self, config: LabellerConfig) -> None:
        super().__init__()
        width, classes = config.width, len(config.vocabulary) + 1
        self.given = nn.Embedding(classes, width)
        nn.init.normal_(self.given.weight, std=0.3)
        self.traits = nn.Sequential(nn.Linear(len(TRAITS), 2 * width), nn.ReLU(), nn.Linear(2 * width, width))
        self.pairs = nn.Sequential(nn.Linear(PAIR_FEATURES + 3, PAIR_WIDTH), nn.ReLU())
        self.attention = nn.ModuleList(SpatialAttention(width, config.heads) for _ in range(config.blocks))
        self.feed_forward = nn.ModuleList(FeedForward(width) for _ in range(config.blocks))
        self.dropout = nn.Dropout(config.dropout)
        self.norm = nn.LayerNorm(width)
        self.classes = nn.Linear(width, classes)
        self.trust = nn.Linear(width, 1)

    def forward(
        self, boxes: Float[Tensor, "b n 6"], traits: Float[Tensor, "b n t"], given: Int[Tensor, "b n"]
    ) -> Float[Tensor, "b n classes"]:
        """Logits over "no object" and the vocabulary."""
        likeness = [
            (-(traits[:, None, :, part] - traits[:, :, None, part]).abs().sum(dim=-1)).exp()
            for part in (slice(0, 3), _COLOR)
        ]
        likeness.append((given[:, None] == given[:, :, None]).float())
        pairs = self.pairs(torch.cat([pair_features(boxes), torch.stack(likeness, dim=-1)], dim=-1))[:, None]
        states = (self.traits(traits) + self.given(given))[:, None]
        for attention, feed_forward in zip(self.attention, self.feed_forward, strict=True):
            states = feed_forward(attention(self.dropout(states), pairs, boxes[..., 5] > 0))
        states = self.dropout(self.norm(states[:, 0]))
        classes = torch.arange(self.classes.out_features, device=given.device)
        is_given = (given[..., None] == classes) & (classes > 0)
        return torch.as_tensor(self.classes(states) + is_given * (3 + self.trust(states)))
