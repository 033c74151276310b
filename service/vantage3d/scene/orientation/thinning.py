"""A cloud in the room frame, at a bounded density and without its strays."""

import numpy as np

from vantage3d.clouds.cloud import Cloud
from vantage3d.geometry.arrays import Bools, Floats, Ints
from vantage3d.geometry.frames import Frame

CELL = 0.02
"""The side, in metres, of a cube that keeps one point."""
_MOST_CELLS = 3_000_000
_BLOCK_POINTS = 1 << 18


def thin(cloud: Cloud, frame: Frame, low: Floats, high: Floats, area: float) -> Cloud:
    """The first point of each cell between two corners. `area`, of all the surfaces, widens a vast scan's cells."""
    cell = max(CELL, float(np.sqrt(area / _MOST_CELLS)))
    # The floor lies in the middle of a layer of cells, not between two.
    corner = (np.floor(low / cell) - 0.5) * cell
    shape = np.ceil((high - corner) / cell).astype(np.int64)
    cells, rows = [], []
    for start in range(0, len(cloud.points), _BLOCK_POINTS):
        places = (frame.points_to_room(cloud.points[start : start + _BLOCK_POINTS]) - corner) / cell
        inside = np.flatnonzero(((places >= 0) & (places < shape)).all(axis=1))
        keys, firsts = np.unique(_keys(places[inside], shape), return_index=True)
        cells.append(keys)
        rows.append((inside[firsts] + start).astype(np.uint32))
        # Merging whenever the list has doubled keeps the memory near the result's and the time near linear.
        if sum(map(len, cells[1:])) > 2 * len(cells[0]) or start + _BLOCK_POINTS >= len(cloud.points):
            keys, firsts = np.unique(np.concatenate(cells), return_index=True)
            cells, rows = [keys], [np.concatenate(rows)[firsts]]
    kept = np.sort(rows[0])
    points = frame.points_to_room(cloud.points[kept])
    spacing = max(cell, float(np.sqrt(area / max(len(kept), 1))))
    has_company = _has_company((points - corner) / max(0.1, 2 * spacing))
    kept = kept[has_company]
    return Cloud(points[has_company].astype(np.float32), None if cloud.colors is None else cloud.colors[kept])


def _keys(places: Floats, shape: Ints) -> Ints:
    x, y, z = places.astype(np.int64).T
    return np.asarray((x * shape[1] + y) * shape[2] + z)


def _has_company(places: Floats) -> Bools:
    """Whether the 27 unit cells around each point hold more than a trace of what is usual."""
    shape = places.max(axis=0, initial=0).astype(np.int64) + 3
    cells, cell_of, counts = np.unique(_keys(places + 1, shape), return_inverse=True, return_counts=True)
    running = np.concatenate([[0], counts.cumsum()])
    around = np.zeros(len(cells), np.int64)
    for x in (-1, 0, 1):
        for y in (-1, 0, 1):
            column = cells + (x * shape[1] + y) * shape[2]
            around += running[np.searchsorted(cells, column + 2)] - running[np.searchsorted(cells, column - 1)]
    company = around[cell_of]
    return np.asarray(company > max(3, 0.025 * np.median(company)))
