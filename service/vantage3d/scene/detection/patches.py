"""Patches: small pieces of surface, each of one direction and colour, that seldom straddle two objects."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.geometry.groups import group_bounds, group_sums, voxel_of
from vantage3d.scene.detection.graph import contract, merge_cheapest
from vantage3d.scene.detection.surface import COLUMNS, ROWS, Surface, least_axes, outer

NEIGHBOURS = 10
"""At each of three ranges."""
_POSITION_WEIGHT, _COLOR_WEIGHT, _STEP_WEIGHT = 0.6, 2.1, 300.0
_MERGE_LIMITS = 0.005 * np.array([0.03, 0.06, 0.12, 0.25, 0.4, 0.6, 0.8, 1, 1, 1, 1])
_SHARED_ROUNDS = 3
_ABSORBING_ROUNDS = 3
_LEAST_AREA = 0.003
_TIDYINGS = 2
_FROBENIUS = np.sqrt(np.array([0.5, 0.5, 0.5, 1, 1, 1], np.float32))
"""Weights under which the dot product of two matrices' six numbers is half that of the whole matrices."""


@dataclass(frozen=True)
class Patches:
    """What the networks know of a room. Nothing here depends on the density of the cloud or the extent of the room."""

    centers: Floats
    """`(n, 3)`"""
    lows: Floats
    """`(n, 3)` the least corner of each patch's bounds."""
    highs: Floats
    normals: Floats
    """`(n, 3)` of the best plane, of either sign."""
    bends: Floats
    """`(n, 6)` the mean outer product of the samples' normals."""
    areas: Floats
    """`(n,)`"""
    colors: Floats
    """`(n, 5)` mean RGB, its spread, and 1; all 0 in a cloud without colour."""
    sheet_lows: Floats
    """`(n, 3)` the least corner of the flat sheet (a wall, a table top) that the patch is part of."""
    sheet_highs: Floats
    neighbours: Ints
    """`(n, 3, NEIGHBOURS)` patches that touch or are nearest, patches within about a metre, and patches around."""
    contacts: Floats
    """`(n, NEIGHBOURS)` the share of a patch's border that each of the nearest has."""

    def __len__(self) -> int:
        return len(self.areas)

    @classmethod
    def cutter(cls, surface: Surface) -> Callable[[float], tuple[Self, Ints]]:
        """From a coarseness, usually 1, to the patches of a surface and the patch of each of its samples.

        The first rounds of merging, which take most of the time, are shared. Threads may cut at once.
        """
        features = _features(surface)
        seeds = _Segments.of(surface, features).merged(_MERGE_LIMITS[:_SHARED_ROUNDS], absorbs=0)

        def cut(coarseness: float) -> tuple[Self, Ints]:
            merged = seeds.merged(coarseness * _MERGE_LIMITS[_SHARED_ROUNDS:], absorbs=_ABSORBING_ROUNDS)
            return cls._measured(surface, _tidied(surface, features, merged.patch_of))

        return cut

    @classmethod
    def _measured(cls, surface: Surface, patch_of: Ints) -> tuple[Self, Ints]:
        first, second, borders = _borders(surface, patch_of)
        count = int(patch_of.max()) + 1
        areas = np.bincount(patch_of, surface.areas).astype(np.float32)

        def mean(values: Floats) -> Floats:
            return group_sums(patch_of, values * surface.areas[:, None], count) / areas[:, None]

        centers, bends = mean(surface.points), mean(outer(surface.normals))
        # A patch of a few samples in a row has no plane of its own, so their normals have a say.
        flatness = np.array([1, 1, 1, 0, 0, 0], np.float32) - bends
        normals = least_axes(mean(outer(surface.points - centers[patch_of])) + 5e-4 * flatness)
        colors = np.zeros((count, 5), np.float32)
        if surface.colors is not None:
            colors[:, :3], colors[:, 4] = mean(surface.colors), 1
            colors[:, 3] = np.sqrt(mean((surface.colors - colors[patch_of, :3]) ** 2).sum(axis=1))
        lows, highs = group_bounds(patch_of, surface.points, surface.points, count)
        sheet_of = _sheets(centers, normals, first, second)
        sheet_lows, sheet_highs = group_bounds(sheet_of, lows, highs, int(sheet_of.max()) + 1)
        sheets = sheet_lows[sheet_of], sheet_highs[sheet_of]
        graph = _neighbours(centers, first, second, borders[:, 0])
        return cls(centers, lows, highs, normals, bends, areas, colors, *sheets, *graph), patch_of

    def moved(self, axes: Floats, shift: Floats | float = 0.0) -> Self:
        """The patches once `points @ axes + shift`, where `axes` may swap, flip and slightly stretch x and y."""
        axes = axes.astype(np.float32)
        flips = np.sign(axes)
        lows, highs = moved_bounds(self.lows, self.highs, axes, shift)
        sheet_lows, sheet_highs = moved_bounds(self.sheet_lows, self.sheet_highs, axes, shift)
        bends = flips.T @ self.bends[:, [[0, 3, 4], [3, 1, 5], [4, 5, 2]]] @ flips
        return replace(
            self,
            centers=self.centers @ axes + shift,
            lows=lows,
            highs=highs,
            normals=self.normals @ flips,
            bends=bends[:, ROWS, COLUMNS],
            sheet_lows=sheet_lows,
            sheet_highs=sheet_highs,
        )

    def network_inputs(self) -> dict[str, NDArray[Any]]:
        """The inputs of the patch network by name."""
        return {
            name: array.astype(np.int64 if name == "neighbours" else np.float32) for name, array in vars(self).items()
        }


