"""Requests about a generated scene. The truth is what the request's own tree means there, where that is clear."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vantage3d.geometry.arrays import Ints
from vantage3d.geometry.pose import Pose
from vantage3d.grounding.interpreter import resolve
from vantage3d.grounding.question import Question
from vantage3d.grounding.resolution.pairs import Pairs
from vantage3d.grounding.resolution.verdict import FAMILIES
from vantage3d.grounding.room import Room
from vantage3d.language.expansion import expand
from vantage3d.language.parse import Role
from vantage3d_training.synthesis.requests.knowledge import Noun
from vantage3d_training.synthesis.requests.phrasebook import Phrasebook
from vantage3d_training.synthesis.requests.scenes import Thing
from vantage3d_training.synthesis.requests.trees import Composer, RequestMix, Vocabulary, as_parse
from vantage3d_training.synthesis.requests.wording import Request, Style, Writer

_TRUE = 0.6
_FALSE = 0.2
_PLAINLY_FALSE = 0.06
_SECTIONS = {**RequestMix().sections, "any": 45, "put_in": 6, "put_on": 6, "split": 4}
_MIX = RequestMix(_SECTIONS, constraints=(12, 72, 15, 1), nested=0.1, made_up_name=0, other_name=0.2, broader_name=0.06)
_PLAIN_RELATIONS = {**_MIX.relations, "on": 25, "in": 12, "under": 8, "near": 18, "attribute": 40}
_STYLE = Style(bare=0.7, before=0.2, after=0.15)


@dataclass(frozen=True)
class SituationRates:
    requests: RequestMix = _MIX
    style: Style = _STYLE
    pose: float = 0.4
    absent_target: float = 0.09
    absent_landmark: float = 0.1
    false_value: float = 0.2
    kept_if_absent: float = 0.5
    kept_if_misplaced: float = 0.12
    """Where only a relation to a landmark is false, as most random ones are."""
    kept_if_several: float = 0.4
    kept_if_idle: float = 0.5
    """Where the noun alone would have told the answer."""


PLAIN = SituationRates(
    replace(_MIX, sections={"any": 1}, relations=_PLAIN_RELATIONS, constraints=(5, 90, 5), nested=0.03, need=0.02),
    Style(bare=1, before=0, after=0, typo=0),
    false_value=0.4,
    kept_if_absent=0.6,
    kept_if_misplaced=0.4,
    kept_if_idle=0.8,
)
"""Bare phrases such as "the cup on the desk", which the reader cannot tell from people's descriptions."""


@dataclass(frozen=True)
class Situation:
    question: Question
    fitting: Ints
    """Rows of the room's objects; none where the request should be refused."""


class SceneVocabulary(Vocabulary):
    """Draws a target from a scene, and then words that may well be true of it."""

    def __init__(self, rng: random.Random, rates: SituationRates) -> None:
        super().__init__(rng)
        self._rates = rates
        self._served: dict[str, list[int]] = {}
        for number, need in enumerate(self.knowledge.needs):
            for name in sorted(need.members):
                self._served.setdefault(name, []).append(number)

    def enter(self, room: Room, things: Sequence[Thing]) -> None:
        assert room.index is not None
        self._things: list[Thing] = [things[row] for row in room.objects.table.source_rows.tolist()]
        self._layout = room.index.layout
        self._named = [row for row, thing in enumerate(self._things) if thing.noun and room.index.structure[row] < 0.5]
        self._gaps = Pairs.of(self._layout, np.arange(len(things)), np.array(self._named, dtype=int)).gaps
        self.focus = 0

    def choose_focus(self) -> None:
        self.focus = self.rng.choice(self._named or [0])

    def noun(self, role: Role, trait: str | None = None) -> Noun:
        rng = self.rng
        own = self._things[self.focus].noun
        if own is None or role == "aside":
            return super().noun(role, trait)
        if rng.random() < (self._rates.absent_landmark if role == "landmark" else self._rates.absent_target):
            missed = self.knowledge.noun_of(rng.choice(own.near_misses or ("",)))
            return missed if missed and rng.random() < 0.6 else super().noun(role, trait)
        if role == "target":
            return own
        nouns = [self._things[row].noun for row in self._named]
        rivals = [row for row, noun in zip(self._named, nouns, strict=True) if noun is own and row != self.focus]
        nearness = np.ones(len(nouns))
        if role == "landmark" or (role == "destination" and rivals):  # where one of its kind is already
            nearness = (self._gaps[self.focus if role == "landmark" else rng.choice(rivals)] + 0.15) ** -2
        suits = [0.01 if noun is own or noun is None else 1 + 9 * (trait in noun.traits) for noun in nouns]
        return rng.choices(nouns, (nearness * suits).tolist())[0] or own

    def need(self) -> int:
        own = self._things[self.focus].noun
        served = self._served.get(own.name) if own and self._is_truthful() else None
        return self.rng.choice(served) if served else super().need()

    def attribute(self, noun: Noun | None) -> str:
        thing = self._things[self.focus]
        return thing.adjective if thing.adjective and self._is_truthful() else super().attribute(noun)

    def number(self) -> str:
        thing = self._things[self.focus]
        return thing.number if thing.number and self._is_truthful() else super().number()

    def room(self) -> str:
        thing = self._things[self.focus]
        if not self._is_truthful() or thing.noun is None:
            return super().room()
        return thing.room or self.knowledge.rooms[thing.noun.rooms[0]][0]

    def amount(self, relation: str) -> float:
        long, short, height = self._layout.sides[self.focus].tolist()
        size, _, comparison = relation.rpartition("_")
        elevation = float(self._layout.elevations(np.array([self.focus]))[0])
        sizes = {"height": height, "length": long, "width": long, "area": long * short, "volume": long * short * height}
        true = (sizes | {"elevation": max(elevation, 0.1)}).get(size, self.rng.uniform(0.3, 3))
        sign = {"under": 1, "over": -1}.get(comparison, 0)
        return max(0.002, true * math.exp(sign * self.rng.uniform(0.1, 0.4) + self.rng.gauss(0, 0.02)))

    def _is_truthful(self) -> bool:
        return self.rng.random() > self._rates.false_value


