"""Short phrases that tell one object from the others of its kind. None depends on where a speaker stands."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import numpy as np

from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.grounding.resolution.index import SceneIndex, noun_of
from vantage3d.grounding.resolution.layout import STAIRS
from vantage3d.grounding.resolution.pairs import Pairs
from vantage3d.grounding.resolution.resolver import Resolver
from vantage3d.language.parse import Constraint, Mention, Parse, Value
from vantage3d.language.words import definite, spoken_label

_FITS = 0.7
_RIVAL = 0.25
_MOST_TRIES = 12
_LANDMARKS = 3
_NEAREST_LANDMARKS = 24
_SURE_LABEL = 0.6
_LARGEST_CONTAINER = 0.7
_ORDINALS = {2: "second", 3: "third", 4: "fourth", 5: "fifth"}
_CLEARLY = 1.3
"""Times as large as the next."""

Option = tuple[str, Constraint | None]
"""A phrase, with `{}` for the noun, and what it means."""


def describe(index: SceneIndex, row: int) -> str | None:
    """A phrase that fits this object and no other, when it is run as any sentence is."""
    if row not in index.descriptions:
        index.descriptions[row] = _Describer(index, row).phrase()
    return index.descriptions[row]


class _Describer:
    def __init__(self, index: SceneIndex, row: int) -> None:
        self._index = index
        self._row = row
        self._name = spoken_label(index.labels[row])
        is_a_rival = (index.kind(noun_of(self._name))[0] > _RIVAL) & ~index.objects.table.is_context
        is_a_rival[row] = False
        self._rivals = is_a_rival.nonzero()[0]

    def phrase(self) -> str | None:
        for wording, constraint in islice(self._options(), _MOST_TRIES):
            target = Mention(self._name, constraints=[constraint] if constraint else [])
            is_allowed = ~self._index.objects.table.is_context
            resolved = Resolver(self._index, Parse(target, [target]), None, is_allowed).resolve().target
            fits = resolved.fits
            own = fits[resolved.rows == self._row].sum()
            if own > _FITS * resolved.links.max() and fits.sum() - own < _RIVAL * own:
                return definite(self._name) if constraint is None else "the " + wording.replace("{}", self._name)
        return None

    def _options(self) -> Iterator[Option]:
        """The plainest first. Each is worked out only if those before it fail."""
        labels = self._index.labels
        if all(labels[row] != labels[self._row] for row in self._rivals.tolist()):
            yield "{}", None
        if len(self._rivals):
            yield from self._by_room()
            yield from self._by_color()
            yield from self._by_support()
            yield from self._by_distance()
            yield from self._by_size()
            yield from self._by_rank()

    def _by_room(self) -> Iterator[Option]:
        index = self._index
        if index.named_rooms[self._row] not in index.named_rooms[self._rivals]:
            room = spoken_label(index.room_names[index.named_rooms[self._row]])
            yield f"{{}} in the {room}", Constraint({"in_room": 1}, value=Value(room))
        storeys = index.layout.storeys
        if storeys[self._row] not in storeys[self._rivals]:
            way = "upstairs" if storeys[self._row] else "downstairs"
            yield f"{{}} {way}", Constraint({way: 1})

    def _by_color(self) -> Iterator[Option]:
        """Only one that is plain to see."""
        fits = self._index.colors
        best = int(np.fmax(fits[self._row], 0).argmax())
        if fits[self._rivals, best].max() < 0.05:
            color = self._index.linker.color_names[best]
            yield f"{color} {{}}", Constraint({"attribute": 1}, value=Value(color))

    def _by_support(self) -> Iterator[Option]:
        others, gaps = self._landmarks
        others = others[gaps < STAIRS]
        if not len(others):
            return
        pairs = Pairs.of(self._index.layout, np.array([self._row]), others)
        is_open_furniture = self._index.layout.sides[others].max(axis=1) > _LARGEST_CONTAINER
        for relation, truths in (
            ("in", pairs.inside() * ~is_open_furniture),
            ("on", pairs.on()),
            ("under", pairs.under()),
        ):
            if truths.max() > 0.8:
                yield self._related(relation, relation, others[truths.argmax()])

    def _by_distance(self) -> Iterator[Option]:
        others, own, rivals = self._distances
        margins = (rivals.min(axis=0) - own) / (own + 0.5)
        for at in np.argsort(-margins, kind="stable")[:_LANDMARKS]:
            if margins[at] > 0.05:
                yield self._related("closest to", "nearest", others[at])
        margins = own - rivals.max(axis=0)
        if margins.max(initial=0) > 0.15:
            yield self._related("farthest from", "farthest", others[margins.argmax()])

    def _by_rank(self) -> Iterator[Option]:
        others, own, rivals = self._distances
        ranks = 1 + (rivals < own).sum(axis=0)
        clearness = np.abs(rivals - own).min(axis=0) / (own + 1) / ranks
        for at in np.argsort(-clearness, kind="stable")[:_LANDMARKS]:
            if ranks[at] in _ORDINALS:
                wording, constraint = self._related(f"{_ORDINALS[ranks[at]]} closest to", "nth_nearest", others[at])
                constraint.value = Value("", int(ranks[at]))
                yield wording, constraint

    def _by_size(self) -> Iterator[Option]:
        layout = self._index.layout
        volumes = layout.sides.prod(axis=1)
        heights = layout.centers[:, 2]
        if volumes[self._row] > _CLEARLY * volumes[self._rivals].max():
            yield "biggest {}", Constraint({"biggest": 1})
        if _CLEARLY * volumes[self._row] < volumes[self._rivals].min():
            yield "smallest {}", Constraint({"smallest": 1})
        if heights[self._row] > heights[self._rivals].max() + 0.15:
            yield "top {}", Constraint({"top": 1})
        if heights[self._row] < heights[self._rivals].min() - 0.15:
            yield "bottom {}", Constraint({"bottom": 1})

    @cached_property
    def _landmarks(self) -> tuple[Ints, Floats]:
        """With the gap from this object to each."""
        index = self._index
        is_usable = (index.structure < 0.5) & (index.sureness > _SURE_LABEL)
        is_usable[self._row] = is_usable[self._rivals] = False
        rows = is_usable.nonzero()[0]
        return rows, Pairs.of(index.layout, np.array([self._row]), rows).gaps[0]

    @cached_property
    def _distances(self) -> tuple[Ints, Floats, Floats]:
        """The landmarks that are alone of their kind, and how far each is from this object and from each rival."""
        index = self._index
        others, gaps = self._landmarks
        nouns = index.head_nouns[others]
        is_alone = np.bincount(nouns)[nouns] == 1
        others = others[is_alone][gaps[is_alone].argsort(kind="stable")[:_NEAREST_LANDMARKS]]
        apart = Pairs.of(index.layout, np.append(self._row, self._rivals), others).apart
        return others, apart[0], apart[1:]

    def _related(self, words: str, relation: str, landmark: int) -> tuple[str, Constraint]:
        name = spoken_label(self._index.labels[landmark])
        return f"{{}} {words} the {name}", Constraint({relation: 1}, [Mention(name, "landmark")])