def moved_bounds(lows: Floats, highs: Floats, axes: Floats, shift: Floats | float = 0.0) -> tuple[Floats, Floats]:
    """The least and greatest corners of boxes, moved as `Patches.moved` does."""
    one, other = lows @ axes + shift, highs @ axes + shift
    return np.minimum(one, other), np.maximum(one, other)


def _features(surface: Surface) -> Floats:
    """What a patch should be uniform in: position, direction and colour, each at its weight."""
    columns = [surface.points * _POSITION_WEIGHT, outer(surface.normals) * _FROBENIUS]
    if surface.colors is not None:
        shades = np.sqrt(surface.colors)
        columns.append((shades - 0.5 * shades.mean(axis=1, keepdims=True)) * 2 * _COLOR_WEIGHT)  # hue over shadow
    return np.concatenate(columns, axis=1)


def _unlikeness(one: Floats, other: Floats) -> Floats:
    """The squared distance of features, and the squared step along the normals: a picture stands off its wall."""
    gaps = one - other
    along, bends = gaps.T[:3].copy(), np.add(one.T[3:9], other.T[3:9], order="C")  # NumPy is slow along short rows
    steps = _FROBENIUS @ (along[ROWS, :] * along[COLUMNS, :] * bends)
    return np.asarray(np.einsum("ek,ek->e", gaps, gaps) + _STEP_WEIGHT * steps)


def _borders(surface: Surface, patch_of: Ints) -> tuple[Ints, Ints, Floats]:
    """The pairs of patches that touch, and the `(pairs, 1)` number of links between them."""
    first, second = np.repeat(patch_of, surface.links.shape[1]), patch_of[surface.links.ravel()]
    return contract(first, second, np.ones((len(first), 1), np.float32))


@dataclass(frozen=True)
class _Segments:
    """A stage of Ward's agglomeration, which is weighted by area so that density does not matter."""

    patch_of: Ints
    means: Floats
    areas: Floats
    borders: tuple[Ints, Ints, Floats]

    @classmethod
    def of(cls, surface: Surface, features: Floats) -> Self:
        """Each sample on its own."""
        samples = np.arange(len(features))
        return cls(samples, features, surface.areas, _borders(surface, samples))

    def merged(self, limits: Floats, *, absorbs: int) -> Self:
        """After a round for each limit on the cost. In the last `absorbs` of them, specks merge at any cost."""
        patch_of, means, areas, (first, second, borders) = self.patch_of, self.means, self.areas, self.borders
        for step, limit in enumerate(limits):
            weights = 1 / (1 / areas[first] + 1 / areas[second])
            costs = weights * _unlikeness(means.take(first, axis=0), means.take(second, axis=0))
            allowed = costs < limit
            if step >= len(limits) - absorbs:
                allowed |= np.minimum(areas[first], areas[second]) < _LEAST_AREA
            groups = merge_cheapest(first[allowed], second[allowed], costs[allowed], len(areas), followers=True)
            sums = group_sums(groups, means * areas[:, None], int(groups.max()) + 1)
            areas = np.bincount(groups, areas).astype(np.float32)
            means, patch_of = sums / areas[:, None], groups[patch_of]
            first, second, borders = contract(groups[first], groups[second], borders)
        return type(self)(patch_of, means, areas, (first, second, borders))


