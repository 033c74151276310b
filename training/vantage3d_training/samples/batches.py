"""Samples as a padded batch. Inputs and targets are dataclasses whose fields are annotated with their axes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Self, get_type_hints

import numpy as np
import torch
from torch import Tensor

from vantage3d.grounding.interface import GroundingInputs
from vantage3d.inference.padding import present_fields, stack
from vantage3d_training.engine import distributed

TensorInputs = GroundingInputs[Tensor]


@cache
def field_axes(kind: type) -> dict[str, list[str]]:
    """The names of each field's axes in a batch."""
    hints = get_type_hints(kind, include_extras=True)
    return {name: ["batch", *hint.__metadata__[0].split()] for name, hint in hints.items()}


def as_tensors(record: Any, device: torch.device | str) -> Any:
    return type(record)(**{name: torch.from_numpy(array).to(device) for name, array in present_fields(record).items()})


@dataclass(frozen=True)
class Batch:
    """Arrays, which pass cheaply between processes."""

    inputs: Any
    targets: Any

    @classmethod
    def of(cls, samples: Sequence[tuple[Any, Any]]) -> Self:
        return cls(stack([inputs for inputs, _ in samples]), stack([targets for _, targets in samples]))

    def padded_to(self, sizes: Mapping[str, int]) -> Self:
        """With the named axes made longer."""
        return type(self)(_padded(self.inputs, sizes), _padded(self.targets, sizes))

    def tensors(self) -> tuple[Any, Any]:
        """The inputs and the targets, on this process's device."""
        return as_tensors(self.inputs, distributed.device()), as_tensors(self.targets, distributed.device())


def _padded(record: Any, sizes: Mapping[str, int]) -> Any:
    kind: type = type(record)
    arrays = present_fields(record)
    for name, array in arrays.items():
        added = [sizes.get(axis, size) - size for axis, size in zip(field_axes(kind)[name], array.shape, strict=True)]
        if any(added):
            arrays[name] = np.pad(array, [(0, count) for count in added])
    return kind(**arrays)
