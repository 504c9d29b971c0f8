"""Conditional simulation: what kriging might be missing between the sensors."""

import numpy as np

from thermafield.core.arrays import Floats
from thermafield.geostat.kriging import KrigingSystem

_SUPPORT_POINTS = 400
_BLOCK_POINTS = 256
_SEED = 20


class ErrorFields:
    """Random kriging errors, each a continuous function of place.

    They are drawn at fixed support points in `box` and interpolated. So a draw is the same field whichever points
    are asked for, and its minimum converges as the grid gets finer.
    """

    def __init__(self, system: KrigingSystem, box: Floats, draws: int) -> None:
        self._covariance, self._centre = system.covariance, system.at.mean(axis=0)
        support = box[0] + _evenly_spread(_SUPPORT_POINTS) * (box[1] - box[0])
        self._support = np.vstack([system.at, support]) - self._centre
        among = self._covariance.between(self._support, self._support)
        root = np.linalg.cholesky(among + np.diag(np.full(len(among), 1e-4 * self._covariance.sill)))
        sensors = len(system.at)
        normals = np.random.default_rng(_SEED).standard_normal((draws, len(among) + sensors))
        air, noise = normals[:, : len(among)], normals[:, len(among) :]
        self._coefficients = np.linalg.solve(root.T, air.T).T.astype(np.float32)
        self._readings = (air @ root[:sensors].T + noise * np.sqrt(system.own_variance)).astype(np.float32)

    def standardised(self, points: Floats, weights: Floats) -> Floats:
        """(draw, point) errors of the estimate with these (sensor, point) weights, scaled to unit variance."""
        targets = np.asarray(points - self._centre, np.float32, order="F")
        errors = np.empty((len(self._readings), len(points)), np.float32)
        for start in range(0, len(points), _BLOCK_POINTS):
            block = slice(start, start + _BLOCK_POINTS)
            air = self._coefficients @ self._covariance.between(self._support, targets[block])
            errors[:, block] = air - self._readings @ weights[:, block].astype(np.float32)
        errors /= np.maximum(np.sqrt(np.einsum("dp,dp->p", errors, errors) / len(errors)), 1e-12)
        return errors


def _evenly_spread(count: int) -> Floats:
    """Points in the unit cube, from Roberts' additive recurrence, stretched so that some lie on its faces."""
    root_of_x4_x_1 = 1.2207440846057596
    spread: Floats = (0.5 + np.arange(count)[:, None] * root_of_x4_x_1 ** -np.arange(1.0, 4.0)) % 1
    return np.clip(1.1 * spread - 0.05, 0, 1)