def _tidied(surface: Surface, features: Floats, patch_of: Ints) -> Ints:
    """Each sample on a border goes to the adjoining patch that it is most like, which undoes early, greedy merges."""
    for _ in range(_TIDYINGS):
        counts = np.bincount(patch_of)
        means = np.divide(group_sums(patch_of, features, len(counts)), counts[:, None], dtype=np.float32)
        beside = patch_of.take(surface.links.T)
        border = np.flatnonzero((beside != patch_of).any(axis=0))
        choices = np.column_stack([patch_of[border], *beside.take(border, axis=1)])
        rows, columns = np.nonzero((choices != choices[:, :1]) | (np.arange(choices.shape[1]) == 0))
        costs = np.full(choices.shape, np.inf, np.float32)
        costs[rows, columns] = _unlikeness(
            features.take(border[rows], axis=0), means.take(choices[rows, columns], axis=0)
        )
        patch_of = patch_of.copy()
        patch_of[border] = choices[np.arange(len(border)), costs.argmin(axis=1)]
        patch_of = (np.cumsum(np.bincount(patch_of) > 0) - 1)[patch_of]
    return patch_of


def _sheets(centers: Floats, normals: Floats, first: Ints, second: Ints) -> Ints:
    """The flat sheet of each patch: patches that touch and lie in one plane share one."""
    gaps = centers[first] - centers[second]
    steps = np.maximum(np.abs((gaps * normals[first]).sum(axis=1)), np.abs((gaps * normals[second]).sum(axis=1)))
    flat = (np.abs((normals[first] * normals[second]).sum(axis=1)) > 0.98) & (steps < 0.025)
    graph = coo_array((np.ones(flat.sum()), (first[flat], second[flat])), (len(centers), len(centers)))
    return np.asarray(connected_components(graph, directed=False)[1])


def _neighbours(centers: Floats, first: Ints, second: Ints, borders: Floats) -> tuple[Ints, Floats]:
    count = len(centers)
    nearest = KDTree(centers).query(centers, np.minimum(np.arange(2, 5 * NEIGHBOURS + 2), count))[1]
    # The longest borders come first; the nearest centres fill the places that are left.
    rows = np.concatenate([first, second, np.repeat(np.arange(count), NEIGHBOURS)])
    columns = np.concatenate([second, first, nearest[:, :NEIGHBOURS].ravel()])
    merits = np.concatenate([borders, borders, np.tile(np.linspace(0.02, 0.01, NEIGHBOURS), count)])
    graph = coo_array((merits, (rows, columns)), (count, count)).tocsr()
    order = np.lexsort((-graph.data, np.repeat(np.arange(count), np.diff(graph.indptr))))
    places = order[np.minimum(graph.indptr[:-1, None] + np.arange(NEIGHBOURS), graph.indptr[1:, None] - 1)]
    lengths = np.floor(graph.data[places])
    contacts = (lengths / np.maximum(lengths.sum(axis=1, keepdims=True), 1)).astype(np.float32)
    landmarks = np.unique(voxel_of(centers, 0.6), return_index=True)[1]
    ranks = np.minimum(np.arange(2, 3 * NEIGHBOURS + 2, 3), len(landmarks))
    around = landmarks[KDTree(centers[landmarks]).query(centers, ranks)[1]]
    return np.stack([graph.indices[places], nearest[:, 4::5], around], axis=1).astype(np.int32), contacts
