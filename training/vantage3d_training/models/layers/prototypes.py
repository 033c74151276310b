"""ViewRefer's multi-view prototypes (its section 3.4)."""

from typing import Literal

import torch
from jaxtyping import Bool, Float
from torch import Tensor, nn
from torch.nn import functional

from vantage3d_training.models.layers.attention import Attention, mask_bias

VIEWS = 4
TEXTS = 4

Pooling = Literal["max", "avg", "max+avg"]


def allowed_views(pose: Float[Tensor, "b 4"], views: int) -> Float[Tensor, "b v"]:
    """A bias that leaves a known pose only the first view, which is its own."""
    return mask_bias((torch.arange(views, device=pose.device) == 0) | (pose[:, 3:] == 0))


class Prototypes(nn.Module):
    """One learned vector a view, counted from the heading that the room defines."""

    def __init__(self, width: int, heads: int, score_width: int, pooling: Pooling) -> None:
        super().__init__()
        self.pooling = pooling
        self.prototypes = nn.Parameter(torch.randn(width) + 0.05 * torch.randn(VIEWS, width))
        self.queries = nn.Parameter(torch.randn(1, TEXTS, width))
        self.attention = Attention(width, heads)
        self.project_prototypes = nn.Linear(width, score_width)
        self.project_views = nn.Linear(width, score_width)
        self.sharpness = nn.Parameter(torch.tensor(4.0))

    def guide(
        self, text: Float[Tensor, "b texts tokens w"], weight: float, each_token: bool
    ) -> Float[Tensor, "b texts tokens w"]:
        """Eqs. 6 and 7, on the first token of each text or on all."""
        context: Tensor = self.attention(self.queries, self.queries.new_zeros(1), self.prototypes[None])
        context = weight * context[:, : text.shape[1], None]
        return text + context if each_token else torch.cat([text[:, :, :1] + context, text[:, :, 1:]], dim=2)

    def scores(self, states: Float[Tensor, "b v n w"], present: Bool[Tensor, "b n"]) -> Float[Tensor, "b v"]:
        """Eq. 8, as logits: cosines weigh nothing until they are normalised over the views."""
        pools, weights = [], present[:, None, :, None].float()
        if "max" in self.pooling:
            pools.append((states + mask_bias(present)[:, None, :, None]).amax(dim=2))
        if "avg" in self.pooling:
            pools.append((states * weights).sum(dim=2) / weights.sum(dim=2))
        views = self.project_views(sum(pools[1:], pools[0])).float()
        prototypes = self.project_prototypes(self.prototypes[: states.shape[1]]).float()
        prototypes = self.sharpness * functional.normalize(prototypes, dim=-1, eps=1e-8)
        return torch.as_tensor((views * prototypes).sum(dim=-1) / views.norm(dim=-1).clamp(min=1e-8))
