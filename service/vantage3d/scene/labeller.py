"""What unsure and missing labels most likely are, judged from box, colour and context."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from operator import itemgetter
from typing import Annotated, Any, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.geometry.upright import paired_iou
from vantage3d.inference.padding import stack
from vantage3d.inference.sessions import Device, Network, open_network
from vantage3d.inference.store import Entry
from vantage3d.scene.object_features import FEATURES_VERSION, MAX_OBJECTS, ObjectFeatures
from vantage3d.scene.table import Guesses, ObjectTable

Array = TypeVar("Array")

_GUESSES = 6
_LEAST_PROBABILITY = 0.015
_SAME_OBJECT_IOU = 0.6
_SAME_BOX_IOU = 0.9
"""Under two labels it takes this: a jacket fills most of its chair's box, and is another thing."""
_AT_ONCE = 128
"""Boxes that look for their leaders together. Those found to be repeats are no rivals to the next."""


@dataclass(frozen=True)
class LabellerInputs(Generic[Array]):
    """One room for the labeller, with each field's axes. A batch has one axis more, and zeros pad it."""

    boxes: Annotated[Array, "objects box"]
    features: Annotated[Array, "objects features"]
    given: Annotated[Array, "objects"]
    """Each object's label, counted from 1 in the vocabulary; 0 for none."""
    object_mask: Annotated[Array, "objects"]


@dataclass(frozen=True)
class LabellerOutputs(Generic[Array]):
    probabilities: Annotated[Array, "objects labels"]
    """Class 0 is "no object"."""


def labeller_inputs(table: ObjectTable, numbers: Mapping[str, int]) -> LabellerInputs[NDArray[Any]]:
    """The inputs for a table with plain names. A name outside the vocabulary counts as none."""
    known = tuple(guesses[:1] if guesses and guesses[0][0] in numbers else () for guesses in table.labels)
    objects = ObjectFeatures.of(replace(table, labels=known))
    given = np.array([numbers[guesses[0][0]] if guesses else 0 for guesses in known], dtype=np.int64)
    return LabellerInputs(objects.boxes, objects.features, given, np.ones(len(table), dtype=bool))


class Labeller:
    """Turns a label with a score, or no label, into guesses. Sure labels and a detector's own guesses stay."""

    def __init__(self, network: Network, vocabulary: Sequence[str]) -> None:
        self._network = network
        self._vocabulary = vocabulary
        self._numbers = {name: number for number, name in enumerate(vocabulary, start=1)}

    @classmethod
    def open(cls, entry: Entry, *, device: Device = "cpu", threads: int = 1) -> Self:
        entry.check_features(FEATURES_VERSION)
        return cls(open_network(entry, device=device, threads=threads), entry.manifest.config["network"]["vocabulary"])

    def fill_in(self, table: ObjectTable) -> ObjectTable:
        """The table with guesses for the objects that have no label."""
        if all(table.labels):
            return table
        guessed = self._correct(table.with_plain_names()).labels
        return replace(table, labels=tuple(given or guess for given, guess in zip(table.labels, guessed, strict=True)))

    def consolidate(self, table: ObjectTable) -> ObjectTable:
        """The table, whose names are plain, with each object once and guesses for each.

        A detector often reports one box under several labels. Read as several objects, it would share its probability
        of being the answer among them, and be its own neighbour.
        """
        leaders = _leaders(table)
        rows = np.unique(leaders)
        corrected = self._correct(table.take(rows))
        labels = list(corrected.labels)
        for follower in np.flatnonzero(leaders != np.arange(len(table))):
            name, score = table.labels[follower][0]
            at = int(np.searchsorted(rows, leaders[follower]))
            share = score / max(score + table.labels[leaders[follower]][0][1], 1e-6) / 2
            guesses = Counter({other: probability * (1 - share) for other, probability in labels[at]})
            guesses.update({name: share * sum(probability for _, probability in labels[at])})
            labels[at] = _best(guesses)
        return replace(corrected, labels=tuple(labels))

    def _correct(self, table: ObjectTable) -> ObjectTable:
        unsure = [row for row, guesses in enumerate(table.labels) if _is_unsure(guesses)]
        if not unsure:
            return table
        count = min(_GUESSES, len(self._vocabulary))
        likeliest, shares = np.zeros((len(table), count), int), np.zeros((len(table), count))
        places = table.centers if len(table) <= MAX_OBJECTS else table.axes().points_in(table.centers)
        for rows in _neighbourhoods(places[:, :2], np.arange(len(table))):
            batch = stack([labeller_inputs(table.take(rows), self._numbers)])
            probabilities = self._network(vars(batch))["probabilities"][0, :, 1:]
            likeliest[rows] = np.argpartition(-probabilities, count - 1)[:, :count]
            shares[rows] = np.take_along_axis(probabilities, likeliest[rows], axis=1)
        labels = list(table.labels)
        for row, best, own in zip(unsure, likeliest[unsure].tolist(), shares[unsure].tolist(), strict=True):
            guesses = {self._vocabulary[index]: share for index, share in zip(best, own, strict=True)}
            for name, score in labels[row]:
                least = _least_trust(score) if name in self._numbers else score
                if guesses.get(name, 0) < least:
                    rest = (1 - least) / (1 - guesses.get(name, 0))
                    guesses = {other: share * rest for other, share in guesses.items()} | {name: least}
            labels[row] = _best(guesses)
        return replace(table, labels=tuple(labels))


