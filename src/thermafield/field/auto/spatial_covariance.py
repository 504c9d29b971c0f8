"""One covariance by distance for all frames, by penalised cross-validation.

Which direction matters differs from house to house, so it has a range for each axis, a term that a layer shares, a
term that a pole shares, and a nugget. Log-normal priors keep a handful of sensors from inventing structure. No house
has exactly such a covariance, and then leave-one-out error is a safer guide to the weights than likelihood (REML) is.
"""

from typing import NamedTuple

import numpy as np

from thermafield.core.arrays import Floats
from thermafield.field.auto.settings import AutoSettings
from thermafield.geostat.covariance import MATERN_DECAY, SHAPES, Covariance, Term, squared_offsets
from thermafield.geostat.matrices import contrast_precision

_MOST_SENSORS = 250
_MOST_STEPS = 25
_LONGEST_STEP, _SHORTEST_STEP = 1.5, 1e-3
_SETTLED = 0.02
"""A fall in cost below which the fit ends."""
_LEAST_NUGGET = 1e-4
_UNSEEN_EXTENT = (6.0, 6.0, 3.0)
"""Metres taken for the layout's size along an axis on which the sensors do not differ."""
_TERMS = (("matern", (0, 1, 2)), ("matern", (2,)), ("exponential", (0, 1)))
"""The shape and the axes of the main term, the layer term and the pole term."""


def prior_covariance(at: Floats, settings: AutoSettings) -> Covariance:
    """What is expected of (sensor, 3) positions before any fit, in arbitrary units."""
    return _covariance(_prior(at, settings), 1.0)


def fit_covariance(at: Floats, moment: Floats, settings: AutoSettings) -> Covariance:
    """The covariance of least cost, given the (sensor, sensor) second moment of the frames' anomalies."""
    chosen = np.sort(np.random.default_rng(0).permutation(len(at))[:_MOST_SENSORS])
    objective = CovarianceObjective(at[chosen], moment[np.ix_(chosen, chosen)], settings)
    best = objective(objective.prior)
    for _ in range(_MOST_STEPS):
        step = -np.linalg.solve(best.curvature, best.gradient)
        step /= max(1.0, np.abs(step).max() / _LONGEST_STEP)
        while (trial := objective(best.logs + step)).cost > best.cost and np.abs(step).max() > _SHORTEST_STEP:
            step /= 2
        gain, best = best.cost - trial.cost, trial
        if gain < _SETTLED:
            break
    return best.covariance


class Trial(NamedTuple):
    logs: Floats
    """The logarithms of the nugget, and then of each term's sill and ranges. The overall size is profiled out."""
    covariance: Covariance
    cost: float
    gradient: Floats
    curvature: Floats
    """By Gauss-Newton."""


class CovarianceObjective:
    def __init__(self, at: Floats, moment: Floats, settings: AutoSettings) -> None:
        self._moment, self._weight = moment + 1e-12 * np.eye(len(at)), settings.cross_validation_weight * len(at)
        self._squares, self.prior = np.array(squared_offsets(at, at)), _prior(at, settings)
        # The main term's sill is held at one, and the pole term is nearly isotropic.
        covariance = np.diag([1, 1e-6, 1, 1, 1, 1.3, 0.6, 1.3, 0.01, 0.01])
        # The ranges of a term tend to be long or short together.
        covariance[2:5, 2:5] += 0.65
        covariance[8:, 8:] += 0.15
        self._prior_precision = np.linalg.inv(covariance)

    def __call__(self, logs: Floats) -> Trial:
        unit, count = _covariance(logs, 1.0), len(self._moment)
        matrix, derivatives = np.eye(count) * unit.nugget, [np.eye(count) * np.exp(logs[0])]
        for term, (_, axes) in zip(unit.terms, _TERMS, strict=True):
            parts = [self._squares[axis] * term.ranges[axis] ** -2 for axis in axes]
            distance = np.sqrt(sum(parts))
            matrix += (shared := term.sill * SHAPES[term.shape](distance))
            # Minus the term's slope, over the term and the distance.
            rate = MATERN_DECAY**2 / (1 + MATERN_DECAY * distance) if term.shape == "matern" else 3 / (distance + 1e-12)
            derivatives += [shared, *(rate * shared * part for part in parts)]
        precision, pull = contrast_precision(matrix), self._prior_precision @ (logs - self.prior)
        left_out = precision / np.diag(precision)[:, None]
        errors = left_out @ self._moment
        squares, size = np.vdot(errors, left_out), float(np.vdot(precision, self._moment)) / (count - 1)
        cost = float(self._weight * np.log(squares) + (logs - self.prior) @ pull) / 2

        # Single precision is twice as fast, and enough for a direction. The cost then judges the step.
        single, moment = precision.astype(np.float32), (self._moment / squares).astype(np.float32)
        falls, diagonal = single @ np.array(derivatives, np.float32) @ single, np.diag(single)[:, None]
        changes = (np.einsum("pii->pi", falls)[..., None] * (single / diagonal) - falls) / diagonal
        flat = self._weight * changes.reshape(len(changes), -1)
        curvature = (changes @ moment).reshape(flat.shape) @ flat.T + self._prior_precision
        return Trial(logs, _covariance(logs, size), cost, flat @ errors.ravel() / squares + pull, curvature)


def _prior(at: Floats, settings: AutoSettings) -> Floats:
    extent = np.ptp(at, axis=0)
    whole, plan, height = (
        np.where(extent > 0.01, size, _UNSEEN_EXTENT) for size in (extent.max(), max(*extent[:2], 1), extent[2])
    )
    main, layer, pole = settings.main_range * whole, settings.layer_range * height[2], settings.pole_range * plan[:2]
    return np.log([settings.nugget, 1, *main, settings.layer_sill, layer, settings.pole_sill, *pole])


def _covariance(logs: Floats, size: float) -> Covariance:
    values = iter(np.exp(logs).tolist())
    nugget, terms = next(values) + _LEAST_NUGGET, []
    for shape, axes in _TERMS:
        sill, (x, y, z) = next(values), [next(values) if axis in axes else np.inf for axis in range(3)]
        terms.append(Term(shape, sill * size, (x, y, z)))
    return Covariance(tuple(terms), nugget * size)
