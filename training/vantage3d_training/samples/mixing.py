"""Batches of samples on object tables, mixed from people's sentences and generated ones."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from vantage3d.grounding.features import Featurizer
from vantage3d.scene.labeller import Labeller
from vantage3d_training.data.corpus import Corpus
from vantage3d_training.data.scene_graph import SceneGraph
from vantage3d_training.data.utterances import Utterance
from vantage3d_training.engine import distributed
from vantage3d_training.engine.schedules import Schedule
from vantage3d_training.samples.batches import Batch
from vantage3d_training.samples.detection_noise import NoiseRates, Perception
from vantage3d_training.samples.perception import Perceiver
from vantage3d_training.samples.tables import Augmentation, Sample, SampleBuilder, SampleSize
from vantage3d_training.samples.targets import ViewpointTargets
from vantage3d_training.synthesis.sentences import SentenceMix, describe, directions
from vantage3d_training.synthesis.sparse_maps import sparse_map
from vantage3d_training.synthesis.viewpoints import synthesize_viewpoint

_WORD_COUNTS = (7, 9, 11, 15, 19, 23, 31, 47, 63)
"""Texts are padded to one of these, and names to a multiple of 16: each new shape costs the CPU new kernels."""
_NAME_MULTIPLE = 16
_ATTEMPTS = 3


@dataclass(frozen=True)
class Mix:
    """The weight of each source of utterances. A user's own count as Nr3D's."""

    nr3d: float = 0
    sr3d: float = 0
    scanrefer: float = 0
    generated: float = 0
    sparse_maps: float = 0
    viewpoints: float = 0


@dataclass(frozen=True)
class Phase:
    start: float
    """The share of the steps after which it begins."""
    mix: Mix
    most_objects: tuple[int, ...] = (14, 20)
    """Taken in turn."""
    expanded_share: float = 0
    """Of the batches, those with four texts. With an LLM's expansions, any share above 0 counts as 1."""


@dataclass(frozen=True)
class Curriculum:
    """VPP-Net's: synthetic samples first show only what they mention."""

    start: float = 0
    """The share of the steps at which the rest begins to come back."""
    end: float = 0

    def drop(self, done: float) -> float:
        """The share of the unmentioned that is left out."""
        return min(1, max(0, (self.end - done) / max(self.end - self.start, 1e-9)))


@dataclass(frozen=True)
class TableSampling:
    """A recipe's samples, for the networks that read object tables."""

    phases: tuple[Phase, ...]
    curriculum: Curriculum = field(default_factory=Curriculum)
    sentences: SentenceMix = field(default_factory=SentenceMix)
    speaker_share: float = 0.8
    """Of the sentences about a sparse map, those that come with a pose."""
    perceptions: tuple[Perception, ...] = (
        Perception("exact", 46),
        Perception("classified", 33, versions=10),
        Perception("detected", 11, versions=3, roughness=(0, 0.3)),
        Perception("detected", 8, versions=3, roughness=(0.4, 1)),
        Perception("unlabelled", 2),
    )
    noise: NoiseRates = field(default_factory=NoiseRates)
    augmentation: Augmentation = field(default_factory=Augmentation)
    viewpoint_targets: ViewpointTargets = field(default_factory=ViewpointTargets)
    most_words: int = 50
    pool_size: int = 12
    """Batches that are drawn together and sorted by length, so that little of each is padding."""


class TableSamples:
    """The `Samples` of a `TableSampling`."""

    def __init__(
        self,
        recipe: TableSampling,
        schedule: Schedule,
        corpus: Corpus,
        featurizer: Featurizer,
        labellers: Sequence[Labeller],
    ) -> None:
        self.pool_size = recipe.pool_size
        self._recipe = recipe
        self._schedule = schedule
        self._corpus = corpus
        self._rooms = list(corpus.rooms.values())
        self._seed = distributed.own_seed(schedule.seed)
        self._builder = SampleBuilder(corpus, featurizer, recipe.augmentation, recipe.viewpoint_targets)
        self._perceive = Perceiver(corpus, labellers, recipe.perceptions, recipe.noise, self._seed)

    def draw(self, number: int) -> list[Batch]:
        rng = random.Random(f"{self._seed} {number}")
        noise = np.random.default_rng([self._seed, number])
        done = number * self.pool_size / self._schedule.steps
        phase = next((each for each in reversed(self._recipe.phases) if each.start <= done), self._recipe.phases[0])
        expanded_share = float(phase.expanded_share > 0) if self._corpus.expansions else phase.expanded_share
        size = SampleSize(
            most_objects=phase.most_objects[number % len(phase.most_objects)],
            is_expanded=rng.random() < expanded_share,
            drop_unmentioned=self._recipe.curriculum.drop(done),
        )
        weights = vars(phase.mix)
        batch_size = self._schedule.batch_size
        samples: list[Sample] = []
        while len(samples) < self.pool_size * batch_size:
            (source,) = rng.choices(list(weights), list(weights.values()))
            said = next(filter(None, (self._utterance(source, rng) for _ in range(_ATTEMPTS))), None)
            if said is None or said.text.count(" ") > self._recipe.most_words:
                continue
            if sample := self._builder.build(said, self._perceive(said.scan, rng), size, rng, noise):
                samples.append(sample)
        samples.sort(key=_order)
        batches = [_batch(samples[start : start + batch_size]) for start in range(0, len(samples), batch_size)]
        rng.shuffle(batches)
        return batches

    def _utterance(self, source: str, rng: random.Random) -> Utterance | None:
        if source == "generated":
            return describe(rng.choice(self._rooms), rng, self._recipe.sentences)
        if source == "viewpoints":
            return synthesize_viewpoint(rng.choice(self._rooms), rng)
        if source == "sparse_maps":
            scan = sparse_map(rng.choice(self._rooms), rng)
            if scan is None:
                return None
            if rng.random() < self._recipe.speaker_share:
                return directions.from_the_speaker(SceneGraph(scan), rng)
            return describe(SceneGraph(scan), rng, self._recipe.sentences)
        written: list[Utterance] = getattr(self._corpus, source)
        return rng.choice(written) if written else None


def _order(sample: Sample) -> tuple[bool, int]:
    """Short to long among those that need no choice of view, then long to short among those that do."""
    inputs, targets = sample
    words = inputs.words.shape[1]
    return (True, -words) if targets.needs_views else (False, words)


def _batch(samples: Sequence[Sample]) -> Batch:
    batch = Batch.of(samples)
    words = batch.inputs.words.shape[2]
    names = batch.inputs.names.shape[1]
    padded_words = next((count for count in _WORD_COUNTS if count >= words), words)
    return batch.padded_to({"words": padded_words, "names": names + -names % _NAME_MULTIPLE})
