"""Graphs that shrink as their nodes merge."""

import numpy as np

from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.geometry.groups import group_sums


def contract(first: Ints, second: Ints, values: Floats) -> tuple[Ints, Ints, Floats]:
    """Undirected edges without loops or repeats, with the sums of the `(edges, k)` values of those that coincide."""
    apart = np.flatnonzero(first != second)
    first, second = first.take(apart).astype(np.int64, copy=False), second.take(apart).astype(np.int64, copy=False)
    keys, edges = np.unique(np.minimum(first, second) << 32 | np.maximum(first, second), return_inverse=True)
    return keys >> 32, keys & 0xFFFFFFFF, group_sums(edges, values.take(apart, axis=0), len(keys))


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
