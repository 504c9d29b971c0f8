"""Missing sensors, estimated from those that report, for frames that share a covariance but not a mean."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from thermafield.core.arrays import Bools, Floats, Ints, blocks, mean_of_known

_BATCH_ELEMENTS = 2_000_000


class GapError(NamedTuple):
    """The error of the estimates for `sensors` in `rows`, whose covariance is `factor.T @ factor`."""

    rows: Ints
    sensors: Ints
    factor: Floats


def contrast_precision(covariance: Floats) -> Floats:
    """The inverse covariance with the unknown common mean projected out: the heart of ordinary kriging."""
    inverse = np.linalg.inv(covariance)
    totals = inverse.sum(axis=0)
    precision: Floats = inverse - np.outer(totals, totals) / totals.sum()
    return (precision + precision.T) / 2


def fill_gaps(precision: Floats, values: Floats, usual: Floats | float = 0.0) -> Floats:
    """(frame, sensor) values with each NaN replaced by its kriged estimate. Frames with no reading stay NaN.

    `usual` is each sensor's known difference from the frame's level.
    """
    if not np.isnan(values).any():
        return values
    filled = values.copy()
    for block in blocks(*values.shape):
        np.copyto(filled[block], _estimates(precision, values[block] - usual) + usual, where=np.isnan(values[block]))
    return filled


def _estimates(precision: Floats, values: Floats) -> Floats:
    missing = np.isnan(values)
    level = mean_of_known(values)[:, None]
    filled = np.where(missing, 0.0, values - level)
    pull = filled @ precision
    for groups, sensors, matrices in _missing_blocks(precision, missing):
        sizes = np.fromiter(map(len, groups), int)
        alone = np.flatnonzero(sizes == 1)
        if len(alone):
            rows = np.array([groups[group] for group in alone])
            filled[rows, sensors[alone]] = -np.linalg.solve(matrices[alone], pull[rows, sensors[alone], None])[..., 0]
        for group in np.flatnonzero(sizes > 1):
            cells = np.ix_(groups[group], sensors[group])
            filled[cells] = -np.linalg.solve(matrices[group], pull[cells].T).T
    estimates: Floats = filled + level
    return estimates


def gap_errors(precision: Floats, missing: Bools) -> Iterator[GapError]:
    """One error for each distinct set of missing sensors, bar the complete frames and the empty ones."""
    for groups, sensors, matrices in _missing_blocks(precision, missing):
        yield from map(GapError, groups, sensors, np.linalg.inv(np.linalg.cholesky(matrices)))


def leave_one_out(precision: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Each reading's kriged estimate from the rest of its frame, and that estimate's kriging variance."""
    missing = np.isnan(values)
    filled = fill_gaps(precision, values)
    diagonal = np.tile(np.diag(precision), (len(values), 1))
    for error in gap_errors(precision, missing):
        diagonal[error.rows] -= np.square(error.factor @ precision[error.sensors]).sum(axis=0)
    diagonal[missing | (np.count_nonzero(~missing, axis=1) < 2)[:, None]] = np.nan
    return values - (filled - filled.mean(axis=1, keepdims=True)) @ precision / diagonal, 1 / diagonal


def distinct_rows(mask: Bools) -> tuple[Bools, list[Ints]]:
    """The distinct rows of a mask, and where each of them stands."""
    packed = np.ascontiguousarray(np.packbits(mask, axis=1))
    _, first, which = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True)
    order, ends = np.argsort(which, kind="stable"), np.cumsum(np.bincount(which)).tolist()
    return mask[first], [order[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def _missing_blocks(precision: Floats, missing: Bools) -> Iterator[tuple[list[Ints], Ints, Floats]]:
    """Batches of patterns that miss equally many sensors: their rows, those sensors, and their precision blocks."""
    if not missing.any():
        return
    patterns, rows = distinct_rows(missing)
    counts = np.count_nonzero(patterns, axis=1)
    for count in np.unique(counts[(counts > 0) & (counts < missing.shape[1])]):
        alike = np.flatnonzero(counts == count)
        for batch in np.array_split(alike, min(len(alike), 1 + len(alike) * count**2 // _BATCH_ELEMENTS)):
            sensors = np.nonzero(patterns[batch])[1].reshape(-1, count)
            yield [rows[pattern] for pattern in batch], sensors, precision[sensors[:, :, None], sensors[:, None, :]]
