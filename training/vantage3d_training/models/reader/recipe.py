"""Every number of the reader's training."""

from dataclasses import dataclass, field, replace

from vantage3d_training.engine.recipes import Recipe
from vantage3d_training.engine.schedules import AdamSchedule
from vantage3d_training.models.reader.network import ReaderSize
from vantage3d_training.samples.sentences import SentenceSampling

_SCHEDULE = AdamSchedule(
    steps=9500,
    batch_size=40,
    rate=1.5e-3,
    other_rates=(("network.layers", 3e-4), ("network.embedding_norm", 3e-4), ("network.needs_by_words", 3e-4)),
    warmup_steps=150,
    decay=0.7,
    gradient_limit=3,
)


@dataclass(frozen=True)
class ReaderWeights:
    spans: float = 2
    target: float = 1
    roles: float = 1
    forms: float = 0.5
    numbers: float = 0.7
    relations: float = 1.5
    parents: float = 0.7
    needs: float = 1
    sentence: float = 0.5
    states: float = 2
    """Their distance from a teacher's."""


@dataclass(frozen=True)
class Narrowing:
    """The second half of training: the reader is cut down, and learns from what it was."""

    heads: int = 6
    feed_forward: int = 384
    schedule: AdamSchedule = field(default_factory=lambda: replace(_SCHEDULE, steps=6000, rate=6e-4, decay=0.9))
    """It takes no more steps than the first half."""


@dataclass(frozen=True)
class ReaderRecipe(Recipe):
    schedule: AdamSchedule = _SCHEDULE
    losses: ReaderWeights = field(default_factory=ReaderWeights)
    network: ReaderSize = field(default_factory=ReaderSize)
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    samples: SentenceSampling = field(default_factory=SentenceSampling)
    piece_dropout: float = 0.04
    """The share of the pieces that become unknown ones, so that no tag rests on one word."""
    narrowing: Narrowing = field(default_factory=Narrowing)
