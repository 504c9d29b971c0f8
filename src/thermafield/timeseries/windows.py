"""The one windowing routine: recent steps as inputs, and values at or after the last of them as targets."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from thermafield.core.arrays import Floats, Ints


def windows(series: Floats, length: int, ends: Ints | None = None) -> Floats:
    """(window, length, ...) the `length` rows of a (time, ...) series up to and including each of `ends`.

    By default every row ends a window. Steps before the record begins repeat its first row.
    """
    ends = np.arange(len(series)) if ends is None else np.asarray(ends)
    cut: Floats = series[np.maximum(ends[:, None] + np.arange(1 - length, 1), 0)]
    return cut


def ahead(series: Floats, leads: Sequence[int] | Ints, ends: Ints | None = None) -> Floats:
    """(window, lead, ...) the rows that come `leads` steps after each of `ends`, and NaN outside the record."""
    ends = np.arange(len(series)) if ends is None else np.asarray(ends)
    rows = ends[:, None] + np.asarray(leads)
    values: Floats = series[rows.clip(0, len(series) - 1)]
    values[(rows < 0) | (rows >= len(series))] = np.nan
    return values


def chronological_split(rows: Ints, shares: Sequence[float]) -> list[Ints]:
    """Consecutive parts of `rows`, with sizes in the proportions of `shares`, such as (8, 1, 1)."""
    edges = np.rint(np.cumsum([0, *shares]) / sum(shares) * len(rows)).astype(int)
    return [rows[start:stop] for start, stop in pairwise(edges)]
