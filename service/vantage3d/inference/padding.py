"""Arrays of unlike sizes as one batch."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from vantage3d.inference.sessions import Network

Record = TypeVar("Record")


def pad(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Stack arrays of one rank, with zeros after the end of the smaller ones."""
    shapes = [array.shape for array in arrays]
    if shapes.count(shapes[0]) == len(shapes):
        return np.array(arrays)
    stacked = np.zeros((len(arrays), *map(max, *shapes)), dtype=arrays[0].dtype)
    for index, array in enumerate(arrays):
        stacked[_corner(index, array.shape)] = array
    return stacked


@lru_cache(maxsize=4096)
def _corner(index: int, shape: tuple[int, ...]) -> tuple[int | slice, ...]:
    return index, *map(slice, shape)


def present_fields(record: object) -> dict[str, Any]:
    """The fields of a dataclass that are not `None`."""
    return {name: value for name, value in vars(record).items() if value is not None}


def stack(records: Sequence[Record]) -> Record:
    """Dataclasses of arrays as one of padded batches."""
    names = present_fields(records[0])
    return type(records[0])(**{name: pad([getattr(record, name) for record in records]) for name in names})


def run_padded(network: Network, records: Sequence[object]) -> list[dict[str, NDArray[Any]]]:
    """The outputs for each of some records, from one run. They keep their padding."""
    arrays = network(present_fields(stack(records)))
    return [dict(zip(arrays, rows, strict=True)) for rows in zip(*arrays.values(), strict=True)]
