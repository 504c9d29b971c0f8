"""Names for the array types in signatures, and helpers for large arrays with gaps."""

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


def evenly(rows: Ints, most: int) -> Ints:
    """At most `most` of the rows, evenly spread from the first to the last."""
    return rows if len(rows) <= most else rows[np.linspace(0, len(rows) - 1, most).round().astype(int)]


def mean_of_known(values: Floats, axis: int = -1) -> Floats:
    """The mean of the finite values, and NaN, with no warning, where there are none."""
    known = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        mean: Floats = np.where(known, values, 0).sum(axis) / known.sum(axis)
    return mean
