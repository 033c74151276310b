"""Rooms and their supervision, each turned by its own number of quarter turns, which keeps walls on the axes."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from vantage3d.grounding.viewpoint_grid import GRID, HEADINGS
from vantage3d.inference.padding import present_fields


def _vectors(values: Tensor) -> Tensor:
    """Whatever begins with x and y."""
    return torch.cat([-values[..., 1:2], values[..., :1], values[..., 2:]], dim=-1)


def _boxes(boxes: Tensor) -> Tensor:
    return _vectors(boxes)[..., [0, 1, 2, 4, 3, 5]]


_TURN_ONCE: dict[str, Callable[[Tensor], Tensor]] = {
    "boxes": _boxes,
    "true_box": _boxes,
    "mentioned": _boxes,
    "points": _vectors,  # turning changes no distance, so their groups hold
    "fronts": _vectors,
    "half_extent": lambda extent: extent.flip(-1),
    "pose": lambda pose: _vectors(pose) + pose[:, 3:] * pose.new_tensor([0, 0, math.pi / 2, 0]),
    "headings": lambda targets: targets.roll(len(HEADINGS) // 4, dims=-1),
    "cells": lambda targets: targets.reshape(-1, GRID, GRID).rot90(1, (1, 2)).flatten(1),
}
"""By the name of a field of inputs or targets. The others do not depend on the axes."""


def turned(quarters: Tensor, *records: Any) -> tuple[Any, ...]:
    """Batches of inputs or targets, each row turned counter-clockwise by its `(b,)` quarters."""
    return tuple(
        replace(
            record,
            **{
                name: _each(_TURN_ONCE[name], values, quarters)
                for name, values in present_fields(record).items()
                if name in _TURN_ONCE
            },
        )
        for record in records
    )


def _each(turn_once: Callable[[Tensor], Tensor], values: Tensor, quarters: Tensor) -> Tensor:
    versions = [values]
    for _ in range(3):
        versions.append(turn_once(versions[-1]))
    return torch.stack(versions)[quarters.cpu() % 4, torch.arange(len(values))]
