"""A network with all that exporting it needs, and the check that an export is faithful."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from vantage3d.errors import ModelStoreError
from vantage3d.geometry.arrays import Floats
from vantage3d.inference.manifest import TensorSpec
from vantage3d.inference.sessions import Network

Tensors = Mapping[str, Tensor]

_TOLERANCE = 2e-3
_ROUNDING = 0.15
"""Of an output's mean size. The examples are noise, on which a network is less sure than on real inputs."""


class _ByPosition(nn.Module):
    def __init__(self, exportable: "Exportable") -> None:
        super().__init__()
        self.network = exportable.network
        self._run = exportable.run
        self._inputs = list(exportable.examples[0])

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        return tuple(self._run(dict(zip(self._inputs, tensors, strict=True))).values())


@dataclass(frozen=True)
class Exportable:
    """Its signature follows from its examples: an axis is free where they differ along it, and fixed elsewhere."""

    network: nn.Module
    run: Callable[[Tensors], Tensors]
    """Calls the network, from inputs by name to outputs by name."""
    examples: Sequence[Tensors]
    """The first is traced. The others, of other shapes, are for the check."""
    input_axes: Mapping[str, Sequence[str]]
    """The names of each input's leading axes, up to the last one that may be free."""
    output_axes: Mapping[str, Sequence[str]]
    has_integer_products: bool = False

    @property
    def inputs(self) -> dict[str, TensorSpec]:
        return _signature(self.examples, self.input_axes)

    @property
    def outputs(self) -> dict[str, TensorSpec]:
        return _signature(self._expected, self.output_axes)

    def traceable(self) -> tuple[nn.Module, tuple[Tensor, ...]]:
        """A module of plain tensors in the order of the signature, and the arguments to trace it with."""
        return _ByPosition(self).eval(), tuple(self.examples[0].values())

    def check(self, exported: Network, form: str, *, is_rounded: bool = False) -> None:
        """Raise unless the exported network gives PyTorch's outputs on every example that was not traced."""
        for example, expected in zip(self.examples[1:], self._expected[1:], strict=True):
            got = exported({name: tensor.numpy() for name, tensor in example.items()})
            for name, tensor in expected.items():
                if got[name].shape != tensor.shape or not _agree(got[name], tensor.numpy(), is_rounded):
                    sizes = {key: list(value.shape) for key, value in example.items()}
                    raise ModelStoreError(f"Not exported: {form} output '{name}' differs from PyTorch's for {sizes}.")

    @cached_property
    def _expected(self) -> list[Tensors]:
        self.network.eval()
        with torch.no_grad():
            return list(map(self.run, self.examples))


def _agree(got: Floats, expected: Floats, is_rounded: bool) -> bool:
    if is_rounded:
        return bool(np.abs(got - expected).mean() <= _TOLERANCE + _ROUNDING * np.abs(expected).mean())
    return bool(np.allclose(got, expected, _TOLERANCE, _TOLERANCE))


def _signature(examples: Sequence[Tensors], axes: Mapping[str, Sequence[str]]) -> dict[str, TensorSpec]:
    signature = {}
    for name in examples[0]:
        by_axis = zip(*(example[name].shape for example in examples), strict=True)
        shape = [sizes[0] if len(set(sizes)) == 1 else axes[name][axis] for axis, sizes in enumerate(by_axis)]
        signature[name] = TensorSpec(shape=shape)
    return signature
