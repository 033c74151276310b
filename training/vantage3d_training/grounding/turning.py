"""A batch of rooms and their supervision, each turned by its own number of quarter turns, which keeps walls on axes."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from vantage3d.runtime.floor import GRID, HEADINGS


@dataclass(frozen=True)
class QuarterTurns:
    quarters: Tensor
    """`(b,)` counter-clockwise."""

    def vectors(self, values: Tensor) -> Tensor:
        """Whatever begins with x and y."""
        return self._each(_turn, values)

    def boxes(self, values: Tensor) -> Tensor:
        return self._each(lambda boxes: _turn(boxes)[..., [0, 1, 2, 4, 3, 5]], values)

    def reach(self, values: Tensor) -> Tensor:
        return self._each(lambda reach: reach.flip(-1), values)

    def pose(self, values: Tensor) -> Tensor:
        return self._each(lambda pose: _turn(pose) + pose[:, 3:] * pose.new_tensor([0, 0, math.pi / 2, 0]), values)

    def headings(self, values: Tensor) -> Tensor:
        return self._each(lambda shares: shares.roll(len(HEADINGS) // 4, dims=-1), values)

    def cells(self, values: Tensor) -> Tensor:
        return self._each(lambda shares: shares.reshape(-1, GRID, GRID).rot90(1, (1, 2)).flatten(1), values)

    def _each(self, turn_once: Callable[[Tensor], Tensor], values: Tensor) -> Tensor:
        versions = [values]
        for _ in range(3):
            versions.append(turn_once(versions[-1]))
        return torch.stack(versions)[self.quarters.cpu() % 4, torch.arange(len(values))]


def _turn(values: Tensor) -> Tensor:
    return torch.cat([-values[..., 1:2], values[..., :1], values[..., 2:]], dim=-1)
