"""A ridge regression for each lead and hour of the day, which keeps learning and slowly forgets.

It stores sums of products and no samples, so readings that arrive after training cost only their own share.
"""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from thermafield.core.arrays import Bools, Floats, Ints
from thermafield.forecast.base import evenly
from thermafield.forecast.predictors import Predictors

MEMORY = np.timedelta64(100, "D")
"""A sample of this age has 1/e of its first weight."""

_HOURS = np.arange(24) + 0.5
_HOUR_WIDTH, _HOUR_REACH = 1.3, 2.5
_PENALTY_BY_HOURS_AHEAD = ((0.5, 1, 3, 12), (25, 45, 80, 250))
_FACTOR_PENALTY = 4
_SCHEDULE_PENALTY = 0.25
_OUTLIER = 3
"""A residual beyond so many times the usual one has the influence of one at that limit."""
_PILOT_SAMPLES = 1500
_SAMPLES_AT_ONCE = 3000
_LEFT_OUT = 1e12


@dataclass(frozen=True)
class Regression:
    penalty: Floats
    """(output, predictor)."""
    pilot: Floats
    """(output, predictor) one rough fit for all hours, whose residuals tell which samples are outliers."""
    tolerance: Floats
    """(output,) the pilot's residual beyond which a sample's weight falls."""
    steadiness: Floats
    """(output, hour) weights that keep the noisy hours from drowning the quiet ones beside them."""
    moments: Floats
    """(hour, output, predictor + 1, predictor + 1) weighted sums of products of the predictors and the target."""
    until: NDArray[np.datetime64]
    """The time of the last row whose samples are in `moments`."""

    @classmethod
    def blank(cls, predictors: Predictors) -> Self:
        """Scaled to this record, and with nothing learnt yet."""
        past = predictors.past
        rows, samples, real = pilot_samples(predictors)
        count = np.maximum(real.sum(axis=1), 1)[:, None]
        moments = (samples @ samples.transpose(0, 2, 1)).astype(float)
        squares = np.diagonal(moments, axis1=1, axis2=2) / count + 1e-3
        hours_ahead = predictors.outputs.reach * (past.step / np.timedelta64(1, "h"))
        # The extremes rest on fewer, stronger predictors than the last lead does.
        hours_ahead[len(predictors.outputs.knots) :] /= 4
        penalty = np.interp(hours_ahead, *_PENALTY_BY_HOURS_AHEAD)[:, None] * np.sqrt(squares[:, :-1] * squares[:, -1:])
        penalty[:, predictors.factor_slice] *= _FACTOR_PENALTY
        penalty[:, predictors.schedule_slice] *= _SCHEDULE_PENALTY
        pilot = solve_ridge(moments, penalty).astype(np.float32)
        sizes = _residual_sizes(samples, pilot)
        near = _closeness(past.hour[rows])
        usual = np.sqrt((sizes**2).sum(axis=1, keepdims=True) / count) + 1e-3
        by_hour = np.sqrt((sizes**2 @ near + usual**2) / (real @ near + 1))
        tolerance = _OUTLIER * sizes.sum(axis=1) / count[:, 0] + 1e-3
        blank = np.zeros((len(_HOURS), *moments.shape), np.float32)
        return cls(penalty, pilot, tolerance, (usual / by_hour) ** 0.7, blank, past.times[:1] - past.step)

    def learnt(self, predictors: Predictors, origin: int) -> Self:
        """With every sample added whose whole horizon had passed by this row."""
        past, last = predictors.past, origin - predictors.outputs.leads
        first = self._first_new_row(predictors)
        if last < first:
            return self
        now = past.times[last : last + 1]
        moments = self.moments * _fading(now - self.until).astype(np.float32)
        rows, columns = predictors.samples(first, last)
        order = np.argsort(past.hour[rows], kind="stable")
        for part in np.array_split(order, 1 + len(order) // _SAMPLES_AT_ONCE):
            samples = self._weighted(
                predictors, rows[part], columns[part], origin, _fading(now - past.times[rows[part]])
            )
            edges = np.searchsorted(past.hour[rows[part]], np.arange(len(_HOURS) + 1))
            for hour in np.flatnonzero(np.diff(edges)):
                block = samples[..., edges[hour] : edges[hour + 1]]
                moments[hour] += block @ block.transpose(0, 2, 1)
        return replace(self, moments=moments, until=now)

    def forecast(self, predictors: Predictors, origin: int, columns: Ints) -> Floats:
        """(output, column) from one origin, having also learnt from all that came between training and it.

        Predictors that are unknown at the origin are left out of the regression, so the others take their place.
        """
        past = predictors.past
        now, near = past.times[origin], _closeness(past.hour[origin])
        hours = np.flatnonzero(near)
        # Time stands still over a long gap, or the model would wake from it knowing nothing.
        kept = max(float(_fading(now - self.until[0])), 0.05) if now > self.until[0] else 1.0
        moments = np.tensordot((kept * near[hours]).astype(np.float32), self.moments[hours], 1)
        rows, sampled = predictors.samples(self._first_new_row(predictors), origin - 1)
        weights = near[past.hour[rows].astype(int)] * _fading(now - past.times[rows])
        if (close := weights > 0).any():
            samples = self._weighted(predictors, rows[close], sampled[close], origin, weights[close])
            moments += samples @ samples.transpose(0, 2, 1)
        design, guess = _everywhere(predictors, np.full(len(columns), origin), columns)
        unknown = np.isnan(design[predictors.outputs.modelled, :, 0])
        solved = solve_ridge(moments, np.where(unknown, _LEFT_OUT, self.penalty))
        coefficients = predictors.outputs.interpolation.T @ solved
        path: Floats = guess + np.einsum("lp,lps->ls", coefficients, np.where(np.isnan(design), 0, design))
        return path

    def forecasts(self, predictors: Predictors, origins: Ints, columns: Ints, hours_apart: int) -> Floats:
        """(origin, output) for many pairs of an origin and a column at once, from what has been learnt so far."""
        slots, slot = np.unique(predictors.past.hour[origins] // hours_apart, return_inverse=True)
        moments = np.tensordot(_closeness((slots + 0.5) * hours_apart).astype(np.float32), self.moments, 1)
        coefficients = (predictors.outputs.interpolation.T @ solve_ridge(moments, self.penalty)).astype(np.float32)
        design, guess = _everywhere(predictors, origins, columns)
        paths: Floats = guess.T + np.einsum("slp,lps->sl", coefficients[slot], np.where(np.isnan(design), 0, design))
        return paths

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _weighted(self, predictors: Predictors, rows: Ints, columns: Ints, origin: int, weights: Floats) -> Floats:
        """(output, predictor + 1, sample) times the root of its weight, which is 0 for outcomes after `origin`."""
        samples, real = _samples(predictors, rows, columns)
        sizes = _residual_sizes(samples, self.pilot)
        robust = self.tolerance[:, None] / np.maximum(sizes, self.tolerance[:, None])
        weights = (
            weights * predictors.sample_weight * robust * self.steadiness[:, predictors.past.hour[rows].astype(int)]
        )
        samples *= np.sqrt(weights * (real & (rows + predictors.outputs.reach[:, None] <= origin))).astype(np.float32)[
            :, None
        ]
        return samples

    def _first_new_row(self, predictors: Predictors) -> int:
        return int(np.searchsorted(predictors.past.times, self.until[0], side="right"))


def pilot_samples(predictors: Predictors) -> tuple[Ints, Floats, Bools]:
    """Rows from all over the record, their (output, predictor + 1, sample) values, and which have a real outcome."""
    rows, columns = predictors.samples(0, len(predictors.past) - 1)
    chosen = evenly(np.arange(len(rows)), _PILOT_SAMPLES)
    samples, real = _samples(predictors, rows[chosen], columns[chosen])
    return rows[chosen], samples * real[:, None], real


def solve_ridge(moments: Floats, penalty: Floats) -> Floats:
    """Coefficients from (..., predictor + 1, predictor + 1) sums of products, in which the target comes last."""
    gram = moments[..., :-1, :-1].astype(float)
    diagonal = np.arange(gram.shape[-1])
    gram[..., diagonal, diagonal] += penalty
    return np.linalg.solve(gram, moments[..., :-1, -1:].astype(float))[..., 0]


def _everywhere(predictors: Predictors, rows: Ints, columns: Ints) -> tuple[Floats, Floats]:
    """The predictors and the first guess at every lead."""
    design, guess = predictors.design(rows, columns, np.arange(1, predictors.outputs.leads + 1))
    return design[:, :-1], guess


def _samples(predictors: Predictors, rows: Ints, columns: Ints) -> tuple[Floats, Bools]:
    """(output, predictor + 1, sample) predictors and the first guess's error, 0 where unknown, and which are real."""
    samples, guess = predictors.design(rows, columns, predictors.outputs.knots)
    samples[:, -1] = target = predictors.outcomes(rows, columns) - guess
    outside = samples[:, predictors.factor_slice.start :]
    np.copyto(outside, 0, where=np.isnan(outside))
    return samples, np.isfinite(target)


def _residual_sizes(samples: Floats, coefficients: Floats) -> Floats:
    sizes: Floats = np.abs(samples[:, -1] - (coefficients[:, None] @ samples[:, :-1])[:, 0])
    return sizes


def _closeness(hour: Floats | float) -> Floats:
    """(..., 24) the weight of each hour of the day in a regression for this hour."""
    apart = np.abs((np.asarray(hour)[..., None] - _HOURS + 12) % 24 - 12)
    bell = np.exp(-0.5 * (apart / _HOUR_WIDTH) ** 2)
    return np.where(apart <= _HOUR_REACH, bell, 0.0)


def _fading(age: NDArray[np.timedelta64]) -> Floats:
    weight: Floats = np.exp(-(age / MEMORY))
    return weight
