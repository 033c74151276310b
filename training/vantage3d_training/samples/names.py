"""Batches of names, each both asked for and a label of every other, for the linker."""

import random
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from vantage3d.inference.padding import stack
from vantage3d.language.lexicon import Lexicon
from vantage3d.language.linker import NameEncoder
from vantage3d.language.literal import Faces, literal_features, stem, stems
from vantage3d.language.words import plain_name
from vantage3d_training.engine import distributed
from vantage3d_training.engine.schedules import Schedule
from vantage3d_training.samples.batches import Batch
from vantage3d_training.synthesis.requests.knowledge import plural
from vantage3d_training.synthesis.requests.links import UNKNOWN, LinkTable
from vantage3d_training.synthesis.requests.trees import made_up_word
from vantage3d_training.synthesis.sentences.wording import with_typo

Array = TypeVar("Array")

_WITHOUT_ITS_MODIFIER = 0.6
"""How well a plain "mug" does for a "red mug", or a "yoghurt" for a "peach yoghurt"."""


@dataclass(frozen=True)
class LinkTargets(Generic[Array]):
    """With no batch axis of its own: each name is a row. `UNKNOWN` counts neither way."""

    literal: Annotated[Array, "labels features"]
    links: Annotated[Array, "pair labels"]
    needs: Annotated[Array, "needs"]
    found_in: Annotated[Array, "rooms"]
    room_type: Annotated[Array, "rooms"]
    values: Annotated[Array, "values"]


@dataclass(frozen=True)
class NameSampling:
    """A recipe's samples, for the linker. A batch is made of groups: a name, and those that it may be mixed up with."""

    common: float = 0.3
    """The share of the groups that start from a label or name of the corpus, and not from the tables at large."""
    made_up: float = 0.04
    not_things: float = 0.1
    """Rooms and adjectives."""
    relatives: int = 2
    """Of each sort in a group: those that fit, near misses, and those that share a word."""
    plural: float = 0.15
    typo: float = 0.05
    adjective: float = 0.14
    adjective_after: float = 0.1
    other_modifier: float = 0.07
    forget_name: float = 0.12
    """That a name is not told as one of the vocabulary's, so that its words must tell."""
    forget_words: float = 0.05


class _Name(NamedTuple):
    text: str
    base: str
    modifier: str = ""


def linker_vocabulary(table: LinkTable) -> list[str]:
    """Every name that has several words, and every word."""
    knowledge = table.knowledge
    others = [*(name for each in knowledge.modifiers for name in each.spellings), *sum(knowledge.rooms.values(), ())]
    names = [*table.names, *map(plain_name, others)]
    entries = {" ".join(stems(name)) for name in names} | {stem(word) for name in names for word in name.split()}
    senses = defaultdict(set)
    for name in table.senses:
        senses[" ".join(stems(name))].add(tuple(table.identities(name)))
    # "Glasses" are no "glass", so both are spelled out.
    return sorted(entries | {name for name in table.senses if len(senses[" ".join(stems(name))]) > 1})


