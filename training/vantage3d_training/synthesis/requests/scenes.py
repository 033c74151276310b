"""Scans made into the scenes that robots meet: small things on the furniture, several rooms, and storeys."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vantage3d.geometry.arrays import Floats
from vantage3d.scene.table import ObjectTable
from vantage3d_training.data.tables import LabelledScan
from vantage3d_training.synthesis.requests.knowledge import Noun, read_knowledge

_STOREY_HEIGHT = 2.9
_VARIATIONS = ("nothing", "color", "color_word", "adjective", "number", "size")


@dataclass(frozen=True)
class SceneRates:
    rooms: tuple[float, ...] = (6, 3, 1)
    """The weights of one, two and three."""
    upstairs: float = 0.4
    """That a further room is above the first."""
    named_rooms: float = 0.6
    """That the objects of several rooms say which they are in."""
    sparse: float = 0.65
    """That only some of the furniture is listed, and with no colour."""
    furniture: tuple[int, int] = (4, 16)
    """The range of its number."""
    kinds: tuple[int, int] = (2, 12)
    """The range of the number of kinds of small things."""
    copies: tuple[float, ...] = (45, 30, 15, 6, 4)
    """The weights of one, two and more of a kind."""
    crowd: float = 0.01
    """That a kind fills the floor instead, as boxes do in a warehouse."""
    crowd_size: tuple[int, int] = (15, 80)
    variations: tuple[float, ...] = (4, 2, 2, 1, 1.2, 2.5)
    """The weight of their differing in nothing, colour, a colour's word, another adjective, a number and size."""
    in_a_row: float = 0.4
    other_name: float = 0.1


@dataclass(frozen=True)
class Thing:
    label: str
    noun: Noun | None
    center: Floats
    size: Floats
    color: Sequence[float] = (np.nan,) * 3
    room: str = ""
    adjective: str = ""
    number: str = ""


def as_table(things: Sequence[Thing]) -> ObjectTable:
    return ObjectTable(
        centers=np.array([thing.center for thing in things]),
        sizes=np.array([thing.size for thing in things]),
        yaws=np.zeros(len(things)),
        colors=np.array([thing.color for thing in things], dtype=float),
        labels=tuple(((thing.label, 1.0),) for thing in things),
        rooms=np.array([thing.room for thing in things]),
    )


