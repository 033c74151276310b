"""What a sentence's own words say of a candidate: an adjective, a number, or the name of a room."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from vantage3d.geometry.arrays import Floats, Ints
from vantage3d.grounding.resolution.index import SceneIndex, noun_of, tokens_of
from vantage3d.grounding.resolution.verdict import Verdict, above_zero, strong

_UNSTATED = 0.9
"""The truth of an adjective on which the scene is silent."""
_UNNUMBERED = 0.5
_UNNAMED_ROOM = 0.7
"""The least truth of a room that only its furniture tells."""


@dataclass(frozen=True)
class Described:
    """Some candidates, and the value of one constraint. Each public method is a relation."""

    index: SceneIndex
    rows: Ints
    weights: Floats
    text: str

    def attribute(self) -> Verdict:
        """What says so is preferred to what is silent."""
        agrees, differs = self._agreement()
        truth = agrees + _UNSTATED * (1 - agrees - differs)
        return Verdict("attribute", truth, 1 - agrees, 0.3)

    def not_attribute(self) -> Verdict:
        agrees, differs = self._agreement()
        return Verdict("attribute", differs + _UNSTATED * (1 - agrees - differs))

    def numbered(self) -> Verdict:
        has_it = self.in_label()
        is_numbered = [any(len(token) == 1 or token.isdecimal() for token in each) for each in self._labels()]
        return Verdict(
            "fact", has_it if np.array(is_numbered)[strong(self.weights)].any() else has_it.clip(_UNNUMBERED)
        )

    def in_room(self, is_wanted: bool = True) -> Verdict:
        index = self.index
        types = index.linker.name(noun_of(self.text)).vectors.room_type[0]
        if index.has_rooms:
            holds = self._is_the_room(types)[index.named_rooms[self.rows]]
            return Verdict("fact", holds if is_wanted else 1 - holds)
        shares = index.room_types(self.rows) @ types + 0.01
        truth = _UNNAMED_ROOM + (1 - _UNNAMED_ROOM) * above_zero(shares - 0.1, 0.03) if is_wanted else 1.0
        return Verdict("fact", truth, np.log(shares) * (-1 if is_wanted else 1), 0.5)

    def in_label(self) -> Floats:
        wanted = tokens_of(self.text)
        return np.array([bool(wanted) and wanted <= tokens for tokens in self._labels()], dtype=float)

    def _labels(self) -> list[frozenset[str]]:
        return [tokens_of(self.index.labels[row]) for row in self.rows.tolist()]

    def _agreement(self) -> tuple[Floats, Floats]:
        """That each is known to have the value, and known to have another. A label's word outweighs a colour."""
        index = self.index
        values = index.linker.name(noun_of(self.text)).vectors.values[0]
        agrees = np.maximum(self.in_label(), index.says(values)[self.rows])
        differs = (1 - agrees) * index.says(np.minimum(values @ index.linker.excludes, 1))[self.rows]
        color = int(values.argmax())
        if color < len(index.linker.colors) and values[color] > 0.5:
            fits = index.colors[self.rows, color]
            is_open = (1 - agrees - differs) * ~np.isnan(fits)
            fits = np.fmax(fits, 0)
            agrees += is_open * fits
            differs += is_open * (1 - fits)
        return agrees, differs

    def _is_the_room(self, types: Floats) -> Floats:
        """For each of the caller's rooms. By its very words if any has them, and else by its type."""
        names = self.index.room_names.tolist()
        wanted = tokens_of(self.text)
        has_words = np.array([wanted <= tokens_of(name) for name in names], dtype=float)
        if has_words.any():
            return has_words
        numbers = {token for token in wanted if token.isdecimal()}
        same_type = self.index.linker.names(list(map(noun_of, names))).vectors.room_type @ types
        return np.asarray(same_type.clip(max=1) * [numbers <= tokens_of(name) for name in names])


WITH_WORDS: dict[str, Callable[[Described], Verdict]] = {
    "attribute": Described.attribute,
    "not_attribute": Described.not_attribute,
    "numbered": Described.numbered,
    "in_room": Described.in_room,
    "not_in_room": partial(Described.in_room, is_wanted=False),
}
