"""Shapes: the visible surface of one object, as evenly spaced points."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from vantage3d.geometry.arrays import Floats
from vantage3d.geometry.groups import voxel_of
from vantage3d_training.synthesis.rooms.kinds import SURFACES

SPACING = 0.02
DENSITY = 2800
"""The points of a shape on a square metre, about."""
FRONT = -np.pi / 2
"""The direction in which an unturned mesh faces."""


@dataclass(frozen=True)
class Shape:
    """An object at its natural size, z up."""

    name: str
    """A mesh's id in its catalogue, or a real object's label."""
    kind: str
    points: Floats
    colors: Floats
    """`(n, 3)` RGB, 0-1."""
    front: float
    """Radians; NaN where unknown."""
    scanned: bool = False
    """Whether it was cut from a real scan, and so has a sensor's marks on it already."""

    @classmethod
    def from_solid(cls, name: str, kind: str, points: Floats, colors: Floats) -> Self:
        """The shape of dense samples of a model, less those that cannot be seen from outside it."""
        kept = np.unique(voxel_of(points, SPACING), return_index=True)[1]
        seen = np.zeros(len(kept), bool)
        for azimuth, elevation in [(a * np.pi / 4 + 0.2, e) for a in range(8) for e in (-0.15, 0.7)] + [(0, 1.5)]:
            cos, sin, level, rise = np.cos(azimuth), np.sin(azimuth), np.cos(elevation), np.sin(elevation)
            view = (
                points
                @ np.array([[-sin, cos, 0], [-cos * rise, -sin * rise, level], [cos * level, sin * level, rise]]).T
            )
            u, v = ((view[:, :2] - view[:, :2].min(axis=0)) / (1.3 * SPACING)).astype(int).T
            pixels = u * (v.max() + 1) + v
            nearest = np.full(pixels.max() + 1, -np.inf)
            np.maximum.at(nearest, pixels, view[:, 2])
            seen |= view[kept, 2] > nearest[pixels[kept]] - 1.5 * SPACING
        return cls(name, kind, points[kept[seen]].astype(np.float32), colors[kept[seen]].astype(np.float32), FRONT)

    @classmethod
    def from_crop(cls, label: str, kind: str, points: Floats, colors: Floats, front: float) -> Self:
        """The shape of a real object's points, filled in between neighbours so that its density tells nothing."""
        rng = np.random.default_rng(len(points))
        reach = 20 if kind in SURFACES else 11  # a flat surface can be bridged further
        distances, nearest = KDTree(points).query(points, reach)
        spacing = float(np.median(distances[:, -1]))
        nearest = np.where(distances < 1.5 * spacing, nearest, nearest[:, :1])
        origins = rng.integers(len(points), size=int(len(points) * np.clip(36_000 * spacing**2 / reach, 2, 24)))
        corners = np.column_stack([origins, nearest[origins[:, None], rng.integers(1, reach, (len(origins), 2))]])
        samples = np.column_stack([points, colors])
        samples = np.einsum("nk,nkc->nc", rng.dirichlet(np.ones(3), len(origins)), samples[corners]).astype(np.float32)
        samples = samples[np.unique(voxel_of(samples[:, :3], SPACING), return_index=True)[1]]
        return cls(label, kind, samples[:, :3], samples[:, 3:], front, scanned=True)
