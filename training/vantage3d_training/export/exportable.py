"""A network with all that exporting it needs, and the check that an export is faithful."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from vantage3d.errors import ModelStoreError
from vantage3d.runtime.sessions import Network

Example = Mapping[str, Tensor]
Shapes = Mapping[str, Sequence[int | str]]
"""For each input, in the order of the network's arguments, its sizes: a number where fixed, a name where free."""


class Exportable(NamedTuple):
    network: nn.Module
    shapes: Shapes
    outputs: Sequence[str]
    examples: Sequence[Example]
    """The first is traced. The others, of other shapes, are for the check."""

    def arguments(self, example: Example) -> tuple[Tensor, ...]:
        return tuple(example[name] for name in self.shapes)

    @torch.no_grad()
    def check(self, exported: Network, form: str) -> None:
        """Raise unless the exported network gives PyTorch's outputs on every example that was not traced."""
        for example in self.examples[1:]:
            expected = self.network(*self.arguments(example))
            got = exported({name: tensor.numpy() for name, tensor in example.items()})
            for name, tensor in zip(
                self.outputs, [expected] if isinstance(expected, Tensor) else expected, strict=True
            ):
                if got[name].shape != tensor.shape or not np.allclose(got[name], tensor.numpy(), rtol=2e-3, atol=2e-3):
                    sizes = {key: list(value.shape) for key, value in example.items()}
                    raise ModelStoreError(f"Not exported: {form} output '{name}' differs from PyTorch's for {sizes}.")
