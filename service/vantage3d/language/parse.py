"""What a sentence says, as a tree: the things that it mentions, and what it requires of each."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from vantage3d.geometry.arrays import Floats

Role = Literal["target", "second_target", "landmark", "destination", "excluded", "aside"]
"""A second target is another thing that is asked for. An aside is mentioned in passing, and decides nothing."""
Form = Literal["name", "need", "thing", "anaphor"]
"""How a mention says what kind it is: "mug", "something to drink from", not at all, or as another mention does."""
Number = Literal["one", "any", "all"]
Span = Literal["outside", "thing", "inside_thing", "value", "inside_value"]

ROLES: tuple[Role, ...] = get_args(Role)
FORMS: tuple[Form, ...] = get_args(Form)
NUMBERS: tuple[Number, ...] = get_args(Number)
SPANS: tuple[Span, ...] = get_args(Span)

NO_RELATION = "none"
ARGUMENT = "argument"
"""The relation of what completes another's: the "2 metres" of "2 metres from the door"."""


@dataclass(frozen=True)
class Value:
    """An adjective, a number, a measure or a room's name."""

    text: str
    amount: float | None = None


@dataclass(eq=False)
class Constraint:
    """One thing that is said of a mention."""

    relations: dict[str, float]
    """What it may be, each with its probability: `nearest`, `on`, `my_left`."""
    landmarks: list["Mention"] = field(default_factory=list)
    value: Value | None = None

    @property
    def relation(self) -> str:
        """The likeliest."""
        return max(self.relations, key=self.relations.__getitem__)


@dataclass(eq=False)
class Mention:
    """A phrase that names something."""

    name: str
    role: Role = "target"
    sureness: float = 1
    """Of its role."""
    form: Form = "name"
    number: Number = "one"
    constraints: list[Constraint] = field(default_factory=list)
    needs: Floats | None = None
    """The probability that it states each need that the linker knows."""
    antecedent: "Mention | None" = None
    """For an anaphor."""
    start: int = 0
    """With `end`, its characters in the sentence, the adjectives before it included."""
    end: int = 0
    lead: tuple[str, ...] = ()
    """The words just before its name, which a label may share."""


@dataclass(eq=False)
class Parse:
    target: Mention
    mentions: list[Mention] = field(default_factory=list)
    """All of them, in the sentence's order."""
    views: list[Constraint] = field(default_factory=list)
    """Where the sentence puts its speaker."""
    other_targets: list[tuple[Mention, float]] = field(default_factory=list)
    """What else might be the target, with the probability of each."""
    destination_relation: str = NO_RELATION
    request_logit: float = 10
    """That the sentence is English and asks for an object."""
    exactness_logit: float = 10
    """That it is a request whose every detail is meant, and not a loose description."""
    doubt: float = 0
    """How unsure the least sure of the tree's parts is, from 0 to 1."""
    number_probabilities: tuple[float, ...] = (1, 0, 0)
    """Of the target, in the order of `NUMBERS`."""

    def with_role(self, role: Role) -> list[Mention]:
        return [mention for mention in self.mentions if mention.role == role]
