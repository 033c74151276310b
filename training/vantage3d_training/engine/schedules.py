"""How long a run is, which optimisers it uses, and how their rates change."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from vantage3d_training.engine.muon import Muon

_LEAST_MUON_SIDE = 64


@dataclass(frozen=True)
class Schedule:
    """Muon for the hidden matrices and AdamW for the rest. The rate warms up, holds, and falls to zero."""

    steps: int
    batch_size: int
    """Samples a step, in each process."""
    seed: int = 0
    rate: float = 3e-3
    weight_decay: float = 0.1
    adam_weight_decay: float = 0.01
    adam_betas: tuple[float, float] = (0.9, 0.98)
    warmup_steps: int = 60
    decay: float = 0.6
    """The last share of the steps, over which the rate falls."""
    gradient_limit: float = 2.0
    validate_every: int = 500

    def factor(self, step: int) -> float:
        """On each group's own rate."""
        warmup = (step + 1) / max(1e-9, min(self.warmup_steps, self.steps / 4))
        return min(warmup, 1, (self.steps - step) / max(1e-9, self.decay * self.steps))

    def optimizers(self, model: nn.Module) -> list[Optimizer]:
        linear = [layer.weight for layer in model.modules() if isinstance(layer, nn.Linear)]
        matrices = [weight for weight in linear if min(weight.shape) >= _LEAST_MUON_SIDE]
        chosen = set(map(id, matrices))
        rest = [parameter for parameter in model.parameters() if id(parameter) not in chosen]
        adam = torch.optim.AdamW(rest, self.rate, self.adam_betas, weight_decay=self.adam_weight_decay, fused=True)
        if not matrices:
            return [adam]
        return [Muon(matrices, self.rate, self.weight_decay, adjust_lr_fn="match_rms_adamw"), adam]


@dataclass(frozen=True)
class AdamSchedule(Schedule):
    """AdamW alone."""

    other_rates: tuple[tuple[str, float], ...] = ()
    """For the weights whose names begin so."""

    def optimizers(self, model: nn.Module) -> list[Optimizer]:
        groups: dict[float, list[Tensor]] = {}
        for name, weight in model.named_parameters():
            rate = next((rate for start, rate in self.other_rates if name.startswith(start)), self.rate)
            groups.setdefault(rate, []).extend([weight] * weight.requires_grad)
        listed = [{"params": weights, "lr": rate} for rate, weights in groups.items() if weights]
        return [torch.optim.AdamW(listed, betas=self.adam_betas, weight_decay=self.adam_weight_decay, fused=True)]


@dataclass(frozen=True)
class PublishedSchedule(AdamSchedule):
    """Over the last `decay` of the steps, the rates fall by `drop` for each tenth of the run."""

    epochs: int = 100
    """They decide the length of a run whose `steps` are 0."""
    drop: float = 0.65
    adam_betas: tuple[float, float] = (0.9, 0.999)
    warmup_steps: int = 0

    def factor(self, step: int) -> float:
        warmup = min(1, (step + 1) / max(1, self.warmup_steps))
        return float(warmup * self.drop ** max(0, math.ceil(10 * ((step + 1) / self.steps - 1 + self.decay) - 1e-9)))
