"""A request's tree as a sentence, with the place and the tags of each of its phrases."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from vantage3d.language.parse import ARGUMENT, NO_RELATION, Constraint, Mention, Value
from vantage3d_training.synthesis.requests.knowledge import plural, read_knowledge
from vantage3d_training.synthesis.requests.phrasebook import EVERYDAY, SAME_AS, Phrasebook, worded
from vantage3d_training.synthesis.sentences.wording import spin, with_typo

_FIRST_MARK = 0xE000
_END_MARK = "\uf8ff"
"""A phrase is written between two private characters, the first of which is its number."""
_SLOT = re.compile(r"\{(\w+)\}")
_WORDS = re.compile(r"(?<![{\w])\w(?:[^{}]*\w)?")
"""A stretch of a line between its slots."""
_THINGS = {
    "one": "[one|one|one|one|thing|thing|object|object|item|thingy|piece]",
    "any": "[thing|object|item]",
    "all": "[things|objects|items|ones]",
}
_WHATEVER = {
    "one": "[whatever|what] is",
    "any": "[something|anything]",
    "all": "[everything|all the stuff]",
}
_DEFINITE = "[the|the|the|the|the|the|the|the|the|the|the|the|that|that|my|my|our|this|your|his|her|the other]"
_ALL = "[the|the|the|all the|all the|all of the|all|those|these|my|all my|all those]"
_ONE_OF = "[one|any|any one|either] of [the|the|those|my]"
_NEED_HEAD = "[the|the|a] [object|item|thing|device|appliance|tool|piece of furniture|piece of equipment|fixture]"
_NEED_OPENINGS = {
    "something to": f"{_NEED_HEAD} [used to|that is used to|you use to|you would use to|one might use to|meant to|to]",
    "something for": f"{_NEED_HEAD} [used for|that is used for|meant for|designed for|suitable for|for]",
    "the thing": _NEED_HEAD,
}
_AT_A_PART = ("on", "near", "nearest", "above", "under", "in", "left_of", "right_of", "from")
_PART_OF = "the [edge|top|corner|side|end|head|foot|base|back|middle|far end|arm|seat|surface|bottom] of"
_PLAINEST = 4
_NAME_AND_NUMBER = re.compile(r".[^\uf8ff]*\uf8ff [\ue000-\uefff]")
_CONTRACTIBLE = re.compile(r"(?:(?<=[^s]\uf8ff)|(?<=\bthat)|(?<=\bwhat)|(?<=\bit)) (?:is|has(?= (?:been|got|just))) ")
_RELATIVE = "[||||||<that is|that are>|<that's|that are>|<which is|which are>]"
_FURTHER = "[ and|,| and <that's|that are>| and also| but|, and|,]"


@dataclass(eq=False)
class Tagged:
    """One phrase of a sentence, as the reader should tag it."""

    mention: Mention | None
    """`None` for a value, and for words that state a relation by themselves."""
    relation: str = NO_RELATION
    parent: "Tagged | None" = None
    start: int = 0
    end: int = 0


@dataclass
class Request:
    """What is to be said: a section of frames, and the filler of each of its slots."""

    section: str
    slots: dict[str, Any] = field(default_factory=dict)
    """Mentions under `T`, `T2`, `T3`, `X`, `D` and `S`; a room's name under `R`."""
    view: Constraint | None = None


@dataclass(frozen=True)
class Sentence:
    text: str
    phrases: list[Tagged]
    is_request: bool = True
    is_exact: bool | None = True
    """`None` where it is worded as people describe things."""


@dataclass(frozen=True)
class Style:
    """The probability of each thing that may happen to a sentence."""

    bare: float = 0.22
    """Where it asks for one thing and no more, it is the noun phrase alone."""
    everyday: float = 0.4
    """Its frame is one of the commonest."""
    before: float = 0.22
    after: float = 0.2
    unpunctuated: float = 0.15
    typo: float = 0.06
    adjective_first: float = 0.85
    indefinite_landmark: float = 0.15
    part_of_landmark: float = 0.07
    """As in "on the edge of the table"."""
    no_articles: float = 0.06
    contracted: float = 0.35
    no_apostrophes: float = 0.12
    need_with_a_noun: float = 0.25
    """As in "the appliance used to boil water"."""


