"""The standard deviation of many kriged frames, in pieces that stay in the processor's cache until they are written."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from thermafield.core.arrays import Floats, Ints, blocks
from thermafield.core.threads import share_out
from thermafield.geostat.gaps import GapErrors
from thermafield.geostat.kriging import Weights

_PIECE_ELEMENTS = 500_000
_FEW_POINTS = 0.03
"""Up to this share of the points, picking them out is faster than a pass over all."""


def spread_of_frames(
    weights: Weights, scale: Floats, batches: Iterator[GapErrors], gap_scale: Floats, least: float
) -> Floats:
    """(frame, point), and never below `least`. Where all frames are alike it is a read-only view of one.

    For each frame, `scale` is the factor on the kriging standard deviation and `gap_scale` that on its gap's errors.
    """
    points, first = len(weights.variance), next(batches, None)
    if first is None and len(scale) > 1 and (scale == scale[0]).all():
        one = np.maximum(float(scale[0]) * np.sqrt(weights.variance), least)
        return np.broadcast_to(one, (len(scale), points))
    spread, complete = _Spread(weights, scale, gap_scale, least), np.ones(len(scale), bool)

    def pieces(batches: Iterator[GapErrors]) -> Iterator[GapErrors]:
        for rows, sensors, factor in batches:
            complete[rows] = False
            for piece in blocks(len(rows), points * sensors.shape[1], _PIECE_ELEMENTS):
                yield GapErrors(rows[piece], sensors[piece], factor[piece])

    if first is not None:
        share_out(spread.write_with_gaps, pieces(chain([first], batches)))
    rows = np.flatnonzero(complete)
    share_out(spread.write_complete, (rows[piece] for piece in blocks(len(rows), points, _PIECE_ELEMENTS)))
    return spread.values


class _Spread:
    def __init__(self, weights: Weights, scale: Floats, gap_scale: Floats, least: float) -> None:
        kind = weights.variance.dtype
        self.values = np.empty((len(scale), len(weights.variance)), kind)
        self._weights, self._deviation, self._least = weights, np.sqrt(weights.variance), least
        self._scale, self._gap_scale = scale.astype(kind)[:, None], gap_scale.astype(kind)[:, None]
        self._too_low = np.flatnonzero(np.fmin.reduce(scale, initial=np.inf) * (self._deviation + 1e-30) < least)

    def write_complete(self, rows: Ints) -> None:
        for run in _runs(rows):
            self._raise_to_least(np.multiply(self._scale[run], self._deviation, out=self.values[run]))

    def write_with_gaps(self, gaps: GapErrors) -> None:
        scales, gap_scales = self._scale[gaps.rows], self._gap_scale[gaps.rows]
        if np.ptp(scales) == 0 and np.ptp(gap_scales) == 0:
            # So it is in plain kriging, and then the frames of one gap share all the work.
            variance = _added_variance(self._weights, gaps.sensors, gaps.factor * gap_scales.flat[0])
            variance += np.square(scales.flat[0]) * self._weights.variance
            self.values[gaps.rows] = self._raise_to_least(np.sqrt(variance, out=variance))
            return
        added = _added_variance(self._weights, gaps.sensors, gaps.factor)
        for frames in blocks(gaps.rows.shape[1], 2 * added.size, _PIECE_ELEMENTS):
            rows = gaps.rows[:, frames]
            variance = np.square(scales[:, frames]) * self._weights.variance
            variance += np.square(gap_scales[:, frames]) * added
            self.values[rows] = self._raise_to_least(np.sqrt(variance, out=variance))

    def _raise_to_least(self, values: Floats) -> Floats:
        """In place."""
        if len(self._too_low) > _FEW_POINTS * len(self._deviation):
            return values.clip(self._least, np.inf, out=values)
        values[..., self._too_low] = np.maximum(values[..., self._too_low], self._least)
        return values


def _added_variance(weights: Weights, sensors: Ints, factor: Floats) -> Floats:
    """(gap, 1, point) what the errors of the filled values add, through their weights."""
    # The next piece reuses one allocation, where several would go back to the system and be fetched again.
    of_missing, errors = np.empty((2, *sensors.shape, len(weights.variance)), weights.variance.dtype)
    weights.matrix.take(sensors, axis=0, out=of_missing, mode="clip")  # The default mode would copy twice.
    # NumPy has no fast path for a matrix product of width one.
    multiply = np.multiply if sensors.shape[1] == 1 else np.matmul
    multiply(factor.astype(errors.dtype), of_missing, out=errors)
    added: Floats = np.einsum("gsp,gsp->gp", errors, errors, out=of_missing[:, 0])
    return added[:, None]


def _runs(rows: Ints) -> list[slice]:
    """Rising row numbers as slices."""
    return [slice(run[0], run[-1] + 1) for run in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)]
