"""The stream of training batches. A batch depends on the seed and its step alone."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vantage3d.language.lexicon import Lexicon
from vantage3d.runtime.naming import Labeller
from vantage3d.runtime.question import Inputs, stack_fields
from vantage3d_training import workers
from vantage3d_training.data.mistakes import Mistakes, Sighting
from vantage3d_training.data.tables import LabelledScan
from vantage3d_training.data.utterances import Utterance
from vantage3d_training.grounding.corpus import Corpus
from vantage3d_training.grounding.labelling import fold_of
from vantage3d_training.grounding.samples import Recipe, SampleMaker, Targets
from vantage3d_training.synthesis.sentences import Facts, describe, directions
from vantage3d_training.synthesis.sparse_maps import sparse_map
from vantage3d_training.synthesis.viewpoints import synthesize_viewpoint

Arrays = dict[str, NDArray[Any]]

_POOL = 12
"""Batches that are drawn together and sorted by length, so that little of each is padding."""
_LENGTHS = (7, 9, 11, 15, 19, 23, 31, 47, 63)
"""Texts are padded to one of these, and names to a multiple of 16: each new shape costs the CPU new kernels."""
_MOST_WORDS = 50
_PERCEPTIONS = {"exact": 46, "classified": 33, "detected": 11, "rough": 8, "unlabelled": 2}
_VERSIONS = {"classified": 10, "detected": 3, "rough": 3, "unlabelled": 1}


@dataclass(frozen=True)
class Mix:
    """The share of each source of utterances, and how much of a room and how many texts a sample has."""

    nr3d: float = 42
    sr3d: float = 9
    scanrefer: float = 2
    generated: float = 42
    sparse_maps: float = 3
    viewpoints: float = 2
    most_objects: tuple[int, ...] = (14, 20)
    expanded_share: float = 0
    drop_unmentioned: float = 0


class Stream:
    def __init__(
        self, corpus: Corpus, lexicon: Lexicon, labellers: Sequence[Labeller], *, batch_size: int, seed: int
    ) -> None:
        """A room is labelled by the labeller of its fold."""
        self.corpus, self._rooms = corpus, list(corpus.rooms.values())
        self._batch_size, self._seed = batch_size, workers.own_seed(seed)
        self._maker = SampleMaker(lexicon, corpus)
        self._mistakes = Mistakes(corpus.scans)
        self._labellers = labellers
        self._sightings: dict[tuple[str, str, int], Sighting] = {}
        self._pool: tuple[int, list[tuple[Arrays, Arrays]]] = (-1, [])

    def batch(self, step: int, mix_at: Callable[[int], Mix]) -> tuple[Arrays, Arrays]:
        """The inputs and the targets of a step."""
        number, index = divmod(step, _POOL)
        if self._pool[0] != number:
            self._pool = number, self._draw_pool(number, mix_at(number * _POOL))
        return self._pool[1][index]

    def _draw_pool(self, number: int, mix: Mix) -> list[tuple[Arrays, Arrays]]:
        rng, noise = random.Random(f"{self._seed} {number}"), np.random.default_rng([self._seed, number])
        most_objects, texts = (
            mix.most_objects[number % len(mix.most_objects)],
            4 if rng.random() < mix.expanded_share else 1,
        )
        sources = self._sources(mix, rng)
        samples: list[tuple[Inputs, Targets]] = []
        while len(samples) < _POOL * self._batch_size:
            (source,) = rng.choices(list(sources), list(sources.values()))
            said = next(filter(None, (source() for _ in range(3))), None)
            if said is None or said.text.count(" ") > _MOST_WORDS:
                continue
            drop = mix.drop_unmentioned if said.valid_cells is not None else 0
            recipe = Recipe(said, self._sighting(said.scan, rng), most_objects, texts, drop)
            if sample := self._maker.make(recipe, rng, noise):
                samples.append(sample)
        # Short to long among those that need no choice of view, then long to short among those that do.
        samples.sort(
            key=lambda sample: 1000 - sample[0].words.shape[1] if sample[1].needs_views else sample[0].words.shape[1]
        )
        parts = [samples[start : start + self._batch_size] for start in range(0, len(samples), self._batch_size)]
        rng.shuffle(parts)
        return list(map(_stacked, parts))

    def _sources(self, mix: Mix, rng: random.Random) -> dict[Callable[[], Utterance | None], float]:
        def pick(rows: list[Utterance]) -> Callable[[], Utterance | None]:
            return lambda: rng.choice(rows) if rows else None

        def on_a_sparse_map() -> Utterance | None:
            scan = sparse_map(rng.choice(self._rooms), rng)
            if scan is None:
                return None
            return directions.from_the_speaker(Facts(scan), rng) if rng.random() < 0.8 else describe(Facts(scan), rng)

        return {
            pick(self.corpus.nr3d): mix.nr3d,
            pick(self.corpus.sr3d): mix.sr3d,
            pick(self.corpus.scanrefer): mix.scanrefer,
            lambda: describe(rng.choice(self._rooms), rng): mix.generated,
            on_a_sparse_map: mix.sparse_maps,
            lambda: synthesize_viewpoint(rng.choice(self._rooms), rng): mix.viewpoints,
        }

    def _sighting(self, scan: LabelledScan, rng: random.Random) -> Sighting:
        """One of a few fixed versions of each kind of perception, since labelling a room costs more than a sample."""
        (perception,) = rng.choices(list(_PERCEPTIONS), list(_PERCEPTIONS.values()))
        if perception == "exact" or scan.scan_id not in self.corpus.rooms:
            return Sighting.exact(scan)
        key = scan.scan_id, perception, rng.randrange(_VERSIONS[perception])
        if key not in self._sightings:
            noise = np.random.default_rng(random.Random(f"{self._seed} {key}").getrandbits(64))
            if perception == "classified":
                seen = self._mistakes.classified(scan, noise)
            elif perception == "unlabelled":
                seen = self._mistakes.unlabelled(scan, noise)
            else:
                roughness = noise.uniform(0, 0.3) if perception == "detected" else noise.uniform(0.4, 1)
                seen = self._mistakes.detected(scan, noise, roughness=roughness)
            table, rows = self._labellers[fold_of(scan) % len(self._labellers)].consolidate(seen.table)
            self._sightings[key] = Sighting(table, seen.sources[rows], seen.rough)
        return self._sightings[key]


def _stacked(samples: list[tuple[Inputs, Targets]]) -> tuple[Arrays, Arrays]:
    """One sample is padded to the batch's shape, and stacking then pads the others to it."""
    words, names = (max(getattr(inputs, field).shape[-2] for inputs, _ in samples) for field in ("words", "names"))
    inputs, targets = samples[0]
    more_words = next((length for length in _LENGTHS if length >= words), words) - inputs.words.shape[1]
    more_names = names + -names % 16 - len(inputs.names)
    inputs = replace(
        inputs,
        words=np.pad(inputs.words, ((0, 0), (0, more_words), (0, 0))),
        names=np.pad(inputs.names, ((0, more_names), (0, 0))),
        chances=np.pad(inputs.chances, ((0, 0), (0, more_names))),
    )
    noun = np.pad(targets.noun, (0, inputs.words.shape[1] + 1 - len(targets.noun)))
    samples = [(inputs, replace(targets, kinds=np.pad(targets.kinds, (0, more_names)), noun=noun)), *samples[1:]]
    return stack_fields([each for each, _ in samples]), stack_fields([each for _, each in samples])
