"""Generated sentences are true, by geometry that is worked out again here."""

import json
import math
import random
import re

import numpy as np
import pytest
import torch

from vantage3d.geometry.pose import Pose
from vantage3d.runtime.floor import CELLS, HEADINGS
from vantage3d.runtime.layout import Axes
from vantage3d_training.data.augmentation import mirrored_table
from vantage3d_training.data.utterances import Utterance
from vantage3d_training.grounding.corpus import Corpus
from vantage3d_training.grounding.supervision import cell_map, heading_map
from vantage3d_training.grounding.turning import QuarterTurns
from vantage3d_training.synthesis.sentences import describe, directions


def to_the_right(heading):
    return np.array([math.sin(heading), -math.cos(heading)])


def test_left_and_right_are_the_speakers(rooms):
    rng, checked = random.Random(0), 0
    for facts in [*Corpus.read(rooms).rooms.values()] * 150:
        said = directions.from_the_speaker(facts, rng)
        if said and (side := re.search(r"(left|right)most", said.text)):
            twins = facts.kinds[facts.names[said.target]]
            across = facts.centers[twins, :2] @ to_the_right(said.speaker.heading)
            assert twins[across.argmin() if side[1] == "left" else across.argmax()] == said.target
            checked += 1
    assert checked > 10


def test_sentences_are_finished_text_and_depend_on_the_seed_alone(rooms):
    facts = next(iter(Corpus.read(rooms).rooms.values()))
    first, second = (
        [said.text for _ in range(500) if (said := describe(facts, rng))] for rng in map(random.Random, (1, 1))
    )
    assert first == second
    assert len(set(first)) > 200
    assert not [text for text in first if re.search(r"[\[\]|@{}]", text)]


def test_synthetic_viewpoints_hold_from_every_heading_that_they_list(rooms, offline, tmp_path):
    offline("synthesize", "viewpoints", "--data", rooms, "--to", tmp_path / "samples.jsonl", "--per-scan", 20)
    samples = [json.loads(line) for line in (tmp_path / "samples.jsonl").read_text().splitlines()]
    corpus, quarter = (
        Corpus.read(rooms),
        {"to the right of": 0, "behind": 90, "to the left of": 180, "in front of": 270},
    )
    assert len(samples) > 30
    for sample in samples:
        centers = corpus.rooms[sample["scan_id"]].centers[:, :2]
        relations = re.findall("|".join(quarter), sample["utterance"])
        offsets = centers[sample["target_id"]] - centers[sample["anchor_ids"]]

        def holds(heading, relations=relations, offsets=offsets):
            wanted = np.array([to_the_right(math.radians(heading + quarter[each])) for each in relations])
            return ((wanted * offsets).sum(axis=1) > 0.5 * np.linalg.norm(offsets, axis=1)).all()

        assert sample["valid_headings_deg"] == list(filter(holds, range(0, 360, 10)))
        assert sample["heading_deg"] in sample["valid_headings_deg"]
        assert np.shape(sample["valid_cells"]) == (10, 10)
        assert 0 < np.mean(sample["valid_cells"]) < 1


@pytest.mark.parametrize("mirror", [False, True])
def test_supervision_turns_with_its_room(rooms, mirror):

    facts = next(iter(Corpus.read(rooms).rooms.values()))
    (x, y), offset = facts.centers[0, :2], facts.centers[1, :2] - facts.centers[0, :2]
    heading = math.atan2(offset[1], offset[0])
    said = Utterance(
        facts.scan, "from the bed, looking at the desk", 1, headings=(heading,), camera=Pose(x, y, heading)
    )
    table = mirrored_table(facts.scan.table) if mirror else facts.scan.table
    axes, turn = Axes.of(table), QuarterTurns(torch.arange(4))
    arrays = (
        axes.boxes_in(table),
        axes.reach,
        heading_map(said, axes, mirror=mirror),
        cell_map(said, facts, axes, mirror=mirror),
    )
    turned = zip((turn.boxes, turn.reach, turn.headings, turn.cells), arrays, strict=True)
    for boxes, reach, headings, cells in zip(
        *(how(torch.tensor(np.array([what] * 4))).numpy() for how, what in turned), strict=True
    ):
        assert CELLS[cells.argmax()] * reach == pytest.approx(boxes[0, :2], abs=0.4)
        to_x, to_y = boxes[1, :2] - boxes[0, :2]
        assert math.cos(HEADINGS[headings.argmax()] - math.atan2(to_y, to_x)) > 0.99
