"""Choose a sensor, and scan a labelled room again with it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from vantage3d.clouds.cloud import Cloud
from vantage3d.geometry.arrays import Bools, Ints
from vantage3d.geometry.groups import voxel_of
from vantage3d.geometry.upright import turn
from vantage3d.scene.table import STRUCTURE
from vantage3d_training.data.scans import Row, Scan
from vantage3d_training.synthesis.rooms.kinds import LEGGED, kind_of
from vantage3d_training.synthesis.rooms.sensor import ripples
from vantage3d_training.synthesis.sensors.depth_frame import depth_frame
from vantage3d_training.synthesis.sensors.headset import headset_mesh
from vantage3d_training.synthesis.sensors.phone import smoothed

Rng = np.random.Generator
SensorName = Literal["same", "phone", "headset", "frame"]
_LEAST_POINTS = 12
_LEAST_FRAME = 1500
_FLAT = 0.09
"""Metres of thickness below which a headset cannot tell a picture or a rug from what it lies on."""


@dataclass(frozen=True)
class SensorAugmentation:
    """How a scan may differ in another sensor. A single number is a probability, but for `stretch` and `lean`."""

    phone: float = 0.35
    headset: float = 0.14
    frame: float = 0.1
    any_angle: float = 0.08
    stretch: float = 0.07
    lean: float = 0.01
    lumpy: float = 0.25
    holed: float = 0.3
    coarse: float = 0.15
    coarse_voxels: tuple[float, float] = (0.035, 0.07)
    sparse: float = 0.3
    sparse_shares: tuple[float, float] = (0.3, 0.9)
    no_floor: float = 0.04
    noisy: float = 0.15
    noise_spreads: tuple[float, float] = (0.002, 0.012)
    no_color: float = 0.12

    def any_sensor(self, rng: Rng) -> SensorName:
        names: list[SensorName] = ["phone", "headset", "frame", "same"]
        return names[np.searchsorted(np.cumsum([self.phone, self.headset, self.frame]), rng.random())]


def rescanned(scan: Scan, sensor: SensorName, rates: SensorAugmentation, rng: Rng) -> Scan:
    """The scan through a sensor, and at another angle, size, density and noise. Its floor is at z = 0."""
    points = scan.cloud.points - np.r_[scan.cloud.points[:, :2].mean(axis=0), scan.floor_height]
    points = turn(points, rng.uniform(0, np.pi) if rng.random() < rates.any_angle else rng.normal(0, 0.015))
    points *= rng.uniform(1 - rates.stretch, 1 + rates.stretch, 3)
    is_object = np.array([*(row["label"] not in STRUCTURE for row in scan.rows), True])[scan.point_rows]
    if sensor == "headset":
        return _through_headset(_remeasured(scan, Cloud(points), scan.point_rows), rng)
    points[:, 2] += points[:, :2] @ rng.normal(0, rates.lean, 2)
    if rng.random() < rates.lumpy:
        points += rng.uniform(0.002, 0.009) * ripples(rng, points, rng.uniform(0.15, 0.4), 3)
        points += rng.uniform(0, 0.025) * ripples(rng, points, rng.uniform(1.5, 4), 3)
    cloud, point_rows = Cloud(points, None if rng.random() < rates.no_color else scan.cloud.colors), scan.point_rows
    if sensor == "phone":
        cloud = smoothed(rng, cloud)
    elif sensor == "frame":
        seen, rows = depth_frame(rng, cloud, is_object)
        if len(rows) >= _LEAST_FRAME:
            return _remeasured(scan, seen, point_rows[rows])
    if rng.random() < rates.holed:
        field = ripples(rng, cloud.points, rng.uniform(0.8, 4))[:, 0]
        rows = np.flatnonzero(field <= np.quantile(field, rng.uniform(0.7, 0.95)))
        cloud, point_rows = cloud.take(rows), point_rows[rows]
    scan = _remeasured(scan, cloud, point_rows)
    kept = _thinned(scan, rates, rng)
    cloud = cloud.take(kept)
    noise = rng.normal(0, rng.uniform(*rates.noise_spreads), cloud.points.shape) if rng.random() < rates.noisy else 0
    return Scan(scan.scan_id, Cloud(cloud.points + noise, cloud.colors), scan.rows, scan.point_rows[kept])


def _remeasured(scan: Scan, cloud: Cloud, point_rows: Ints) -> Scan:
    is_seen = np.bincount(point_rows + 1)[point_rows + 1] >= _LEAST_POINTS
    return Scan.from_points(scan.scan_id, cloud, np.where(is_seen, point_rows, -1), scan.rows)


def _thinned(scan: Scan, rates: SensorAugmentation, rng: Rng) -> Ints:
    kept = np.arange(len(scan.point_rows))
    if rng.random() < rates.coarse:
        kept = np.unique(voxel_of(scan.cloud.points, rng.uniform(*rates.coarse_voxels)), return_index=True)[1]
    elif rng.random() < rates.sparse:
        kept = kept[rng.random(len(kept)) < rng.uniform(*rates.sparse_shares)]
    if rng.random() < rates.no_floor and not (on_floor := scan.labelled("floor")).all():
        kept = kept[~on_floor[kept]]
    return kept


def _through_headset(scan: Scan, rng: Rng) -> Scan:
    """Objects keep their true boxes, which reach the floor though their legs are gone."""

    def shows(row: Row) -> bool:
        is_flat = kind_of(row["label"]) in ("picture", "board", "mat") and min(row["size"]) < _FLAT
        return row["label"] not in STRUCTURE and not is_flat

    is_object: Bools = np.array([*map(shows, scan.rows), True])[scan.point_rows]
    points, sources = headset_mesh(rng, scan.cloud.points, is_object, scan.labelled("wall"))
    heights = points[:, 2]
    shell = np.where(heights < 0.1, 1, np.where(heights > heights.max() - 0.1, 2, 0))
    point_rows = np.where(sources < 0, len(scan.rows) + shell, scan.point_rows[sources])
    rows = [*scan.rows, *({"id": label, "label": label} for label in STRUCTURE)]
    seen = _remeasured(Scan(scan.scan_id, scan.cloud, rows, scan.point_rows), Cloud(points), point_rows)
    true = {row["id"]: _on_its_legs(row) for row in scan.rows}
    return Scan(scan.scan_id, seen.cloud, [true.get(row["id"], row) for row in seen.rows], seen.point_rows)


def _on_its_legs(row: Row) -> Row:
    top = row["center"][2] + row["size"][2] / 2
    if kind_of(row["label"]) not in LEGGED or not 0 < top < 1.3:
        return row
    return row | {"center": [*row["center"][:2], top / 2], "size": [*row["size"][:2], top]}
