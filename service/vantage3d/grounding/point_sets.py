"""Points as PointNet++ reads them. Its sampling is done here and passed in, so the network needs no custom operator."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from vantage3d.clouds.cloud import Cloud
from vantage3d.geometry.arrays import Bools, Floats, Ints
from vantage3d.geometry.axes import RoomAxes
from vantage3d.scene.object_features import ObjectFeatures
from vantage3d.scene.scene import KeptPoints

_CORNERS = np.array([[x, y, z] for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])


@dataclass(frozen=True)
class PointSets:
    """One set for the whole room, or one for each object."""

    points: Floats
    """`(sets, count, 6)` position and colour. Farthest-point order makes each level's centres a prefix."""
    groups: Ints
    """`(sets, centres, neighbours)` for the centres of each level in turn, points of the level before."""
    per_object: bool

    def take(self, rows: Ints) -> Self:
        """The sets that go with some of the objects."""
        return replace(self, points=self.points[rows], groups=self.groups[rows]) if self.per_object else self

    def arrays(self, objects: int) -> dict[str, NDArray[Any]]:
        """As a network's inputs. An object that was added later, as the speaker is, has a set of zeros."""
        added = ((0, objects - len(self.points) if self.per_object else 0), (0, 0), (0, 0))
        return {"points": np.pad(self.points, added), "groups": np.pad(self.groups, added)}


@dataclass(frozen=True)
class Sampling:
    """How a network's points are drawn and grouped."""

    count: int
    levels: tuple[tuple[int, float, int], ...]
    """Each level's number of centres, radius and number of neighbours."""
    per_object: bool

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        return cls(stored["count"], tuple(map(tuple, stored["levels"])), stored["per_object"])

    def of(self, objects: ObjectFeatures, points: KeptPoints, rng: np.random.Generator) -> PointSets:
        """The points' rows are those of the table that the objects have their `source_rows` in."""
        rows = _features(points.cloud, objects.axes)
        sets = [rows]
        if self.per_object:
            sources = zip(objects.table.source_rows.tolist(), objects.boxes, strict=True)
            sets = [_object(rows, (points.rows == source) & (source >= 0), box) for source, box in sources]
        chosen = [self._ordered(each, rng) for each in sets]
        groups = np.array([self._groups(each[:, :3]) for each in chosen])
        return PointSets(np.array(chosen, dtype=np.float32), groups, self.per_object)

    def _ordered(self, rows: Floats, rng: np.random.Generator) -> Floats:
        rows = rows[np.resize(rng.permutation(len(rows)), self.count)]
        places = np.ascontiguousarray(rows[:, :3].T, dtype=np.float32)
        first = [0]
        distances = np.full(self.count, np.inf, dtype=np.float32)
        for _ in range(self.levels[0][0] - 1):
            np.minimum(distances, np.square(places - places[:, first[-1], None]).sum(axis=0), out=distances)
            distances[first[-1]] = -1
            first.append(int(distances.argmax()))
        return np.concatenate([rows[first], np.delete(rows, first, axis=0)])

    def _groups(self, places: Floats) -> Ints:
        """A ball with too few points repeats them."""
        widest = max(neighbours for _, _, neighbours in self.levels)
        groups = []
        for centres, radius, neighbours in self.levels:
            balls = KDTree(places).query_ball_point(places[:centres], radius, return_sorted=True)
            groups += [np.resize(ball[:neighbours], widest) for ball in balls]
            places = places[:centres]
        return np.array(groups, dtype=np.int64)


def _features(cloud: Cloud, axes: RoomAxes) -> Floats:
    colors = np.zeros_like(cloud.points) if cloud.colors is None else cloud.colors / 255 - 0.5
    return np.column_stack([axes.points_in(cloud.points), colors])


def _object(rows: Floats, is_own: Bools, box: Floats) -> Floats:
    """An object's points in the unit sphere; for want of its own, those in its box, or else the box's corners."""
    own = rows[is_own if is_own.any() else (np.abs(rows[:, :3] - box[:3]) <= box[3:] / 2).all(axis=1)]
    if not len(own):
        own = np.column_stack([_CORNERS * box[3:], np.zeros((8, 3))])
    places = own[:, :3] - own[:, :3].mean(axis=0)
    return np.column_stack([places / max(np.linalg.norm(places, axis=1).max(), 1e-3), own[:, 3:]])
