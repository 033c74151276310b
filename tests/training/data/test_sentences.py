import shutil

import pytest

from vantage3d.errors import InvalidInput
from vantage3d.language.words import check_utterance
from vantage3d_training.data.corpus import Corpus
from vantage3d_training.data.tables import room_of
from vantage3d_training.evaluation.benchmarks import Split
from vantage3d_training.evaluation.measures import calibration_error, is_view_dependent, like_objects

HEADER = "scan_id,target_id,utterance\n"


@pytest.fixture
def own(rooms, tmp_path):
    return shutil.copytree(rooms, tmp_path / "own")


@pytest.mark.parametrize(
    "saved",
    [
        HEADER + 'room0-1,2,"the café sofa, please"\n',
        "\ufeffScan ID;Target ID;Utterance\r\n;;\r\nroom0-1;2;the café sofa, please\r\n\r\n",
        "utterance\tscan_id\ttarget_id\tnote\nthe café sofa, please \troom0-1\t 2\n",
    ],
)
def test_sentences_read_alike_however_a_spreadsheet_saved_them(own, saved):
    (own / "language/sentences.csv").write_bytes(saved.encode())
    (said,) = Corpus.read(own).utterances
    assert (said.scan.scan_id, said.target, said.text) == ("room0-1", 2, "the café sofa, please")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("language/sentences.csv", b"scan,utterance\n", "lacks scan_id, target_id"),
        (
            "language/sentences.csv",
            HEADER.encode() + b"room0-1,99,the sofa\n",
            "line 2: no scan 'room0-1' has an object '99'",
        ),
        ("language/sentences.csv", HEADER.encode() + b"room0-1,2,the sofa, please\n", "line 2 has more cells"),
        ("language/sentences.csv", HEADER.encode() + b"room0-1,2,\n", "line 2: The utterance has no word"),
        ("language/sentences.csv", HEADER.encode() + b"room0-1,2,caf\xe9\n", "not UTF-8"),
        ("objects/train.jsonl", b'{"scan_id": "a", "objects": [{"id": 1}]}', "line 1: objects.0.label"),
        ("objects/train.jsonl", b'{"scan_id": "a",\n"objects": []}', "line 1 is not one JSON value"),
        ("objects/train.jsonl", b'{"scan_id": "a", "objects": []}\n' * 2, "listed twice"),
    ],
)
def test_a_faulty_file_is_refused_with_its_line_and_cause(own, name, content, cause):
    (own / name).write_bytes(content)
    with pytest.raises(InvalidInput, match=cause):
        Corpus.read(own)


def test_calibration_error_is_the_mean_gap_over_bins():
    assert calibration_error([0.95, 0.95, 0.25, 0.25], [True, True, True, False]) == pytest.approx(0.15)


@pytest.mark.parametrize(("name", "counts"), [("nr3d", (7485, 3669, 2478)), ("sr3d", (17726, 12430, 752))])
def test_the_splits_are_the_published_ones(data, name, counts):
    utterances = Split(data).referit(name)
    easy, dependent = sum(like_objects(said) <= 2 for said in utterances), sum(map(is_view_dependent, utterances))
    assert (len(utterances), easy, dependent) == counts


def test_every_sentence_fits_and_no_room_is_on_both_sides(data):
    learned, set_aside, test = Corpus.read(data), Corpus.read(data, set_aside=True), Split(data)
    for said in (*learned.utterances, *set_aside.utterances, *test.scanrefer()):
        check_utterance(said.text)
    parts = [set(map(room_of, scans)) for scans in (learned.rooms, set_aside.rooms, test.scans)]
    assert all(parts)
    assert sum(map(len, parts)) == len(set.union(*parts))