class NameSamples:
    """The `Samples` of a `NameSampling`."""

    pool_size = 1

    def __init__(
        self,
        recipe: NameSampling,
        schedule: Schedule,
        table: LinkTable,
        common: Sequence[str],
        lexicon: Lexicon,
        vocabulary: Sequence[str],
    ) -> None:
        knowledge = table.knowledge
        self._recipe = recipe
        self._schedule = schedule
        self._table = table
        self._common = common or table.names
        self._lexicon = lexicon
        self._encode = NameEncoder(lexicon, vocabulary)
        self._values = {plain_name(name): at for at, each in enumerate(knowledge.modifiers) for name in each.spellings}
        self._adjectives = [plain_name(each.spellings[0]) for each in knowledge.modifiers if each.shades] * 20 + list(
            self._values
        )
        self._room_types = {plain_name(name): at for at, names in enumerate(knowledge.rooms.values()) for name in names}
        self._not_things = [*self._values, *self._room_types, *self._room_types]
        self._with_word = defaultdict(list)
        for name in table.names:
            for word in stems(name):
                self._with_word[word].append(name)
        self._serves: dict[str, NDArray[np.float32]] = defaultdict(lambda: np.zeros(len(knowledge.needs), np.float32))
        for index, need in enumerate(knowledge.needs):
            for name in (*need.arguable, *need.members):
                self._serves[name][index] = 1 if name in need.members else UNKNOWN

    def draw(self, number: int) -> list[Batch]:
        rng = random.Random(f"{distributed.own_seed(self._schedule.seed)} {number}")
        drawn: dict[str, _Name] = {}
        while len(drawn) < self._schedule.batch_size:
            drawn |= {name.text: name for name in self._group(rng) if name.text not in drawn}
        names = list(drawn.values())[: self._schedule.batch_size]
        texts = [name.text for name in names]
        inputs = stack(list(map(self._encode, texts)))
        noise = np.random.default_rng(rng.getrandbits(32)).random(len(names))
        inputs.name_id[noise < self._recipe.forget_name] = 0
        inputs.word_ids[noise < self._recipe.forget_words] = 0
        faces = Faces.of(texts, self._lexicon)
        rows = [np.array(each, dtype=np.float32) for each in zip(*map(self._properties, names), strict=True)]
        return [Batch(inputs, LinkTargets(literal_features(faces, faces), self._links(names), *rows))]

    def _group(self, rng: random.Random) -> list[_Name]:
        recipe = self._recipe
        table = self._table
        draw = rng.random()
        if draw < recipe.not_things:
            return [_Name(name, name) for name in rng.sample(self._not_things, 4)]
        if draw < recipe.not_things + recipe.made_up:
            word = made_up_word(rng)
            bases = [word, word, word, f"{word} {made_up_word(rng)}"]
        else:
            first = rng.choice(self._common if draw > 1 - recipe.common else table.names)
            nouns = table.knowledge.nouns
            fitting = [rng.choice(nouns[name].names) if name in nouns else name for name in table.fits(first)]
            own = [name for noun in table.primary(first) for name in (*noun.names, *noun.broader)]
            misses = [name for noun in table.primary(first) for name in noun.near_misses]
            sorts = fitting, own, misses, self._with_word[rng.choice(stems(first))]
            bases = [
                first,
                first,
                *(name for sort in sorts for name in rng.sample(sort, min(recipe.relatives, len(sort)))),
            ]
        modifiers = [rng.choice(self._adjectives), rng.choice(self._adjectives), self._other_modifier(rng)]
        return [self._varied(plain_name(base), modifiers, rng) for base in bases]

    def _other_modifier(self, rng: random.Random) -> str:
        """Such as "peach", "kitchen" or a word that nobody knows."""
        choices = rng.choice(self._table.names).split()[0], rng.choice(list(self._room_types)), made_up_word(rng)
        return rng.choice(choices)

    def _varied(self, base: str, modifiers: Sequence[str], rng: random.Random) -> _Name:
        recipe = self._recipe
        text = plural(base) if rng.random() < recipe.plural else base
        if rng.random() < recipe.typo:
            text = with_typo(text, rng)
        modifier = ""
        draw = rng.random()
        if draw < recipe.adjective:
            modifier = rng.choice(modifiers[:2])
            text = f"{text} {modifier}" if rng.random() < recipe.adjective_after else f"{modifier} {text}"
        elif draw < recipe.adjective + recipe.other_modifier:
            modifier = modifiers[2] if rng.random() < 0.5 else self._other_modifier(rng)
            text = f"{modifier} {text}"
        return _Name(text, text) if text in self._table.senses else _Name(text, base, modifier)

    def _links(self, names: Sequence[_Name]) -> NDArray[np.float32]:
        columns = defaultdict(list)
        for column, name in enumerate(names):
            for identity in self._table.identities(name.base):
                columns[identity].append(column)
        links = np.zeros((len(names), 2, len(names)), dtype=np.float32)
        for row, name in enumerate(names):
            fits = self._table.fits(name.base)
            for identity in sorted(fits.keys() & columns.keys(), key=lambda identity: (abs(fits[identity]), identity)):
                links[row, 0, columns[identity]] = fits[identity]
            for identity in self._table.identities(name.base):
                links[row, 1, columns[identity]] = 1
        values = np.array(
            [self._values.get(name.modifier, zlib.crc32(name.modifier.encode()) + len(self._values)) for name in names]
        )
        has_modifier = np.array([bool(name.modifier) for name in names])
        differs = has_modifier[:, None] & np.not_equal.outer(values, values)
        factors = np.where(differs, np.where(has_modifier, 0, _WITHOUT_ITS_MODIFIER), 1)
        links[:, 0] = np.where(links[:, 0] == UNKNOWN, UNKNOWN, links[:, 0] * factors)
        links[:, 1] *= ~differs
        return links

    def _properties(self, name: _Name) -> tuple[NDArray[Any], ...]:
        knowledge = self._table.knowledge
        nouns = self._table.primary(name.base)
        needs = np.zeros(len(knowledge.needs))
        found_in = np.zeros(len(knowledge.rooms))
        if nouns:
            serves = np.array([self._serves[noun.name] for noun in nouns])
            needs = np.where((serves == serves[0]).all(axis=0), serves[0], UNKNOWN)
            for noun in nouns:
                for rank, room in enumerate(noun.rooms):
                    found_in[list(knowledge.rooms).index(room)] += 1 / (1 + rank / 2)
        elif (
            name.base not in self._values and name.base not in self._room_types and len(self._table.fits(name.base)) > 1
        ):
            needs += UNKNOWN  # a kind, such as "tool"
        found_in = found_in / found_in.sum() if nouns else found_in + 1 / len(found_in)
        room_type = np.arange(len(knowledge.rooms)) == self._room_types.get(name.base, -1)
        said = [name.modifier, name.base, *name.base.split()[:-1]]
        values = np.zeros(len(knowledge.modifiers))
        values[[self._values[words] for words in said if words in self._values]] = 1
        return needs, found_in, room_type, values
