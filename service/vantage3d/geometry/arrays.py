"""Names for the array types that pass between modules, and quick operations on short arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]


def greatest(values: Floats) -> float:
    """Of one axis. For the few values of a question, `max` takes several times as long."""
    return float(values.item(values.argmax()))


def softmax(logits: Floats) -> Floats:
    """Likewise, for SciPy's."""
    weights = np.exp(logits - greatest(logits))
    return np.asarray(weights / sum(weights.tolist()))


def trues(count: int) -> Bools:
    """Likewise, for `np.ones`."""
    return np.frombuffer(bytearray([True]) * count, bool)


def is_among(rows: Ints, others: Ints) -> Bools:
    """`np.isin`, which takes several times as long for a few."""
    known = set(others.tolist())
    return np.array([row in known for row in rows.tolist()], dtype=bool)
