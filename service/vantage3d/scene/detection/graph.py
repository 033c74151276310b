"""Sums over groups, and graphs that shrink as their nodes merge."""

import numpy as np
from scipy.sparse import csr_array

from vantage3d.geometry.arrays import Floats, Ints


def group_sums(groups: Ints, values: Floats, count: int) -> Floats:
    """The `(count, k)` sums of `(n, k)` values by group."""
    if values.shape[1] <= 2:  # building the matrix would take longer than the sums
        return np.stack([np.bincount(groups, column, count) for column in values.T], axis=1, dtype=values.dtype)
    members = csr_array((np.ones(len(groups), values.dtype), groups, np.arange(len(groups) + 1)), (len(groups), count))
    return np.asarray(members.T @ values)


def group_bounds(groups: Ints, lows: Floats, highs: Floats, count: int) -> tuple[Floats, Floats]:
    """The least of `lows` and the greatest of `highs` in each group. No group may be empty."""
    order = np.argsort(groups)
    starts = np.searchsorted(groups[order], np.arange(count))
    return np.minimum.reduceat(lows[order], starts), np.maximum.reduceat(highs[order], starts)


def contract(first: Ints, second: Ints, values: Floats) -> tuple[Ints, Ints, Floats]:
    """Undirected edges without loops or repeats, with the sums of the `(edges, k)` values of those that coincide."""
    apart = first != second
    first, second = first[apart].astype(np.int64), second[apart].astype(np.int64)
    keys, edges = np.unique(np.minimum(first, second) << 32 | np.maximum(first, second), return_inverse=True)
    return keys >> 32, keys & 0xFFFFFFFF, group_sums(edges, values[apart], len(keys))


def merge_cheapest(first: Ints, second: Ints, costs: Floats, count: int, *, followers: bool) -> Ints:
    """One round of agglomeration: the new group, numbered from 0, of each of `count` nodes.

    Two nodes merge where each is the other's cheapest neighbour. With `followers`, so do the nodes whose cheapest
    neighbour is one of such a pair, which takes fewer rounds and is no longer the exact greedy order.
    """
    nodes = np.arange(count)
    # The bits of a non-negative float sort as it does; the edge's number below them breaks ties the same at both ends.
    ranks = np.maximum(costs, 0).astype(np.float32).view(np.int32).astype(np.int64) << 32 | np.arange(len(costs))
    best = np.full(count, np.iinfo(np.int64).max)
    np.minimum.at(best, first, ranks)
    np.minimum.at(best, second, ranks)
    linked = best < np.iinfo(np.int64).max
    edges = best[linked] & 0xFFFFFFFF
    partners = nodes.copy()
    partners[linked] = first[edges] + second[edges] - nodes[linked]
    paired = partners[partners] == nodes
    roots = np.where(paired, np.minimum(nodes, partners), nodes)
    if followers:
        roots = np.where(paired[partners], roots[partners], roots)
    return np.asarray((np.cumsum(roots == nodes) - 1)[roots])
