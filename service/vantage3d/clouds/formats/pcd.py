"""PCD, in its three encodings.

pypcd4 reads the header. numpy reads the points, since pypcd4 rounds text to float32 and does not notice a cut file.
"""

import struct
from collections.abc import Iterator
from itertools import compress
from typing import Any, BinaryIO

import lzf
import numpy as np
from pydantic import ValidationError
from pypcd4.pypcd4 import Encoding, MetaData

from vantage3d.clouds import records
from vantage3d.clouds.cloud import Cloud
from vantage3d.clouds.columns import Block, Numbers, color_columns, gather, position_columns
from vantage3d.clouds.limits import check_complete, check_count
from vantage3d.errors import InvalidInput

_MOST_VALUES = 4096
_BEST_LZF_RATIO = 89


def read(stream: BinaryIO, max_points: int) -> Cloud:
    header = _parse_header(records.read_header(stream, "DATA"))
    check_count(header.points, max_points)
    dtype = header.build_dtype()
    names = [name.lower() for name in dtype.names or ()]
    position = position_columns(names)
    if position is None:
        raise InvalidInput("The PCD file lacks an x, y or z field.", code="no_points")
    color = color_columns(names) or [names.index(name) for name in ("rgb", "rgba") if name in names][:1]
    if header.data == Encoding.ASCII:
        blocks = records.text_records(records.as_text(stream), header.points)
        tables = (records.parse_columns(lines, position + color) for lines in blocks)
        return gather(_block(table[:, :3], table[:, 3:]) for table in tables)
    if header.data == Encoding.BINARY:
        rows = records.binary_records(stream, dtype, header.points)
    else:
        rows = _decompress(stream, header, dtype)
    return gather(
        _block(records.stack_fields(block, position), records.stack_fields(block, color) if color else None)
        for block in rows
    )


def _parse_header(lines: list[list[str]]) -> MetaData:
    """Fill in what versions before 0.7 leave out."""
    entries = {words[0].upper(): words[1:] for words in lines if not words[0].startswith("#")}
    entries.pop("VERSION", None)
    if missing := [key for key in ("FIELDS", "SIZE", "TYPE") if key not in entries]:
        raise ValueError(f"its header has no {missing[0]} line")
    entries.setdefault("COUNT", ["1"] * len(entries["FIELDS"]))
    entries.setdefault("WIDTH", entries.get("POINTS", ["0"]))
    entries.setdefault("POINTS", [str(int(entries["WIDTH"][0]) * int(entries.get("HEIGHT", ["1"])[0]))])
    is_there = [int(count) != 0 for count in entries["COUNT"]]  # padding may have no bytes
    for key in "FIELDS", "SIZE", "TYPE", "COUNT":
        if len(entries[key]) != len(is_there):
            raise ValueError(f"its header's {key} and COUNT lines differ in length")
        entries[key] = list(compress(entries[key], is_there))
    try:
        header = MetaData.parse_header([" ".join([key, *words]) for key, words in entries.items()])
    except ValidationError as error:
        raise ValueError(f"its header's {str(error.errors()[0]['loc'][0]).upper()} line is not valid") from None
    if sum(header.count) > _MOST_VALUES:
        raise ValueError(f"its header gives each point {sum(header.count):,} values")
    return header


def _decompress(stream: BinaryIO, header: MetaData, dtype: np.dtype[Any]) -> Iterator[Numbers]:
    """The compressed data hold all of one field, then all of the next."""
    if not header.points:
        return
    packed_size, size = struct.unpack("<II", stream.read(8))
    check_complete(records.bytes_left(stream), packed_size, "compressed bytes")
    check_complete(min(size, packed_size * _BEST_LZF_RATIO) // dtype.itemsize, header.points)
    data = lzf.decompress(stream.read(packed_size), header.points * dtype.itemsize)
    if data is None or len(data) != size:
        raise ValueError("its compressed data do not have the size that it declares")
    widths = [size * count for size, count in zip(header.size, header.count, strict=True)]
    starts = np.cumsum([0, *widths[:-1]]) * header.points
    fields = [
        np.frombuffer(data, np.uint8, width * header.points, start).reshape(-1, width)
        for width, start in zip(widths, starts.tolist(), strict=True)
    ]
    for start in range(0, header.points, records.BLOCK_ROWS):
        yield np.hstack([field[start : start + records.BLOCK_ROWS] for field in fields]).view(dtype)[:, 0]


def _block(points: Numbers, color: Numbers | None) -> Block:
    """Unpack a colour that is one number: 0xAARRGGBB, as an integer or as the bits of a float32."""
    if color is None or color.shape[1] == 0:
        return points, None
    if color.shape[1] == 3:
        return points, color
    packed = color[:, 0]
    if packed.dtype == np.float64:
        is_integer = (packed == np.rint(packed)) & (np.abs(packed) < 2**32)
        packed = np.where(is_integer, packed.astype(np.int64), packed.astype(np.float32).view(np.uint32))
    elif packed.dtype == np.float32:
        packed = packed.view(np.uint32)
    return points, packed.astype("<u4").view(np.uint8).reshape(-1, 4)[:, 2::-1]
