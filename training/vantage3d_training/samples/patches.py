"""Training examples: a scan as patches with their true objects, computed once and cached."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field, fields, replace
from pathlib import Path
from typing import Self

import numpy as np

from vantage3d.clouds.cloud import Cloud
from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.geometry.groups import group_bounds, voxel_of
from vantage3d.geometry.upright import turn
from vantage3d.scene.detection.patches import Patches, moved_bounds
from vantage3d.scene.detection.surface import Surface
from vantage3d_training.data.scans import Row, Scan
from vantage3d_training.engine import distributed
from vantage3d_training.engine.schedules import Schedule

FORMAT_VERSION = 1
"""Part of the cache's key: raise it when patches are computed differently."""
_PATCH_MULTIPLE = 128
"""A CPU compiles its matrix products anew for each new shape."""
_ROOM_PITCH = 100.0
"""Metres between the rooms of a batch."""


@dataclass(frozen=True)
class SensorAugmentation:
    """How a scan may differ as another sensor saw it. It is applied once, before the patches are cached."""

    any_angle: float = 0.08
    stretch: float = 0.07
    lean: float = 0.01
    coarse: float = 0.15
    coarse_voxels: tuple[float, float] = (0.035, 0.07)
    sparse: float = 0.4
    sparse_shares: tuple[float, float] = (0.3, 0.9)
    no_floor: float = 0.04
    noisy: float = 0.2
    noise_spreads: tuple[float, float] = (0.002, 0.012)
    no_color: float = 0.1


@dataclass(frozen=True)
class PatchAugmentation:
    """How an example varies each time that it is drawn."""

    stretch: float = 0.06
    floor_spread: float = 0.025
    light_spread: float = 0.15
    tint_spread: float = 0.04
    object_light_spread: float = 0.12
    gammas: tuple[float, float] = (0.8, 1.25)
    patch_light_spreads: tuple[float, float] = (0, 0.06)
    texture_gains: tuple[float, float] = (0.6, 1.6)
    texture_spread: float = 0.2
    no_color: float = 0.05


@dataclass(frozen=True)
class PatchSampling:
    """A recipe's samples, for the detector."""

    real_share: float = 0.15
    """Of the rooms drawn, where there are both kinds."""
    real_examples: int = 300
    """Few real scans are cached in several variants each, until there are about this many."""
    most_variants: int = 12
    sensors: SensorAugmentation = field(default_factory=SensorAugmentation)
    augmentation: PatchAugmentation = field(default_factory=PatchAugmentation)


