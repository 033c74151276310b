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
_FAILED_FORMULA = r"#(?:[A-Z/0]{3,12}[!?]|N/[AVDB]|NV|#+(?=\"?[\t,;|][-\"\d]))"
"""What a spreadsheet writes for a cell that has no value, or is too narrow for it. It begins as a comment does."""
_NO_DATA = re.compile(rf'[\s,;|"\x1a\ufeff]*(?:(?!{_FAILED_FORMULA}"?[\s,;|]+[-+"#\d.])(?:#|//).*)?', re.DOTALL)
_SPOILED_NUMBER = re.compile(rf"{_FAILED_FORMULA}|#+|\W*\w?[.,]?\d.*")
_QUOTED_DECIMAL = re.compile(r'"([-+]?\d*),(\d[-+\deE]*)"')
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_UNIT = re.compile(r"\s*[(\[][^)\]]{0,20}[)\]]")


@dataclass(frozen=True)
class _Layout:
    delimiter: str | None
    """None is any run of spaces and tabs."""
    has_decimal_commas: bool
    columns: list[int]
    width: int
    """How many cells a line has."""
    heading: str | None
    """The line of column names, which comes again where files were joined."""

    def parse(self, lines: list[str]) -> Numbers:
        if self.delimiter == ",":
            long_lines = (line for line in lines if line.count(",") >= self.width)
            if any(any(_cells(line, ",")[self.width :]) for line in long_lines):
                raise ValueError("more cells than columns, as bare decimal commas would give")
        if self.has_decimal_commas:
            lines = [self._with_decimal_points(line) for line in lines]
        return np.loadtxt(lines, delimiter=self.delimiter, usecols=self.columns, quotechar='"', ndmin=2, comments=None)

    def is_missing_point(self, line: str) -> bool:
        """Whether the position's cells are all empty, which is how a spreadsheet writes NaN."""
        cells = _cells(line, self.delimiter)
        return len(cells) >= self.width and not any(cells[column] for column in self.columns[:3])

    def _with_decimal_points(self, line: str) -> str:
        return _QUOTED_DECIMAL.sub(r"\1.\2", line) if self.delimiter == "," else line.replace(",", ".")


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
        if position_columns(_names(line)):
            heading = line
            continue
        delimiter = _delimiter(line)
        cells, names = _cells(line, delimiter), _names(heading) if heading else []
        is_number = [bool(_NUMBER.fullmatch(cell)) for cell in cells]
        if len(cells) < 3 or _NO_DATA.fullmatch(line) or sum(is_number) < 2:
            continue
        if not (heading or is_number[0] or (all(is_number[1:]) and _SPOILED_NUMBER.fullmatch(cells[0]))):
            continue
        has_decimal_commas = _has_decimal_commas(lines[start : start + 2000], delimiter, start + 1)
        leading_numbers = list(range(max(3, [*is_number, False].index(False))))
        columns = (position_columns(names) or leading_numbers) + (color_columns(names) or [])
        layout = _Layout(delimiter, has_decimal_commas, columns, len(names or cells), heading)
        if heading is None:
            layout = replace(layout, columns=guess_columns(_parse_block(lines[start:], layout, start + 1, [])))
        return layout, start
    if heading is not None and len(lines) <= _MOST_HEADING_LINES:
        raise InvalidInput("The file names its columns, but has no line of numbers.", code="no_points")
    raise UnknownFormat("The file has no lines of x, y and z.")


def _has_decimal_commas(lines: list[str], delimiter: str | None, first_number: int) -> bool:
    rows = (_cells(line, delimiter) for line in lines if not _NO_DATA.fullmatch(line))
    numbers = [cell for row in rows for cell in row if _NUMBER.fullmatch(cell)]
    with_commas = [number for number in numbers if "," in number]
    if with_commas and all(map(_MAY_BE_THOUSANDS.fullmatch, with_commas)) and delimiter != ";":
        raise InvalidInput(
            f"From line {first_number} on, the comma in numbers such as {with_commas[0]} may mark decimals or "
            "thousands. Save the file with decimal points and no thousands separators.",
            code="damaged_file",
        )
    return bool(with_commas)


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
        if _NO_DATA.fullmatch(line) or line.lstrip("\ufeff") == layout.heading:
            continue
        if line.strip().isdecimal():
            counts.append(int(line))
        elif not (layout.delimiter and layout.is_missing_point(line)):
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
        f"Line {number} is not a point of {layout.width} cells with plain numbers in them: {line.strip()[:80]!r}",
        code="damaged_file",
    )
