"""Muon (Jordan et al., 2024) in float32."""

import math
from collections import defaultdict
from typing import Any

import torch
from torch import Tensor


class Muon(torch.optim.Muon):
    """PyTorch's own orthogonalises in bfloat16, which on a CPU that lacks it takes five times the rest of a step.

    This one keeps its state and options, with Nesterov momentum and the rate matched to AdamW's. Matrices of one shape
    go together, since a GPU takes longer to start each small product than to compute it.
    """

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for weight in group["params"]:
                if weight.grad is not None:
                    by_shape[weight.shape].append(weight)
                    if not self.state[weight]:
                        self.state[weight]["momentum_buffer"] = torch.zeros_like(weight)
            for shape, weights in by_shape.items():
                gradients = [weight.grad for weight in weights]
                momenta = [self.state[weight]["momentum_buffer"] for weight in weights]
                torch._foreach_lerp_(momenta, gradients, 1 - group["momentum"])
                updates = _orthogonalised(torch.stack(gradients).lerp_(torch.stack(momenta), group["momentum"]), group)
                torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
                torch._foreach_add_(weights, updates.unbind(), alpha=-group["lr"] * 0.2 * math.sqrt(max(shape)))


def _orthogonalised(matrices: Tensor, group: dict[str, Any]) -> Tensor:
    """By Newton-Schulz iteration, on the side with the smaller Gram matrix."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT, group).mT.contiguous()
    linear, cubic, quintic = group["ns_coefficients"]
    matrices = matrices / torch.linalg.matrix_norm(matrices, keepdim=True).clamp(min=group["eps"])
    for _ in range(group["ns_steps"]):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=cubic, alpha=quintic), matrices, beta=linear)
    return matrices
