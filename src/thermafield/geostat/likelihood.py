"""One covariance for all frames, by restricted maximum likelihood under weak priors.

Which direction matters differs from house to house, so the model has a range for each axis, a term that a layer
shares, a term that a pole shares, and a nugget. The priors keep a handful of sensors from inventing structure.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from thermafield.core.arrays import Floats
from thermafield.geostat.covariance import MATERN_DECAY, SHAPES, Covariance, Term, squared_offsets
from thermafield.geostat.matrices import inverse_root, without_mean

_MOST_SENSORS = 250
_MOST_STEPS = 25
_MOST_WEIGHT = 10.0
_LONGEST_STEP, _SHORTEST_STEP = 1.5, 1e-3
_SETTLED = 0.02
"""A gain in log probability below which the fit ends."""
_LEAST_NUGGET = 1e-4
_PRIOR_NUGGET = 0.15
_NUGGET_SPREAD = 1.5
_UNSEEN_RANGES = (10.0, 10.0, 3.0)
"""Metres expected along an axis on which the sensors do not differ."""


@dataclass(frozen=True)
class _Prior:
    shape: str
    sill: float
    axes: tuple[int, ...]
    reach: float
    """Its expected range, as a share of the layout's size."""
    sill_spread: float = 1.5
    reach_spread: float = 1.0
    """Standard deviations of the logarithms."""


_TERMS = (
    _Prior("matern", 1.0, (0, 1, 2), 1.5, reach_spread=1.5),
    _Prior("matern", 0.2, (2,), 1.0),
    _Prior("exponential", 0.07, (0, 1), 0.6, sill_spread=1.0, reach_spread=0.3),
)


def prior_covariance(at: Floats, moment: Floats) -> Covariance:
    """What is expected of a layout before any fit, scaled to a (sensor, sensor) second moment."""
    model = _Model(at, moment, 1.0)
    return model.covariance(model.trial(model.prior))


def fit_covariance(at: Floats, moment: Floats, frames: int) -> Covariance:
    """The most probable covariance, given the (sensor, sensor) second moment of `frames` frames' anomalies."""
    chosen = np.sort(np.random.default_rng(0).permutation(len(at))[:_MOST_SENSORS])
    # Frames repeat one pattern far more than they differ, so even thousands count as only a few.
    model = _Model(at[chosen], moment[np.ix_(chosen, chosen)], min(1 + np.log2(frames), _MOST_WEIGHT))
    best = model.trial(model.prior)
    for _ in range(_MOST_STEPS):
        step = model.scoring_step(best)
        step /= max(1.0, np.abs(step).max() / _LONGEST_STEP)
        while (trial := model.trial(best.parameters + step)).cost > best.cost and np.abs(step).max() > _SHORTEST_STEP:
            step /= 2
        gain, best = best.cost - trial.cost, trial
        if gain < _SETTLED:
            break
    return model.covariance(best)


class _Trial(NamedTuple):
    parameters: Floats
    precision: Floats
    misfit: float
    """The mean squared length of a frame, in the measure of `precision`."""
    cost: float
    """Minus the log probability."""


class _Model:
    """Parameters are logarithms: the nugget, then each term's sill and ranges. The overall scale is profiled out."""

    def __init__(self, at: Floats, moment: Floats, weight: float) -> None:
        self._moment, self._weight, self._contrasts = moment, weight, len(at) - 1
        self._squares = np.array(squared_offsets(at, at))
        extent = np.ptp(at, axis=0)
        prior, spread = [np.log(_PRIOR_NUGGET)], [_NUGGET_SPREAD]
        for term in _TERMS:
            size = extent[list(term.axes)].max()
            reach = [term.reach * (size if extent[axis] > 0.01 else _UNSEEN_RANGES[axis]) for axis in term.axes]
            prior += list(np.log([term.sill, *reach]))
            spread += [term.sill_spread] + [term.reach_spread] * len(reach)
        self.prior, self._spread = np.array(prior), np.array(spread)

    def covariance(self, trial: _Trial) -> Covariance:
        scale = max(trial.misfit / self._contrasts, 1e-12)
        terms = (Term(shape, sill * scale, (x, y, z)) for shape, sill, (x, y, z) in self._terms(trial.parameters))
        return Covariance(tuple(terms), float(np.exp(trial.parameters[0]) + _LEAST_NUGGET) * scale)

    def trial(self, parameters: Floats) -> _Trial:
        root = inverse_root(self._matrix(parameters))
        inverse = root.T @ root
        precision = without_mean(inverse)
        misfit = max(float(np.vdot(precision, self._moment)), 1e-300)
        deviance = self._contrasts * np.log(misfit) - 2 * np.log(np.diag(root)).sum() + np.log(inverse.sum())
        from_prior = np.square((parameters - self.prior) / self._spread).sum()
        return _Trial(parameters, precision, misfit, float(self._weight * deviance + from_prior) / 2)

    def scoring_step(self, trial: _Trial) -> Floats:
        """Fisher scoring, which settles in about ten steps where a general optimiser takes forty."""
        parameters, precision = trial.parameters, trial.precision
        products = precision @ self._derivatives(parameters)
        traces, explained = np.einsum("pii->p", products), precision @ self._moment
        flat, flipped = products.reshape(len(products), -1), products.mT.reshape(len(products), -1)
        gradient = traces - self._contrasts * (flipped @ explained.ravel()) / trial.misfit
        information = flat @ flipped.T - np.outer(traces, traces) / self._contrasts
        pull = self._spread**-2
        step: Floats = -np.linalg.solve(
            self._weight / 2 * information + np.diag(pull),
            self._weight / 2 * gradient + pull * (parameters - self.prior),
        )
        return step

    def _terms(self, parameters: Floats) -> list[tuple[str, float, list[float]]]:
        """Each term's shape, sill and three ranges."""
        terms, values = [], iter(np.exp(parameters[1:]).tolist())
        for term in _TERMS:
            sill = next(values)
            terms.append((term.shape, sill, [next(values) if axis in term.axes else np.inf for axis in range(3)]))
        return terms

    def _matrix(self, parameters: Floats) -> Floats:
        matrix: Floats = np.eye(len(self._moment)) * (np.exp(parameters[0]) + _LEAST_NUGGET)
        for shape, sill, ranges in self._terms(parameters):
            matrix += sill * SHAPES[shape](np.sqrt(np.tensordot(np.power(ranges, -2.0), self._squares, 1)))
        return matrix

    def _derivatives(self, parameters: Floats) -> Floats:
        derivatives = [np.eye(len(self._moment)) * np.exp(parameters[0])]
        for shape, sill, ranges in self._terms(parameters):
            parts = [self._squares[axis] * reach**-2 for axis, reach in enumerate(ranges) if reach < np.inf]
            distance = np.sqrt(sum(parts))
            correlation = SHAPES[shape](distance)
            # Minus the slope of the correlation, over the distance.
            if shape == "matern":
                decay = MATERN_DECAY * distance
                fall = correlation * MATERN_DECAY**2 * (1 + decay) / (3 + decay * (3 + decay))
            else:
                fall = correlation * 3 / np.maximum(distance, 1e-12)
            fall *= sill
            derivatives += [sill * correlation, *(fall * part for part in parts)]
        return np.array(derivatives)
