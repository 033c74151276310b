"""Weights that are stored in eight bits, with a scale for each row."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_LEAST_WEIGHTS = 4096


class Int8Rows(nn.Module):
    rows: Tensor
    scales: Tensor

    def __init__(self, matrix: Tensor, levels: int = 127) -> None:
        super().__init__()
        scales = matrix.detach().abs().amax(dim=1, keepdim=True).clamp(min=1e-8) / levels
        self.register_buffer("rows", (matrix.detach() / scales).round().to(torch.int8))
        self.register_buffer("scales", scales)

    def matrix(self) -> Tensor:
        return self.rows.float() * self.scales

    def forward(self, indices: Tensor) -> Tensor:
        """As an embedding."""
        return functional.embedding(indices, self.rows).float() * functional.embedding(indices, self.scales)


class Int8Linear(nn.Module):
    def __init__(self, layer: nn.Linear, levels: int) -> None:
        super().__init__()
        self.weight = Int8Rows(layer.weight, levels)
        self.bias = layer.bias

    def forward(self, values: Tensor) -> Tensor:
        return functional.linear(values, self.weight.matrix(), self.bias)

    def restored(self) -> nn.Linear:
        matrix = self.weight.matrix()
        layer = nn.Linear(matrix.shape[1], matrix.shape[0], bias=False)
        layer.weight = nn.Parameter(matrix)
        layer.bias = self.bias
        return layer


class Int8Embedding(Int8Rows):
    def __init__(self, layer: nn.Embedding) -> None:
        super().__init__(layer.weight)
        self._padding = layer.padding_idx

    def restored(self) -> nn.Embedding:
        layer = nn.Embedding(len(self.rows), self.rows.shape[1], padding_idx=self._padding)
        layer.weight = nn.Parameter(self.matrix())
        return layer


def quantize(network: nn.Module, *, for_integer_products: bool = False) -> None:
    """Replace the large linear layers and embeddings, to store the network in a quarter of the space.

    Integer products get seven bits: without VNNI, an x86 adds them by pairs in sixteen, which eight would overflow.
    """
    levels = 63 if for_integer_products else 127
    for parent in list(network.modules()):
        for name, layer in parent.named_children():
            if isinstance(layer, nn.Linear | nn.Embedding) and layer.weight.numel() >= _LEAST_WEIGHTS:
                setattr(
                    parent, name, Int8Linear(layer, levels) if isinstance(layer, nn.Linear) else Int8Embedding(layer)
                )


def dequantize(network: nn.Module) -> None:
    """Undo `quantize`, to train on."""
    for parent in list(network.modules()):
        for name, layer in parent.named_children():
            if isinstance(layer, Int8Linear | Int8Embedding):
                setattr(parent, name, layer.restored())
