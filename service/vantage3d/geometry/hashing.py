"""Numbers that look random and depend on a row's values alone, so that a sample does not depend on the rows' order."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vantage3d.geometry.arrays import Floats, Ints

Hashes = NDArray[np.uint64]

_BLOCK_ROWS = 1 << 15
_ODD = np.uint64(0x9E3779B97F4A7C15)


def hashed(rows: NDArray[Any]) -> Hashes:
    """Of each row of `(n, k)` integers or floats."""
    bits = (rows.astype(np.float64) + 0.0).view(np.uint64) if rows.dtype.kind == "f" else rows.astype(np.uint64)
    hashes = np.full(len(rows), _ODD)
    for column in bits.T:
        hashes ^= column
        hashes ^= hashes >> np.uint64(32)
        hashes *= _ODD
        hashes ^= hashes >> np.uint64(29)
        hashes *= _ODD
    return hashes


def blocks(rows: Floats) -> Iterator[Floats]:
    """Parts that fit the processor's cache."""
    return (rows[start : start + _BLOCK_ROWS] for start in range(0, len(rows), _BLOCK_ROWS))


def lowest(hashes: Hashes, count: int) -> Ints:
    """The rows that have one of the `count` lowest distinct hashes. Depth cameras repeat one point often."""
    wanted = 2 * count
    while True:
        rows = np.flatnonzero(hashes <= min((wanted << 64) // len(hashes), (1 << 64) - 1))
        ordered = np.sort(hashes[rows])
        distinct = ordered[np.diff(ordered, prepend=~ordered[:1]) != 0]
        if len(distinct) >= count or wanted >= len(hashes):
            return np.asarray(rows[hashes[rows] <= distinct[:count][-1]])
        wanted *= 4


def uniform(hashes: Hashes) -> Floats:
    """From 0 to 1."""
    return (hashes >> np.uint64(11)) / 2.0**53
