"""From the points of an upright room to its objects."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit, softmax

from vantage3d.clouds.cloud import Cloud
from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.geometry.upright import hull_sizes
from vantage3d.inference.sessions import Device
from vantage3d.inference.store import Entry
from vantage3d.scene.detection.boxes import points_inside, upright_box
from vantage3d.scene.detection.inference import Networks, PatchPredictions
from vantage3d.scene.detection.patches import Patches
from vantage3d.scene.detection.proposals import Proposals, membership
from vantage3d.scene.detection.selection import owners, select
from vantage3d.scene.detection.surface import Surface
from vantage3d.scene.detection.tiles import tiles
from vantage3d.scene.table import STRUCTURE, Guesses, ObjectTable

FEATURES_VERSION = 1
"""Raised whenever patches or proposals change so that older weights would misread them."""
_GUESSES = 5
_LEAST_STRUCTURE = 0.5
"""Square metres."""
_NO_OBJECTS = ObjectTable(np.zeros((0, 3)), np.zeros((0, 3)), np.zeros(0), np.zeros((0, 3)), ())


@dataclass(frozen=True)
class Detections:
    """What was found in a cloud, in the room frame."""

    objects: ObjectTable
    """Most confident first. May be empty. A guess is of the box being real and having that name."""
    point_objects: Ints
    """`(points,)` the row of each point's object; -1 for none."""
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


class Detector:
    """Finds and names objects. Safe to share between threads."""

    def __init__(self, entry: Entry, *, device: Device = "cpu", threads: int = 1) -> None:
        entry.check_features(FEATURES_VERSION)
        config = entry.manifest.config
        self._labels: list[str] = config["network"]["labels"]
        self._calibration = DetectorCalibration(**config["calibration"])
        self._networks = Networks(entry, device=device, threads=threads)
        self._threads = threads

    def detect(self, cloud: Cloud) -> Detections:
        """The objects of a cloud in the room frame."""
        objects = structure = _NO_OBJECTS
        point_objects = np.full(len(cloud.points), -1)
        for tile in tiles(cloud.points):
            found = self._detect(cloud.take(tile.points))
            own = np.flatnonzero(tile.holds(found.objects.centers))
            taken = np.isin(found.point_objects, own)
            point_objects[tile.points[taken]] = len(objects) + np.searchsorted(own, found.point_objects[taken])
            objects = objects.joined(found.objects.take(own))
            structure = structure.joined(found.structure.take(np.flatnonzero(tile.holds(found.structure.centers))))
        order = np.argsort(-objects.confidences, kind="stable")
        return Detections(objects.take(order), np.r_[order.argsort(), -1][point_objects], structure)

    def describe(self, cloud: Cloud, table: ObjectTable) -> tuple[ObjectTable, Ints]:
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
        for tile in tiles(cloud.points):
            if len(rows := np.flatnonzero(unnamed & tile.holds(table.centers))):
                named = self._name(cloud.take(tile.points), table, rows)
                for row, guesses in zip(rows, named, strict=True):
                    labels[row] = guesses
        return replace(table, colors=colors, labels=tuple(labels)), point_objects

    def _read(self, cloud: Cloud) -> tuple[PatchPredictions, Surface, Ints]:
        surface = Surface.from_cloud(cloud, threads=self._threads)
        patches, patch_of = Patches.from_surface(surface)
        return self._networks.read_patches(patches), surface, patch_of

    def _detect(self, cloud: Cloud) -> Detections:
        predicted, surface, patch_of = self._read(cloud)
        patches = predicted.patches
        samples = membership(patch_of, np.arange(len(patch_of)), len(patches), len(patch_of))
        structure = _structure(predicted, surface, samples)
        proposals = Proposals.from_beliefs(patches, predicted.links, predicted.votes, predicted.structure)
        if not len(proposals):
            return Detections(_NO_OBJECTS, np.full(len(cloud.points), -1), structure)
        scored = self._networks.score_proposals(predicted, proposals)
        rows, scores = select(proposals, scored, patches.areas)
        kept = replace(proposals, lows=scored.lows, highs=scored.highs).take(rows)
        confidences = expit(self._calibration.slope * logit(scores) + self._calibration.bias)
        objects = _table(kept, surface, samples, self._guesses(scored.labels[rows], confidences))
        return Detections(
            replace(objects, confidences=confidences), owners(kept)[patch_of[surface.sample_of]], structure
        )

    def _name(self, cloud: Cloud, table: ObjectTable, rows: Ints) -> tuple[Guesses, ...]:
        predicted, surface, patch_of = self._read(cloud)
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


def _structure(predicted: PatchPredictions, surface: Surface, samples: csr_array) -> ObjectTable:
    """The walls and floors: groups of the patches that are named so. A wall ends where it turns a corner."""
    named, (x, y, _) = predicted.labels.argmax(axis=1), predicted.patches.normals.T
    facing = np.rint(np.arctan2(y, x) / (np.pi / 4)) % 4
    parts = [("wall", (named == STRUCTURE.index("wall")) & (facing == eighth)) for eighth in range(4)]
    tables = []
    for label, among in [*parts, ("floor", named == STRUCTURE.index("floor"))]:
        (group_of,) = predicted.links.partitions(among, [0.45])
        large = np.flatnonzero(among & (np.bincount(group_of, predicted.patches.areas)[group_of] > _LEAST_STRUCTURE))
        groups, numbers = np.unique(group_of[large], return_inverse=True)
        found = Proposals.from_members(predicted.patches, membership(numbers, large, len(groups), len(among)))
        tables.append(_table(found, surface, samples, (((label, 1.0),),) * len(groups)))
    return reduce(ObjectTable.joined, tables)


def _table(groups: Proposals, surface: Surface, samples: csr_array, labels: tuple[Guesses, ...]) -> ObjectTable:
    """The box and colour of each group. `samples` has the members of each patch."""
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
