"""The attention layers that the networks share. Each is pre-norm and adds to its input."""

import torch
from jaxtyping import Bool, Float
from torch import Tensor, nn

MASKED = -1e4
PAIR_WIDTH = 32


def mask_bias(present: Bool[Tensor, "*shape"]) -> Float[Tensor, "*shape"]:
    """What to add to logits so that a softmax ignores what is absent."""
    return (~present).float() * MASKED


def _heads(states: Tensor, heads: int) -> Tensor:
    """`(..., n, width)` to `(..., heads, n, width / heads)`"""
    return torch.unflatten(states, -1, (heads, -1)).transpose(-2, -3)


def _joined(states: Tensor) -> Tensor:
    return states.transpose(-2, -3).flatten(-2)


class FeedForward(nn.Module):
    def __init__(self, width: int, hidden: int | None = None) -> None:
        super().__init__()
        hidden = hidden or 2 * width
        self.layers = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, width))

    def forward(self, states: Tensor) -> Tensor:
        return states + torch.as_tensor(self.layers(states))


class Attention(nn.Module):
    """Attention from `states` to `context`, or to themselves."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.out = nn.Linear(width, width)

    def forward(
        self,
        states: Float[Tensor, "b n w"],
        bias: Float[Tensor, "b h n m"],
        context: Float[Tensor, "b m w"] | None = None,
    ) -> Float[Tensor, "b n w"]:
        normed = self.norm(states)
        query = _heads(self.query(normed), self.heads)
        key, value = _heads(self.key_value(normed if context is None else context), 2 * self.heads).chunk(2, dim=1)
        weights = (query @ key.mT * query.shape[-1] ** -0.5 + bias).softmax(dim=-1)
        return states + torch.as_tensor(self.out(_joined(weights @ value)))


class SpatialAttention(nn.Module):
    """Attention among the objects of one view. The geometry of a pair both steers it and is part of what it reads."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.query_key_value = nn.Linear(width, 3 * width)
        self.gate = nn.Linear(width, heads * PAIR_WIDTH)
        self.out = nn.Linear(width + heads * PAIR_WIDTH, width)

    def forward(
        self, states: Float[Tensor, "b v n w"], pairs: Float[Tensor, "b v n n p"], present: Bool[Tensor, "b n"]
    ) -> Float[Tensor, "b v n w"]:
        normed = self.norm(states)
        query, key, value = _heads(self.query_key_value(normed), 3 * self.heads).chunk(3, dim=2)
        wanted = self.gate(normed).unflatten(-1, (self.heads, -1))
        logits = query @ key.mT * query.shape[-1] ** -0.5 + (pairs @ wanted.mT).permute(0, 1, 4, 2, 3) * 0.5
        weights = (logits + mask_bias(present)[:, None, None, None]).softmax(dim=-1).to(value.dtype)
        read = torch.cat([_joined(weights @ value), (weights.transpose(2, 3) @ pairs).flatten(-2)], dim=-1)
        return states + torch.as_tensor(self.out(read))