@dataclass(frozen=True)
class Example:
    """One room, or several side by side."""

    patches: Patches
    owners: Ints
    """`(patches,)` the object that has most of each patch; -1 for none."""
    lows: Floats
    """`(objects, 3)`"""
    highs: Floats
    names: np.ndarray

    @classmethod
    def from_scan(cls, scan: Scan, rates: SensorAugmentation, rng: np.random.Generator) -> Self:
        """The scan as another sensor might have seen it: at another angle, size, density and noise, or in no colour."""
        names = np.array([row["label"] for row in scan.rows])
        on_floor = scan.labelled("floor")
        points = scan.cloud.points - np.r_[scan.cloud.points[:, :2].mean(axis=0), floor_height(scan)]
        points = turn(points, rng.uniform(0, np.pi) if rng.random() < rates.any_angle else rng.normal(0, 0.015))
        points *= rng.uniform(1 - rates.stretch, 1 + rates.stretch, 3)
        points[:, 2] += points[:, :2] @ rng.normal(0, rates.lean, 2)
        rows, point_objects = np.unique(scan.point_rows, return_inverse=True)
        lows, highs = group_bounds(point_objects, points, points, len(rows))
        kept = np.arange(len(points))
        if rng.random() < rates.coarse:
            kept = np.unique(voxel_of(points, rng.uniform(*rates.coarse_voxels)), return_index=True)[1]
        elif rng.random() < rates.sparse:
            kept = kept[rng.random(len(kept)) < rng.uniform(*rates.sparse_shares)]
        if rng.random() < rates.no_floor and not on_floor.all():
            kept = kept[~on_floor[kept]]
        points = points[kept] + rng.normal(
            0, rng.uniform(*rates.noise_spreads) * (rng.random() < rates.noisy), (len(kept), 3)
        )
        colors = None if scan.cloud.colors is None or rng.random() < rates.no_color else scan.cloud.colors[kept]
        surface = Surface.from_cloud(Cloud(points, colors))
        patches, patch_of = Patches.from_surface(surface)
        votes = np.bincount(
            patch_of[surface.sample_of] * len(rows) + point_objects[kept], minlength=len(patches) * len(rows)
        )
        unowned = int(rows[0] < 0)
        owners = votes.reshape(len(patches), -1).argmax(axis=1) - unowned
        return cls(patches, owners, lows[unowned:], highs[unowned:], names[rows[unowned:]])

    @classmethod
    def side_by_side(cls, examples: Sequence[Self]) -> Self:
        """One example of several."""
        patches, owners, lows, highs = [], [], [], []
        patch_count = object_count = 0
        for place, example in enumerate(examples):
            shift = np.array([place * _ROOM_PITCH, 0, 0], np.float32)
            moved = example.patches.moved(np.eye(3), shift)
            patches.append(replace(moved, neighbours=moved.neighbours + patch_count))
            owners.append(np.where(example.owners < 0, -1, example.owners + object_count))
            lows.append(example.lows + shift)
            highs.append(example.highs + shift)
            patch_count, object_count = patch_count + len(moved), object_count + len(example.names)
        joined = Patches(*(np.concatenate([getattr(part, f.name) for part in patches]) for f in fields(Patches)))
        names = np.concatenate([example.names for example in examples])
        return cls(joined, np.concatenate(owners), np.concatenate(lows), np.concatenate(highs), names)

    def padded(self, multiple: int) -> Self:
        """The example with specks that touch nothing and belong to nothing, up to a multiple of so many patches."""
        count, extra = len(self.patches), -len(self.patches) % multiple
        arrays = {name: np.concatenate([a, a[:1].repeat(extra, axis=0)]) for name, a in vars(self.patches).items()}
        arrays["neighbours"][count:] = np.arange(count, count + extra)[:, None, None]
        arrays["areas"][count:] = 1e-5
        for name in ("centers", "lows", "highs", "sheet_lows", "sheet_highs"):
            arrays[name][count:, 1] += _ROOM_PITCH
        return replace(self, patches=Patches(**arrays), owners=np.r_[self.owners, np.full(extra, -1)])

    def varied(self, rates: PatchAugmentation, rng: np.random.Generator) -> Self:
        """The example turned, mirrored, stretched and lit anew."""
        axes = np.eye(3)[[1, 0, 2] if rng.random() < 0.5 else [0, 1, 2]] * np.r_[rng.choice([-1, 1], 2), 1]
        axes, shift = (
            axes * rng.uniform(1 - rates.stretch, 1 + rates.stretch, 3),
            np.array([0, 0, rng.normal(0, rates.floor_spread)]),
        )
        colors = self.patches.colors.copy()
        light = rng.normal(0, rates.light_spread) + rng.normal(0, rates.tint_spread, 3)
        gains = np.exp(light + rng.normal(0, rates.object_light_spread, (len(self.names) + 1, 1)))
        colors[:, :3] = (colors[:, :3] * gains[self.owners]).clip(0, 1) ** rng.uniform(*rates.gammas)
        colors[:, :3] *= np.exp(rng.normal(0, rng.uniform(*rates.patch_light_spreads), (len(colors), 1)))
        colors[:, 3] *= rng.uniform(*rates.texture_gains) * np.exp(rng.normal(0, rates.texture_spread, len(colors)))
        colors *= rng.random() > rates.no_color
        lows, highs = moved_bounds(self.lows, self.highs, axes, shift)
        return replace(self, patches=replace(self.patches.moved(axes, shift), colors=colors), lows=lows, highs=highs)


@dataclass(frozen=True)
class PatchSamples:
    """The `Samples` of a `PatchSampling`."""

    recipe: PatchSampling
    schedule: Schedule
    real: Sequence[Example]
    generated: Sequence[Example]
    pool_size = 1

    def draw(self, number: int) -> list[Example]:
        rng = np.random.default_rng([distributed.own_seed(self.schedule.seed), number])
        rooms: list[Example] = []
        while sum(len(room.patches) for room in rooms) < self.schedule.batch_size:
            is_real = self.real and (not self.generated or rng.random() < self.recipe.real_share)
            pool = self.real if is_real else self.generated
            rooms.append(pool[int(rng.integers(len(pool)))].varied(self.recipe.augmentation, rng))
        return [Example.side_by_side(rooms).padded(_PATCH_MULTIPLE)]


def floor_height(scan: Scan) -> float:
    """The height of a scan's floor, or of its lowest points where none is labelled."""
    on_floor = scan.labelled("floor")
    heights = scan.cloud.points[:, 2]
    return float(np.median(heights[on_floor]) if on_floor.any() else np.quantile(heights, 0.005))


def cached_examples(
    path: Path, rows: list[Row], variants: int, sensors: SensorAugmentation, cache: Path
) -> list[Example]:
    """Some variants of a scan, which depend on its content alone."""
    digest = hashlib.sha256(
        path.read_bytes() + json.dumps([rows, astuple(sensors), FORMAT_VERSION]).encode()
    ).hexdigest()[:24]
    files = [cache / f"{digest}-{variant}.npz" for variant in range(variants)]
    if missing := [variant for variant, file in enumerate(files) if not file.exists()]:
        cache.mkdir(parents=True, exist_ok=True)
        scan = Scan.read(path, rows).levelled()
        for variant in missing:
            arrays = vars(Example.from_scan(scan, sensors, np.random.default_rng([int(digest, 16), variant]))).copy()
            draft = files[variant].with_suffix(f".draft{os.getpid()}.npz")
            np.savez(draft, **vars(arrays.pop("patches")), **{f"true_{name}": a for name, a in arrays.items()})
            draft.replace(files[variant])
    return [_load(file) for file in files]


def _load(file: Path) -> Example:
    with np.load(file) as arrays:
        patches = Patches(*(arrays[each.name] for each in fields(Patches)))
        return Example(patches, *(arrays[f"true_{each.name}"] for each in fields(Example)[1:]))
