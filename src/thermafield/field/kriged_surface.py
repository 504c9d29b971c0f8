"""The fast path: every frame is one row of a matrix product with weights that all frames share.

A missing sensor needs no new solve over the points. It is estimated from the others and given its full weight,
which is exact, and the variance gains a term of low rank.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

import numpy as np

from thermafield.core.arrays import Floats, Ints
from thermafield.field.base import Rows, Surface
from thermafield.geostat.gaps import GapError, fill_gaps, gap_errors
from thermafield.geostat.kriging import KrigingSystem
from thermafield.geostat.simulation import ErrorFields

_CACHED_ELEMENTS = 150_000
_GAP_SEED = 21


@dataclass(frozen=True)
class Frames:
    """Readings with their gaps filled, and how far off each frame may be."""

    values: Floats
    """(time, sensor); a frame is complete or all NaN."""
    scale: Floats
    """For each time, the factor on the kriging standard deviation."""
    gap_scale: Floats
    """For each time, the factor on the errors of the filled values."""
    gap_errors: Callable[[Ints], Iterator[GapError]]
    """Those errors for some rows; the rows in each count from the first one asked for."""
    least_std: float = 0.0


def kriged_frames(system: KrigingSystem, values: Floats, scale: Floats | float = 1.0, least_std: float = 0.0) -> Frames:
    """Frames whose gaps the system itself fills, which equals kriging each from the sensors that it has."""
    missing, scales = np.isnan(values), np.broadcast_to(np.asarray(scale, float), len(values))
    filled = fill_gaps(system.precision, values)
    return Frames(filled, scales, scales, lambda rows: gap_errors(system.precision, missing[rows]), least_std)


class KrigedSurface(Surface):
    def __init__(self, system: KrigingSystem, frames: Frames, points: Floats, box: Floats) -> None:
        """`box` holds the house's lowest and highest corner, between which errors are simulated."""
        self._system, self._frames, self._points, self._box = system, frames, points, box
        self._weights = system.weights(points)
        self._precision = self._weights.matrix.dtype
        self._rows = np.arange(len(frames.values))
        self._draws: dict[int, tuple[Floats, Floats]] = {}

    def estimate(self, rows: Rows) -> Floats:
        values = self._frames.values[rows].astype(float, copy=False)
        level = values.mean(axis=1, keepdims=True)
        estimate: Floats = np.hstack([values - level, level]).astype(self._precision) @ self._weights_and_ones
        return estimate

    def std(self, rows: Rows) -> Floats:
        frames, chosen = self._frames, self._rows[rows]
        return self._spread(chosen, frames.scale[chosen], frames.gap_scale[chosen], frames.least_std)

    def kriging_variance(self, rows: Rows) -> Floats:
        chosen = self._rows[rows]
        return np.square(self._spread(chosen, np.ones(len(chosen)), np.ones(len(chosen)), 0.0))

    def errors(self, row: int, draws: int) -> Floats:
        if draws not in self._draws:
            self._draws = {draws: self._simulate(draws)}
        air, normals = self._draws[draws]
        errors = air * np.float32(self._frames.scale[row])
        for gap in self._frames.gap_errors(self._rows[[row]]):
            at_gaps = normals[:, gap.sensors] @ gap.factor * self._frames.gap_scale[row]
            errors += at_gaps.astype(self._precision) @ self._weights.matrix[gap.sensors]
        return errors

    @cached_property
    def _weights_and_ones(self) -> Floats:
        # The frame's level rides in the product, which keeps single precision accurate and saves a pass.
        return np.vstack([self._weights.matrix, np.ones(len(self._points), self._precision)])

    def _simulate(self, draws: int) -> tuple[Floats, Floats]:
        air = ErrorFields(self._system, self._box, draws).standardised(self._points, self._weights.matrix)
        air *= np.sqrt(self._weights.air_variance).astype(np.float32)
        return air, np.random.default_rng(_GAP_SEED).standard_normal((draws, len(self._system.at)))

    def _spread(self, rows: Ints, scale: Floats, gap_scale: Floats, least: float) -> Floats:
        variance, shape = self._weights.variance, (len(rows), len(self._points))
        scale = np.where(np.isnan(self._frames.values[rows, 0]), np.nan, scale).astype(self._precision)[:, None]
        gap_scale, gaps = gap_scale.astype(self._precision)[:, None], self._frames.gap_errors(rows)
        deviation, first_gap = np.sqrt(variance), list(islice(gaps, 1))
        if not first_gap and len(rows) > 1 and (scale == scale[0]).all():
            return np.broadcast_to(np.maximum(scale[0] * deviation, least), shape)

        spread, complete = np.empty(shape, self._precision), np.ones(len(rows), bool)
        for gap in chain(first_gap, gaps):
            complete[gap.rows] = False
            through_gaps = np.dot(gap.factor.astype(self._precision), self._weights.matrix[gap.sensors])
            added = np.einsum("sp,sp->p", through_gaps, through_gaps)
            for run in _runs(gap.rows, shape[1]):
                total = np.multiply(np.square(scale[run]), variance, out=spread[run])
                total += np.square(gap_scale[run]) * added
                np.sqrt(total, out=total)
        for run in _runs(np.flatnonzero(complete), shape[1]):
            np.multiply(scale[run], deviation, out=spread[run])
        # Only the few points beside a sensor can fall below its noise.
        beside = np.flatnonzero(deviation * np.fmin.reduce(scale, axis=None, initial=np.inf) < least)
        if len(beside) > shape[1] / 20:
            return np.maximum(spread, least, out=spread)
        spread[:, beside] = np.maximum(spread[:, beside], least)
        return spread


def _runs(rows: Ints, width: int) -> list[slice]:
    """Rising row numbers as slices, none too long for the processor's cache."""
    if len(rows) < 2:
        return [slice(row, row + 1) for row in rows.tolist()]
    longest = max(1, _CACHED_ELEMENTS // max(width, 1))
    starts = np.flatnonzero((np.diff(rows, prepend=-2) > 1) | (rows % longest == 0))
    firsts, lengths = rows[starts].tolist(), np.diff(starts, append=len(rows)).tolist()
    return [slice(first, first + length) for first, length in zip(firsts, lengths, strict=True)]
