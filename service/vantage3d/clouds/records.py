"""A declared number of binary or text records, read a block at a time so that a false count costs no memory."""

import io
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, BinaryIO

import numpy as np

from vantage3d.clouds.columns import Numbers
from vantage3d.clouds.limits import check_complete
from vantage3d.errors import InvalidInput

BLOCK_ROWS = 1 << 16
_HEADER_BYTES = 1 << 20


def read_header(stream: BinaryIO, last_word: str) -> list[list[str]]:
    """The words of each of a file's first lines, up to and with the line that begins with `last_word`."""
    lines, size = [], 0
    for line in stream.read(_HEADER_BYTES).splitlines(keepends=True):
        size += len(line)
        if words := line.decode("utf-8-sig", errors="replace").split():
            lines.append(words)
            if words[0] == last_word:
                stream.seek(size)
                return lines
    raise InvalidInput(f"The file's header has no `{last_word}` line: it was cut short.", code="truncated_file")


def bytes_left(stream: BinaryIO) -> int:
    here = stream.tell()
    end = stream.seek(0, io.SEEK_END)
    stream.seek(here)
    return end - here


def binary_records(stream: BinaryIO, dtype: np.dtype[Any], count: int, what: str = "points") -> Iterator[Numbers]:
    if not dtype.itemsize:
        return
    check_complete(bytes_left(stream) // dtype.itemsize, count, what)
    for start in range(0, count, BLOCK_ROWS):
        yield np.frombuffer(stream.read(min(BLOCK_ROWS, count - start) * dtype.itemsize), dtype)


def stack_fields(records: Numbers, columns: Sequence[int]) -> Numbers:
    """Some fields of structured records, side by side."""
    names = records.dtype.names or ()
    return np.stack([records[names[column]] for column in columns], axis=1)


def as_text(stream: BinaryIO) -> io.TextIOWrapper:
    """The rest of a stream as UTF-8 with any line ending. Only numbers matter, so other bytes may be lost."""
    return io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace")


def text_records(lines: Iterator[str], count: int, what: str = "points") -> Iterator[list[str]]:
    """The next `count` lines that are not blank."""
    for start in range(0, count, BLOCK_ROWS):
        wanted = min(BLOCK_ROWS, count - start)
        block = list(islice(filter(str.strip, lines), wanted))
        if len(block) < wanted:
            check_complete(start + len(block), count, what)
        yield block


def parse_columns(lines: list[str], columns: Sequence[int]) -> Numbers:
    """Some columns of lines of numbers with spaces between them."""
    return np.loadtxt(lines, usecols=columns, ndmin=2, comments=None)
