"""LAS and LAZ, through laspy."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

import laspy
import lazrs
import numpy as np

from vantage3d.clouds.cloud import Cloud
from vantage3d.clouds.columns import Block, gather
from vantage3d.clouds.limits import check_complete, check_count
from vantage3d.clouds.records import BLOCK_ROWS, bytes_left

_RECORD_HEADER_BYTES = 54


def read(stream: BinaryIO, max_points: int) -> Cloud:
    size = bytes_left(stream)
    points_at, record_count = struct.unpack_from("<II", stream.read(104), 96)
    check_complete(size, points_at, "bytes of header")
    check_complete(points_at // _RECORD_HEADER_BYTES, record_count, "header records")
    stream.seek(0)
    with laspy.open(stream, closefd=False, laz_backend=laspy.LazBackend.Lazrs, read_evlrs=False) as reader:
        header = reader.header
        check_count(header.point_count, max_points)
        if header.are_points_compressed:
            _check_compression(stream, header, size)
        else:
            check_complete((size - points_at) // header.point_format.size, header.point_count)
        return gather(_blocks(reader))


def _check_compression(stream: BinaryIO, header: laspy.LasHeader, size: int) -> None:
    """Check the numbers by which lazrs allocates: it aborts the process where one is too large."""
    layout = lazrs.LazVlr(header.vlrs.get("LasZipVlr")[0].record_data)
    if layout.item_size() != header.point_format.size:
        raise ValueError("its compressed and plain records differ in size")
    here = stream.tell()
    stream.seek(header.offset_to_point_data)
    (table_at,) = struct.unpack("<q", stream.read(8))
    if table_at <= header.offset_to_point_data:  # A writer that could not seek leaves the place at the file's end.
        stream.seek(size - 8)
        (table_at,) = struct.unpack("<q", stream.read(8))
    if table_at > header.offset_to_point_data:
        check_complete(size, table_at + 8, "bytes")
        stream.seek(table_at)
        _, chunks = struct.unpack("<II", stream.read(8))
        if chunks > min(size, header.point_count + 1):
            raise ValueError(f"it declares {chunks:,} chunks for {header.point_count:,} points")
    stream.seek(here)


def _blocks(reader: laspy.LasReader) -> Iterator[Block]:
    has_color = "red" in reader.header.point_format.dimension_names
    found = 0
    for chunk in reader.chunk_iterator(min(BLOCK_ROWS, (1 << 24) // reader.header.point_format.size)):
        found += len(chunk)
        chunk = (
            chunk[~np.asarray(chunk.withheld, dtype=bool)] if np.any(chunk.withheld) else chunk
        )  # as good as deleted
        colors = np.stack([chunk.red, chunk.green, chunk.blue], axis=1) if has_color else None
        yield np.stack([np.asarray(chunk.x), np.asarray(chunk.y), np.asarray(chunk.z)], axis=1), colors
    check_complete(found, reader.header.point_count)
