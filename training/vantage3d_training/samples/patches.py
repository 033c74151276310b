"""Training examples: a scan as patches with their true objects, computed once and cached."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field, fields, replace
from pathlib import Path
from typing import Self

import numpy as np

from vantage3d.geometry.arrays import Bools, Floats, Ints
from vantage3d.scene.detection.patches import Patches, moved_bounds
from vantage3d.scene.detection.surface import Surface
from vantage3d_training.data.real_scans import ScanFile
from vantage3d_training.data.scans import Scan, bounds
from vantage3d_training.synthesis.rooms.kinds import usual_name
from vantage3d_training.synthesis.sensors.rescanning import SensorAugmentation, rescanned

FORMAT_VERSION = 2
"""Part of the cache's key: raise it when patches are computed differently."""


@dataclass(frozen=True)
class PatchAugmentation:
    """How an example varies each time that it is drawn."""

    stretch: float = 0.06
    floor_spread: float = 0.025
    light_spread: float = 0.15
    tint_spread: float = 0.04
    object_light_spread: float = 0.12
    object_tint_spread: float = 0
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
    generated_variants: int = 1
    partly_labelled_variants: int = 1
    grouped_rooms: int = 12
    """Of a batch, the most whose patches are grouped into proposals, which is the CPU's work."""
    coarseness: tuple[tuple[float, float], ...] = ((0.4, 1.0), (1.0, 2.2))
    """Each variant is cut once for each of these ranges."""
    sensors: SensorAugmentation = field(default_factory=SensorAugmentation)
    augmentation: PatchAugmentation = field(default_factory=PatchAugmentation)


@dataclass(frozen=True)
class Example:
    """One room."""

    patches: Patches
    owners: Ints
    """`(patches,)` the object that has most of each patch; -1 for none."""
    lows: Floats
    """`(objects, 3)`"""
    highs: Floats
    names: np.ndarray
    """Empty for an object of a vague kind."""
    is_judged: Bools
    """`(patches,)` false where a scan that is only partly labelled may have an object that it does not list."""

    @classmethod
    def from_scan(cls, scan: Scan, coarseness: Sequence[float]) -> list[Self]:
        """A scan whose floor is at zero, cut into patches of each coarseness."""
        surface = Surface.from_cloud(scan.cloud)
        lows, highs = bounds(scan.rows)
        names = np.array([usual_name(row["label"]) for row in scan.rows], dtype=str)
        examples = []
        for patches, patch_of in map(Patches.cutter(surface), coarseness):
            pairs = patch_of[surface.sample_of] * (len(names) + 1) + scan.point_rows + 1
            votes = np.bincount(pairs, minlength=len(patches) * (len(names) + 1)).reshape(len(patches), -1)
            examples.append(cls(patches, votes.argmax(axis=1) - 1, lows, highs, names, np.ones(len(patches), bool)))
        return examples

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
        gains *= np.exp(rng.normal(0, rates.object_tint_spread, gains.shape))
        colors[:, :3] = (colors[:, :3] * gains[self.owners]).clip(0, 1) ** rng.uniform(*rates.gammas)
        colors[:, :3] *= np.exp(rng.normal(0, rng.uniform(*rates.patch_light_spreads), (len(colors), 1)))
        colors[:, 3] *= rng.uniform(*rates.texture_gains) * np.exp(rng.normal(0, rates.texture_spread, len(colors)))
        colors *= rng.random() > rates.no_color
        lows, highs = moved_bounds(self.lows, self.highs, axes, shift)
        return replace(self, patches=replace(self.patches.moved(axes, shift), colors=colors), lows=lows, highs=highs)


def cached_examples(source: ScanFile, variants: int, recipe: PatchSampling, cache: Path) -> list[Example]:
    """Some variants of a scan, each through some sensor. They depend on its content alone."""
    settings = json.dumps([source.rows, astuple(recipe.sensors), recipe.coarseness, FORMAT_VERSION])
    digest = hashlib.sha256(source.path.read_bytes() + settings.encode()).hexdigest()[:24]
    cuts = range(len(recipe.coarseness))
    files = [[cache / f"{digest}-{variant}-{cut}.npz" for cut in cuts] for variant in range(variants)]
    if missing := [variant for variant, own in enumerate(files) if not own[-1].exists()]:
        cache.mkdir(parents=True, exist_ok=True)
        scan = source.read()
        for variant in missing:
            rng = np.random.default_rng([int(digest, 16), variant])
            seen = rescanned(scan, recipe.sensors.any_sensor(rng), recipe.sensors, rng)
            examples = Example.from_scan(seen, np.exp(rng.uniform(*np.log(recipe.coarseness).T)).tolist())
            for file, example in zip(files[variant], examples, strict=True):
                _save(file, _as_far_as_labelled(example, source))
    return [_load(file) for own in files for file in own]


def _as_far_as_labelled(example: Example, source: ScanFile) -> Example:
    names = np.array([name if source.says_what_it_is(name) else "" for name in example.names], dtype=str)
    return replace(example, names=names, is_judged=(example.owners >= 0) | (not source.is_partly_labelled))


def _save(file: Path, example: Example) -> None:
    arrays = vars(example).copy()
    draft = file.with_suffix(f".draft{os.getpid()}.npz")
    np.savez(draft, **vars(arrays.pop("patches")), **{f"true_{name}": array for name, array in arrays.items()})
    draft.replace(file)


def _load(file: Path) -> Example:
    with np.load(file) as arrays:
        patches = Patches(*(arrays[each.name] for each in fields(Patches)))
        return Example(patches, *(arrays[f"true_{each.name}"] for each in fields(Example)[1:]))
