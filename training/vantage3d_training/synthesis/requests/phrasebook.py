"""How people ask: the frames and phrases in `synthesis/text/`, whose README gives their format."""

import random
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Literal, Self

from vantage3d.language.parse import ARGUMENT, NO_RELATION
from vantage3d_training.synthesis.requests.knowledge import TEXT, merged_sections, read_knowledge
from vantage3d_training.synthesis.sentences.wording import spin

Part = Literal["training", "set_aside"]
"""One line in twelve is set aside, so that what is fitted after the reader meets wording that it has not learned."""

SAME_AS = {
    "colour": "attribute",
    "material": "attribute",
    "adjective": "attribute",
    "feature": "attribute",
    "not_colour": "not_attribute",
    "not_adjective": "not_attribute",
}
"""Sections that differ in their wording alone."""
DESTINATIONS = ("put_in", "put_on", "put_by")
EVERYDAY = "everyday "
"""Before a section's title: its commonest wordings."""

_PART = re.compile(r"\$(\w+)\$")
_SET_ASIDE_ONE_IN = 12
_AGREEMENT = re.compile(r"<([^<>|]*)\|([^<>|]*)>")

_STARRED_THING = re.compile(r"\*\[?(?:something|anything|whatever|the thing)\b[^*]*\*")
_STARRED_STATE = re.compile(r"\*(?:I|my|it's|this|these)\b[^*]*\*[^?]*$")


def lines_of(lines: Iterable[str], part: Part) -> tuple[str, ...]:
    """Those in one part; all of them, where it has none."""
    lines = tuple(lines)
    is_wanted = part == "set_aside"
    return tuple(line for line in lines if (zlib.crc32(line.encode()) % _SET_ASIDE_ONE_IN == 0) == is_wanted) or lines


def worded(template: str, is_plural: bool, rng: random.Random) -> str:
    """One reading of a template, with its slots still in it."""
    return spin(_AGREEMENT.sub(lambda match: match[1 + is_plural], template), rng)


@dataclass(frozen=True)
class Phrasebook:
    frames: dict[str, tuple[str, ...]]
    phrases: dict[str, tuple[str, ...]]
    part: Part

    @cached_property
    def slots(self) -> dict[str, frozenset[str]]:
        """Of each section of phrases: `L`, `L2`, `ord`, `len`, `value` or `R`."""
        return {
            name: frozenset({"l": "L"}.get(slot, slot) for slot in re.findall(r"\{(\w+)\}", lines[0])) - {"n", "a"}
            for name, lines in self.phrases.items()
        }

    @cached_property
    def traits(self) -> tuple[str, ...]:
        """The relations that have no landmark and no value."""
        return tuple(sorted(name for name, slots in self.slots.items() if not slots))

    @cached_property
    def relations(self) -> tuple[str, ...]:
        """What a phrase may be to its parent."""
        sections = sorted({SAME_AS.get(name, name) for name in self.slots})
        return (NO_RELATION, ARGUMENT, *sections, "count", "from", "to_room", *DESTINATIONS)

    def plainest(self, count: int) -> Self:
        """With only the shortest few phrases for each relation."""
        phrases = {name: tuple(sorted(lines, key=len)[:count]) for name, lines in self.phrases.items()}
        return replace(self, phrases=phrases)

    @cached_property
    def need_phrases(self) -> list[tuple[str, ...]]:
        return [lines_of(need.phrases, self.part) for need in read_knowledge().needs]

    @cached_property
    def need_requests(self) -> list[tuple[str, ...]]:
        return [lines_of(need.requests, self.part) for need in read_knowledge().needs]


@cache
def read_phrasebook(part: Part = "training") -> Phrasebook:
    """A need's request also lends its wording: as a frame for a named thing, or else as a remark before one."""
    frames = _by_section("frames/*.txt", part)
    requests = [line for need in read_knowledge().needs for line in lines_of(need.requests, part)]
    frames["any"] += tuple(_STARRED_THING.sub("{T}", line) for line in requests[::3] if _STARRED_THING.search(line))
    frames["before"] += tuple(line.replace("*", "") for line in requests[::3] if _STARRED_STATE.search(line))
    return Phrasebook(frames, _by_section("phrases/*.txt", part), part)


def _by_section(pattern: str, part: Part) -> dict[str, tuple[str, ...]]:
    """Everyday frames are few, and each has many readings, so they are in both parts."""
    return {
        title: tuple(map(_with_parts, lines)) if title.startswith(EVERYDAY) else lines_of(lines, part)
        for title, lines in merged_sections(pattern).items()
    }


def _with_parts(line: str) -> str:
    return _PART.sub(lambda name: _with_parts(_parts()[name[1]]), line)


@cache
def _parts() -> dict[str, str]:
    return dict(line.split(" = ") for line in (TEXT / "parts.txt").read_text(encoding="utf-8").splitlines())
