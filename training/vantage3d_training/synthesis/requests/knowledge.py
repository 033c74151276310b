"""What things are, are for and are called: the tables in `synthesis/text/`, whose README gives their format."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

TEXT = Path(__file__).parents[1] / "text"

_IRREGULAR = {"person": "people", "man": "men", "woman": "women", "child": "children", "mouse": "mice", "foot": "feet"}


@dataclass(frozen=True, eq=False)
class Noun:
    name: str
    other_names: tuple[str, ...]
    broader: tuple[str, ...]
    near_misses: tuple[str, ...]
    size: tuple[float, ...]
    """Metres."""
    stands: tuple[str, ...]
    rooms: tuple[str, ...]
    traits: tuple[str, ...]
    commonness: float
    """Each section of a table lists its commonest things first."""

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, *self.other_names


@dataclass(frozen=True, eq=False)
class Category:
    """A need, or a kind such as fruit."""

    title: str
    members: frozenset[str]
    arguable: frozenset[str]
    phrases: tuple[str, ...]
    requests: tuple[str, ...]


@dataclass(frozen=True)
class Modifier:
    """One value of a property, such as red."""

    property: str
    spellings: tuple[str, ...]
    needs_traits: frozenset[str]
    shades: tuple[tuple[int, ...], ...]
    """Of a colour: the RGB of each, the plainest first."""


@dataclass(frozen=True)
class Knowledge:
    nouns: dict[str, Noun]
    needs: tuple[Category, ...]
    kinds: tuple[Category, ...]
    modifiers: tuple[Modifier, ...]
    rooms: dict[str, tuple[str, ...]]
    """The names of each type of room."""
    owners: tuple[str, ...]
    features: tuple[str, ...]
    """What a thing may have that no box shows: wheels, a lid."""

    @cached_property
    def by_any_name(self) -> dict[str, list[Noun]]:
        """The nouns that a name or its plural may stand for, the one whose own name it is first."""
        found = defaultdict(list)
        named = [(noun.name, noun) for noun in self.nouns.values()]
        named += [(name, noun) for noun in self.nouns.values() for name in noun.other_names]
        for name, noun in [*named, *((plural(name), noun) for name, noun in named if plural(name) != name)]:
            found[name].append(noun)
        return dict(found)

    def noun_of(self, label: str) -> Noun | None:
        return next(iter(self.by_any_name.get(label, ())), None)


def plural(name: str) -> str:
    head, joint, rest = name.partition(" of ")
    *others, last = head.split(" ")
    if last in _IRREGULAR:
        last = _IRREGULAR[last]
    elif re.search(r"(kni|shel|lea|loa|scar|hal)fe?$", last):
        last = re.sub(r"fe?$", "ves", last)
    elif re.search(r"[^aeiou]y$", last):
        last = last[:-1] + "ies"
    elif re.search(r"(ch|sh|x|ss|us|tomato|potato)$", last):
        last += "es"
    elif not last.endswith("s"):
        last += "s"
    return " ".join([*others, last]) + joint + rest


def merged_sections(pattern: str) -> dict[str, list[str]]:
    """The lines under each title, from all the files that match."""
    merged = defaultdict[str, list[str]](list)
    for title, lines in sections(pattern):
        merged[title] += lines
    return dict(merged)


def sections(pattern: str) -> Iterator[tuple[str, list[str]]]:
    """The title and lines of each section of the files that match."""
    for path in sorted(TEXT.glob(pattern)):
        for section in re.split(r"^# ", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
            title, *lines = (line.strip() for line in section.splitlines() if line.strip())
            yield title, lines


@cache
def read_knowledge() -> Knowledge:
    nouns = [_noun(line, rank) for _, lines in sections("nouns/*.txt") for rank, line in enumerate(lines)]
    categories = [_category(title, lines) for title, lines in merged_sections("needs/*.txt").items()]
    rooms = [line.split(" | ") for line in (TEXT / "rooms.txt").read_text(encoding="utf-8").splitlines()]
    return Knowledge(
        nouns={noun.name: noun for noun in nouns},
        needs=tuple(each for each in categories if not each.title.startswith("kind:")),
        kinds=tuple(each for each in categories if each.title.startswith("kind:")),
        modifiers=tuple(each for title, lines in sections("modifiers.txt") for each in _modifiers(title, lines)),
        rooms={room: _items(names) for room, names in rooms},
        owners=_listed("owners.txt"),
        features=_listed("features.txt"),
    )


def _listed(filename: str) -> tuple[str, ...]:
    return _items((TEXT / filename).read_text(encoding="utf-8").replace("\n", ","))


def _items(text: str) -> tuple[str, ...]:
    return tuple(item.strip().lower() for item in text.split(",") if item.strip())


def _noun(line: str, rank: int) -> Noun:
    name, others, broader, misses, size, stands, rooms, traits = line.split("|")
    return Noun(
        name=name.strip(),
        other_names=_items(others),
        broader=_items(broader),
        near_misses=_items(misses),
        size=tuple(float(side) / 100 for side in size.split()),
        stands=_items(stands),
        rooms=_items(rooms),
        traits=_items(traits),
        commonness=1 / (4 + rank),
    )


def _category(title: str, lines: list[str]) -> Category:
    def marked(mark: str) -> list[str]:
        return [line[1:].strip() for line in lines if line[0] == mark]

    return Category(
        title=title,
        members=frozenset(_items(",".join(marked("=")))),
        arguable=frozenset(_items(",".join(marked("~")))),
        phrases=tuple(line for line in lines if line[0] not in "=~!"),
        requests=tuple(marked("!")),
    )


def _modifiers(title: str, lines: list[str]) -> Iterator[Modifier]:
    traits = frozenset(_items(lines[0][1:]) if lines[0].startswith("=") else ()) - {"any"}
    for line in lines:
        if not line.startswith("="):
            spellings, *shades = line.split("|")
            yield Modifier(title, _items(spellings), traits, tuple(tuple(map(int, rgb.split())) for rgb in shades))
