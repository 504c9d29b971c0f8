"""What the baselines share: the estimate is a weighted mean of the sensors that report."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property

import numpy as np

from thermafield.core.arrays import Floats
from thermafield.core.threads import product
from thermafield.field.base import Reconstructor, Rows, Surface
from thermafield.field.kriging import Kriging
from thermafield.field.sensors import placed_sensors, require_usable
from thermafield.geostat.conformal import conformal_scale, sample_rows
from thermafield.geostat.kriging import float_type_for
from thermafield.quality.prepared import Prepared

_CALIBRATION_FRAMES = 500


class WeightedMean(Reconstructor):
    """Its `std` is one number, from leaving out each sensor in turn."""

    @abstractmethod
    def _affinity(self, at: Floats, points: Floats) -> Floats:
        """(sensor, point) positive weights, which need not sum to one."""

    def _fit(self, readings: Prepared) -> None:
        sensors = placed_sensors(readings)
        require_usable(sensors.values)
        self._std = left_out_std(sensors.values, self._affinity(sensors.at, sensors.at), sensors.noise)

    def _surface(self, readings: Prepared, points: Floats) -> Surface:
        sensors = placed_sensors(readings)
        affinity = self._affinity(sensors.at, points).astype(float_type_for(points))
        return _MeanSurface(
            sensors.values, affinity, self._std, lambda: Kriging().fit(readings).surface(readings, points)
        )


def weighted_mean(values: Floats, affinity: Floats) -> Floats:
    known = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        mean: Floats = product(np.where(known, values, 0).astype(affinity.dtype), affinity)
        mean /= affinity.sum(axis=0) if known.all() else product(known.astype(affinity.dtype), affinity)
    return mean


def left_out_std(values: Floats, affinity: Floats, noise: Floats) -> float:
    sample = values[sample_rows(values, _CALIBRATION_FRAMES)]
    errors = weighted_mean(sample, affinity * (1 - np.eye(len(affinity)))) - sample
    return max(conformal_scale(errors), 2 * float(np.sqrt(noise.min())))


class _MeanSurface(Surface):
    def __init__(self, values: Floats, affinity: Floats, std: float, kriged: Callable[[], Surface]) -> None:
        self._values, self._affinity, self._std, self._make_kriged = values, affinity, std, kriged

    def estimate(self, rows: Rows) -> Floats:
        return weighted_mean(self._values[rows], self._affinity)

    def std(self, rows: Rows) -> Floats:
        std = np.where(np.isnan(self._values[rows]).all(axis=1), np.nan, self._std).astype(self._affinity.dtype)
        return np.broadcast_to(std[:, None], (len(std), self._affinity.shape[1]))

    def errors(self, row: int, draws: int) -> Floats:
        # A mean has no model of how its errors hang together in space, so it borrows that of kriging.
        rows = np.array([row])
        errors: Floats = self._kriged.errors(row, draws) * (self.std(rows) / self._kriged.std(rows))
        return errors

    @cached_property
    def _kriged(self) -> Surface:
        return self._make_kriged()
