"""A labelled scan: points, and the object of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.spatial.transform import Rotation
from trimesh.exchange.ply import load_ply

from vantage3d.clouds.cloud import Cloud
from vantage3d.geometry.arrays import Bools, Floats, Ints
from vantage3d.geometry.groups import group_sums
from vantage3d.scene.detection.patches import Patches
from vantage3d.scene.detection.surface import Surface

Row = dict[str, Any]
"""An object as its table has it."""


@dataclass(frozen=True)
class Scan:
    """Points in metres, z up, with their true objects."""

    scan_id: str
    cloud: Cloud
    rows: list[Row]
    point_rows: Ints
    """`(points,)` the row of each point's object; -1 for none."""

    @classmethod
    def read(cls, path: Path, rows: list[Row]) -> Self:
        """A PLY whose points have an `object_index` into `rows`, an `object_id` of one of them, or neither."""
        cloud, data = read_vertices(path)
        if "object_index" in data:
            point_rows = data["object_index"].astype(np.int64)
        elif "object_id" in data:
            row_of = {row["id"]: index for index, row in enumerate(rows)}
            ids, inverse = np.unique(data["object_id"], return_inverse=True)
            point_rows = np.array([row_of.get(object_id, -1) for object_id in ids.tolist()])[inverse]
        else:
            point_rows = _rows_from_boxes(cloud, rows)
        return cls(path.stem, cloud, rows, point_rows)

    @classmethod
    def from_points(cls, scan_id: str, cloud: Cloud, point_objects: Ints, objects: Sequence[Row]) -> Self:
        """A scan whose boxes are measured on its points. Objects without a point are left out."""
        rows: list[Row] = []
        point_rows = np.full(len(point_objects), -1)
        order = np.argsort(point_objects.astype(np.int16), kind="stable")
        groups = np.split(order, np.searchsorted(point_objects[order], np.arange(len(objects) + 1)))[1:-1]
        for index, (known, own) in enumerate(zip(objects, groups, strict=True)):
            if len(own):
                points = cloud.points[own].astype(np.float64)
                measured = {
                    "center": ((points.min(axis=0) + points.max(axis=0)) / 2).round(3).tolist(),
                    "size": np.ptp(points, axis=0).round(3).tolist(),
                    "centroid": points.mean(axis=0).round(3).tolist(),
                }
                if cloud.colors is not None:
                    measured["color"] = cloud.colors[own].mean(axis=0).round().astype(int).tolist()
                point_rows[own] = len(rows)
                rows.append({"id": index, **known, **measured})
        return cls(scan_id, cloud, rows, point_rows)

    def labelled(self, label: str) -> Bools:
        """Which points are of an object with this label."""
        return np.isin(self.point_rows, [index for index, row in enumerate(self.rows) if row["label"] == label])

    @property
    def floor_height(self) -> float:
        """Or that of its lowest points, where no floor is labelled."""
        on_floor = self.labelled("floor")
        heights = self.cloud.points[:, 2]
        return float(np.median(heights[on_floor]) if on_floor.any() else np.quantile(heights, 0.005))

    def levelled(self) -> Self:
        """The scan with its floor level, as the pipeline hands it to the detector: some lean by 15 degrees."""
        floor = self.cloud.points[self.labelled("floor")]
        if len(floor) < 100:
            return self
        normal = np.linalg.eigh(np.cov(floor.T))[1][:, 0]
        if not np.cos(np.radians(30)) < abs(normal[2]) < np.cos(np.radians(3)):
            return self
        points = Rotation.align_vectors([0, 0, 1], normal * np.sign(normal[2]))[0].apply(self.cloud.points)
        return self.from_points(
            self.scan_id, Cloud(points.astype(np.float32), self.cloud.colors), self.point_rows, self.rows
        )


def read_vertices(path: Path) -> tuple[Cloud, dict[str, Any]]:
    """A PLY's vertices as they are (a mesh's surface is not sampled), and each of their properties by name."""
    with path.open("rb") as file:
        vertices = load_ply(file, skip_materials=True)["metadata"]["_ply_raw"]["vertex"]
    data = {name: vertices["data"][name].ravel() for name in vertices["properties"]}
    points = np.column_stack([data[axis] for axis in "xyz"]).astype(np.float32)
    colors = np.column_stack([data[band] for band in ("red", "green", "blue")]) if "red" in data else None
    return Cloud(points, colors), data


def bounds(rows: Sequence[Row]) -> tuple[Floats, Floats]:
    """The least and the greatest corner of each object."""
    centers, sizes = (np.array([row[key] for row in rows], float).reshape(-1, 3) for key in ("center", "size"))
    return centers - sizes / 2, centers + sizes / 2


def _rows_from_boxes(cloud: Cloud, rows: list[Row]) -> Ints:
    """Give each patch to the smallest box that holds nearly all of it."""
    surface = Surface.from_cloud(cloud)
    patches, patch_of = Patches.cutter(surface)(1)
    lows, highs = bounds(rows)
    inside = ((surface.points[:, None] > lows - 0.01) & (surface.points[:, None] < highs + 0.01)).all(axis=2)
    shares = group_sums(patch_of, np.asarray(inside, np.float32), len(patches)) / np.bincount(patch_of)[:, None]
    costs = np.tile((highs - lows).prod(axis=1), (len(patches), 1))
    # A wall's or a floor's box is large, and yet the patches of its own plane are its own.
    spans = patches.sheet_highs - patches.sheet_lows
    for index, row in enumerate(rows):
        thin = int((highs - lows)[index].argmin())
        if row["label"] == "floor":
            costs[(np.abs(patches.normals[:, thin]) > 0.9) & (patches.highs[:, thin] < highs[index, thin]), index] = 0
        elif row["label"] == "wall":
            wide = (np.abs(patches.normals[:, thin]) > 0.9) & (spans[:, 1 - thin % 2] > 1.5) & (spans[:, 2] > 1.2)
            costs[wide, index] = np.minimum(costs[wide, index], 0.5)
    costs[shares < 0.85] = np.inf
    return np.asarray(np.where(np.isfinite(costs.min(axis=1)), costs.argmin(axis=1), -1)[patch_of[surface.sample_of]])
