"""XYZ, PTS, CSV and TXT: a point to a line, as scanners, spreadsheets and people write them."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import BinaryIO

import numpy as np

from vantage3d.clouds.cloud import Cloud
from vantage3d.clouds.columns import (
    Block,
    Numbers,
    color_columns,
    gather,
    guess_columns,
    position_columns,
    split_table,
)
from vantage3d.clouds.limits import check_complete, check_count
from vantage3d.clouds.records import as_text, bytes_left
from vantage3d.errors import InvalidInput, UnknownFormat

_BLOCK_CHARACTERS = 1 << 22
_MOST_HEADING_LINES = 200
_LONGEST_LINE = 10_000
_NUMBER = re.compile(r"[-+]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_COUNT = re.compile(r'"?(\d{1,18})"?[\s,;]*')
_NO_DATA = re.compile(r'[\s,;|"\x1a\ufeff]*(?:(?:#|//).*)?', re.DOTALL)
_UNIT = re.compile(r"\s*[(\[][^)\]]{0,20}[)\]]")


@dataclass(frozen=True)
class _Layout:
    delimiter: str | None
    """None is any run of spaces and tabs."""
    has_decimal_commas: bool
    columns: list[int]
    heading: str | None
    """The line of column names, which comes again where files were joined."""

    def parse(self, lines: list[str]) -> Numbers:
        if self.has_decimal_commas:
            if any("." in line and "," in line for line in lines):
                raise ValueError("points and commas in one line's numbers")
            lines = [line.replace(",", ".") for line in lines]
        return np.loadtxt(lines, delimiter=self.delimiter, usecols=self.columns, quotechar='"', ndmin=2, comments=None)


def read(stream: BinaryIO, max_points: int) -> Cloud:
    _check_line_count(stream, max_points)
    return gather(_blocks(stream, max_points))


def _check_line_count(stream: BinaryIO, max_points: int) -> None:
    """Refuse far too many lines before any is parsed, which is thirty times slower than counting them."""
    if bytes_left(stream) > max_points * len("0 0 0\n"):
        lines = 0
        while data := stream.read(_BLOCK_CHARACTERS):
            codes = np.frombuffer(data, np.uint8)
            is_end = (codes == ord("\n")) | (codes == ord("\r"))
            lines += int(np.count_nonzero(is_end[1:] & ~is_end[:-1]))
            check_count(lines - _MOST_HEADING_LINES, max_points, "lines")
        stream.seek(0)


def _blocks(stream: BinaryIO, max_points: int) -> Iterator[Block]:
    text = as_text(stream)
    lines = text.readlines(_BLOCK_CHARACTERS)
    layout, start = _find_layout(lines)
    counts = [int(count[1]) for line in lines[:start] if (count := _COUNT.fullmatch(line.strip()))]
    if len(counts) > 1:
        raise UnknownFormat("The file begins with two counts, as a PTX file does.")
    lines, line_number, found = lines[start:], start + 1, 0
    while lines:
        check_count(sum(counts), max_points)
        table = _parse_block(lines, layout, line_number, counts)
        found += len(table)
        check_count(found, max_points)
        yield split_table(table)
        line_number += len(lines)
        lines = text.readlines(_BLOCK_CHARACTERS)
    check_complete(found, sum(counts))


def _find_layout(lines: list[str]) -> tuple[_Layout, int]:
    """How the points are written, and the line at which they begin: after titles, comments, names and a count."""
    if any("\0" in line for line in lines[:_MOST_HEADING_LINES]):
        raise UnknownFormat("The file is not UTF-8 text. If it is UTF-16, save it as UTF-8.")
    heading = None
    for start, line in enumerate(lines[:_MOST_HEADING_LINES]):
        if len(line) > _LONGEST_LINE:
            break
        delimiter = _delimiter(line)
        cells = _cells(line, delimiter)
        if position_columns(_names(line)):
            heading = line
            continue
        names = _names(heading) if heading else []
        columns = position_columns(names) or [0, 1, 2]
        if max(columns) >= len(cells) or not all(_NUMBER.fullmatch(cells[column]) for column in columns):
            continue
        sample = [row for row in lines[start : start + 2000] if not _NO_DATA.fullmatch(row)]
        has_decimal_commas = delimiter != "," and any(
            "," in cell for row in sample for cell in _cells(row, delimiter) if _NUMBER.fullmatch(cell)
        )
        layout = _Layout(delimiter, has_decimal_commas, columns + (color_columns(names) or []), heading)
        if heading is None:
            numeric = next((at for at, cell in enumerate(cells) if not _NUMBER.fullmatch(cell)), len(cells))
            table = _parse_block(lines[start:], replace(layout, columns=list(range(numeric))), start + 1, [])
            layout = replace(layout, columns=guess_columns(table))
        return layout, start
    raise UnknownFormat("The file has no lines of x, y and z.")


def _delimiter(line: str) -> str | None:
    for mark in ";|":
        if line.count(mark) > 1:
            return mark
    if line.strip().count("\t") > 1 and " " in line.strip() and "\t\t" not in line and ",\t" not in line:
        return "\t"
    # "1,5 2,5 3,5" is three numbers with decimal commas, and "1, 5, 2" is not.
    words = _cells(line, None)
    are_numbers = sum(bool(_NUMBER.fullmatch(word)) and not word.endswith(",") for word in words) >= 3
    return "," if line.count(",") > 1 and not are_numbers else None


def _cells(line: str, delimiter: str | None) -> list[str]:
    if delimiter is None:
        return [word.strip('"') for word in line.split()]
    return [cell.strip() for cell in next(csv.reader([line[:_LONGEST_LINE]], delimiter=delimiter), [])]


def _names(line: str) -> list[str]:
    """A line's cells as column names: without a comment mark before them or units after them."""
    line = _UNIT.sub("", line.lstrip("#/ "))
    return _cells(line, _delimiter(line))


def _parse_block(lines: list[str], layout: _Layout, first_number: int, counts: list[int]) -> Numbers:
    """The table of some lines. The count line of each further scan among them is added to `counts`."""
    try:
        if not _NO_DATA.fullmatch(lines[0]):
            return layout.parse(lines)
    except ValueError:
        pass
    numbered = []
    for number, line in enumerate(lines, first_number):
        if count := _COUNT.fullmatch(line.strip()):
            counts.append(int(count[1]))
        elif not _NO_DATA.fullmatch(line) and line != layout.heading:
            numbered.append((number, line))
    return _parse_or_blame(numbered, layout) if numbered else np.empty((0, len(layout.columns)))


def _parse_or_blame(numbered: list[tuple[int, str]], layout: _Layout) -> Numbers:
    """Parse lines that should all be points, and halve them to name the first that is not."""
    try:
        return layout.parse([line for _, line in numbered])
    except ValueError:
        if len(numbered) > 1:
            half = len(numbered) // 2
            return np.concatenate([_parse_or_blame(part, layout) for part in (numbered[:half], numbered[half:])])
    number, line = numbered[0]
    raise InvalidInput(
        f"Line {number} should hold {len(layout.columns)} plain numbers, as the first point's does: {line.strip()[:80]!r}",
        code="damaged_file",
    )
