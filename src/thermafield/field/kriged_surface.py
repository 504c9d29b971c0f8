"""The fast path: every frame is one row of a matrix product with weights that all frames share.

A missing sensor needs no new solve over the points. It is estimated from the others and given its full weight,
which is exact, and the variance gains a term of low rank.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from thermafield.core.arrays import Bools, Floats, Ints
from thermafield.core.threads import product
from thermafield.field.base import Rows, Surface
from thermafield.field.sensors import same_pole
from thermafield.geostat.disturbances import Disturbances
from thermafield.geostat.gaps import GapErrors, fill_gaps, gap_errors, leave_groups_out
from thermafield.geostat.kriging import KrigingSystem
from thermafield.geostat.simulation import error_fields
from thermafield.geostat.spread import spread_of_frames

_NEAR_WEIGHT = 0.25
"""A disturbance is felt only where its sensor's kriging weight is above this, and so never with the wrong sign."""
_GAP_SEED = 21
_SIZE_SEED = 0
_FRAME_WEIGHT = 1.5
"""Against a period's own misses, the frame's roughness counts for as much as this many sensors."""
_SUN_FACTOR, _HOT_PLACES = 1.2, 1.3
"""On the errors of a maximum, and their least size as a multiple of a usual frame's.

Cold air spreads, but heat stays at single places, which few sensors happen to be in, also where those agree.
"""
_LARGEST_MISS = 3.0
"""Standard deviations beyond which a miss is that sensor's own affair, and says no more about other places."""


@dataclass(frozen=True)
class Frames:
    """Readings with their gaps filled, and how far off each frame may be."""

    values: Floats
    """(time, sensor); a frame is complete or all NaN."""
    missing: Bools
    """Which of them are estimates."""
    scale: Floats
    """For each time, the factor on the kriging standard deviation."""
    gap_scale: Floats
    """For each time, the factor on the errors of the filled values."""
    gap_errors: Callable[[Ints], Iterator[GapErrors]]
    """Those errors for some rows. The `rows` of each batch are positions among the rows asked for."""
    least_std: float = 0.0
    disturbances: Disturbances | None = None
    """The part of `values` that is not kriged, and holds only near its own sensor."""

    def apart(self, rows: Rows) -> tuple[Floats, Floats]:
        """Some rows of `values` without the disturbances, and the disturbances."""
        values = self.values[rows]
        local = self.disturbances.dense(rows, values.shape[1]) if self.disturbances else np.zeros_like(values)
        return values - local, local


def kriged_frames(system: KrigingSystem, values: Floats, scale: Floats | float = 1.0, least_std: float = 0.0) -> Frames:
    """Frames whose gaps the system itself fills, which equals kriging each from the sensors that it has."""
    missing, scales = np.isnan(values), np.broadcast_to(np.asarray(scale, float), len(values))
    filled = fill_gaps(system.precision, values)
    return Frames(filled, missing, scales, scales, lambda rows: gap_errors(system.precision, missing[rows]), least_std)


