"""Requests drawn at random. Where their nouns and values come from is up to a `Vocabulary`."""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate

import numpy as np

from vantage3d.language.parse import NUMBERS, Constraint, Mention, Number, Parse, Role, Value
from vantage3d.language.quantities import find_measures
from vantage3d_training.synthesis.requests import amounts
from vantage3d_training.synthesis.requests.knowledge import Noun, read_knowledge
from vantage3d_training.synthesis.requests.phrasebook import SAME_AS, Phrasebook
from vantage3d_training.synthesis.requests.wording import Request

_SECTIONS = {
    **{"any": 25, "carry": 12, "go": 3, "switch": 1.5, "open": 1.5, "clean": 1.5, "split": 6.5, "need": 9},
    **{"put_in": 3.5, "put_on": 3.5, "put_by": 2.5, "from_in": 1.5, "from_on": 1.5, "from_to": 2},
    **{"to_room": 1, "in_room": 1.5, "prohibit": 5, "prohibit_put": 1.2, "correct": 5, "correct_destination": 1},
    **{"pair": 2.5, "all": 2, "each": 1, "all_but": 1.2, "whichever": 1.5, "aside": 2, "other": 1.3},
    **{"describe": 4, "describe_twice": 2.5, "among": 2.5, "only_prohibit": 0.8, "no_request": 2.2, "not_english": 1.1},
}
_RELATIONS = {
    **{"near": 8, "on": 9, "nearest": 6, "in": 3, "farthest": 3, "under": 3, "above": 2, "between": 2, "holding": 2},
    **{"left_of": 2, "right_of": 2, "not_near": 1.5, "not_on": 1.5, "in_front_of": 1.5, "behind": 1.5, "in_room": 4},
    **{"my_left": 2, "my_right": 2, "nearest_me": 3, "behind_me": 2.5, "ahead": 2.5, "leftmost": 2.5, "rightmost": 2.5},
    **{"biggest": 2.5, "smallest": 2.5, "tallest": 1.5, "top": 1.5, "bottom": 1.5, "middle": 1.5, "numbered": 3},
    **{"nth_from_left": 1.5, "nth_from_right": 1.5, "distance_under": 1.5, "height_about": 1.5},
    **{"upstairs": 1.5, "downstairs": 1.5, "nth_nearest": 1.5, "height_over": 1.2, "height_under": 1.2},
    **{"attribute": 20, "not_attribute": 2},
}
_TRAITS_OF = {"carry": "portable", "switch": "device", "open": "opens"}
_HOLDERS = {"on": "surface", "not_on": "surface", "in": "container", "not_in": "container"}
_UNRELATED = ("size", "shape", "thickness", "width", "depth")
"""Properties that a box itself tells, and so are relations of their own."""
_PLACES = (*("on", "near") * 3, "in_room", "near_me", "under", "above", "left_of", "right_of", "in_corner", "nearest")
_BRIEF = (*("attribute",) * 6, *("numbered",) * 2, "biggest", "smallest", "tallest", "longest", "top", "bottom")
_PICKS_ONE = ("est", "most", "nth_", "middle", "medium", "top", "bottom", "numbered", "alone")


@dataclass(frozen=True)
class RequestMix:
    """The weight of each section of frames and of each relation, and the probability of each kind of mention."""

    sections: Mapping[str, float] = field(default_factory=lambda: dict(_SECTIONS))
    relations: Mapping[str, float] = field(default_factory=lambda: dict(_RELATIONS))
    """Any other has 0.8."""
    constraints: tuple[float, ...] = (24, 60, 14, 2)
    """The weights of a target's having none, one, two and three."""
    nested: float = 0.16
    """That a landmark, a destination or the like has a constraint of its own."""
    briefly_named: float = 0.2
    """That one with none has an adjective or a number."""
    like_landmark: float = 0.06
    """That a landmark is of its parent's kind: "next to the red one"."""
    view: float = 0.25
    """That a sentence with a side in it places its speaker."""
    any_one: float = 0.14
    a_set: float = 0.08
    third_target: float = 0.3
    need: float = 0.11
    placed_need: float = 0.3
    """That a need also says where."""
    no_noun: float = 0.1
    feature: float = 0.08
    """That an attribute is something which the thing has, such as wheels."""
    same_kind: float = 0.55
    """That what is excluded is of the target's kind."""
    other_name: float = 0.25
    broader_name: float = 0.12
    kind_name: float = 0.04
    made_up_name: float = 0.04


