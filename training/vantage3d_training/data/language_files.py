"""The official Nr3D, Sr3D, ScanRefer and ScanEnts3D files, split by the scans of a data folder and written into it."""

import ast
import csv
import io
import json
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from vantage3d.errors import InvalidInput
from vantage3d_training.data.tables import read_rows
from vantage3d_training.data.utterances import LINKED

_REFERIT_COLUMNS = ("scan_id", "target_id", "utterance", "tokens", "mentions_target_class")
_SCANREFER_KEYS = ("scene_id", "object_id", "description")
_LONGEST_TEST = 24
"""Tokens. ReferIt3D tests on the rows that are no longer and that name their target's class."""
_MOST_SKIPPED = 8
"""Characters between two tokens."""

Rows = list[dict[str, Any]]


def prepare_language(folder: Path, referit: Mapping[str, Path], scanrefer: Sequence[Path]) -> dict[Path, int]:
    """Write the rows that are about the folder's scans into it, and return how many each new file has.

    `referit` has the paths of `nr3d` and `sr3d`. Nothing is written unless all can be read and none is there yet.
    """
    train, val = (_scan_ids(folder, split) for split in ("train", "val"))
    texts: dict[str, tuple[str, int]] = {}
    for name, path in referit.items():
        columns, rows = _read_referit(path)
        tested = [row for row in rows if row["scan_id"] in val and _is_tested(row, path)]
        texts[f"{name}_train.csv"] = _as_csv(columns, [row for row in rows if row["scan_id"] in train])
        texts[f"{name}_test.csv"] = _as_csv(columns, tested)
    if scanrefer:
        rows = [row for path in dict.fromkeys(scanrefer) for row in _read_scanrefer(path)]
        for split, scan_ids in (("train", train), ("val", val)):
            own = [row for row in rows if row["scene_id"] in scan_ids]
            if own:
                texts[f"scanrefer_{split}.json"] = json.dumps(own), len(own)
        if cameras := [_camera(row) for row in rows if row["scene_id"] in train and "camera" in row]:
            texts["scanrefer_train_cameras.jsonl"] = _as_lines(cameras)
        if linked := [_linked(row) for row in rows if row["scene_id"] in train and "entities" in row]:
            texts[LINKED] = _as_lines(linked)
    paths = {name: folder / name if name == LINKED else folder / "language" / name for name in texts}
    if taken := [path for path in paths.values() if path.exists()]:
        raise InvalidInput(f"{taken[0]} already exists. Choose another folder, or remove it.")
    for name, (text, _) in texts.items():
        paths[name].parent.mkdir(exist_ok=True)
        paths[name].write_text(text, encoding="utf-8", newline="")
    return {paths[name]: count for name, (_, count) in texts.items()}


def _scan_ids(folder: Path, split: str) -> Collection[str]:
    table = folder / f"objects/{split}.jsonl"
    if not table.is_file():
        raise InvalidInput(
            f"There is no {table}, so test sentences cannot be told from training ones. Prepare ScanNet with --splits."
        )
    return read_rows(table).keys()


def _read_referit(path: Path) -> tuple[Sequence[str], Rows]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            table = csv.DictReader(file)
            columns, rows = table.fieldnames or [], list(table)
    except (OSError, ValueError, csv.Error) as error:
        raise InvalidInput(f"{path} cannot be read as CSV: {error}") from error
    if missing := [column for column in _REFERIT_COLUMNS if column not in columns]:
        raise InvalidInput(f"{path} is not one of ReferIt3D's files: it has no column {', '.join(missing)}.")
    for number, row in enumerate(rows, start=1):
        if None in row or None in row.values():
            raise InvalidInput(f"Row {number} of {path} does not have {len(columns)} fields.")
    return columns, rows


def _is_tested(row: Mapping[str, str], path: Path) -> bool:
    try:
        return row["mentions_target_class"].lower() == "true" and len(ast.literal_eval(row["tokens"])) <= _LONGEST_TEST
    except (ValueError, SyntaxError, TypeError) as error:
        raise InvalidInput(f"In {path}, the tokens of {row['utterance']!r} are not a list.") from error


def _as_csv(columns: Sequence[str], rows: Rows) -> tuple[str, int]:
    text = io.StringIO()
    table = csv.DictWriter(text, columns)
    table.writeheader()
    table.writerows(rows)
    return text.getvalue(), len(rows)


def _as_lines(rows: Rows) -> tuple[str, int]:
    return "".join(f"{json.dumps(row)}\n" for row in rows), len(rows)


def _read_scanrefer(path: Path) -> Rows:
    try:
        rows = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InvalidInput(f"{path} cannot be read as JSON: {error}") from error
    if not isinstance(rows, list) or not all(
        isinstance(row, dict) and row.keys() >= {*_SCANREFER_KEYS} for row in rows
    ):
        raise InvalidInput(f"{path} is not one of ScanRefer's files: a list of rows with {', '.join(_SCANREFER_KEYS)}.")
    return rows


def _camera(row: Mapping[str, Any]) -> dict[str, Any]:
    return {"scene_id": row["scene_id"], "object_id": int(row["object_id"]), **row["camera"]}


def _linked(row: Mapping[str, Any]) -> dict[str, Any]:
    """ScanEnts3D links tokens, by their indices, to objects such as `4_whiteboard`. Here they become characters."""
    text = row["description"]
    try:
        spans = _token_spans(text, row["token"])
        mentions = [
            {"start": min(own)[0], "end": max(own)[1], "ids": [int(name.partition("_")[0]) for name in names]}
            for indices, names in row["entities"]
            if (own := [spans[index] for index in indices if index in spans])
        ]
    except (KeyError, TypeError, ValueError, AttributeError):
        raise InvalidInput(f"The `token` and `entities` of {text!r} are not as ScanEnts3D has them.") from None
    line = {"scan_id": row["scene_id"], "utterance": text, "target_ids": [int(row["object_id"])], "mentions": mentions}
    return line | ({"camera": row["camera"]} if "camera" in row else {})


def _token_spans(text: str, tokens: Sequence[str]) -> dict[int, tuple[int, int]]:
    """By index. A token that the tokenizer respelled has none."""
    spans = {}
    done = 0
    for index, token in enumerate(tokens):
        if found := re.compile(re.escape(token), re.IGNORECASE).search(text, done, done + len(token) + _MOST_SKIPPED):
            spans[index] = found.span()
            done = found.end()
    return spans
