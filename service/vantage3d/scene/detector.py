"""From the points of an upright room to its objects."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit, softmax

from vantage3d.clouds.cloud import Cloud
from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.geometry.upright import hull_sizes
from vantage3d.inference.sessions import Device
from vantage3d.inference.store import Entry
from vantage3d.scene.detection.boxes import points_inside, upright_box
from vantage3d.scene.detection.candidates import Candidates
from vantage3d.scene.detection.inference import VIEWS, Networks, PatchPredictions
from vantage3d.scene.detection.patches import Patches
from vantage3d.scene.detection.proposals import Proposals, membership
from vantage3d.scene.detection.selection import owners, select
from vantage3d.scene.detection.surface import Surface
from vantage3d.scene.detection.tiles import Tile, tiles
from vantage3d.scene.table import STRUCTURE, Guesses, ObjectTable

FEATURES_VERSION = 1
"""Raised whenever patches or proposals change so that older weights would misread them."""
_CUTS = ((0.3, VIEWS[1:2]), (0.6, VIEWS[2:3]), (1.0, VIEWS[3:]))
"""The coarseness of each cut into patches, and the views in which it is read."""
_LEAST_KEPT, _LEAST_LISTED = 0.03, 0.1
"""Confidences. Between them an object is kept in reserve."""
_GUESSES = 5
_LEAST_STRUCTURE = 0.5
"""Square metres."""
_NO_OBJECTS = ObjectTable(np.zeros((0, 3)), np.zeros((0, 3)), np.zeros(0), np.zeros((0, 3)), ())
_NO_PAIRS = np.zeros((0, 2), np.intp)


@dataclass(frozen=True)
class Detections:
    """What was found in a cloud, in the room frame."""

    objects: ObjectTable
    """Those that are listed and then the reserve, each most confident first. May be empty.

    A guess is of the box being real and having that name.
    """
    point_objects: Ints
    """`(points,)` the row of each point's listed object; -1 for none."""
    reserve_points: Ints
    """`(pairs, 2)` a point, and the row of a reserve object that it is part of."""
    structure: ObjectTable
    """Walls and floor: context for a grounder, never objects."""


@dataclass(frozen=True)
class DetectorCalibration:
    """What turns the networks' outputs into probabilities."""

    slope: float = 1.0
    """Of the confidence's logit against the score's."""
    bias: float = 0.0
    temperature: float = 1.0
    """Of the labels."""

    def confidences(self, scores: Floats) -> Floats:
        return np.asarray(expit(self.slope * logit(scores) + self.bias))

    def score_for(self, confidence: float) -> float:
        return float(expit((logit(confidence) - self.bias) / self.slope))