def _least_trust(score: float) -> float:
    """A caller's detector saw the object itself, so an odd size or colour never rules its label out."""
    return score**3


def _is_unsure(guesses: Guesses) -> bool:
    return not guesses or (len(guesses) == 1 and guesses[0][1] < 1)


def _best(guesses: Mapping[str, float]) -> Guesses:
    first, *others = sorted(guesses.items(), key=itemgetter(1), reverse=True)[:_GUESSES]
    return ((first[0], max(first[1], 1e-4)), *(guess for guess in others if guess[1] >= _LEAST_PROBABILITY))


def _leaders(table: ObjectTable) -> Ints:
    """For each row the best-scored one with the same box, which is itself unless it is an unsure repeat."""
    leaders = np.arange(len(table))
    unsure = [row for row, guesses in enumerate(table.labels) if guesses and _is_unsure(guesses)]
    if not unsure:
        return leaders
    centers, sizes = np.hsplit(table.axes().boxes_in(*table.boxes), 2)
    scores = np.array([guesses[0][1] if guesses else -1 for guesses in table.labels])
    nouns = np.unique_inverse([guesses[0][0].split()[-1] if guesses else "" for guesses in table.labels])[1]
    waiting = np.array(unsure)[np.argsort(-scores[unsure], kind="stable")]
    for start in range(0, len(waiting), _AT_ONCE):
        rows = waiting[start : start + _AT_ONCE]
        rivals = np.flatnonzero((leaders == np.arange(len(table))) & (scores > scores[rows[-1]]))
        # Boxes that share more than half of their union hold each other's centres.
        near = KDTree(centers[rivals]).query_ball_point(centers[rows], sizes[rows].max(axis=1) / 2, p=np.inf)
        own, other = np.repeat(rows, list(map(len, near))), rivals[np.fromiter(chain.from_iterable(near), int)]
        least = np.where(nouns[own] == nouns[other], _SAME_OBJECT_IOU, _SAME_BOX_IOU)
        is_same = paired_iou(centers[own], sizes[own], centers[other], sizes[other]) > least
        pairs = np.column_stack([own, other])[is_same & (scores[other] > scores[own])]
        for row, better in pairs[np.lexsort((pairs[:, 1], *-scores[pairs.T[::-1]]))].tolist():
            if leaders[row] == row and leaders[better] == better:
                leaders[row] = better
    return leaders


def _neighbourhoods(places: Floats, rows: Ints) -> list[Ints]:
    """The rows, halved along their longer extent until each part is of a size that the network reads."""
    if len(rows) <= MAX_OBJECTS:
        return [rows]
    ordered = rows[np.argsort(places[rows, np.ptp(places[rows], axis=0).argmax()], kind="stable")]
    return [part for half in np.array_split(ordered, 2) for part in _neighbourhoods(places, half)]