class KrigedSurface(Surface):
    def __init__(self, system: KrigingSystem, frames: Frames, points: Floats, box: Floats) -> None:
        """`box` holds the house's lowest and highest corner, between which errors are simulated."""
        self.system, self.frames, self._points, self._box = system, frames, points, box
        self.weights = system.weights(points)
        self._rows = np.arange(len(frames.values), dtype=np.int32)
        self._draws: dict[int, tuple[Floats, Floats, Floats]] = {}

    def estimate(self, rows: Rows) -> Floats:
        return self._kriged(*self.frames.apart(rows))

    def mean(self, rows: Ints) -> Floats:
        return self._kriged(*(part.mean(axis=0, dtype=float)[None] for part in self.frames.apart(rows))).ravel()

    def _kriged(self, calm: Floats, local: Floats) -> Floats:
        values, weights = calm.astype(float, copy=False), self.weights.with_ones
        # With the level apart from the anomalies, single precision is enough.
        level = values.mean(axis=1, keepdims=True)
        field = product(np.hstack([values - level, level]).astype(weights.dtype), weights)
        for sensor in np.flatnonzero(local.any(axis=0)).tolist():
            points, hit = np.flatnonzero(weights[sensor] > _NEAR_WEIGHT), np.flatnonzero(local[:, sensor])[:, None]
            field[hit, points] += local[hit, sensor] * np.interp(weights[sensor, points], (_NEAR_WEIGHT, 1), (0, 1))
        return field

    def std(self, rows: Rows) -> Floats:
        frames = self.frames
        return self._spread(self._rows[rows], frames.scale[rows], frames.gap_scale[rows], frames.least_std)

    def kriging_variance(self, rows: Rows) -> Floats:
        unscaled = np.ones(len(self._rows[rows]))
        return np.square(self._spread(self._rows[rows], unscaled, unscaled, 0.0))

    def errors(self, row: int, draws: int) -> Floats:
        return self._errors(row, np.ones((draws, 1), np.float32), self.frames.scale[row], 0.0)

    def errors_towards(self, sign: int, rows: Rows, peak: int, draws: int) -> Floats:
        """Their size comes from the sensors that passed the extreme which the other poles gave for their place.

        A sensor that stayed on the mild side is no evidence of an extreme. A few sensors pin the size down only
        loosely, so each draw has a variance of its own, from an exponential distribution: the errors are Laplace's.
        """
        frames, scale = self.frames, self.frames.scale[peak]
        if len(self.system.at) < 2 or np.isnan(scale):
            return self.errors(peak, draws)
        weights, std = self._without_own_pole
        # As (sensor, row), since NumPy is slow to reduce across short rows.
        read = np.multiply(sign, frames.values[rows].T, dtype=np.float32, order="C")
        calm = read - sign * frames.disturbances.dense(rows, len(read)).T if frames.disturbances else read
        given = np.fmin.reduce(calm - weights.T @ (calm - calm[0]), axis=1)
        misses = (np.fmin.reduce(read, axis=1) - given) / std
        misses = misses.clip(-_LARGEST_MISS * scale, _LARGEST_MISS * scale)
        # Sensors count as far as their places are in the running, so the roof does not speak for the floor.
        counts = np.exp((given.min() - given) / (std * scale))
        own_squares = 2 * np.square(misses.clip(max=0))
        for gaps in frames.gap_errors(self._rows[[peak]]):
            # An estimate misses by less than a reading there would have.
            own_squares[gaps.sensors[0]] += np.square(gaps.std[0, 0] * frames.gap_scale[peak] / std[gaps.sensors[0]])
        size = np.sqrt((counts @ own_squares + _FRAME_WEIGHT * scale**2) / (counts.sum() + _FRAME_WEIGHT))
        size = size if sign > 0 else max(_SUN_FACTOR * size, _HOT_PLACES * self._usual_scale)
        # Each place has its extreme at a moment of its own, so most pass the one that a smooth map gives them.
        errors = self._errors(peak, _laplace_sizes(draws), size, float(misses.mean()))
        # That the map passes the readings is the covariance's doing, and a draw with small errors doubts it.
        beyond = np.fmin.reduce(sign * frames.values[peak]) - sign * self.estimate(self._rows[[peak]])[0]
        passing = np.flatnonzero(beyond > 0)
        errors[:, passing] += (1 - _laplace_sizes(draws) ** 2).clip(0) * beyond[passing]
        return errors

    @cached_property
    def _usual_scale(self) -> float:
        return float(np.nanmedian(self.frames.scale))

    @cached_property
    def _without_own_pole(self) -> tuple[Floats, Floats]:
        weights, std = leave_groups_out(self.system.precision, same_pole(self.system.at))
        return weights.astype(np.float32), std

    def _errors(self, row: int, sizes: Floats, scale: float, shift: float) -> Floats:
        """`sizes` is a column of factors, one for each draw. `scale` and `shift` are in kriging standard deviations."""
        if len(sizes) not in self._draws:
            self._draws = {len(sizes): self._simulate(len(sizes))}
        air, noise, normals = self._draws[len(sizes)]
        errors: Floats = air * (float(scale) * sizes)
        errors += noise
        errors += shift * np.sqrt(self.weights.air_variance, dtype=np.float32)
        for _, [sensors], [factor] in self.frames.gap_errors(self._rows[[row]]):
            in_gap = sizes * normals[:, sensors] @ (factor * self.frames.gap_scale[row]).astype(np.float32)
            errors += in_gap @ self.weights.matrix[sensors].astype(np.float32, copy=False)
        return errors

    def _simulate(self, draws: int) -> tuple[Floats, Floats, Floats]:
        """(draw, point) errors of the air and from the readings, and (draw, sensor) normal numbers for the gaps."""
        air = error_fields(self.system, self._box, draws).standardised(self._points, self.weights.matrix)
        air = air * np.sqrt(self.weights.air_variance).astype(np.float32)
        normals, noise = np.random.default_rng(_GAP_SEED).standard_normal((2, draws, len(self.system.at)), np.float32)
        # A map that passes through the readings takes on their noise. Other maps have it in their nugget.
        noise *= self.frames.least_std if self.system.patches else 0
        return air, noise @ self.weights.matrix.astype(np.float32, copy=False), normals

    def _spread(self, rows: Ints, scale: Floats, gap_scale: Floats, least: float) -> Floats:
        scale = np.where(np.isnan(self.frames.values[rows, 0]), np.nan, scale)
        return spread_of_frames(self.weights, scale, self.frames.gap_errors(rows), gap_scale, least)


@cache
def _laplace_sizes(count: int) -> Floats:
    """A column of the roots of an exponential distribution's quantiles, in a fixed random order."""
    sizes: Floats = np.sqrt(-np.log((np.random.default_rng(_SIZE_SEED).permutation(count) + 0.5) / count))
    return sizes.astype(np.float32)[:, None]
