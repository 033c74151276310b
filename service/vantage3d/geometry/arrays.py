"""Names for the array types that pass between modules, and two quick operations on short arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]


def softmax(logits: Floats) -> Floats:
    """Of one axis. For the few values of a question, SciPy's takes several times as long."""
    weights = np.exp(logits - logits.max())
    return np.asarray(weights / weights.sum())


def is_among(rows: Ints, others: Ints) -> Bools:
    """`np.isin`, which takes several times as long for a few."""
    known = set(others.tolist())
    return np.array([row in known for row in rows.tolist()], dtype=bool)