class Writer:
    """Writes one sentence."""

    def __init__(self, book: Phrasebook, style: Style, rng: random.Random, aside: Callable[[], Mention]) -> None:
        """`aside` gives something to mention in passing."""
        self._book = book
        self._style = style
        self._rng = rng
        self._phrases: list[Tagged] = []
        self._of_mention: dict[Mention, Tagged] = {}
        self._aside = aside

    def write(self, request: Request) -> Sentence | None:
        """`None` where no frame of the section suits its fillers."""
        body = self._body(request)
        if body is None:
            return None
        rng = self._rng
        if request.view is not None:
            clause = self._constraint(request.view, self._of_mention[request.slots["T"]], False, is_view=True)
            body = f"{clause}{rng.choice([',', ',', '.', ''])} {body}" if rng.random() < 0.75 else _joined(body, clause)
        if request.section != "not_english":
            if rng.random() < self._style.before:
                body = _joined(self._chatter("before"), body)
            if rng.random() < self._style.after:
                body = _joined(body, self._chatter("after"))
        text = self._located(self._untidied(body))
        for mention, phrase in self._of_mention.items():
            if mention.antecedent is not None and phrase.relation != ARGUMENT:
                phrase.parent = self._of_mention[mention.antecedent]
        is_request = "T" in request.slots
        is_description = request.section.startswith(("describe", "among"))
        is_exact = None if is_description or not is_request else True
        return Sentence(text, [each for each in self._phrases if each.end], is_request, is_exact)

    def _body(self, request: Request) -> str | None:
        rng = self._rng
        slots = request.slots
        target: Mention | None = slots.get("T")
        if request.section == "need":
            assert target is not None and target.needs is not None
            line = worded(rng.choice(self._book.need_requests[int(target.needs.argmax())]), False, rng)
            return re.sub(r"\*([^*]*)\*", lambda match: self._mark(match[1], self._tag(target)), line)
        lines = self._book.frames[request.section]
        if rng.random() < self._style.everyday:
            lines = self._book.frames.get(EVERYDAY + request.section, lines)
        frames = [frame for frame in rng.choices(lines, k=12) if _suits(frame, request)]
        if request.section == "any" and rng.random() < self._style.bare:
            frames = [frame for frame in rng.sample(["{T}", "{T}", "{T}", "{t}"], 2) if _suits(frame, request)]
        if not frames:
            return None
        is_plural = target is not None and _is_plural(target, request.section)
        frame = worded(frames[0], is_plural, rng)
        fillers = self._fillers(request, set(_SLOT.findall(frame)) - {"C"}, is_plural)
        return None if fillers is None else self._with_fillers(frame, fillers)

    def _with_fillers(self, frame: str, fillers: dict[str, str]) -> str:
        return _SLOT.sub(lambda slot: self._noun_phrase(self._aside()) if slot[1] == "C" else fillers[slot[1]], frame)

    def _fillers(self, request: Request, wanted: set[str], is_plural: bool) -> dict[str, str] | None:
        slots = request.slots
        fillers = {"a": "a"}
        target: Mention | None = slots.get("T")
        root = None if target is None else self._tag(target)
        if target is not None and root is not None:
            apart = [each for each in target.constraints if each.relation not in ("count", "numbered")]
            own_slots = sorted(wanted & {"O", "Q", "Q2"})
            if len(apart) < len(own_slots):
                return None
            apart = apart[len(apart) - len(own_slots) :]
            for slot, constraint in zip(own_slots, apart, strict=True):
                are_several = is_plural and request.section != "among"
                say = self._as_the_one if slot == "O" else self._constraint
                fillers[slot] = say(constraint, root, are_several)
                if fillers[slot].startswith("!"):
                    return None
            kept = [each for each in target.constraints if each not in apart and each is not slots.get("S")]
            if "T" in wanted:
                fillers["T"] = self._noun_phrase(target, kept)
            else:
                fillers["t"] = fillers["n"] = self._nominal(target, kept, is_plural)
                fillers["N"] = f"the {fillers['n']}"
        for slot in wanted - fillers.keys():
            filler = slots[slot.upper()]
            if slot == "R":
                relation = "to_room" if request.section == "to_room" else "in_room"
                fillers[slot] = self._mark(filler, Tagged(None, relation, root))
            elif slot == "S":
                fillers[slot] = self._noun_phrase(filler.landmarks[0], relation=filler.relation, parent=root)
            elif slot == "x":
                self._tag(filler).parent = root
                fillers[slot] = self._nominal(filler, filler.constraints, _is_plural(filler))
            else:
                relation = request.section if slot == "D" and request.section.startswith("put_") else NO_RELATION
                fillers[slot] = self._noun_phrase(filler, relation=relation, parent=root)
        if "T3" in slots:
            fillers["T" if "T" in wanted else "t"] += f", {self._noun_phrase(slots['T3'], parent=root)}"
        return fillers

    def _noun_phrase(
        self,
        mention: Mention,
        constraints: list[Constraint] | None = None,
        *,
        relation: str = NO_RELATION,
        parent: Tagged | None = None,
    ) -> str:
        """With its determiner."""
        rng = self._rng
        constraints = mention.constraints if constraints is None else constraints
        tag = self._tag(mention)
        tag.relation = relation
        tag.parent = parent
        if mention.form == "need":
            assert mention.needs is not None
            need = worded(rng.choice(self._book.need_phrases[int(mention.needs.argmax())]), False, rng)
            for opening, other in _NEED_OPENINGS.items() if rng.random() < self._style.need_with_a_noun else ():
                need = need.replace(opening, spin(other, rng), need.startswith(f"{opening} "))
            phrase = self._mark(need, tag)
            return " ".join([phrase, *(self._constraint(each, tag, False) for each in constraints)]).replace(" !", ", ")
        if (
            mention.form == "thing"
            and len(constraints) == 1
            and rng.random() < (0.7 if mention.number != "one" else 0.2)
        ):
            predicate = self._constraint(constraints[0], tag, False)
            if not predicate.startswith("!"):
                pronoun, _, verb = spin(_WHATEVER[mention.number], rng).partition(" is")
                return f"{self._mark(pronoun, tag)}{' is' * (mention.number == 'one')}{verb} {predicate}"
            return f"the {self._mark('one', tag)}, {predicate[1:]}"
        is_plural = _is_plural(mention)
        count = next((each for each in constraints if each.relation == "count"), None)
        if mention.number == "any":
            if not _is_uncountable(mention) and mention.form == "name" and rng.random() < 0.15:
                return f"{spin(_ONE_OF, rng)} {self._nominal(mention, constraints, True)}"
            determiner = "[some|some|any]" if _is_uncountable(mention) else "[a|a|a|a|a|a|any|another]"
        elif count is not None and count.value is not None:
            number = self._mark(count.value.text, Tagged(None, "count", tag))
            determiner = f"{number} [|the|of the]" if count.value.text == "both" else f"[the|the|all|those|] {number}"
        elif mention.number == "all":
            determiner = _ALL
        elif mention.role == "landmark" and not is_plural and rng.random() < self._style.indefinite_landmark:
            determiner = "a"
        else:
            determiner = "the" if mention.form != "name" and rng.random() < 0.8 else _DEFINITE
        nominal = self._nominal(mention, constraints, is_plural)
        if _NAME_AND_NUMBER.match(nominal) and mention.number == "one" and _has(constraints, "numbered"):
            determiner = "[the|||]"
        return f"{spin(determiner, rng)} {nominal}".lstrip()

    def _nominal(self, mention: Mention, constraints: list[Constraint], is_plural: bool) -> str:
        """With no determiner. What stands before the noun is put on first."""
        rng = self._rng
        tag = self._tag(mention)
        if mention.form == "name":
            noun = plural(mention.name) if is_plural and not _is_uncountable(mention) else mention.name
        else:
            noun = ("ones" if is_plural else "one") if mention.form == "anaphor" else spin(_THINGS[mention.number], rng)
        phrase = self._mark(noun, tag)
        lines = [(self._line(each, is_plural, mention), each) for each in constraints if each.relation != "count"]
        has_tail = False
        for line, constraint in sorted(lines, key=lambda pair: (not pair[0].endswith("{n}"), "{n}" not in pair[0])):
            text = self._filled(line, constraint, tag)
            if "{n}" in text:
                phrase = text.replace("{n}", phrase)
            elif text.startswith("!"):
                phrase += f"{rng.choice([',', ' -', '.'])} {text[1:].strip()}"
            else:
                joint = _FURTHER if has_tail and rng.random() < 0.75 else f" {_RELATIVE}"
                phrase += f"{worded('x' + joint, is_plural, rng)[1:]} {text}"
            has_tail |= not line.endswith("{n}") and constraint.relation != "numbered"
        return phrase

    def _line(self, constraint: Constraint, is_plural: bool, mention: Mention) -> str:
        rng = self._rng
        is_an_adjective = constraint.relation == "attribute" and self._section(constraint) != "feature"
        if is_an_adjective and rng.random() < self._style.adjective_first:
            return "{value} {n}"
        if mention.role == "landmark" and constraint.relation in self._book.traits and rng.random() < 0.6:
            lines = [line for line in self._book.phrases[constraint.relation] if line.endswith(" {n}")]
            if lines:  # a landmark is named briefly: "the long desk"
                return worded(rng.choice(sorted(lines, key=len)[:_PLAINEST]), is_plural, rng)
        if constraint.relation == "attribute" and constraint.value and constraint.value.text.endswith("'s"):
            return "{value} {n}"
        if constraint.relation == "numbered" and mention.form == "name" and rng.random() < 0.7:
            return "{n} {value}"
        return worded(rng.choice(self._book.phrases[self._section(constraint)]), is_plural, rng)

    def _constraint(self, constraint: Constraint, parent: Tagged, is_plural: bool, *, is_view: bool = False) -> str:
        """As a predicate; or, starting with "!", as a clause."""
        lines = self._book.phrases[self._section(constraint)]
        predicates = [line for line in lines if is_view or "{n}" not in line]
        line = worded(self._rng.choice(predicates or lines), is_plural, self._rng)
        text = self._filled(line, constraint, parent)
        return "the " + text.replace("{n}", "ones" if is_plural else "one") if "{n}" in text else text

    def _as_the_one(self, constraint: Constraint, parent: Tagged, is_plural: bool) -> str:
        """As a noun phrase that leans on another for its noun: "the taller one", "the one by the door"."""
        text = self._filled(self._line(constraint, is_plural, Mention("", form="anaphor")), constraint, parent)
        one = "ones" if is_plural else "one"
        return text if text.startswith("!") else f"the {text.replace('{n}', one) if '{n}' in text else f'{one} {text}'}"

    def _section(self, constraint: Constraint) -> str:
        """The section of phrases for a constraint: an attribute's depends on its value."""
        if constraint.relation not in SAME_AS.values() or constraint.value is None:
            return constraint.relation
        text = constraint.value.text
        if text in read_knowledge().features:
            return "feature"
        kind = next((each.property for each in read_knowledge().modifiers if text in each.spellings), "")
        if constraint.relation == "not_attribute":
            return "not_colour" if kind == "colour" else "not_adjective"
        return kind if kind in ("colour", "material") and not text.endswith("en") else "adjective"

    def _filled(self, line: str, constraint: Constraint, parent: Tagged) -> str:
        """With every slot but `{n}` filled. A landmark carries the relation, and what else it needs hangs on that."""
        if constraint.relation in self._book.traits:
            return _WORDS.sub(lambda words: self._mark(words[0], Tagged(None, constraint.relation, parent)), line)
        carrier = self._tag(constraint.landmarks[0]) if constraint.landmarks else None

        def filler(match: re.Match[str]) -> str:
            slot = match[1]
            if slot in ("n", "a"):
                return "{n}" if slot == "n" else "a"
            if slot == "L2":
                return self._noun_phrase(constraint.landmarks[1], relation=ARGUMENT, parent=carrier)
            if slot == "L":
                whole = self._noun_phrase(constraint.landmarks[0], relation=constraint.relation, parent=parent)
                is_a_part = constraint.relation in _AT_A_PART and self._rng.random() < self._style.part_of_landmark
                return f"{spin(_PART_OF, self._rng)} {whole}" if is_a_part else whole
            if slot == "l" and carrier is not None:
                carrier.relation = constraint.relation
                carrier.parent = parent
                return self._nominal(constraint.landmarks[0], constraint.landmarks[0].constraints, False)
            value = constraint.value or Value("")
            return self._mark(
                value.text, Tagged(None, ARGUMENT, carrier) if carrier else Tagged(None, constraint.relation, parent)
            )

        return _SLOT.sub(filler, line)

    def _chatter(self, section: str) -> str:
        return self._with_fillers(worded(self._rng.choice(self._book.frames[section]), False, self._rng), {})

    def _tag(self, mention: Mention) -> Tagged:
        return self._of_mention.setdefault(mention, Tagged(mention))

    def _mark(self, text: str, phrase: Tagged) -> str:
        self._phrases.append(phrase)
        return f"{chr(_FIRST_MARK + len(self._phrases))}{text}{_END_MARK}"

    def _untidied(self, text: str) -> str:
        rng = self._rng
        text = re.sub(r"\b([aA]) (?=[\ue000-\uefff]?[aeio])", r"\1n ", text)
        if rng.random() < self._style.contracted:
            text = _CONTRACTIBLE.sub("'s ", text)
        if rng.random() < self._style.no_apostrophes:
            text = re.sub(r"(?<=[a-z])'(?=[a-z])", "", text)
        if rng.random() < self._style.no_articles:
            text = re.sub(r"\b(?:[Tt]he|an?) ", "", text)
        if rng.random() < self._style.unpunctuated:
            text = re.sub(r"(?<!\d)[.,;:!?]|[.,](?!\d)|\s[-\u2013\u2014]+(?=\s)", "", text)
        if rng.random() < self._style.typo:
            text = with_typo(text, rng)
        return " ".join(text.split())

    def _located(self, marked: str) -> str:
        """The text without its marks, each phrase having learned its place."""
        text = ""
        phrase = None
        for part in re.split(r"([\ue000-\uf8ff])", marked):
            if part == _END_MARK and phrase is not None:
                phrase.end = len(text)
            elif len(part) == 1 and _FIRST_MARK < ord(part) < ord(_END_MARK):
                phrase = self._phrases[ord(part) - _FIRST_MARK - 1]
                phrase.start = len(text)
            else:
                text += part
        return text


def _has(constraints: list[Constraint], relation: str) -> bool:
    return any(each.relation == relation for each in constraints)


def _joined(first: str, second: str) -> str:
    return f"{first}{'' if first.rstrip()[-1:] in '.,;:!?-' else ','} {second}"


def _suits(frame: str, request: Request) -> bool:
    """A slot with no determiner takes neither a need, nor more than one particular thing."""
    for slot in "t", "x":
        mention = request.slots.get(slot.upper())
        if f"{{{slot}}}" in frame and mention is not None:
            has_count = _has(mention.constraints, "count")
            if mention.form != "name" or mention.number == "any" or has_count:
                return False
    return True


def _is_uncountable(mention: Mention) -> bool:
    noun = read_knowledge().noun_of(mention.name) if mention.form == "name" else None
    return noun is not None and ("mass" in noun.traits or ("plural" in noun.traits and mention.name.endswith("s")))


def _is_plural(mention: Mention, section: str = "") -> bool:
    if section in ("each", "among"):
        return section == "among"
    return mention.number == "all" or (_is_uncountable(mention) and mention.name.endswith("s"))
