"""The labeller: what each box is, from its size, colour, place, neighbours and any label that came with it."""

from dataclasses import dataclass

import torch
from jaxtyping import Float
from torch import Tensor, nn

from vantage3d.scene.labeller import LabellerInputs
from vantage3d.scene.object_features import FEATURES
from vantage3d_training.models.layers.attention import PAIR_WIDTH, FeedForward, SpatialAttention
from vantage3d_training.models.layers.relations import PAIR_FEATURES, Spacing, pair_features

_COLOR = slice(FEATURES.index("red"), FEATURES.index("blueness") + 1)
_TRUST_PRIOR = 3
"""Added to the logit of the label that came with a box."""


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
        self.config = config
        width, classes = config.width, len(config.vocabulary) + 1
        self.given = nn.Embedding(classes, width)
        nn.init.normal_(self.given.weight, std=0.3)
        self.traits = nn.Sequential(nn.Linear(len(FEATURES), 2 * width), nn.ReLU(), nn.Linear(2 * width, width))
        self.pairs = nn.Sequential(nn.Linear(PAIR_FEATURES + 3, PAIR_WIDTH), nn.ReLU())
        self.attention = nn.ModuleList(SpatialAttention(width, config.heads) for _ in range(config.blocks))
        self.feed_forward = nn.ModuleList(FeedForward(width) for _ in range(config.blocks))
        self.dropout = nn.Dropout(config.dropout)
        self.norm = nn.LayerNorm(width)
        self.classes = nn.Linear(width, classes)
        self.trust = nn.Linear(width, 1)

    def forward(self, inputs: LabellerInputs[Tensor]) -> Float[Tensor, "b n classes"]:
        """Logits over "no object" and the vocabulary."""
        features = inputs.features
        given = inputs.given
        likeness = [
            (-(features[:, None, :, part] - features[:, :, None, part]).abs().sum(dim=-1)).exp()
            for part in (slice(0, 3), _COLOR)
        ]
        likeness.append((given[:, None] == given[:, :, None]).float())
        geometry = pair_features(Spacing.of(inputs.boxes))
        pairs = self.pairs(torch.cat([geometry, torch.stack(likeness, dim=-1)], dim=-1))[:, None]
        states = (self.traits(features) + self.given(given))[:, None]
        for attention, feed_forward in zip(self.attention, self.feed_forward, strict=True):
            states = feed_forward(attention(self.dropout(states), pairs, inputs.object_mask))
        states = self.dropout(self.norm(states[:, 0]))
        classes = torch.arange(self.classes.out_features, device=given.device)
        is_given = (given[..., None] == classes) & (classes > 0)
        return torch.as_tensor(self.classes(states) + is_given * (_TRUST_PRIOR + self.trust(states)))
