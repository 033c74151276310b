"""All that sentences may ask of one scene's objects, worked out once."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache, partial

import numpy as np
from scipy.spatial import KDTree
from scipy.special import softmax

from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.geometry.pose import Pose
from vantage3d.grounding.resolution.colors import Palette
from vantage3d.grounding.resolution.layout import Layout
from vantage3d.grounding.resolution.pairs import Pairs
from vantage3d.language.lexicon import MEANING
from vantage3d.language.linker import Linker, Names, link
from vantage3d.language.literal import stem
from vantage3d.language.quantities import find_measures, whole_number
from vantage3d.language.words import plain_name
from vantage3d.scene.object_features import ObjectFeatures
from vantage3d.scene.table import STRUCTURE

_TOKEN = re.compile(r"[^\W\d_]+|\d+")
_UNITS = frozenset({"mm", "cm", "m", "inch", "ft", "ml", "l", "litre", "liter"})
_KEPT_NAMES = 64
_VOTE_SHARPNESS = 2.5
_NEIGHBOURHOOD = 2.0
"""Metres over which furniture says what room it is."""


@lru_cache(maxsize=4096)
def noun_of(text: str) -> str:
    """A label or a mention as the linker takes it: `Shelf B` and `bin A3` are a shelf and a bin."""
    first, *others = plain_name(text).split()
    if first in _UNITS and others:  # `13 mm wrench`
        first, *others = others
    return " ".join([first, *(word for word in others if len(word) > 1)])


@lru_cache(maxsize=4096)
def head_noun(label: str) -> str:
    """The kind alone: a `red coffee mug 2` is a mug."""
    return noun_of(label).split()[-1]


@lru_cache(maxsize=4096)
def tokens_of(text: str) -> frozenset[str]:
    """Its words' stems, its letters, and its numbers in digits: `bin_07` has what "bin seven" has."""
    words = {*_TOKEN.findall(text.lower()), *plain_name(text).split()} - {"object", "s"}
    return frozenset(stem(word) if (number := whole_number(word)) is None else str(number) for word in words)


class SceneIndex:
    """Row for row with `objects`. Safe to share between threads."""

    def __init__(self, linker: Linker, palette: Palette, objects: ObjectFeatures, labels: Sequence[str]) -> None:
        """`labels` are as the caller spelled them."""
        self.linker = linker
        self.objects = objects
        self.labels = labels
        self._palette = palette
        self._names = linker.names([noun_of(name) for name in objects.names])
        self.kind = lru_cache(_KEPT_NAMES)(partial(_linked, linker, self._names, objects.probabilities))
        """For a noun: that each object would do for one who asks by it, and that it is just that."""
        self.akin = lru_cache(_KEPT_NAMES)(partial(_akin, linker, self._names, objects.probabilities))
        """For a noun: how near each label's meaning is, whether or not its thing would do; 0 for no noun."""
        self.descriptions: dict[int, str | None] = {}
        """By row, those that have been asked for."""
        self.structure = self._by_object(link(linker.names(STRUCTURE), self._names)[:, 1].max(axis=0))
        """That each is a wall, a floor or a ceiling."""
        self.room_names, self.named_rooms = np.unique(_every_room(objects), return_inverse=True)
        self.layout = Layout.of(objects, self.structure > 0.5, self.named_rooms)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def has_rooms(self) -> bool:
        return bool(self.room_names[0])

    def storey_of(self, pose: Pose) -> int:
        """`pose` is in the room frame."""
        return self.layout.storey_at(None if pose.z is None else pose.z - self.objects.axes.origin[2])

    def serves(self, needs: Floats) -> Floats:
        """That each object serves the need, of which these are the probabilities."""
        return self._by_object(self._names.vectors.needs @ needs)

    def says(self, values: Floats) -> Floats:
        """That each label states one of these values."""
        return self._by_object((self._names.vectors.values * values).max(axis=1))

    @cached_property
    def tokens(self) -> frozenset[str]:
        """Of all the labels."""
        return frozenset().union(*map(tokens_of, self.labels))

    @cached_property
    def head_nouns(self) -> Ints:
        """A number for each label's."""
        return np.asarray(np.unique_inverse(list(map(head_noun, self.labels)))[1])

    @cached_property
    def sureness(self) -> Floats:
        """Of each object's likeliest label."""
        return np.asarray(self.objects.probabilities.max(axis=1))

    @cached_property
    def colors(self) -> Floats:
        """`(n, colour words)` NaN for an object with no colour."""
        return self._palette.fits(self.objects.table.colors)

    @cached_property
    def chromas(self) -> Floats:
        """From 0 to 1; 0 with no colour."""
        return np.asarray(np.nan_to_num(np.ptp(self.objects.table.colors, axis=1)) / 255)

    @cached_property
    def starkness(self) -> Floats:
        """How far each colour is from the murk of a scan's means, from 0 to 1; 1 with no colour to doubt."""
        return np.asarray(np.nan_to_num(np.abs(self.objects.table.colors / 127.5 - 1).max(axis=1), nan=1))

    @cached_property
    def mean_starkness(self) -> float:
        return float(self.starkness.mean())

    @cached_property
    def stated_sizes(self) -> Floats:
        """The measure that each label states, as `13 mm wrench` does; NaN where it has none."""
        return np.array([next((each.amount for each in find_measures(label)), np.nan) for label in self.labels])

    def room_types(self, rows: Ints) -> Floats:
        """`(rows, types)` in what type of room each is, by the furniture round it."""
        votes = np.log(self._by_object(self._names.vectors.found_in) + 0.02)
        pairs = Pairs.nearby(self.layout, rows, np.arange(len(self)))
        says = np.sqrt(self.layout.sides.max(axis=1).clip(max=1)) * (1 - self.structure)
        weights = (np.exp(-np.square(pairs.apart / _NEIGHBOURHOOD)) * says[pairs.others])[..., None]
        totals = (weights * votes[pairs.others]).sum(axis=1) / (weights.sum(axis=1) + 1)
        return np.asarray(softmax(_VOTE_SHARPNESS * totals, axis=1))

    def _by_object(self, by_name: Floats) -> Floats:
        return np.asarray(self.objects.probabilities @ by_name, dtype=float)


def _linked(linker: Linker, labels: Names, probabilities: Floats, noun: str) -> tuple[Floats, Floats]:
    links, is_same = link(linker.name(noun), labels)[0] @ probabilities.T
    links.flags.writeable = is_same.flags.writeable = False
    return links, is_same


def _akin(linker: Linker, labels: Names, probabilities: Floats, noun: str) -> Floats:
    if not noun:
        return np.zeros(len(probabilities))
    asked = linker.name(noun).faces.vectors[0, :MEANING]
    return np.asarray(probabilities @ np.maximum(labels.faces.vectors[:, :MEANING] @ asked, 0))


def _every_room(objects: ObjectFeatures) -> np.ndarray:
    """An object with no room of its own is in that of the nearest which has one."""
    rooms = objects.table.rooms
    given = np.flatnonzero(rooms != "")
    if len(given) in (0, len(rooms)):
        return rooms
    places = objects.boxes[:, :3] * (1, 1, 3)
    return np.where(rooms != "", rooms, rooms[given[KDTree(places[given]).query(places)[1]]])
