"""The attention layers that the networks share. Each is pre-norm and adds to its input."""

import torch
from jaxtyping import Bool, Float
from torch import Tensor, nn

MASKED = -1e4
PAIR_WIDTH = 32


def mask_bias(present: Bool[Tensor, "*shape"]) -> Float[Tensor, "*shape"]:
    """What to add to logits so that a softmax ignores what is absent."""
    return (~present).float() * MASKED


def log_sum_exp(values: Tensor, dim: int) -> Tensor:
    """ONNX Runtime's own operator takes its exponentials one at a time."""
    largest = values.detach().amax(dim=dim, keepdim=True)
    return (values - largest).exp().sum(dim=dim).log() + largest.squeeze(dim)


def bounded_logit(probability: Tensor) -> Tensor:
    return torch.logit(probability.clamp(1e-4, 1 - 1e-4))


def _heads(states: Tensor, heads: int) -> Tensor:
    """`(..., n, width)` to `(..., heads, n, width / heads)`"""
    return torch.unflatten(states, -1, (heads, -1)).transpose(-2, -3)


def _joined(states: Tensor) -> Tensor:
    return states.transpose(-2, -3).flatten(-2)


def attend(
    query: Float[Tensor, "b n w"], key: Float[Tensor, "b m w"], value: Float[Tensor, "b m w"], bias: Tensor, heads: int
) -> Float[Tensor, "b n w"]:
    """`bias` broadcasts to `(b, heads, n, m)`. In ONNX all this is one operator, which PyTorch cannot train through."""
    if torch.onnx.is_in_onnx_export():
        bias = bias.expand(*bias.shape[:-2], query.shape[1], key.shape[1])
        return torch.onnx.ops.attention(query, key, value, bias, q_num_heads=heads, kv_num_heads=heads)[0]
    query, key, value = (_heads(each, heads) for each in (query, key, value))
    return _joined((query @ key.mT * query.shape[-1] ** -0.5 + bias).softmax(dim=-1) @ value)


class FeedForward(nn.Module):
    def __init__(self, width: int, hidden: int | None = None, gain: float = 1) -> None:
        super().__init__()
        self.gain = gain
        hidden = hidden or 2 * width
        self.layers = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, width))

    def forward(self, states: Tensor) -> Tensor:
        return states.add(self.layers(states), alpha=self.gain)


class Attention(nn.Module):
    """Attention from `states` to `context`, or to themselves. `gain` weighs what it adds."""

    def __init__(self, width: int, heads: int, gain: float = 1) -> None:
        super().__init__()
        self.heads, self.gain = heads, gain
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
        key, value = self.key_value(normed if context is None else context).chunk(2, dim=-1)
        return states.add(self.out(attend(self.query(normed), key, value, bias, self.heads)), alpha=self.gain)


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
        logits = query @ key.mT * query.shape[-1] ** -0.5 + (wanted @ pairs.mT * 0.5).transpose(2, 3)
        weights = (logits + mask_bias(present)[:, None, None, None]).softmax(dim=-1).to(value.dtype)
        read = torch.cat([_joined(weights @ value), (weights.transpose(2, 3) @ pairs).flatten(-2)], dim=-1)
        return states + torch.as_tensor(self.out(read))
