"""The one ordinary kriging system. Its weights depend on positions alone, so they serve every frame."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from thermafield.core.arrays import Floats, blocks
from thermafield.core.threads import share_out
from thermafield.geostat.covariance import Covariance
from thermafield.geostat.local_effects import LocalEffects
from thermafield.geostat.matrices import inverse_root, without_mean

DOUBLE_PRECISION_POINTS = 4096
"""Beyond this many points the work is in single precision, which is twice as fast and good to about 0.001 °C."""

_BLOCK_ELEMENTS = 200_000
"""Blocks that stay in the processor's cache are several times faster than whole rows."""
_FEWEST_BLOCK_POINTS = 256
_JITTER = 1e-10
_ROUND_OFF = 1e-3


class FailedFitError(ArithmeticError):
    """The covariance gives a variance that is negative beyond round-off."""


@dataclass(frozen=True)
class Weights:
    with_ones: Floats
    """`matrix` and a row of ones, by which a frame's level can ride in the same product as its anomalies."""
    variance: Floats
    """The kriging variance at each point with all sensors reporting. It includes the nugget."""
    air_variance: Floats
    """The part of it that belongs to the air between the sensors, and not to a reading."""

    @property
    def matrix(self) -> Floats:
        """(sensor, point); each column sums to one."""
        return self.with_ones[:-1]


def float_type_for(points: Floats) -> np.dtype[np.floating[Any]]:
    return np.dtype(np.float64) if len(points) <= DOUBLE_PRECISION_POINTS else np.dtype(np.float32)


class KrigingSystem:
    def __init__(
        self, covariance: Covariance, at: Floats, noise: Floats | float = 0.0, patches: LocalEffects | None = None
    ) -> None:
        """`noise` is each sensor's error variance beyond the nugget.

        With `patches` both belong to the air around the sensor, so that the map passes through the readings.
        """
        self.covariance = covariance
        self.at = at
        self.patches = patches
        # Coordinates may be as large as UTM's, so they are centred before any loss of precision.
        self.centre = at.mean(axis=0)
        own = covariance.nugget + noise + _JITTER * covariance.sill
        self.own_variance = np.broadcast_to(own, len(at))
        self.matrix = covariance.among(at - self.centre)
        self.matrix[np.diag_indices(len(at))] += self.own_variance

    @cached_property
    def precision(self) -> Floats:
        """The `contrast_precision` of `matrix`."""
        return without_mean(self._whiten.T @ self._whiten)

    def weights(self, points: Floats) -> Weights:
        kind, count = float_type_for(points), len(points)
        sensors, targets = self.at - self.centre, np.asarray(points - self.centre, kind, order="F")
        white_ones = self._whiten.sum(axis=1)
        mean_variance = float(1 / (white_ones @ white_ones))
        whiten, white_ones = self._whiten.astype(kind, copy=False), white_ones.astype(kind)
        weights = Weights(np.empty((len(sensors) + 1, count), kind), np.empty(count, kind), np.empty(count, kind))
        weights.with_ones[-1] = 1

        def solve(block: slice) -> None:
            shared = self.covariance.between(sensors, targets[block])
            sill: Floats | float = self.covariance.sill
            if self.patches:
                near, reach = self.patches.reach(sensors, targets[block])
                own = self.own_variance[near].astype(kind)
                shared[near] += reach * own[:, None]
                sill = sill + (own - self.covariance.nugget) @ np.square(reach)
            white = whiten @ shared
            shortfall = 1 - white_ones @ white
            variance = sill - np.einsum("sp,sp->p", white, white) + mean_variance * shortfall**2
            if variance.min() < -_ROUND_OFF * self.covariance.sill:
                raise FailedFitError("the kriging variance is negative, so this covariance model is not valid")
            white += np.outer(mean_variance * white_ones, shortfall)
            np.matmul(whiten.T, white, out=weights.matrix[:, block])
            weights.variance[block] = np.maximum(variance, 0)
            weights.air_variance[block] = np.maximum(variance - (0 if self.patches else self.covariance.nugget), 0)

        share_out(solve, blocks(count, 1, max(_BLOCK_ELEMENTS // len(sensors), _FEWEST_BLOCK_POINTS)))
        return weights

    @cached_property
    def _whiten(self) -> Floats:
        return inverse_root(self.matrix)
