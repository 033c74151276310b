"""Questions about the set-aside rooms, as they are: with no noise and no augmentation."""

import random
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from vantage3d.grounding.features import Featurizer
from vantage3d.grounding.point_sets import PointSets
from vantage3d.grounding.shortlist import by_words, relevance
from vantage3d.language.expansion import expand
from vantage3d.scene.object_features import ObjectFeatures
from vantage3d_training.data.corpus import Corpus
from vantage3d_training.data.folders import training_scans
from vantage3d_training.data.scans import Scan
from vantage3d_training.data.utterances import Utterance
from vantage3d_training.samples.batches import Batch
from vantage3d_training.samples.points import as_served
from vantage3d_training.samples.targets import ObjectTargets
from vantage3d_training.synthesis.sentences import describe

_UTTERANCES = 400
_BATCH_SIZE = 4


def set_aside_utterances(corpus: Corpus) -> list[Utterance]:
    """People's sentences, and generated ones where those are few."""
    rng = random.Random(0)
    rooms = list(corpus.rooms.values())
    generated = (describe(rng.choice(rooms), rng) for _ in range(_UTTERANCES - len(corpus.nr3d) if rooms else 0))
    return [*corpus.nr3d, *filter(None, generated)]


def validation_batches(corpus: Corpus, featurizer: Featurizer, data: Path) -> Sequence[Batch]:
    """For a network that reads points, only about the scans that have them."""
    sampling = featurizer.sampling
    files = {} if sampling is None else {path.stem: (path, rows) for path, rows in training_scans(data)}
    utterances = [
        said
        for said in set_aside_utterances(corpus)
        if said.target is not None and (sampling is None or said.scan.scan_id in files)
    ]

    @cache
    def room(scan_id: str) -> tuple[ObjectFeatures, PointSets | None]:
        objects = ObjectFeatures.of(corpus.rooms[scan_id].scan.table.numbered())
        if sampling is None:
            return objects, None
        return objects, sampling.of(objects, as_served(Scan.read(*files[scan_id])), np.random.default_rng(0))

    samples = []
    for said in random.Random(0).sample(utterances, min(_UTTERANCES, len(utterances))):
        objects, sets = room(said.scan.scan_id)
        named = relevance(featurizer.lexicon, objects, said.text)
        rows = by_words(objects, named, ~objects.table.is_context, said.speaker, featurizer.most_objects)
        texts = featurizer.worth_reading(expand(said.text))
        inputs = featurizer(objects.select(rows), texts, said.speaker, sets and sets.take(rows))
        target = np.pad(rows == said.target, (0, len(inputs.boxes) - len(rows)))
        samples.append((inputs, ObjectTargets(target.astype(np.float32))))
    samples.sort(key=lambda sample: len(sample[0].boxes))
    return [Batch.of(samples[start : start + _BATCH_SIZE]) for start in range(0, len(samples), _BATCH_SIZE)]
