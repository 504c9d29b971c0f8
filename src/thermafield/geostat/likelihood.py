"""One covariance for all frames, by restricted maximum likelihood under weak priors.

Which direction matters differs from house to house, so the model has a range for each axis, a term that a layer
shares, a term that a pole shares, and a nugget. The priors keep a handful of sensors from inventing structure.
"""

from dataclasses import dataclass

import numpy as np

from thermafield.core.arrays import Floats
from thermafield.geostat.covariance import MATERN_DECAY, SHAPES, Covariance, Term
from thermafield.geostat.gaps import contrast_precision

_MOST_SENSORS = 250
_MOST_STEPS = 25
_SETTLED = 0.02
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
    return model.covariance(model.prior)


def fit_covariance(at: Floats, moment: Floats, frames: int) -> Covariance:
    """The most probable covariance, given the (sensor, sensor) second moment of `frames` frames' anomalies."""
    chosen = np.sort(np.random.default_rng(0).permutation(len(at))[:_MOST_SENSORS])
    # Frames repeat one pattern far more than they differ, so even thousands count as only a few.
    model = _Model(at[chosen], moment[np.ix_(chosen, chosen)], min(1 + np.log2(frames), 10.0))
    parameters, cost = model.prior, model.cost(model.prior)
    for _ in range(_MOST_STEPS):
        step = model.scoring_step(parameters)
        step /= max(1.0, np.abs(step).max() / 1.5)
        while (trial := model.cost(parameters + step)) > cost and np.abs(step).max() > 1e-3:
            step /= 2
        parameters, gain, cost = parameters + step, cost - trial, trial
        if gain < _SETTLED:
            break
    return model.covariance(parameters)


class _Model:
    """Parameters are logarithms: the nugget, then each term's sill and ranges. The overall scale is profiled out."""

    def __init__(self, at: Floats, moment: Floats, weight: float) -> None:
        self._moment, self._weight, self._contrasts = moment, weight, len(at) - 1
        self._squares = np.square(at.T[:, :, None] - at.T[:, None, :])
        extent = np.ptp(at, axis=0)
        prior, spread = [np.log(_PRIOR_NUGGET)], [_NUGGET_SPREAD]
        for term in _TERMS:
            size = extent[list(term.axes)].max()
            reach = [term.reach * (size if extent[axis] > 0.01 else _UNSEEN_RANGES[axis]) for axis in term.axes]
            prior += list(np.log([term.sill, *reach]))
            spread += [term.sill_spread] + [term.reach_spread] * len(reach)
        self.prior, self._spread = np.array(prior), np.array(spread)

    def covariance(self, parameters: Floats) -> Covariance:
        scale = max(float(np.sum(contrast_precision(self._matrix(parameters)) * self._moment)) / self._contrasts, 1e-12)
        terms = (Term(shape, sill * scale, (x, y, z)) for shape, sill, (x, y, z) in self._terms(parameters))
        return Covariance(tuple(terms), float(np.exp(parameters[0]) + _LEAST_NUGGET) * scale)

    def cost(self, parameters: Floats) -> float:
        matrix = self._matrix(parameters)
        inverse = np.linalg.inv(matrix)
        totals = inverse.sum(axis=0)
        misfit = np.sum(inverse * self._moment) - totals @ self._moment @ totals / totals.sum()
        deviance = self._contrasts * np.log(max(misfit, 1e-300)) + np.linalg.slogdet(matrix)[1] + np.log(totals.sum())
        return float(self._weight * deviance + np.sum(np.square((parameters - self.prior) / self._spread))) / 2

    def scoring_step(self, parameters: Floats) -> Floats:
        """Fisher scoring, which settles in about ten steps where a general optimiser takes forty."""
        precision = contrast_precision(self._matrix(parameters))
        products = precision @ self._derivatives(parameters)
        traces, explained = np.einsum("pii->p", products), precision @ self._moment
        flat, flipped = products.reshape(len(products), -1), products.transpose(0, 2, 1).reshape(len(products), -1)
        gradient = traces - self._contrasts * (flipped @ explained.ravel()) / max(np.trace(explained), 1e-300)
        information = flat @ flipped.T - np.outer(traces, traces) / self._contrasts
        pull = self._spread**-2
        step: Floats = -np.linalg.solve(
            self._weight / 2 * information + np.diag(pull),
            self._weight / 2 * gradient + pull * (parameters - self.prior),
        )
        return step

    def _terms(self, parameters: Floats) -> list[tuple[str, float, list[float]]]:
        terms, values = [], iter(np.exp(parameters[1:]).tolist())
        for term in _TERMS:
            terms.append(
                (term.shape, next(values), [next(values) if axis in term.axes else np.inf for axis in range(3)])
            )
        return terms

    def _matrix(self, parameters: Floats) -> Floats:
        matrix: Floats = np.eye(len(self._moment)) * (np.exp(parameters[0]) + _LEAST_NUGGET)
        for shape, sill, ranges in self._terms(parameters):
            matrix += sill * SHAPES[shape](np.sqrt(np.tensordot(np.power(ranges, -2.0), self._squares, 1)))
        return matrix

    def _derivatives(self, parameters: Floats) -> Floats:
        derivatives = [np.eye(len(self._moment)) * np.exp(parameters[0])]
        for shape, sill, ranges in self._terms(parameters):
            parts = self._squares * np.power(ranges, -2.0)[:, None, None]
            distance = np.sqrt(parts.sum(axis=0))
            correlation = SHAPES[shape](distance)
            # Minus the slope of the correlation, over the distance.
            if shape == "matern":
                decay = MATERN_DECAY * distance
                fall = correlation * MATERN_DECAY**2 * (1 + decay) / (3 + decay * (3 + decay))
            else:
                fall = correlation * 3 / np.maximum(distance, 1e-12)
            derivatives += [sill * correlation, *(sill * fall * parts[np.isfinite(ranges)])]
        return np.array(derivatives)
