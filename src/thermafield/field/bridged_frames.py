"""Frames in which a missing reading has two estimates: its neighbours' by kriging, and a bridge through time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from thermafield.core.arrays import Bools, Floats, Ints
from thermafield.field.kriged_surface import Frames
from thermafield.geostat.gaps import GapError, distinct_rows, fill_gaps, gap_errors

_BATCH_ELEMENTS = 1_000_000


@dataclass(frozen=True)
class Bridged:
    """Each estimate counts by its precision, so a short gap rests on its bridge and a long one on its neighbours."""

    precision: Floats
    """Of the kriging system, with the unknown mean projected out."""
    scale: float
    """The calibration's factor on that system's standard deviations."""
    values: Floats
    """(time, sensor) readings and bridges, NaN where there is neither."""
    variance: Floats
    """(time, sensor) 0 for a reading, infinite where there is nothing, and otherwise that of the bridge."""
    shared: float
    """The share of a bridge's error that other sensors' bridges have too, as all miss the same cloud."""

    def frames(self, least_std: float) -> Frames:
        bridged = self._has_bridge(slice(None))
        filled = self.values.copy()
        filled[~bridged] = fill_gaps(self.precision, self.values[~bridged])
        rows = np.flatnonzero(bridged)
        for among, sensors, precision in self._posteriors(rows):
            given = self.values[rows[among]]
            level = np.nanmean(given, axis=1, keepdims=True)
            centred = np.nan_to_num(given - level)
            pull = (centred @ self.precision)[:, sensors, None]
            filled[np.ix_(rows[among], sensors)] = (
                level + centred[:, sensors] - np.linalg.solve(precision, pull)[..., 0]
            )
        scale = np.full(len(filled), self.scale)
        return Frames(filled, scale, scale, self._errors, least_std)

    def _errors(self, rows: Ints) -> Iterator[GapError]:
        bridged = self._has_bridge(rows)
        plain, special = np.flatnonzero(~bridged), np.flatnonzero(bridged)
        for gap in gap_errors(self.precision, self.variance[rows[plain]] > 0):
            yield gap._replace(rows=plain[gap.rows])
        for among, sensors, precision in self._posteriors(rows[special]):
            for row, factor in zip(special[among], np.linalg.inv(np.linalg.cholesky(precision)), strict=True):
                yield GapError(row[None], sensors, factor)

    def _has_bridge(self, rows: slice | Ints) -> Bools:
        return np.asarray(((self.variance[rows] > 0) & np.isfinite(self.variance[rows])).any(axis=1))

    def _posteriors(self, rows: Ints) -> Iterator[tuple[Ints, Ints, Floats]]:
        """Positions among `rows` that lack the same sensors, those sensors, and a precision of them for each row."""
        if not len(rows):
            return
        for pattern, alike in zip(*distinct_rows(self.variance[rows] > 0), strict=True):
            sensors = np.flatnonzero(pattern)
            for among in np.array_split(alike, min(len(alike), 1 + len(alike) * len(sensors) ** 2 // _BATCH_ELEMENTS)):
                own = self._bridge_precision(self.variance[np.ix_(rows[among], sensors)] / self.scale**2)
                yield among, sensors, self.precision[np.ix_(sensors, sensors)] + own

    def _bridge_precision(self, variance: Floats) -> Floats:
        """(row, sensor, sensor). Two bridges can share no more error than the shorter one has."""
        has_bridge = np.isfinite(variance)
        both = has_bridge[:, :, None] & has_bridge[:, None, :]
        variance = np.where(has_bridge, variance, 1.0)
        covariance = self.shared * np.minimum(variance[:, :, None], variance[:, None, :]) * both
        diagonal = np.arange(variance.shape[1])
        covariance[:, diagonal, diagonal] = variance
        precision: Floats = np.linalg.inv(covariance) * both
        return precision
