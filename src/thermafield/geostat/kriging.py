"""The one ordinary kriging system. Its weights depend on positions alone, so they serve every frame."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from thermafield.core.arrays import Floats
from thermafield.geostat.covariance import Covariance
from thermafield.geostat.gaps import contrast_precision
from thermafield.geostat.patches import Patches

DOUBLE_PRECISION_POINTS = 4096
"""Beyond this many points the work is in single precision, which is twice as fast and good to about 0.001 °C."""

_BLOCK_ELEMENTS = 48_000
_JITTER = 1e-10
_ROUND_OFF = 1e-3


class FailedFitError(ArithmeticError):
    """The covariance gives a variance that is negative beyond round-off."""


@dataclass(frozen=True)
class Weights:
    matrix: Floats
    """(sensor, point); each column sums to one."""
    variance: Floats
    """The kriging variance at each point with all sensors reporting. It includes the nugget."""
    air_variance: Floats
    """The part of it that belongs to the air between the sensors, and not to a reading."""


def precision_for(points: Floats) -> np.dtype[np.floating[Any]]:
    return np.dtype(np.float64) if len(points) <= DOUBLE_PRECISION_POINTS else np.dtype(np.float32)


class KrigingSystem:
    def __init__(
        self, covariance: Covariance, at: Floats, noise: Floats | float = 0.0, patches: Patches | None = None
    ) -> None:
        """`noise` is each sensor's error variance beyond the nugget."""
        self.covariance = covariance
        self.at = at
        self._patches = patches
        # Coordinates may be as large as UTM's, so they are centred before any loss of precision.
        self._centre = at.mean(axis=0)
        own = covariance.nugget + noise + (patches.variance if patches else 0) + _JITTER * covariance.sill
        self.own_variance = np.broadcast_to(own, len(at))
        self.matrix = covariance.between(at - self._centre, at - self._centre) + np.diag(self.own_variance)
        self.precision = contrast_precision(self.matrix)

    def weights(self, points: Floats) -> Weights:
        precision = precision_for(points)
        sensors, targets = self.at - self._centre, np.asarray(points - self._centre, precision, order="F")
        whiten = np.linalg.inv(np.linalg.cholesky(self.matrix))
        ones = whiten.sum(axis=1)
        mean_variance = float(1 / (ones @ ones))
        whiten, ones = whiten.astype(precision), ones.astype(precision)
        matrix, variance = np.empty((len(sensors), len(points)), precision), np.empty(len(points), precision)
        unmeasured = np.zeros(len(points), precision)
        # Blocks that stay in the processor's cache are several times faster than whole rows.
        size = max(_BLOCK_ELEMENTS // len(sensors), 256)
        for start in range(0, len(points), size):
            block = slice(start, start + size)
            shared, sill = self.covariance.between(sensors, targets[block]), self.covariance.sill
            if self._patches:
                reach = self._patches.reach(sensors, targets[block])
                felt = reach * self._patches.variance[:, None].astype(precision)
                shared += felt
                sill += np.einsum("sp,sp->p", reach, felt)
                unmeasured[block] = self._patches.elsewhere * (1 - np.square(reach.sum(axis=0)))
            white = whiten @ shared
            shortfall = 1 - ones @ white
            variance[block] = sill - np.einsum("sp,sp->p", white, white) + mean_variance * shortfall**2
            white += np.outer(mean_variance * ones, shortfall)
            matrix[:, block] = whiten.T @ white
        if variance.min(initial=0) < -_ROUND_OFF * self.covariance.sill:
            raise FailedFitError("the kriging variance is negative, so this covariance model is not valid")
        return Weights(matrix, np.maximum(variance + unmeasured, 0), np.maximum(variance - self.covariance.nugget, 0))
