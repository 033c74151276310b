"""Nr3D, Sr3D and ScanRefer as utterances about labelled scans."""

import ast
import csv
import io
import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from vantage3d.errors import InvalidInput
from vantage3d.geometry.arrays import Bools
from vantage3d.geometry.pose import Pose
from vantage3d.language.words import check_utterance
from vantage3d_training.data.json_lines import read_lines
from vantage3d_training.data.tables import LabelledScan

Scans = Mapping[str, LabelledScan]

LINKED = "sentences/scanents_train.jsonl"
"""ScanRefer's training sentences with ScanEnts3D's links, in a data folder."""

_COLUMNS = ("scan_id", "target_id", "utterance")
_LISTS = ("anchor_ids", "view_headings", "tokens")


class LinkedPhrase(NamedTuple):
    """Characters of an utterance, and the rows that they name."""

    start: int
    end: int
    rows: tuple[int, ...]


@dataclass(frozen=True)
class Utterance:
    """A sentence about one object. Objects are rows of the scan's table."""

    scan: LabelledScan
    text: str
    target: int | None
    """`None` where the room has nothing that fits."""
    anchors: tuple[int, ...] = ()
    """The other objects that it mentions, where they are known."""
    headings: tuple[float, ...] = ()
    """The headings from which it is true, in radians; empty where it is true from anywhere, or nobody knows."""
    camera: Pose | None = None
    """Where the person who said it stood."""
    speaker: Pose | None = None
    """A pose that comes with the question."""
    valid_cells: Bools | None = None
    """`(10, 10)` the places from which it is true, by x and y over the room's bounds."""
    human_guessed: bool = True
    """Whether Nr3D's listener picked the right object."""
    tokens: tuple[str, ...] = ()
    """The data set's own, spelling corrected, which its view-dependent split is defined on."""
    phrases: tuple[LinkedPhrase, ...] = ()
    """Where people linked them."""
    others: tuple[int, ...] = ()
    """Further objects that fit it as well as the target does."""


class _About(BaseModel):
    scene_id: str
    object_id: int


class _Camera(_About):
    position: tuple[float, float, float]
    lookat: tuple[float, float, float]


class _Link(BaseModel):
    start: int
    end: int
    ids: list[int | str]


class _Sentence(BaseModel):
    scan_id: str
    utterance: str
    target_ids: list[int | str]
    mentions: list[_Link] = []


class _Phrases(_About):
    phrases: list[str]


def read_referit(path: Path, scans: Scans, *, strict: bool = False) -> list[Utterance]:
    """The rows of a table in Nr3D's columns that are about the given scans' objects. If `strict`, all must be."""
    rows_of = {scan_id: {str(id_): row for row, id_ in enumerate(scan.ids)} for scan_id, scan in scans.items()}
    utterances = []
    for line, row in _csv_rows(path):
        scan, rows = scans.get(row["scan_id"]), rows_of.get(row["scan_id"], {})
        if scan is None or row["target_id"] not in rows:
            if strict:
                raise InvalidInput(
                    f"{path}, line {line}: no scan '{row['scan_id']}' has an object '{row['target_id']}'."
                )
            continue
        try:
            check_utterance(row["utterance"])
            anchors, headings, tokens = (ast.literal_eval(row.get(name) or "[]") for name in _LISTS)
            utterances.append(
                Utterance(
                    scan,
                    row["utterance"],
                    rows[row["target_id"]],
                    anchors=tuple(rows[id_] for id_ in map(str, anchors) if id_ in rows),
                    headings=tuple(map(math.radians, headings)) if len(headings) < 4 else (),
                    human_guessed=row.get("correct_guess", "True") == "True",
                    tokens=tuple(tokens),
                )
            )
        except InvalidInput as error:
            raise InvalidInput(f"{path}, line {line}: {error}") from None
        except (SyntaxError, ValueError, TypeError):
            raise InvalidInput(f"{path}, line {line}: {', '.join(_LISTS)} are lists, such as [3, 5].") from None
    return utterances


