"""Points as PointNet++ reads them. Its sampling is done here and passed in, so the network needs no custom operator."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from vantage3d.clouds.cloud import Cloud
from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.geometry.upright import turn
from vantage3d.runtime.layout import Axes, Layout

_CORNERS = np.array([[x, y, z] for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])


@dataclass(frozen=True)
class PointSets:
    """One set for the whole room, or one for each object."""

    points: Floats
    """`(sets, count, 6)` position and colour. Farthest-point order makes each level's centres a prefix."""
    groups: Ints
    """`(sets, centres, neighbours)` for the centres of each level in turn, points of the level before."""


@dataclass(frozen=True)
class Sampling:
    count: int
    levels: tuple[tuple[int, float, int], ...]
    """Each level's number of centres, radius and number of neighbours."""
    per_object: bool

    def of(self, layout: Layout, cloud: Cloud, owners: Ints, rng: np.random.Generator) -> PointSets:
        """`cloud` is in the room frame, and `owners` is each point's row of `layout`, or -1."""
        rows = _features(cloud, layout.axes)
        sets = [_object(rows, owners == at, box) for at, box in enumerate(layout.boxes)] if self.per_object else [rows]
        chosen = [self._ordered(each, rng) for each in sets]
        return PointSets(np.array(chosen, dtype=np.float32), np.array([self._groups(each[:, :3]) for each in chosen]))

    def _ordered(self, rows: Floats, rng: np.random.Generator) -> Floats:
        rows = rows[np.resize(rng.permutation(len(rows)), self.count)]
        places, first = np.ascontiguousarray(rows[:, :3].T, dtype=np.float32), [0]
        distances = np.full(self.count, np.inf, dtype=np.float32)
        for _ in range(self.levels[0][0] - 1):
            np.minimum(distances, np.square(places - places[:, first[-1], None]).sum(axis=0), out=distances)
            distances[first[-1]] = -1
            first.append(int(distances.argmax()))
        return np.concatenate([rows[first], np.delete(rows, first, axis=0)])

    def _groups(self, places: Floats) -> Ints:
        """A ball with too few points repeats them."""
        widest, groups = max(neighbours for _, _, neighbours in self.levels), []
        for centres, radius, neighbours in self.levels:
            balls = KDTree(places).query_ball_point(places[:centres], radius, return_sorted=True)
            groups += [np.resize(ball[:neighbours], widest) for ball in balls]
            places = places[:centres]
        return np.array(groups, dtype=np.int64)


def _features(cloud: Cloud, axes: Axes) -> Floats:
    colors = np.zeros_like(cloud.points) if cloud.colors is None else cloud.colors / 255 - 0.5
    return np.column_stack([turn(cloud.points - axes.origin, -axes.heading), colors])


def _object(rows: Floats, is_own: np.ndarray, box: Floats) -> Floats:
    """An object's points in the unit sphere; for want of its own, those in its box, or else the box's corners."""
    own = rows[is_own if is_own.any() else (np.abs(rows[:, :3] - box[:3]) <= box[3:] / 2).all(axis=1)]
    if not len(own):
        own = np.column_stack([_CORNERS * box[3:], np.zeros((8, 3))])
    places = own[:, :3] - own[:, :3].mean(axis=0)
    return np.column_stack([places / max(np.linalg.norm(places, axis=1).max(), 1e-3), own[:, 3:]])
