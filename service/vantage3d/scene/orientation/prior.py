"""The room prior: a small network that says how like a room something is, on a given side and at a given size.

No one cue holds in every scan: floors are cut away, ceilings are flatter than floors, and scans stop at any height. It
has learned where seats, tables, doors and ceilings are. `vantage3d train room-prior` fits it.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from vantage3d.geometry.arrays import Floats
from vantage3d.scene.orientation.profile import Profile

WEIGHTS_FILE = Path(__file__).with_name("room_prior.npz")

HEIGHT_STEP = 0.04
HEIGHTS = np.exp(np.arange(np.log(0.5), np.log(40), HEIGHT_STEP))
"""Metres from floor to top that a scan may be."""


@dataclass(frozen=True)
class RoomPrior:
    """Several perceptrons, whose logits are averaged."""

    layers: list[tuple[Floats, Floats]]
    """`(members, inputs, outputs)` weights and `(members, 1, outputs)` biases."""

    @classmethod
    def read(cls, path: Path) -> Self:
        with np.load(path) as stored:
            arrays = [array.astype(np.float32) for array in stored.values()]
        return cls(list(zip(arrays[::2], arrays[1::2], strict=True)))

    def write(self, path: Path) -> None:
        np.savez_compressed(path, *(array.astype(np.float16) for layer in self.layers for array in layer))

    def odds(self, profile: Profile, heights: Floats = HEIGHTS) -> Floats:
        """That it is an upright room of each height, give or take half a step, against its being like none it knows."""
        values = profile.features(heights)
        for depth, (weights, biases) in enumerate(self.layers):
            values = (np.maximum(values, 0) if depth else values) @ weights + biases
        return np.asarray(np.exp(values.mean(axis=0)[:, 0].astype(float).clip(-50, 50)))


@cache
def shipped_prior() -> RoomPrior:
    return RoomPrior.read(WEIGHTS_FILE)
