"""The detector's batches: rooms side by side, with all that its loss needs and that no network changes."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vantage3d.geometry.arrays import Bools, Ints
from vantage3d.scene.detection.patches import Patches
from vantage3d.scene.detection.proposals import LINKED_RANGES
from vantage3d.scene.table import STRUCTURE
from vantage3d_training.engine import distributed
from vantage3d_training.engine.schedules import Schedule
from vantage3d_training.samples.patches import Example, PatchSampling

UNKNOWN = -100
"""The label that PyTorch's losses skip."""
_PATCH_MULTIPLE = 128
"""A CPU compiles its matrix products anew for each new shape."""


class PatchBatch(NamedTuple):
    """Rooms may overlap in space: a patch knows only its neighbours, which are of its own room."""

    inputs: dict[str, Tensor]
    """The patch network's."""
    truth: dict[str, Tensor]
    """`labels` and `bounds` by object; the others by patch."""
    rooms: list[Example]
    """The first of them, on whose proposals the proposal network learns."""


@dataclass(frozen=True)
class PatchSamples:
    """The `Samples` of a `PatchSampling`."""

    recipe: PatchSampling
    schedule: Schedule
    labels: Sequence[str]
    real: Sequence[Example]
    generated: Sequence[Example]
    pool_size = 1

    def draw(self, number: int) -> list[PatchBatch]:
        rng = np.random.default_rng([distributed.own_seed(self.schedule.seed), number])
        rooms: list[Example] = []
        while sum(len(room.patches) for room in rooms) < self.schedule.batch_size:
            is_real = self.real and (not self.generated or rng.random() < self.recipe.real_share)
            pool = self.real if is_real else self.generated
            rooms.append(pool[int(rng.integers(len(pool)))].varied(self.recipe.augmentation, rng))
        return [self.batch(rooms)]

    def batch(self, rooms: list[Example]) -> PatchBatch:
        whole = _side_by_side(rooms)
        number_of = {label: number for number, label in enumerate(self.labels)}
        truth = {
            "labels": np.array([number_of.get(name, UNKNOWN) for name in whole.names.tolist()]),
            "bounds": np.column_stack([whole.lows, whole.highs]).astype(np.float32),
            **_patch_truth(whole.patches, whole.owners, ~np.isin(whole.names, STRUCTURE)),
        }
        return PatchBatch(tensors(whole.patches.network_inputs()), tensors(truth), rooms[: self.recipe.grouped_rooms])


def tensors(arrays: dict[str, NDArray[Any]]) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def _side_by_side(rooms: Sequence[Example]) -> Example:
    """One example of several, filled up with specks that touch nothing and belong to nothing."""
    rooms = [*rooms, _specks(rooms[0], -sum(len(room.patches) for room in rooms) % _PATCH_MULTIPLE)]
    patches, owners = [], []
    patch_count = object_count = 0
    for room in rooms:
        patches.append(replace(room.patches, neighbours=room.patches.neighbours + patch_count))
        owners.append(np.where(room.owners < 0, -1, room.owners + object_count))
        patch_count, object_count = patch_count + len(room.patches), object_count + len(room.names)
    joined = Patches(*(np.concatenate([getattr(part, each.name) for part in patches]) for each in fields(Patches)))
    rest = (np.concatenate([getattr(room, each.name) for room in rooms]) for each in fields(Example)[2:])
    return Example(joined, np.concatenate(owners), *rest)


def _specks(like: Example, count: int) -> Example:
    arrays = {name: array[:1].repeat(count, axis=0) for name, array in vars(like.patches).items()}
    arrays["neighbours"][:] = np.arange(count)[:, None, None]
    objects = like.lows[:0], like.highs[:0], like.names[:0]
    return Example(Patches(**arrays), np.full(count, -1), *objects, np.zeros(count, bool))


def _patch_truth(patches: Patches, owners: Ints, is_object: Bools) -> dict[str, NDArray[Any]]:
    known = owners >= 0
    on_object = known & is_object[owners]
    # A small object counts for more than its few patches, and a wall for less than its many.
    weights = known * np.sqrt(patches.areas).clip(0.05, 0.3) / np.bincount(owners + 1)[owners + 1] ** 0.35
    weights = weights.astype(np.float32)
    neighbours = patches.neighbours[:, :LINKED_RANGES]
    pair_weights = np.sqrt(weights[:, None, None] * weights[neighbours])
    pair_weights[~(on_object[:, None, None] | on_object[neighbours])] *= 0.2
    return {
        "owners": owners.astype(np.int64),
        "weights": weights,
        "object_weights": weights * on_object,
        "same": owners[:, None, None] == owners[neighbours],
        "pair_weights": pair_weights,
    }
