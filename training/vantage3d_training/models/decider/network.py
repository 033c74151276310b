"""The decider: a product of experts over the candidates, whose exponents depend on the question."""

from dataclasses import dataclass

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn import functional

from vantage3d.grounding.decider import DeciderOutputs
from vantage3d.grounding.evidence import HINTS, SENTENCE, TERMS, DeciderInputs
from vantage3d_training.models.layers.attention import mask_bias

_LEAST_TERM = 1e-3
_LOG_SCALE = 0.25
_MOST_LAG = 12
_POOLED_BY = (TERMS.index("fit"), TERMS.index("networks"))


@dataclass(frozen=True)
class DeciderConfig:
    width: int = 48
    dropout: float = 0.2


class DeciderNetwork(nn.Module):
    def __init__(self, config: DeciderConfig) -> None:
        super().__init__()
        width = config.width
        self.config = config
        self.dropout = nn.Dropout(config.dropout)
        self.candidate = nn.Linear(2 * len(TERMS) + len(HINTS), width)
        self.sentence = nn.Linear(len(SENTENCE), width)
        self.context = nn.Linear(len(SENTENCE) + (1 + len(_POOLED_BY)) * width, width)
        self.exponents = nn.Linear(width, len(TERMS))
        self.own = nn.Linear(width, width)
        self.shared = nn.Linear(width, width)
        self.correction = nn.Linear(width, 1)
        self.fits = nn.Sequential(nn.Linear(width + 1, width), nn.GELU(), nn.Linear(width, 1))
        self.present = nn.Sequential(nn.Linear(2 * width, width), nn.GELU(), nn.Linear(width, 1))
        for layer in self.exponents, self.correction:
            nn.init.zeros_(layer.weight)
        nn.init.constant_(self.exponents.bias, -0.5)

    def forward(self, inputs: DeciderInputs[Tensor]) -> DeciderOutputs[Tensor]:
        """Logits."""
        bias = mask_bias(inputs.candidate_mask)
        logs = (inputs.terms + _LEAST_TERM).log()
        features = torch.cat([inputs.terms, _LOG_SCALE * logs, inputs.hints], dim=-1)
        states = functional.gelu(self.candidate(features) + self.sentence(inputs.sentence)[:, None])
        pools = [(states + bias[..., None]).amax(dim=1), *(_mean(states, logs[..., at] + bias) for at in _POOLED_BY)]
        context = self.dropout(functional.gelu(self.context(torch.cat([inputs.sentence, *pools], dim=-1))))
        exponents = functional.softplus(self.exponents(context))
        states = self.dropout(functional.gelu(self.own(states) + self.shared(context)[:, None]))
        which = (logs * exponents[:, None]).sum(dim=-1) + self.correction(states)[..., 0] + bias
        lag = (which - which.amax(dim=1, keepdim=True)).clamp(min=-_MOST_LAG)
        return DeciderOutputs(
            which=which,
            fits=self.fits(torch.cat([states, _LOG_SCALE * lag[..., None].detach()], dim=-1))[..., 0],
            present=self.present(torch.cat([context, _mean(states, which.detach())], dim=-1))[..., 0],
        )


def _mean(states: Float[Tensor, "b n w"], logits: Float[Tensor, "b n"]) -> Float[Tensor, "b w"]:
    return (logits.softmax(dim=-1)[:, None] @ states)[:, 0]