class Vocabulary:
    """Any noun and any value. A subclass draws them from a room, so that they may be true of it."""

    def __init__(self, rng: random.Random, common: Sequence[str] = ()) -> None:
        """`common` are labels, each as often as it occurs."""
        self.rng = rng
        self.knowledge = read_knowledge()
        self._nouns = list(self.knowledge.nouns.values())
        self._totals = list(accumulate(noun.commonness for noun in self._nouns))
        self._common = [noun for label in common if (noun := self.knowledge.noun_of(label))]
        self._modifiers = [each for each in self.knowledge.modifiers if each.property not in _UNRELATED]

    def noun(self, role: Role, trait: str | None = None) -> Noun:
        """With that trait, unless one is hard to find."""
        for _ in range(8):
            if self._common and self.rng.random() < (0.15 if role == "target" else 0.45):
                noun = self.rng.choice(self._common)
            else:
                (noun,) = self.rng.choices(self._nouns, cum_weights=self._totals)
            if trait is None or trait in noun.traits:
                break
        return noun

    def need(self) -> int:
        return self.rng.randrange(len(self.knowledge.needs))

    def attribute(self, noun: Noun | None) -> str:
        draw = self.rng.random()
        if draw < 0.04:
            return self.rng.choice(self.knowledge.owners)
        wanted = ("colour",) if draw < 0.6 else ("material",) if draw < 0.72 else ()
        traits = set(noun.traits if noun else ())
        suitable = [
            each for each in self._modifiers if each.needs_traits <= traits and (not wanted or each.property in wanted)
        ]
        spellings = self.rng.choice(suitable).spellings
        return spellings[0] if self.rng.random() < 0.6 else self.rng.choice(spellings)

    def number(self) -> str:
        rng = self.rng
        letter = rng.choice("ABCDEF")
        return rng.choices(
            [
                amounts.cardinal(rng.randint(1, 12), rng),
                str(rng.randint(1, 250)),
                letter,
                f"{letter}{rng.randint(1, 9)}",
            ],
            [6, 2, 1, 1],
        )[0]

    def room(self) -> str:
        names = self.rng.choice(list(self.knowledge.rooms.values()))
        name = names[0] if self.rng.random() < 0.5 else self.rng.choice(names)
        return f"{name} {self.rng.randint(1, 4)}" if self.rng.random() < 0.05 else name

    def amount(self, relation: str) -> float:
        return math.exp(self.rng.uniform(-3, 1.8))