class Detector:
    """Finds and names objects. Safe to share between threads. In another process, it opens its entry anew."""

    def __init__(self, entry: Entry, *, device: Device = "cpu", threads: int = 1, cores: int = 1) -> None:
        """`threads` are those of a network's run, and `cores` those of the neighbours' search and the cuts."""
        self.entry = entry
        self._reopen = partial(type(self), entry, device=device, threads=threads, cores=cores)
        entry.check_features(FEATURES_VERSION)
        config = entry.manifest.config
        self._labels: list[str] = config["network"]["labels"]
        self._calibration = DetectorCalibration(**config["calibration"])
        self._networks = Networks(entry, device=device, threads=threads)
        self._cores = max(threads, cores)

    def __reduce__(self) -> tuple[Callable[[], "Detector"], tuple[()]]:
        return self._reopen, ()

    def detect(self, cloud: Cloud, floors: Sequence[float] = (0.0,)) -> Detections:
        """The objects of a cloud in the room frame, whose storeys have floors at these rising heights."""
        objects = structure = _NO_OBJECTS
        point_objects = np.full(len(cloud.points), -1)
        pairs = [_NO_PAIRS]
        for tile in tiles(cloud.points, floors):
            found = self._detect(_on_its_floor(cloud, tile))
            things, walls = (
                replace(each.raised(tile.floor), floors=np.full(len(each), tile.floor))
                for each in (found.objects, found.structure)
            )
            is_own = tile.holds(things.centers)
            rows = np.append(np.where(is_own, len(objects) + is_own.cumsum() - 1, -1), -1)
            taken = rows[found.point_objects] >= 0
            point_objects[tile.points[taken]] = rows[found.point_objects[taken]]
            points, reserve = found.reserve_points[is_own[found.reserve_points[:, 1]]].T
            pairs.append(np.column_stack([tile.points[points], rows[reserve]]))
            objects = objects.joined(things.take(np.flatnonzero(is_own)))
            structure = structure.joined(walls.take(np.flatnonzero(tile.holds(walls.centers))))
        order = np.lexsort((-objects.confidences, objects.is_reserve))
        rows, reserve_points = np.append(order.argsort(), -1), np.concatenate(pairs)
        reserve_points[:, 1] = rows[reserve_points[:, 1]]
        return Detections(objects.take(order), rows[point_objects], reserve_points, structure)

    def describe(self, cloud: Cloud, table: ObjectTable, floors: Sequence[float] = (0.0,)) -> tuple[ObjectTable, Ints]:
        """A caller's boxes with their missing labels and colours filled in, and the row of each point's box.

        A point in several boxes is the smallest's. A box with no point in it is named from the nearest surface.
        """
        point_objects = np.full(len(cloud.points), -1)
        inside, colors = points_inside(cloud.points, table), table.colors.astype(float)
        for row in np.argsort(-(table.sizes + 0.05).prod(axis=1), kind="stable"):
            point_objects[inside[row]] = row
        for row in np.flatnonzero(np.isnan(colors).any(axis=1)):
            own = inside[row][point_objects[inside[row]] == row]
            if cloud.colors is not None and len(inside[row]):
                colors[row] = cloud.colors[own if len(own) else inside[row]].mean(axis=0)
        labels = list(table.labels)
        unnamed = np.array([not guesses for guesses in labels], bool)
        for tile in tiles(cloud.points, floors):
            if len(rows := np.flatnonzero(unnamed & tile.holds(table.centers))):
                named = self._name(_on_its_floor(cloud, tile), table.raised(-tile.floor), rows)
                for row, guesses in zip(rows, named, strict=True):
                    labels[row] = guesses
        return replace(table, colors=colors, labels=tuple(labels)), point_objects

    def _read(
        self, cloud: Cloud, cuts: Sequence[tuple[float, Sequence[Floats]]]
    ) -> tuple[Surface, list[tuple[PatchPredictions, Ints]]]:
        surface = Surface.from_cloud(cloud, threads=self._cores)
        cut = Patches.cutter(surface)

        def read(coarseness: float, views: Sequence[Floats]) -> tuple[PatchPredictions, Ints]:
            patches, patch_of = cut(coarseness)
            return self._networks.read_patches(patches, views), patch_of

        with ThreadPoolExecutor(len(cuts) if self._cores > 1 else 1) as pool:
            return surface, list(pool.map(read, *zip(*cuts, strict=True)))

    def _detect(self, cloud: Cloud) -> Detections:
        surface, cuts = self._read(cloud, _CUTS)
        structure = _structure(*cuts[-1], surface)
        candidates = Candidates.pooled(self._networks, surface, cuts)
        if candidates is None:
            return Detections(_NO_OBJECTS, np.full(len(cloud.points), -1), _NO_PAIRS, structure)
        kept = select(candidates, self._calibration.score_for(_LEAST_KEPT), self._calibration.score_for(_LEAST_LISTED))
        confidences = self._calibration.confidences(kept.scores)
        guesses = self._guesses(np.log(kept.labels + 1e-12), confidences)
        objects = _table(kept.proposals, surface, _members(candidates.piece_of), guesses)
        objects = replace(
            objects, confidences=confidences, is_reserve=kept.is_reserve, is_detected=np.ones(len(objects), bool)
        )
        pieces = candidates.piece_of[surface.sample_of]
        reserve = np.flatnonzero(kept.is_reserve)
        rows, points = (kept.proposals.members[reserve] @ _members(pieces)).nonzero()
        point_objects = owners(kept.proposals, np.flatnonzero(~kept.is_reserve))[pieces]
        return Detections(objects, point_objects, np.column_stack([points, reserve[rows]]), structure)

    def _name(self, cloud: Cloud, table: ObjectTable, rows: Ints) -> tuple[Guesses, ...]:
        surface, ((predicted, patch_of),) = self._read(cloud, [(1, VIEWS)])
        patches, inside = predicted.patches, points_inside(surface.points, table)
        counts = np.bincount(patch_of)
        within = [np.flatnonzero(np.bincount(patch_of[own], minlength=len(patches)) > 0.6 * counts) for own in inside]
        volumes = (table.sizes + 0.05).prod(axis=1)
        smallest = np.full(len(patches), -1)
        for row in np.argsort(-volumes, kind="stable"):
            smallest[within[row]] = row
        on_object = predicted.structure < 0.7
        groups = []
        for row in rows:
            held, nearest = within[row], np.linalg.norm(patches.centers - table.centers[row], axis=1).argmin()
            choices = held[on_object[held] & (smallest[held] == row)], held[on_object[held]], held, np.array([nearest])
            groups.append(next(choice for choice in choices if len(choice)))
        numbers = np.repeat(np.arange(len(rows)), [len(group) for group in groups])
        half_extents = hull_sizes(table.sizes[rows], table.yaws[rows]) / 2
        members = membership(numbers, np.concatenate(groups), len(rows), len(patches))
        proposals = Proposals(members, table.centers[rows] - half_extents, table.centers[rows] + half_extents)
        return self._guesses(self._networks.score_proposals(predicted, proposals).labels, np.ones(len(rows)))

    def _guesses(self, logits: Floats, confidences: Floats) -> tuple[Guesses, ...]:
        names = self._labels[len(STRUCTURE) :]
        named = softmax(logits[:, len(STRUCTURE) :] / self._calibration.temperature, axis=1) * confidences[:, None]
        return tuple(
            tuple(
                (names[label], float(probabilities[label]))
                for label in np.argsort(-probabilities, kind="stable")[:_GUESSES]
            )
            for probabilities in named
        )