class SceneMaker:
    def __init__(self, scans: Sequence[LabelledScan], rates: SceneRates, rng: random.Random) -> None:
        self._scans = scans
        self._rates = rates
        self._rng = rng
        self._knowledge = knowledge = read_knowledge()
        small = [noun for noun in knowledge.nouns.values() if "portable" in noun.traits and max(noun.size) < 1]
        self._small = {room: [noun for noun in small if room in noun.rooms] for room in knowledge.rooms}

    def scene(self) -> list[Thing]:
        rng = self._rng
        rates = self._rates
        (count,) = rng.choices(range(1, len(rates.rooms) + 1), rates.rooms)
        is_sparse = count > 1 or rng.random() < rates.sparse
        has_names = count > 1 and rng.random() < rates.named_rooms
        things: list[Thing] = []
        ends = [0.0, 0.0]
        for number in range(count):
            furniture = self._furniture(rng.choice(self._scans), is_sparse)
            votes = Counter(room for thing in furniture if thing.noun for room in thing.noun.rooms[:2])
            kind = max(self._small, key=lambda room: votes[room] + rng.random())
            own = furniture + self._small_things(
                furniture, kind if rng.random() < 0.7 else rng.choice(list(self._small))
            )
            storey = int(number > 0 and rng.random() < rates.upstairs)
            low = np.min([thing.center - thing.size / 2 for thing in own], axis=0)
            shift = np.array([ends[storey] - low[0], -low[1], storey * _STOREY_HEIGHT])
            name = rng.choice(self._knowledge.rooms[kind][:4]) if has_names else ""
            things += [replace(thing, center=thing.center + shift, room=name) for thing in own]
            ends[storey] = max(thing.center[0] + thing.size[0] / 2 for thing in things[-len(own) :]) + 0.2
        return things

    def _furniture(self, scan: LabelledScan, is_sparse: bool) -> list[Thing]:
        table = scan.table
        floor = np.array([0, 0, table.axes().origin[2]])
        things = [
            Thing(name, self._knowledge.noun_of(name), center - floor, size, color)
            for name, center, size, color in zip(scan.names, table.centers, table.sizes, table.colors, strict=True)
        ]
        if not is_sparse:
            return things
        things.sort(key=lambda thing: self._rng.random() + (thing.noun is None) + 0.3 * (thing.label == "wall"))
        return [replace(thing, color=(np.nan,) * 3) for thing in things[: self._rng.randint(*self._rates.furniture)]]

    def _small_things(self, furniture: Sequence[Thing], room: str) -> list[Thing]:
        rng = self._rng
        rates = self._rates
        nouns = self._small[room]
        holders = [each for each in furniture if each.noun and "surface" in each.noun.traits and each.center[2] < 1.2]
        things: list[Thing] = []
        for noun in dict.fromkeys(rng.choices(nouns, [each.commonness for each in nouns], k=rng.randint(*rates.kinds))):
            (count,) = rng.choices(range(1, len(rates.copies) + 1), rates.copies)
            if rng.random() < rates.crowd:
                things += self._crowd(noun, furniture)
                continue
            copies = self._copies(noun, count)
            row = rng.choice(holders) if holders and rng.random() < rates.in_a_row else None
            containers = [each for each in things if each.noun and "container" in each.noun.traits]
            for number, thing in enumerate(copies):
                roomy = [each for each in containers if (each.size[:2] > thing.size[:2]).all()]
                if row is not None:
                    things.append(_on(thing, row, np.array([(number + 0.5) / count - 0.5, 0])))
                elif roomy and rng.random() < 0.25:
                    container = rng.choice(roomy)
                    lift = (thing.size[2] - container.size[2]) / 2 + 0.01
                    things.append(replace(thing, center=container.center + np.array([0, 0, lift])))
                elif holders and rng.random() < (0.85 if "floor" not in noun.stands else 0.4):
                    things.append(_on(thing, rng.choice(holders), np.array([rng.uniform(-0.4, 0.4) for _ in "xy"])))
                else:
                    x, y = rng.choice(furniture).center[:2] + [rng.gauss(0, 0.5) for _ in "xy"]
                    things.append(replace(thing, center=np.array([x, y, thing.size[2] / 2])))
        return things

    def _crowd(self, noun: Noun, furniture: Sequence[Thing]) -> list[Thing]:
        rng = self._rng
        x, y, _ = furniture[0].center
        spread = rng.uniform(2, 15)
        size = np.array(noun.size)
        places = (
            [x + rng.uniform(0, spread), y + rng.uniform(0, spread), size[2] / 2]
            for _ in range(rng.randint(*self._rates.crowd_size))
        )
        return [Thing(noun.name, noun, np.array(place), size) for place in places]

    def _copies(self, noun: Noun, count: int) -> list[Thing]:
        rng = self._rng
        name = rng.choice(noun.names) if rng.random() < self._rates.other_name else noun.name
        plain = Thing(name, noun, np.zeros(3), np.array(noun.size))
        (variation,) = rng.choices(_VARIATIONS, self._rates.variations)
        if variation == "size":
            return [replace(plain, size=plain.size * rng.uniform(0.6, 1.6)) for _ in range(count)]
        if variation == "number":
            return [
                replace(plain, label=f"{name} {each}", number=str(each)) for each in rng.sample(range(1, 13), count)
            ]
        if variation == "nothing":
            return [plain] * count
        suitable = [each for each in self._knowledge.modifiers if each.needs_traits <= set(noun.traits)]
        wanted = rng.choice(suitable).property if variation == "adjective" else "colour"
        values = rng.choices([each for each in suitable if each.property == wanted], k=count)
        things = [replace(plain, adjective=value.spellings[0]) for value in values]
        if variation != "color":
            return [replace(thing, label=f"{thing.adjective} {name}") for thing in things]
        shades = [np.clip([rng.gauss(channel, 10) for channel in rng.choice(each.shades)], 0, 255) for each in values]
        return [replace(thing, color=shade.tolist()) for thing, shade in zip(things, shades, strict=True)]


def _on(thing: Thing, holder: Thing, shares: Floats) -> Thing:
    """`shares` are of the holder's longer side and of its shorter one, from its middle."""
    offset = holder.size[:2] * (shares if holder.size[0] > holder.size[1] else shares[::-1])
    return replace(thing, center=holder.center + np.append(offset, (holder.size[2] + thing.size[2]) / 2))
