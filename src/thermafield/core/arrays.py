"""Names for the array types in signatures, and working through a large array in blocks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Times = NDArray[np.datetime64]


def blocks(count: int, width: int, elements: int = 500_000) -> list[slice]:
    """Slices of `count` items, each `width` wide, so that work on one needs little memory."""
    size = max(1, elements // max(width, 1))
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
