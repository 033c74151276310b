"""The shapes at hand, and the choice of one for a slot."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from vantage3d.geometry.arrays import Floats
from vantage3d.geometry.upright import turn
from vantage3d_training.data.scans import Scan
from vantage3d_training.synthesis.rooms.kinds import CLUTTER, SEATS, SURFACES, cousins, kind_of
from vantage3d_training.synthesis.rooms.layouts import Slot, real_layout
from vantage3d_training.synthesis.rooms.shapes import Shape

_LOOSE = SEATS | {CLUTTER, "screen", "bag", "box", "bin", "pillow", "laptop", "keyboard", "door", "shoes", "ottoman"}
_LOOSE |= {"person", "suitcase", "clothes", "bicycle", "guitar", "telephone", "fan"}
"""Kinds that need not stand square to the walls."""
_LEAST_CROP = 40


@dataclass(frozen=True)
class _Poses:
    """Each way in which the shapes of one kind can be turned."""

    shapes: list[Shape]
    yaws: Floats
    sizes: Floats
    leans: Floats
    """`(n, 3)` the centroid's offset from the middle of the box, as a share of its size."""
    fronts: Floats
    scanned: Floats
    names: np.ndarray


class Library:
    """Shapes by kind."""

    def __init__(self, shapes: Iterable[Shape]) -> None:
        by_kind = defaultdict(list)
        for shape in shapes:
            by_kind[shape.kind].append(shape)
        self._poses = {kind: _poses(members, 16 if kind in _LOOSE else 4) for kind, members in by_kind.items()}

    def __contains__(self, kind: str) -> bool:
        return kind in self._poses

    def choose(self, rng: np.random.Generator, slot: Slot) -> tuple[Shape, float]:
        """A shape and its yaw that fit a slot's proportions, centroid and front, at random among those that do."""
        kinds = sorted(kind for kind in cousins(slot.kind) if kind in self) or [CLUTTER]
        taste = rng.normal(-0.2, 0.5)  # for real objects over meshes
        choices = []
        for kind in kinds:
            poses = self._poses[kind]
            costs = np.abs(np.log((poses.sizes + 0.08) / (slot.size + 0.08))).sum(axis=1) + 0.6 * (kind != slot.kind)
            costs += poses.scanned * (taste + 0.3 * (poses.names != slot.label)) - 0.25 * rng.gumbel(size=len(costs))
            if slot.centroid is not None:
                costs += 2.5 * np.abs(poses.leans - (slot.centroid - slot.center) / (slot.size + 0.05)).sum(axis=1)
            if not np.isnan(slot.front):
                costs += np.nan_to_num(2 * np.abs(np.sin((poses.fronts - slot.front) / 2)), nan=0.4)
            if kind not in SEATS:
                costs += 0.5 * (np.abs(np.sin(2 * poses.yaws)) > 0.1)
            if slot.shape is not None:
                costs = np.where(poses.names == slot.shape, -np.cos(poses.fronts - slot.front), np.inf)
            best = int(costs.argmin())
            choices.append((costs[best], poses.shapes[best], float(poses.yaws[best])))
        return min(choices, key=lambda choice: choice[0])[1:]


def crop_shapes(scan: Scan) -> Iterator[Shape]:
    """The objects of a real scan, and its plain walls and floor."""
    all_colors = np.full(scan.cloud.points.shape, 0.5) if scan.cloud.colors is None else scan.cloud.colors / 255
    for row, slot in enumerate(real_layout(scan.rows)):
        own = scan.point_rows == row
        plain = slot.size.min() < 0.35 and np.median(slot.size) > 0.8
        if own.sum() >= _LEAST_CROP and (slot.kind not in SURFACES or (plain and scan.cloud.colors is not None)):
            points, colors = scan.cloud.points[own] - slot.center, all_colors[own]
            yield Shape.from_crop(slot.label, kind_of(slot.label), points, colors, slot.front)


def _poses(shapes: list[Shape], turns: int) -> _Poses:
    posed = [(shape, 2 * np.pi * step / turns) for shape in shapes for step in range(turns)]
    sizes, leans = [], []
    for shape, yaw in posed:
        points = turn(shape.points[:: len(shape.points) // 500 + 1], yaw)
        low, high = points.min(axis=0), points.max(axis=0)
        sizes.append(high - low)
        leans.append((points.mean(axis=0) - (low + high) / 2) / (high - low + 0.05))
    return _Poses(
        shapes=[shape for shape, _ in posed],
        yaws=np.array([yaw for _, yaw in posed]),
        sizes=np.array(sizes),
        leans=np.array(leans),
        fronts=np.array([shape.front + yaw for shape, yaw in posed]),
        scanned=np.array([shape.scanned for shape, _ in posed], float),
        names=np.array([shape.name for shape, _ in posed]),
    )
