"""Batches of tagged sentences, for the reader."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from numpy.typing import NDArray

from vantage3d.language.tokens import PieceTokenizer, ReaderInputs, split_sentence
from vantage3d_training.data.commands import Command
from vantage3d_training.data.corpus import Corpus
from vantage3d_training.engine import distributed
from vantage3d_training.engine.schedules import Schedule
from vantage3d_training.samples.batches import Batch
from vantage3d_training.samples.tags import Tagger, Tags
from vantage3d_training.synthesis.requests.phrasebook import Part, read_phrasebook
from vantage3d_training.synthesis.requests.trees import Composer, RequestMix, Vocabulary
from vantage3d_training.synthesis.requests.wording import Style, Writer

_ERRANDS = {"put_by": 3, "put_on": 1, "put_in": 1, "to_room": 0.5}
_PLAINEST = 18
_PLACES = {"near": 50, "nearest": 50, "on": 30, "farthest": 15, "in": 10, "under": 10, "left_of": 8, "right_of": 8}


@dataclass(frozen=True)
class SentenceSources:
    """The weight of each."""

    generated: float = 58
    drills: float = 16
    """Bare noun phrases, with every relation as likely as any other. They are short, and so cheap."""
    errands: float = 8
    """Plain orders to move a thing that has a landmark, which is easily taken for its destination."""
    nr3d: float = 10
    scanrefer: float = 5.5
    sr3d: float = 0.5
    commands: float = 2


@dataclass(frozen=True)
class SentenceSampling:
    """A recipe's samples, for the reader."""

    sources: SentenceSources = field(default_factory=SentenceSources)
    requests: RequestMix = field(default_factory=RequestMix)
    style: Style = field(default_factory=Style)
    most_words: int = 52
    pool_size: int = 5


class SentenceSamples:
    """The `Samples` of a `SentenceSampling`."""

    def __init__(
        self,
        recipe: SentenceSampling,
        schedule: Schedule,
        corpus: Corpus,
        commands: Sequence[Command],
        tokenizer: PieceTokenizer,
        part: Part = "training",
    ) -> None:
        self.pool_size = recipe.pool_size
        self._recipe = recipe
        self._schedule = schedule
        self._corpus = corpus
        self._commands = commands
        self._tokenizer = tokenizer
        self._book = read_phrasebook(part)
        self._tagger = Tagger(self._book)
        self._rng = random.Random()
        labels = [name for scan in corpus.scans for name in dict.fromkeys(scan.names)]
        vocabulary = Vocabulary(self._rng, labels)
        drills = replace(recipe.requests, sections={"any": 1}, relations={}, constraints=(0, 2, 1), need=0.15)
        errands = replace(recipe.requests, sections=_ERRANDS, relations=_PLACES, constraints=(0, 3, 1), need=0)
        bare, plain = replace(recipe.style, bare=1, before=0, after=0), replace(recipe.style, everyday=0.8, before=0.05)
        self._generators = {
            "generated": (Composer(self._book, recipe.requests, vocabulary), self._book, recipe.style),
            "drills": (Composer(self._book, drills, vocabulary), self._book, bare),
            "errands": (Composer(self._book, errands, vocabulary), self._book.plainest(_PLAINEST), plain),
        }

    def draw(self, number: int) -> list[Batch]:
        self._rng.seed(f"{distributed.own_seed(self._schedule.seed)} {number}")
        size = self._schedule.batch_size
        weights = vars(self._recipe.sources)
        samples: list[tuple[ReaderInputs[NDArray[Any]], Tags[NDArray[Any]]]] = []
        while len(samples) < self.pool_size * size:
            if sample := self._sample(self._rng.choices(list(weights), list(weights.values()))[0]):
                samples.append(sample)
        samples.sort(key=lambda sample: len(sample[0].pieces))
        batches = [Batch.of(samples[start : start + size]) for start in range(0, len(samples), size)]
        self._rng.shuffle(batches)
        return batches

    def _sample(self, source: str) -> tuple[ReaderInputs[NDArray[Any]], Tags[NDArray[Any]]] | None:
        rng = self._rng
        said: Any
        tag: Any
        if source in self._generators:
            composer, book, style = self._generators[source]
            said = Writer(book, style, rng, composer.aside).write(composer.request())
            tag = self._tagger.generated
        else:
            written = self._commands if source == "commands" else getattr(self._corpus, source)
            said = rng.choice(written) if written else None
            tag = self._tagger.commanded if source == "commands" else self._tagger.described
        words = split_sentence(said.text) if said else []
        tags = tag(said, words) if 0 < len(words) <= self._recipe.most_words else None
        return None if tags is None else (self._tokenizer(words), tags)
