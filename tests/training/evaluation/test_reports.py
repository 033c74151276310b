import json

import numpy as np
import pytest

from vantage3d.errors import InvalidInput
from vantage3d_training.data.corpus import Corpus
from vantage3d_training.evaluation.benchmarks import requests_for


def test_an_evaluation_writes_every_prediction_and_the_view_scores_by_block(data, offline, tmp_path):
    words, file = ("--data", data, "--set-aside", "--every", 100), tmp_path / "predictions.jsonl"
    evaluate = ("evaluate", "nr3d", *words, "--report", tmp_path / "report.html")
    figures = json.loads(offline(*evaluate, "--predictions", file))
    lines = [json.loads(line) for line in file.read_text().splitlines()]
    assert len(lines) == figures["utterances"]
    right = [line["answer"]["object_id"] == line["target"] for line in lines]
    assert 100 * np.mean(right) == pytest.approx(figures["accuracy"], abs=0.06)
    lines[0]["answer"]["object_id"] = -1
    file.write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert json.loads(offline(*evaluate, "--against", file))["same_object"] == pytest.approx(
        100 - 100 / len(lines), abs=0.01
    )

    assert json.loads(offline("evaluate", "view-scores", *words, "--to", file))["true_view_in_answer"] > 0.5
    by_block = np.array([json.loads(line)["by_block"] for line in file.read_text().splitlines()])
    assert by_block.shape[1:] == (1, 4)
    assert by_block.sum(axis=-1) == pytest.approx(1, abs=1e-4)


def test_predicted_labels_are_not_measured_on_a_table_that_has_none(rooms):
    utterances = Corpus.read(rooms).utterances
    assert requests_for(utterances)
    with pytest.raises(InvalidInput, match="predicted_label"):
        requests_for(utterances, predicted=True)
