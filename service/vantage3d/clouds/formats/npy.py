"""NumPy arrays: rows of points, an image of points, or records with named fields. Nothing is unpickled."""

import math
from typing import BinaryIO

import numpy as np

from vantage3d.clouds.cloud import Cloud
from vantage3d.clouds.columns import color_columns, gather, guess_columns, position_columns, split_table
from vantage3d.clouds.limits import check_complete, check_count
from vantage3d.clouds.records import BLOCK_ROWS, bytes_left, stack_fields
from vantage3d.errors import InvalidInput

_MOST_COLUMNS = 16


def read(stream: BinaryIO, max_points: int) -> Cloud:
    major, _ = np.lib.format.read_magic(stream)
    read_header = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    position = position_columns(dtype.names or ())
    is_transposed = len(shape) == 2 and 3 <= shape[0] <= _MOST_COLUMNS < shape[1]
    width = 1 if dtype.names or not shape else shape[0 if is_transposed else -1]
    is_table = len(shape) > 1 and dtype.kind in "fiu" and 3 <= width <= _MOST_COLUMNS
    if dtype.hasobject or not (position or is_table):
        raise InvalidInput(
            f"The NPY file holds a {shape} array of {dtype.name}, not rows of [x, y, z] or [x, y, z, r, g, b].",
            code="no_points",
        )
    count = math.prod(shape) // width
    check_count(count, max_points)
    check_complete(bytes_left(stream) // (dtype.itemsize * width), count)
    stream.seek(0)
    array = np.load(stream, allow_pickle=False)
    starts = range(0, count, BLOCK_ROWS)
    if position:
        rows, color = array.reshape(-1), color_columns(dtype.names or ())
        blocks = (rows[start : start + BLOCK_ROWS] for start in starts)
        return gather(
            (stack_fields(block, position), stack_fields(block, color) if color else None) for block in blocks
        )
    rows = array.T if is_transposed else array.reshape(-1, width)
    columns = guess_columns(rows[:BLOCK_ROWS])
    return gather(split_table(rows[start : start + BLOCK_ROWS, columns]) for start in starts)