def _csv_rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row that is not empty, with its line. The header says which separator a spreadsheet used."""
    try:
        lines = io.StringIO(path.read_text(encoding="utf-8-sig")).readlines() or [""]
    except UnicodeDecodeError:
        raise InvalidInput(f"{path} is not UTF-8: save it as CSV UTF-8.") from None
    table = csv.reader(lines, delimiter=max(",;\t", key=lines[0].count), skipinitialspace=True)
    header = [name.strip().lower().replace(" ", "_") for name in next(table, [])]
    if missing := [name for name in _COLUMNS if name not in header]:
        raise InvalidInput(f"{path} lacks {', '.join(missing)} among the column names on its first line.")
    for cells in table:
        if any(cells[len(header) :]):
            raise InvalidInput(f"{path}, line {table.line_num} has more cells than the header: quote its utterance.")
        if any(cell.strip() for cell in cells):
            yield table.line_num, dict.fromkeys(header, "") | dict(zip(header, map(str.strip, cells), strict=False))


def read_scanrefer(path: Path, scans: Scans) -> list[Utterance]:
    """The rows of a ScanRefer file that are about the given scans."""
    rows = json.loads(path.read_text(encoding="utf-8-sig"))
    return [
        Utterance(scan, row["description"], target, camera=_camera(row["camera"]) if "camera" in row else None)
        for scan, target, row in _about(rows, scans)
    ]


def read_linked(path: Path, scans: Scans) -> list[Utterance]:
    """The lines of a `sentences/` file that are about the given scans' objects."""
    rows_of = {scan_id: {id_: row for row, id_ in enumerate(scan.ids)} for scan_id, scan in scans.items()}
    utterances = []
    for line in read_lines(path, _Sentence):
        rows = rows_of.get(line["scan_id"], {})
        targets = [rows[id_] for id_ in line["target_ids"] if id_ in rows]
        if not targets:
            continue
        phrases = tuple(
            LinkedPhrase(each["start"], each["end"], tuple(rows[id_] for id_ in each["ids"] if id_ in rows))
            for each in line.get("mentions", ())
        )
        anchors = dict.fromkeys(row for phrase in phrases if targets[0] not in phrase.rows for row in phrase.rows)
        said = Utterance(
            scans[line["scan_id"]],
            line["utterance"],
            targets[0],
            anchors=tuple(anchors),
            camera=_camera(line["camera"]) if line.get("camera") else None,
            phrases=phrases,
            others=tuple(targets[1:]),
        )
        utterances.append(said)
    return utterances


def read_cameras(path: Path, scans: Scans) -> dict[tuple[str, int], list[Pose]]:
    """Where people stood to describe each object, by scan and row."""
    cameras = defaultdict(list)
    for scan, target, row in _about(read_lines(path, _Camera), scans):
        cameras[scan.scan_id, target].append(_camera(row))
    return dict(cameras)


def read_phrases(path: Path, scans: Scans) -> dict[tuple[str, int], list[str]]:
    """What people called each object ("tall cabinet"), by scan and row."""
    return {(scan.scan_id, target): row["phrases"] for scan, target, row in _about(read_lines(path, _Phrases), scans)}


def _about(rows: Iterable[dict[str, Any]], scans: Scans) -> Iterator[tuple[LabelledScan, int, dict[str, Any]]]:
    for row in rows:
        scan = scans.get(row["scene_id"])
        if scan is not None and int(row["object_id"]) in scan.ids:
            yield scan, scan.ids.index(int(row["object_id"])), row


def _camera(camera: Mapping[str, list[float]]) -> Pose:
    (x, y, _), (to_x, to_y, _) = camera["position"], camera["lookat"]
    return Pose(x, y, math.atan2(to_y - y, to_x - x))