def _on_its_floor(cloud: Cloud, tile: Tile) -> Cloud:
    part = cloud.take(tile.points)
    return Cloud(part.points - np.array([0, 0, tile.floor], part.points.dtype), part.colors)


def _members(group_of: Ints) -> csr_array:
    return membership(group_of, np.arange(len(group_of)), int(group_of.max()) + 1, len(group_of))


def _structure(predicted: PatchPredictions, patch_of: Ints, surface: Surface) -> ObjectTable:
    """The walls and floors: groups of the patches that are named so. A wall ends where it turns a corner."""
    named, (x, y, _) = predicted.labels.argmax(axis=1), predicted.patches.normals.T
    facing = np.rint(np.arctan2(y, x) / (np.pi / 4)) % 4
    parts = [("wall", (named == STRUCTURE.index("wall")) & (facing == eighth)) for eighth in range(4)]
    samples = _members(patch_of)
    tables = []
    for label, among in [*parts, ("floor", named == STRUCTURE.index("floor"))]:
        (group_of,) = predicted.links.partitions(among, [0.45])
        large = np.flatnonzero(among & (np.bincount(group_of, predicted.patches.areas)[group_of] > _LEAST_STRUCTURE))
        groups, numbers = np.unique(group_of[large], return_inverse=True)
        found = Proposals.from_members(predicted.patches, membership(numbers, large, len(groups), len(among)))
        tables.append(_table(found, surface, samples, (((label, 1.0),),) * len(groups)))
    return reduce(ObjectTable.joined, tables)


def _table(groups: Proposals, surface: Surface, samples: csr_array, labels: tuple[Guesses, ...]) -> ObjectTable:
    """The box and colour of each group. `samples` has the members of each patch or piece."""
    if not len(groups):
        return _NO_OBJECTS
    members = groups.members @ samples
    own = np.split(members.indices, members.indptr[1:-1])
    boxes = [
        upright_box(surface.points[rows], *ends) for rows, *ends in zip(own, groups.lows, groups.highs, strict=True)
    ]
    colors = np.full((len(groups), 3), np.nan)
    if surface.colors is not None:
        colors = 255 * (members @ surface.colors) / members.sum(axis=1)[:, None]
    centers, sizes, yaws = (np.array(column, dtype=float) for column in zip(*boxes, strict=True))
    return ObjectTable(centers, sizes, yaws, colors.astype(float), labels)
