"""The demo room: a bedroom of pieces from Debian's furniture pack and of shapes made in code."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from vantage3d.clouds.cloud import Cloud
from vantage3d.geometry.groups import group_sums, voxel_of
from vantage3d_training.data.scans import Scan
from vantage3d_training.synthesis.rooms.furnishing import scan_layout
from vantage3d_training.synthesis.rooms.layouts import Slot
from vantage3d_training.synthesis.rooms.library import Library
from vantage3d_training.synthesis.rooms.meshes import DEBIAN_CATALOGUES, catalogue_shapes
from vantage3d_training.synthesis.rooms.primitives import primitive_shapes
from vantage3d_training.synthesis.rooms.procedural import Item, against_wall, shell
from vantage3d_training.synthesis.rooms.sensor import Sensor

_SPACING = 0.023
_SIZE = np.array([5.0, 4.4, 2.45])
_NIGHTSTAND, _LAMP, _CHAIR = "Blend Swap CC-0#bedsideTable2", "Scopia#little_lamp2", "Blend Swap CC-0#chairWithCushion"
_WALLS = [
    [
        Item("bed", (1.6, 2.1, 1.0), shape="Blend Swap CC-0#bed3"),
        *(Item("nightstand", (0.5, 0.44, 0.55), (x, 0.02, 0), shape=_NIGHTSTAND) for x in (-1.2, 1.2)),
        *(Item("lamp", (0.3, 0.3, 0.5), (x, 0.09, 0.55), shape=_LAMP) for x in (-1.2, 1.2)),
        Item("picture", (1.0, 0.04, 0.62), (0, 0, 1.35), shape="picture 0", color=(0.72, 0.45, 0.3)),
        Item("plant", (0.6, 0.6, 1.35), (2.08, 0.12, 0), shape="Scopia#ficus"),
    ],
    [
        Item("window", (1.5, 0.14, 1.2), (0.3, -0.1, 0.95), shape="window 0", color=(0.75, 0.85, 0.93)),
        Item("radiator", (1.1, 0.13, 0.58), (0.3, 0.03, 0.14), shape="Blend Swap CC-0#radiator"),
        Item("armchair", (0.85, 0.82, 0.85), (-1.5, 0.2, 0), shape="Blend Swap CC-0#winchesterArmchair"),
    ],
    [
        Item("desk", (1.5, 0.7, 0.75), (0.2, 0.02, 0), shape="Blend Swap CC-BY#simpleDesk"),
        Item("monitor", (0.58, 0.18, 0.45), (0.2, 0.12, 0.75), shape="screen 0", color=(0.13, 0.14, 0.16)),
        Item("chair", (0.48, 0.52, 0.92), (0.2, 0.75, 0), quarters=2, shape=_CHAIR),
        Item("trash can", (0.3, 0.3, 0.4), (-0.85, 0.15, 0), shape="bin 0", color=(0.25, 0.27, 0.3)),
        Item("door", (0.92, 0.12, 2.05), (-1.75, -0.05, 0), shape="door 0", color=(0.55, 0.38, 0.24)),
    ],
    [
        Item("bookshelf", (0.95, 0.34, 1.85), (0.35, 0.01, 0), shape="Kator Legaz#full-bookcase"),
        Item("chair", (0.48, 0.52, 0.92), (-0.7, 0.12, 0), shape=_CHAIR),
    ],
]


def demo_layout() -> list[Slot]:
    """Where everything stands. No generated room has this layout."""
    bare = shell(_SIZE, np.array([0.86, 0.83, 0.76]), np.array([0.62, 0.48, 0.34]))
    layout = [replace(slot, shape="plain") for slot in bare]
    for wall, items in enumerate(_WALLS):
        layout += against_wall(items, _SIZE, wall, 0)
    return layout


def demo_room(catalogues: Path = DEBIAN_CATALOGUES) -> Scan:
    """The room that ships as `vantage3d.demo.DEMO_ROOM`, with its true objects."""
    rng, layout = np.random.default_rng(0), demo_layout()
    pieces = catalogue_shapes(catalogues, only={slot.shape for slot in layout if slot.shape})
    library = Library([*primitive_shapes(rng, variants=1), *pieces])
    scan = scan_layout(rng, "demo", layout, library, sensor=Sensor(wear=0.12, density=9000), mess=0)
    # One point to a cell, at the mean of its samples, is an even surface without gaps.
    cells, cloud = voxel_of(scan.cloud.points, _SPACING), scan.cloud
    assert cloud.colors is not None
    counts = np.bincount(cells)[:, None]
    means = group_sums(cells, np.column_stack([cloud.points, cloud.colors]), len(counts)) / counts
    even = Cloud(means[:, :3].astype(np.float32), means[:, 3:].round().astype(np.uint8))
    return Scan.from_points("demo", even, scan.point_rows[np.unique(cells, return_index=True)[1]], scan.rows)