class SituationMaker:
    def __init__(self, book: Phrasebook, rates: SituationRates, rng: random.Random) -> None:
        self._book = book
        self._rates = rates
        self._rng = rng
        self._words = SceneVocabulary(rng, rates)
        self._composer = Composer(book, rates.requests, self._words)

    def situations(self, room: Room, things: Sequence[Thing], tries: int) -> list[Situation]:
        """`room` is prepared from the table of `things`, which has lost none of them."""
        self._words.enter(room, things)
        return [situation for _ in range(tries) if (situation := self._situation(room))]

    def _situation(self, room: Room) -> Situation | None:
        rng = self._rng
        self._words.choose_focus()
        request = self._composer.request()
        question = Question(room, (), self._pose(room) if rng.random() < self._rates.pose else None)
        if request.section == "other":
            question = replace(question, excluded=(int(room.objects.table.source_rows[self._words.focus]),))
        fitting = self._fitting(request, question) if question.is_allowed.any() else None
        sentence = (
            None if fitting is None else Writer(self._book, self._rates.style, rng, self._composer.aside).write(request)
        )
        if sentence is None or fitting is None or not any(map(str.isalnum, sentence.text)):
            return None
        return Situation(replace(question, texts=expand(sentence.text)), fitting)

    def _fitting(self, request: Request, question: Question) -> Ints | None:
        """`None` for a request that is unclear, or of a sort of which there are enough."""
        rates = self._rates
        draw = self._rng.random()
        if "T" not in request.slots:
            return np.zeros(0, dtype=int) if draw < rates.kept_if_absent else None
        assert question.room.index is not None
        resolution = resolve(question.room.index, as_parse(request), question.pose, question.is_allowed)
        target = resolution.target
        if target.holds.max() < _PLAINLY_FALSE:
            is_misplaced = (
                target.links * np.delete(target.verdicts[0], FAMILIES.index("place"), axis=0).prod(axis=0)
            ).max()
            kept = rates.kept_if_misplaced if is_misplaced > _TRUE and not resolution.missing else rates.kept_if_absent
            return np.zeros(0, dtype=int) if draw < kept else None
        fits = target.fits
        is_true = fits > _TRUE
        if not is_true.any() or (~is_true & (fits > (_FALSE if is_true.sum() > 1 else 1.6 * _FALSE))).any():
            return None
        kept = rates.kept_if_several if is_true.sum() > 1 and target.wanted == 1 else 1
        if target.naming.constraints and (target.links > _TRUE).sum() == is_true.sum():
            kept *= rates.kept_if_idle
        return target.rows[is_true] if draw < kept else None

    def _pose(self, room: Room) -> Pose:
        rng = self._rng
        assert room.index is not None
        x, y, _ = room.objects.table.centers[self._words.focus].tolist()
        floor = room.index.layout.floors[room.index.layout.storeys[self._words.focus]] + room.objects.axes.origin[2]
        return Pose(
            x + rng.gauss(0, 1.3), y + rng.gauss(0, 1.3), rng.uniform(0, 2 * math.pi), floor + rng.uniform(0, 1.7)
        )
