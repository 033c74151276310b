"""A cloud in the room frame, at a bounded density and without its strays. The order of its points has no say."""

import numpy as np

from vantage3d.clouds.cloud import Cloud
from vantage3d.geometry.arrays import Bools, Floats, Ints
from vantage3d.geometry.frames import Frame

CELL = 0.02
"""The side, in metres, of a cube that keeps one point."""
_MOST_CELLS = 3_000_000
_BLOCK_POINTS = 1 << 18
_STEPS = 4096
"""Across a cell. Sums of such whole numbers are exact, and so the same in any order."""


def thin(cloud: Cloud, frame: Frame, low: Floats, high: Floats, area: float) -> Cloud:
    """The mean of each cell between two corners. `area`, of all the surfaces, widens a vast scan's cells."""
    cell = CELL * max(1, np.ceil(4 * np.sqrt(area / _MOST_CELLS) / CELL) / 4)
    # The floor lies in the middle of a layer of cells, not between two.
    corner = (np.floor(low / cell) - 0.5) * cell
    shape = np.ceil((high - corner) / cell).astype(np.int64)
    parts: list[tuple[Ints, Floats]] = []
    for start in range(0, len(cloud.points), _BLOCK_POINTS):
        block = cloud.take(slice(start, start + _BLOCK_POINTS))
        places = np.ascontiguousarray(((frame.points_to_room(block.points) - corner) / cell).T)
        inside = ((places >= 0) & (places < shape[:, None])).all(axis=0)
        steps = (places[:, inside] * _STEPS).astype(np.int64)
        values = [np.ones(steps.shape[1]), *steps % _STEPS, *([] if block.colors is None else block.colors[inside].T)]
        parts.append(_summed(_keys(steps // _STEPS, shape), np.array(values)))
        # Merging whenever the list has doubled keeps the memory near the result's and the time near linear.
        is_last = start + _BLOCK_POINTS >= len(cloud.points)
        if len(parts) > 1 and (is_last or sum(len(keys) for keys, _ in parts[1:]) > len(parts[0][0])):
            parts = [_summed(*(np.concatenate(column, axis=-1) for column in zip(*parts, strict=True)))]
    ((keys, sums),) = parts
    means = (sums[1:] / sums[0]).T
    points = corner + (np.column_stack(np.unravel_index(keys, tuple(shape))) + (means[:, :3] + 0.5) / _STEPS) * cell
    # A power of two, so that a slightly different scan has the same grid.
    reach = 0.1 * 2 ** np.ceil(np.log2(max(1, 20 * cell, 20 * np.sqrt(area / max(len(points), 1)))))
    kept = _has_company(points / reach)
    colors = None if cloud.colors is None else means[kept, 3:].round().astype(np.uint8)
    return Cloud(points[kept].astype(np.float32), colors)


def _summed(keys: Ints, values: Floats) -> tuple[Ints, Floats]:
    """Each key once, with the sums of its `(k, n)` values."""
    distinct, groups = np.unique(keys, return_inverse=True)
    return distinct, np.array([np.bincount(groups, row, len(distinct)) for row in values])


def _keys(cells: Ints, shape: Ints) -> Ints:
    x, y, z = cells
    return np.asarray((x * shape[1] + y) * shape[2] + z)


def _has_company(places: Floats) -> Bools:
    """Whether the 27 unit cells around each point hold more than a trace of what is usual."""
    own = np.floor(places.T).astype(np.int64, order="C")
    own -= own.min(axis=1, keepdims=True, initial=0) - 1
    shape = own.max(axis=1, initial=0) + 2
    cells, cell_of, counts = np.unique(_keys(own, shape), return_inverse=True, return_counts=True)
    running = np.concatenate([[0], counts.cumsum()])
    around = np.zeros(len(cells), np.int64)
    for x in (-1, 0, 1):
        for y in (-1, 0, 1):
            column = cells + (x * shape[1] + y) * shape[2]
            around += running[np.searchsorted(cells, column + 2)] - running[np.searchsorted(cells, column - 1)]
    company = around[cell_of]
    return np.asarray(company > max(3, 0.025 * np.median(company)))
