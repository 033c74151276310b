import math
import random
from dataclasses import replace

import numpy as np
import pytest
import torch

from vantage3d.geometry.pose import Pose
from vantage3d.grounding.features import Featurizer
from vantage3d.grounding.viewpoint_grid import CELLS, HEADINGS
from vantage3d.inference.store import ModelStore
from vantage3d.language.lexicon import Lexicon
from vantage3d_training.data.corpus import Corpus
from vantage3d_training.data.utterances import Utterance
from vantage3d_training.evaluation.asking import objects_of
from vantage3d_training.samples.augmentation import TableAugmentation
from vantage3d_training.samples.batches import Batch
from vantage3d_training.samples.detection_noise import NoisyTable
from vantage3d_training.samples.rewording import Rewording
from vantage3d_training.samples.tables import Augmentation, SampleBuilder, SampleSize
from vantage3d_training.samples.targets import ViewpointTargets
from vantage3d_training.samples.turning import turned


def sample(corpus, said, mirror=0):
    """With no augmentation but the mirror."""
    unchanged = Augmentation(mirror, 0, 0, 0, 0, TableAugmentation(0, askew=0, no_color=0), Rewording(*[0] * 7))
    featurizer = Featurizer(Lexicon.open(ModelStore.shipped().entry("text")))
    builder = SampleBuilder(corpus, featurizer, unchanged, ViewpointTargets())
    size = SampleSize(most_objects=128, is_expanded=True)
    return builder.build(said, NoisyTable.exact(said.scan), size, random.Random(0), np.random.default_rng(0))


def test_training_reads_what_serving_reads(rooms, grounder):
    corpus = Corpus.read(rooms)
    said = Utterance(corpus.scans[0], "facing the bed, the can on the left", 5)  # a "trash can" by its last word
    trained, _ = sample(corpus, said)
    pending = grounder.pending({"objects": objects_of(said.scan), "utterance": said.text})
    question = replace(pending.question, has_llm=True)  # so that all four texts are read
    served = replace(pending.model, interpreter=None).shortlist([question])[0].common_inputs
    for name in "words", "word_mask", "text_views", "names", "half_extent":
        assert getattr(trained, name) == pytest.approx(getattr(served, name), abs=1e-5)
    order = np.lexsort(trained.boxes.round(3).T)
    for name in "boxes", "features", "probabilities", "candidates":
        assert getattr(trained, name)[order] == pytest.approx(getattr(served, name), abs=1e-4)


@pytest.mark.parametrize("mirror", [0, 1])
@pytest.mark.parametrize("quarters", range(4))
def test_supervision_turns_with_its_room(rooms, mirror, quarters):
    corpus = Corpus.read(rooms)
    bed, desk = corpus.scans[0].table.centers[:2, :2]
    heading = math.atan2(*(desk - bed)[::-1])
    said = Utterance(corpus.scans[0], "from the bed, the desk", 1, headings=(heading,), camera=Pose(*bed, heading))
    inputs, targets = turned(torch.tensor([quarters]), *Batch.of([sample(corpus, said, mirror)]).tensors())
    boxes = inputs.boxes[0].numpy()
    assert CELLS[targets.cells.argmax()] * inputs.half_extent[0].numpy() == pytest.approx(boxes[0, :2], abs=0.4)
    to_x, to_y = boxes[1, :2] - boxes[0, :2]
    assert math.cos(HEADINGS[targets.headings.argmax()] - math.atan2(to_y, to_x)) > 0.99
