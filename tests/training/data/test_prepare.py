"""`vantage3d prepare`."""

import csv
import json

import numpy as np
import pytest

from vantage3d.clouds import write_ply
from vantage3d.clouds.cloud import Cloud
from vantage3d.errors import InvalidInput
from vantage3d_training.data.corpus import Corpus
from vantage3d_training.data.folders import training_scans
from vantage3d_training.data.scans import Scan, bounds
from vantage3d_training.data.tables import read_rows, read_tables
from vantage3d_training.data.utterances import read_cameras, read_referit, read_scanrefer

TRAIN, VAL = "scene0001_00", "scene0002_00"


@pytest.fixture
def release(tmp_path):
    """Two scans in ScanNet's layout, whose alignment is a quarter turn and a shift."""
    points = np.array([[0, 0, 0], [2, 1, 1], [5, 5, 0], [6, 5.5, 2], [9, 9, 9]], np.float32)
    groups = [{"objectId": 0, "label": "bed", "segments": [7]}, {"objectId": 1, "label": "door", "segments": [3, 4]}]
    for split, scan_id in (("train", TRAIN), ("val", VAL)):
        stem = tmp_path / "scannet/scans" / scan_id / scan_id
        stem.parent.mkdir(parents=True)
        files = {
            "_vh_clean_2.ply": write_ply(Cloud(points, np.full((5, 3), 90, np.uint8))),
            "_vh_clean_2.0.010000.segs.json": json.dumps({"segIndices": [7, 7, 3, 4, 1]}).encode(),
            ".aggregation.json": json.dumps({"segGroups": [*groups, groups[0] | {"objectId": 2}]}).encode(),
            ".txt": b"axisAlignment = 0 -1 0 10 1 0 0 0 0 0 1 0 0 0 0 1\r\nsceneType = Bedroom\r\n",
        }
        for suffix, content in files.items():
            stem.with_name(scan_id + suffix).write_bytes(content)
        (tmp_path / f"scannet/scannetv2_{split}.txt").write_text(f"{scan_id}\n")
    return tmp_path / "scannet"


@pytest.fixture
def nr3d(tmp_path):
    rows = [(TRAIN, 3, False), (VAL, 24, True), (VAL, 25, True), (VAL, 3, False), ("scene0999_00", 3, True)]
    with (tmp_path / "nr3d.csv").open("w", encoding="utf-8-sig", newline="") as file:
        table = csv.writer(file)
        table.writerow(["scan_id", "target_id", "utterance", "tokens", "mentions_target_class", "correct_guess"])
        table.writerows([scan, 1, f'the "café",\n{n}', ["a"] * n, named, True] for scan, n, named in rows)
    return tmp_path / "nr3d.csv"


def test_scans_are_aligned_split_and_have_each_object_once(offline, release, tmp_path):
    offline("prepare", release, "--out", tmp_path / "data")
    assert list(read_rows(tmp_path / "data/objects/val.jsonl")) == [VAL]
    (scan,) = (Scan.read(*scan) for scan in training_scans(tmp_path / "data"))
    assert [(row["label"], row["center"], row["size"]) for row in scan.rows] == [
        ("bed", [9.5, 1, 0.5], [1, 2, 1]),
        ("door", [4.75, 5.5, 1], [0.5, 1, 2]),
    ]
    assert scan.point_rows.tolist() == [0, 0, 1, 1, -1]


def test_sentences_are_split_by_scan_and_filtered_as_the_benchmark_does(offline, release, nr3d, tmp_path):
    camera = {"position": [1, 2, 1.5], "rotation": [0, 0, 0], "lookat": [1, 3, 0]}
    rows = [{"scene_id": scan, "object_id": "1", "description": scan, "camera": camera} for scan in (TRAIN, VAL)]
    (scanrefer := tmp_path / "ScanRefer_filtered.json").write_text(json.dumps(rows))
    out = tmp_path / "data"
    offline("prepare", release, "--out", out, "--nr3d", nr3d)
    offline("prepare", "--out", out, "--sr3d", nr3d, "--scanrefer", scanrefer)
    scans = read_tables(out / "objects/train.jsonl") | read_tables(out / "objects/val.jsonl")
    for name in ("nr3d", "sr3d"):
        for split, length in (("train", 3), ("test", 24)):
            said = read_referit(out / f"language/{name}_{split}.csv", scans)
            assert [utterance.text for utterance in said] == [f'the "café",\n{length}']
    for split, scan_id in (("train", TRAIN), ("val", VAL)):
        assert [said.text for said in read_scanrefer(out / f"language/scanrefer_{split}.json", scans)] == [scan_id]
    assert list(read_cameras(out / "language/scanrefer_train_cameras.jsonl", scans)) == [(TRAIN, 1)]