class Composer:
    """Draws requests."""

    def __init__(self, book: Phrasebook, mix: RequestMix, vocabulary: Vocabulary) -> None:
        self._book = book
        self._mix = mix
        self._words = vocabulary
        self._rng = vocabulary.rng
        self._slots = {SAME_AS.get(name, name): slots for name, slots in book.slots.items()}
        self._views = [name for name in self._slots if name.startswith("view_")]
        self._relations = [name for name in self._slots if name not in self._views]
        self._totals = list(accumulate(mix.relations.get(name, 0.8) for name in self._relations))

    def request(self) -> Request:
        rng = self._rng
        (section,) = rng.choices(list(self._mix.sections), list(self._mix.sections.values()))
        if section in ("no_request", "not_english"):
            return Request(section)
        if section == "only_prohibit":
            return Request(section, {"X": self._other("excluded")})
        target, noun = self._target(section)
        request = Request(section, {"T": target})
        slots = request.slots
        if section == "pair":
            slots["T2"] = self._other("second_target", number=rng.choices(NUMBERS, [6, 2, 1])[0])
            if rng.random() < self._mix.third_target:
                slots["T3"] = self._other("second_target")
        if section in ("to_room", "in_room"):
            slots["R"] = self._words.room()
        if "put" in section or section in ("from_to", "correct_destination"):
            slots["D"] = self._other("destination", {"put_in": "container", "put_on": "surface"}.get(section))
        if section.startswith("from_"):
            relation = {"from_in": "in", "from_on": "on"}.get(section, "from")
            slots["S"] = Constraint({relation: 1}, [self._other("landmark", _HOLDERS.get(relation))])
            target.constraints.append(slots["S"])
        if section == "correct_destination":
            slots["X"] = self._other("excluded")
        elif section in ("prohibit", "prohibit_put", "correct", "all_but"):
            slots["X"] = self._excluded(target, noun, section)
        has_side = any(
            word in each.relation for each in target.constraints for word in ("left", "right", "behind", "ahead")
        )
        if rng.random() < (self._mix.view if has_side else 0.005):
            request.view = self._constraint(
                rng.choices(self._views, [1 + 4 * ("w_facing" in each) for each in self._views])[0], None, 1
            )
        return request

    def aside(self) -> Mention:
        return Mention(self._name(self._words.noun("aside")), "aside")

    def _target(self, section: str) -> tuple[Mention, Noun | None]:
        rng = self._rng
        mix = self._mix
        noun = None
        if section == "other":
            noun = self._words.noun("target")
            return Mention(self._name(noun), form="name" if rng.random() < 0.7 else "anaphor"), noun
        is_split = section in ("split", "describe", "describe_twice", "among")
        is_plain = is_split or section in ("all", "each", "all_but", "whichever")
        if section == "need" or (not is_plain and rng.random() < mix.need):
            needs = np.zeros(len(self._words.knowledge.needs), dtype=np.float32)
            needs[self._words.need()] = 1
            mention = Mention("", form="need", number="any", needs=needs)
            if section != "need" and rng.random() < mix.placed_need:
                mention.constraints.append(self._constraint(rng.choice(_PLACES), None, 1))
            return mention, None
        number: Number = "one"
        if section in ("all", "each", "all_but", "whichever"):
            number = "any" if section == "whichever" else "all"
        elif not is_split:
            number = rng.choices(NUMBERS[1:] + NUMBERS[:1], [mix.any_one, mix.a_set, 1 - mix.any_one - mix.a_set])[0]
        (count,) = rng.choices(range(len(mix.constraints)), mix.constraints)
        if section not in ("any", "carry", "go") and not is_split and rng.random() < 0.35:
            count = max(0, count - 1)  # a sentence with several things says less of each
        count = max(count, 2 if section == "describe_twice" else int(is_split))
        if count and rng.random() < mix.no_noun and section != "among":
            mention = Mention("", form="thing", number=number)
        else:
            is_moved = section.startswith(("put_", "from_", "to_"))
            noun = self._words.noun("target", "portable" if is_moved else _TRAITS_OF.get(section))
            mention = Mention(self._name(noun), number=number)
        self._constrain(mention, noun, count, 0)
        if number == "all" and not is_plain and rng.random() < 0.3:
            amount = rng.choice([2, 2, 2, 3, 3, 4])
            text = "both" if amount == 2 and rng.random() < 0.5 else amounts.cardinal(amount, rng)
            mention.constraints.append(Constraint({"count": 1}, value=Value(text, amount)))
        return mention, noun

    def _excluded(self, target: Mention, noun: Noun | None, section: str) -> Mention:
        rng = self._rng
        if noun is None or (section != "all_but" and rng.random() > self._mix.same_kind):
            return self._other("excluded")
        excluded = Mention(target.name, "excluded")
        self._constrain(excluded, noun, 1, 1)
        draw = rng.random()
        if draw < 0.5:
            excluded.form = "anaphor"
            excluded.antecedent = target
        elif draw < 0.8 and section != "all_but" and target.constraints:
            target.form = "anaphor"
            target.antecedent = excluded
        return excluded

    def _other(self, role: Role, trait: str | None = None, *, number: Number = "one", depth: int = 1) -> Mention:
        noun = self._words.noun(role, trait)
        if role == "landmark" and self._rng.random() < 0.06:
            number = "all"
        mention = Mention(self._name(noun), role, number=number)
        self._constrain(
            mention, noun, int(depth < 3 and self._rng.random() < self._mix.nested * (2 - depth / 1.5)), depth
        )
        if not mention.constraints and self._rng.random() < self._mix.briefly_named:
            mention.constraints.append(self._brief(noun, number))
        return mention

    def _brief(self, noun: Noun | None, number: Number = "one") -> Constraint:
        return self._constraint(self._rng.choice(_BRIEF) if number == "one" else "attribute", noun, 3)

    def _constrain(self, mention: Mention, noun: Noun | None, count: int, depth: int) -> None:
        """Never two of one relation; and a superlative only once, of one thing or of a counted few."""
        while len(mention.constraints) < count:
            (relation,) = self._rng.choices(self._relations, cum_weights=self._totals)
            taken = [each.relation for each in mention.constraints]
            if _picks_one(relation) and (mention.number != "one" or any(map(_picks_one, taken))):
                continue
            if relation not in taken:
                mention.constraints.append(constraint := self._constraint(relation, noun, depth + 1))
                if mention.form == "name" and not depth and self._rng.random() < self._mix.like_landmark:
                    constraint.landmarks = [self._another(mention, noun) for _ in constraint.landmarks]
        mention.constraints.sort(key=lambda each: each.relation != "attribute")

    def _another(self, mention: Mention, noun: Noun | None) -> Mention:
        return Mention(mention.name, "landmark", form="anaphor", constraints=[self._brief(noun)], antecedent=mention)

    def _constraint(self, relation: str, noun: Noun | None, depth: int) -> Constraint:
        rng = self._rng
        slots = self._slots[relation]
        count = len(slots & {"L", "L2"})
        landmarks = [self._other("landmark", _HOLDERS.get(relation), depth=depth + count - 1) for _ in range(count)]
        value = None
        if "ord" in slots:
            (number,) = rng.choices(
                range(1, 8), [4 if "from" in relation or "storey" in relation else 0, 30, 18, 6, 3, 1, 1]
            )
            value = Value(amounts.ordinal(number, rng), number)
        elif "len" in slots:
            text = amounts.measure(self._words.amount(relation), relation, rng)
            value = Value(text, next(find_measures(text)).amount)
        elif "R" in slots:
            value = Value(self._words.room())
        elif "value" in slots:
            value = Value(self._words.number() if relation == "numbered" else self._words.attribute(noun))
            if relation == "attribute" and depth < 2 and rng.random() < self._mix.feature:
                value = Value(rng.choice(self._words.knowledge.features))
        return Constraint({relation: 1}, landmarks, value)

    def _name(self, noun: Noun) -> str:
        rng = self._rng
        mix = self._mix
        kinds = []
        draw = rng.random()
        if draw < mix.made_up_name:
            return made_up_word(rng) if rng.random() < 0.5 else f"{made_up_word(rng)} {noun.name}"
        if draw < mix.made_up_name + mix.kind_name:
            kinds = [name for kind in self._words.knowledge.kinds if noun.name in kind.members for name in kind.phrases]
        elif draw < mix.made_up_name + mix.kind_name + mix.broader_name:
            kinds = list(noun.broader[:2])
        elif draw > 1 - mix.other_name:
            kinds = list(noun.other_names)
        return rng.choice([name for name in kinds if "[" not in name] or [noun.name])


def as_parse(request: Request) -> Parse:
    """The tree that a faultless reader would make of the request's sentence."""
    slots = request.slots
    mentions = [slots[slot] for slot in ("T", "T2", "T3", "X", "D") if slot in slots]
    parse = Parse(slots["T"], mentions, [request.view] if request.view else [], destination_relation=request.section)
    if request.section == "in_room":
        constraints = [*parse.target.constraints, Constraint({"in_room": 1}, value=Value(slots["R"]))]
        parse.target = mentions[0] = replace(parse.target, constraints=constraints)
    return parse


def made_up_word(rng: random.Random) -> str:
    syllables = (
        rng.choice("bcdfghjklmnprstvwz") + rng.choice("aeiou") + rng.choice(["", "", *"nlrmbtx"])
        for _ in range(rng.randint(2, 3))
    )
    return "".join(syllables)


def _picks_one(relation: str) -> bool:
    return any(part in relation for part in _PICKS_ONE) and "floor" not in relation
