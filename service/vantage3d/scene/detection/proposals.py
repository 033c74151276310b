"""Proposals: groups of patches that may each be one object."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack
from scipy.spatial import KDTree

from vantage3d.geometry.arrays import Bools, Floats, Ints
from vantage3d.scene.detection.graph import contract, merge_cheapest
from vantage3d.scene.detection.patches import Patches

LINKED_RANGES = 2
"""Affinities are to the neighbours of the first two ranges."""
SAMPLED_MEMBERS = 16
_LEVELS = (0.9, 0.8, 0.7, 0.6, 0.48, 0.36, 0.24, 0.12)
_VOTING_LEVEL = 0.7
_SAME_VOTE = 0.3
"""The IoU from which two votes are for one object."""
_SURELY_STRUCTURE = 0.85
_LEAST_AREA = 0.012


@dataclass(frozen=True)
class Links:
    """The patch network's belief that pairs of patches are of one object."""

    first: Ints
    second: Ints
    sums: Floats
    """`(pairs, 2)` the affinity times the pair's weight, and the weight."""

    @classmethod
    def from_affinities(cls, patches: Patches, affinities: Floats) -> Self:
        """Links from `(n, LINKED_RANGES, NEIGHBOURS)` probabilities."""
        second = patches.neighbours[:, :LINKED_RANGES].ravel()
        first = np.repeat(np.arange(len(patches)), len(second) // len(patches))
        weights = np.sqrt(patches.areas[first] * patches.areas[second])
        return cls(*contract(first, second, np.column_stack([affinities.ravel() * weights, weights])))

    def partitions(self, among: Bools, levels: Sequence[float]) -> Iterator[Ints]:
        """The group of every patch at each falling level of average-linkage clustering of the patches `among`."""
        kept = among[self.first] & among[self.second]
        first, second, sums = self.first[kept], self.second[kept], self.sums[kept]
        group_of: Ints = np.arange(len(among))
        for level in levels:
            while (strong := (means := sums[:, 0] / sums[:, 1]) > level).any():
                count = int(group_of.max()) + 1
                groups = merge_cheapest(first[strong], second[strong], 1 - means[strong], count, followers=level > 0.75)
                first, second, sums = contract(groups[first], groups[second], sums)
                group_of = groups[group_of]
            yield group_of


@dataclass(frozen=True)
class Proposals:
    """Groups that may overlap. None is empty."""

    members: csr_array
    """`(proposals, patches)` 1 where a patch is in a group."""
    lows: Floats
    """`(proposals, 3)` the least corner of each group's bounds."""
    highs: Floats

    def __len__(self) -> int:
        return len(self.lows)

    @classmethod
    def from_members(cls, patches: Patches, members: csr_array) -> Self:
        """The proposals with these rows of members."""
        rows, starts = members.indices, members.indptr[:-1]
        lows, highs = np.minimum.reduceat(patches.lows[rows], starts), np.maximum.reduceat(patches.highs[rows], starts)
        return cls(members, lows, highs)

    @classmethod
    def from_beliefs(cls, patches: Patches, links: Links, votes: Floats, structure: Floats) -> Self:
        """Distinct groups of the patches whose probability of being `structure` is not high.

        They are the clusters of `links` at every level, and the patches whose `votes` agree with a cluster's, which
        joins the parts of an object that do not touch.
        """
        among = structure < _SURELY_STRUCTURE
        inside = np.flatnonzero(among)
        partitions = [np.unique(groups[inside], return_inverse=True)[1] for groups in links.partitions(among, _LEVELS)]
        levels = [membership(groups, inside, groups.max(initial=-1) + 1, len(patches)) for groups in partitions]
        voters = _like_minded(patches, votes, inside, levels[_LEVELS.index(_VOTING_LEVEL)])
        members = vstack([*levels, voters], format="csr")
        marks = np.random.default_rng(0).integers(1 << 32, size=len(patches))
        distinct = np.sort(np.unique(members.astype(np.int64) @ marks, return_index=True)[1])
        return cls.from_members(patches, members[distinct[(members @ patches.areas)[distinct] > _LEAST_AREA]])

    def take(self, rows: Ints) -> Self:
        """The given proposals, in their order."""
        return type(self)(self.members[rows], self.lows[rows], self.highs[rows])

    def network_inputs(self, patches: Patches, links: Links) -> dict[str, NDArray[Any]]:
        """The inputs of the proposal network by name, but for those that the patch network reads or gives."""
        members, areas = self.members, self.members @ patches.areas
        # Members are drawn at even steps through their running total of root area: nothing is random.
        totals = np.r_[0, np.cumsum(np.sqrt(patches.areas[members.indices]), dtype=np.float64)]
        starts, ends = totals[members.indptr[:-1], None], totals[members.indptr[1:], None]
        steps = starts + (ends - starts) * (np.arange(SAMPLED_MEMBERS) + 0.5) / SAMPLED_MEMBERS
        inner, outer = [], []
        for column in links.sums.T:
            pairs = csr_array((column, (links.first, links.second)), (len(patches), len(patches)))
            reach = members @ (pairs + pairs.T)
            inner.append(reach.multiply(members).sum(axis=1))
            outer.append(np.maximum(reach.sum(axis=1) - inner[-1], 0))
        cohesion = [
            (inner[0] + 1e-4) / (inner[1] + 1e-4),
            outer[0] / (outer[1] + 1e-4),
            outer[0] / (outer[0] + inner[0] + 1e-4),
            np.log(areas) / 2,
            np.log(np.diff(members.indptr)) / 2,
        ]
        return {
            "members": members.indices[np.searchsorted(totals, steps) - 1].astype(np.int64),
            "bounds": np.column_stack([self.lows, self.highs]).astype(np.float32),
            "cohesion": np.column_stack(cohesion).astype(np.float32),
        }


def _like_minded(patches: Patches, votes: Floats, among: Ints, seeds: csr_array) -> csr_array:
    """For each seed group, the patches `among` that lie in the box that it votes for, and vote for much the same."""
    if not len(among):
        return seeds
    boxes = seeds @ (votes * patches.areas[:, None]) / (seeds @ patches.areas)[:, None]
    reach = (boxes[:, 3:] - boxes[:, :3]) / 2 + 0.05
    middles = (boxes[:, :3] + boxes[:, 3:]) / 2
    near = KDTree(patches.centers[among]).query_ball_point(middles, reach.max(axis=1), p=np.inf, return_sorted=False)
    rows = np.repeat(np.arange(len(boxes)), [len(found) for found in near])
    columns = among[np.concatenate(near).astype(np.intp)]
    within = (np.abs(patches.centers[columns] - middles[rows]) < reach[rows]).all(axis=1)
    rows, columns = rows[within], columns[within]
    one, other = boxes[rows], votes[columns]
    shared = (np.minimum(one[:, 3:], other[:, 3:]) - np.maximum(one[:, :3], other[:, :3])).clip(0).prod(axis=1)
    volumes = (one[:, 3:] - one[:, :3]).prod(axis=1) + (other[:, 3:] - other[:, :3]).prod(axis=1)
    agreed = shared > _SAME_VOTE * (volumes - shared)
    return membership(rows[agreed], columns[agreed], len(boxes), len(patches))


def membership(groups: Ints, patches: Ints, group_count: int, patch_count: int) -> csr_array:
    """The matrix of members in which each of `patches` is in the group beside it."""
    return csr_array((np.ones(len(groups), np.float32), (groups, patches)), (group_count, patch_count))
