"""The storeys that boxes show."""

import numpy as np

from vantage3d.geometry.arrays import Bools, Floats, Ints

_LEAST_STOREY = 2.2
_LEVEL = 0.2
"""Things whose bottoms are so near stand on one floor."""
_FURNITURE_HEIGHT = 0.35
_TALL_FURNITURE = 0.7
_HANGING = 0.3
"""What reaches so far below a floor may still be of its storey."""


def storeys_at(floors: Floats, heights: Floats) -> Ints:
    return np.asarray(np.searchsorted(floors[1:], heights + _HANGING))


def own_floors(centers: Floats, sizes: Floats, is_structure: Bools, scanned: Floats) -> Floats:
    """The height of each box's floor: one that a scan showed, or one that it missed and the boxes show."""
    shown = box_floors(centers, sizes, is_structure)
    floors = np.union1d(scanned, shown[np.abs(shown[:, None] - scanned).min(axis=1) > _LEAST_STOREY * 0.75])
    return np.asarray(floors[storeys_at(floors, centers[:, 2] - sizes[:, 2] / 2)])


def box_floors(centers: Floats, sizes: Floats, is_structure: Bools) -> Floats:
    """A further floor is where furniture stands high above the last, and on nothing: not on a rack or a wardrobe."""
    bottoms = centers[:, 2] - sizes[:, 2] / 2
    tops = bottoms + sizes[:, 2]
    furniture = np.flatnonzero(~is_structure & (sizes[:, 2] > _FURNITURE_HEIGHT))
    floors = [float(np.sort(bottoms)[len(bottoms) // 50]) if bottoms.min() < -_LEAST_STOREY else 0.0]
    for row in furniture[np.argsort(bottoms[furniture])].tolist():
        if bottoms[row] < floors[-1] + _LEAST_STOREY:
            continue
        is_over = (np.abs(centers[furniture, :2] - centers[row, :2]) < sizes[furniture, :2] / 2).all(axis=1)
        is_held = is_over & (bottoms[furniture] < bottoms[row] - _LEVEL) & (tops[furniture] > bottoms[row] - _LEVEL / 2)
        level = furniture[np.abs(bottoms[furniture] - bottoms[row]) < _LEVEL]
        if not is_held.any() and sizes[level, 2].max() > _TALL_FURNITURE:
            floors.append(float(bottoms[row]))
    return np.array(floors)