def test_scanents_links_become_characters_of_the_sentence(offline, release, tmp_path):
    row = {
        "scene_id": TRAIN,
        "object_id": "1",
        "description": "It's a Trash can,  by the wall.",
        "token": ["it", "'s", "a", "trash", "can", ",", "by", "the", "wall", "."],
        "entities": [[[3, 4], ["1_trash_can"]], [[8], ["0_wall"]]],
    }
    (released := tmp_path / "ScanRefer_filtered_train_ScanEnts3D.json").write_text(json.dumps([row]))
    offline("prepare", release, "--out", tmp_path / "data", "--scanrefer", released)
    (said,) = Corpus.read(tmp_path / "data").scanrefer
    assert [(said.text[each.start : each.end], each.rows) for each in said.phrases] == [
        ("Trash can", (1,)),
        ("wall", (0,)),
    ]


def test_without_split_lists_test_sentences_cannot_leak_into_training(offline, release, nr3d, tmp_path):
    with pytest.raises(InvalidInput, match="--splits"):
        offline("prepare", release / "scans", "--out", tmp_path / "data", "--nr3d", nr3d)
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    ("option", "content", "cause"),
    [
        ("--sr3d", b"scan_id,utterance\n", "no column target_id"),
        ("--sr3d", b"scan_id,target_id,utterance,tokens,mentions_target_class\nscene0001_00,1", "Row 1"),
        ("--sr3d", b"\xff\xfe\x00", "cannot be read as CSV"),
        ("--scanrefer", b'[{"scene_id": ', "cannot be read as JSON"),
        ("--scanrefer", b'{"scene_id": 1}', "not one of ScanRefer's files"),
    ],
)
def test_a_bad_file_is_named_and_no_sentence_is_written(offline, release, nr3d, tmp_path, option, content, cause):
    (tmp_path / "bad").write_bytes(content)
    with pytest.raises(InvalidInput, match=cause):
        offline("prepare", release, "--out", tmp_path / "data", "--nr3d", nr3d, option, tmp_path / "bad")
    assert not (tmp_path / "data/language").exists()


@pytest.mark.parametrize("suffix", [".txt", "_vh_clean_2.ply", "_vh_clean_2.0.010000.segs.json"])
def test_a_broken_download_is_named_and_can_be_prepared_once_mended(offline, release, tmp_path, suffix):
    path = release / "scans" / VAL / (VAL + suffix)
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 3])
    with pytest.raises(InvalidInput, match=VAL):
        offline("prepare", release, "--out", tmp_path / "data")
    path.write_bytes(whole)
    assert "1 val scans" in offline("prepare", release, "--out", tmp_path / "data")


def test_a_prepared_folder_is_not_overwritten(offline, release, nr3d, tmp_path):
    offline("prepare", release, "--out", tmp_path / "data", "--nr3d", nr3d)
    for again in ([release], ["--nr3d", nr3d]):
        with pytest.raises(InvalidInput, match="already exists"):
            offline("prepare", *again, "--out", tmp_path / "data")


def test_a_released_scan_gives_the_boxes_of_the_published_table(offline, data, tmp_path):
    offline("prepare", data / "scans/scannet_release", "--out", tmp_path)
    ((scan_id, made),) = read_rows(tmp_path / "objects/train.jsonl").items()
    known = read_rows(data / "objects/train.jsonl")[scan_id]
    assert [(row["id"], row["label"]) for row in made] == [(row["id"], row["label"]) for row in known]
    np.testing.assert_allclose(bounds(made), bounds(known), atol=0.002)
