"""Generated sentences are true, by geometry that is worked out again here."""

import json
import math
import random
import re

import numpy as np

from vantage3d_training.data.corpus import Corpus
from vantage3d_training.synthesis.sentences import describe, directions


def to_the_right(heading):
    return np.array([math.sin(heading), -math.cos(heading)])


def test_left_and_right_are_the_speakers(rooms):
    rng, checked = random.Random(0), 0
    for graph in [*Corpus.read(rooms).rooms.values()] * 150:
        said = directions.from_the_speaker(graph, rng)
        if said and (side := re.search(r"(left|right)most", said.text)):
            twins = graph.kinds[graph.names[said.target]]
            across = graph.centers[twins, :2] @ to_the_right(said.speaker.heading)
            assert twins[across.argmin() if side[1] == "left" else across.argmax()] == said.target
            checked += 1
    assert checked > 10


def test_sentences_are_finished_text_and_depend_on_the_seed_alone(rooms):
    graph = next(iter(Corpus.read(rooms).rooms.values()))
    first, second = (
        [said.text for _ in range(500) if (said := describe(graph, rng))] for rng in map(random.Random, (1, 1))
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
