"""Frames in which a missing reading has two estimates: its neighbours' by kriging, and a bridge through time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from thermafield.core.arrays import Bools, Floats, Ints, blocks, mean_of_known
from thermafield.field.kriged_surface import Frames
from thermafield.geostat.gaps import GapErrors, among, fill_gaps, gap_errors, marked
from thermafield.geostat.matrices import inverse_root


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
        special = np.flatnonzero(bridged)
        for batch, sensors, precision in self._posteriors(special):
            given = self.values[special[batch]]
            level = mean_of_known(given)[:, None]
            centred = np.nan_to_num(given - level)
            pull = np.take_along_axis(centred @ self.precision, sensors, axis=1)
            shift = np.linalg.solve(precision, pull[..., None])[..., 0]
            filled[special[batch, None], sensors] = level + np.take_along_axis(centred, sensors, axis=1) - shift
        scale = np.full(len(filled), self.scale)
        return Frames(filled, self.variance > 0, scale, scale, self._errors, least_std)

    def _errors(self, rows: Ints) -> Iterator[GapErrors]:
        bridged = self._has_bridge(rows)
        plain, special = np.flatnonzero(~bridged), np.flatnonzero(bridged)
        for gaps in gap_errors(self.precision, self.variance[rows[plain]] > 0):
            yield gaps._replace(rows=plain[gaps.rows])
        for batch, sensors, precision in self._posteriors(rows[special]):
            yield GapErrors(special[batch, None], sensors, inverse_root(precision))

    def _has_bridge(self, rows: slice | Ints) -> Bools:
        return np.asarray(((self.variance[rows] > 0) & np.isfinite(self.variance[rows])).any(axis=1))

    def _posteriors(self, rows: Ints) -> Iterator[tuple[Ints, Ints, Floats]]:
        """Batches of rows that lack equally many sensors: their places in `rows`, those sensors, their precision."""
        lacking = self.variance[rows] > 0
        sizes = np.count_nonzero(lacking, axis=1)
        for size in np.unique(sizes).tolist():
            alike = np.flatnonzero(sizes == size)
            for block in blocks(len(alike), size**2):
                batch = alike[block]
                sensors = marked(lacking[batch])
                own = self._bridge_precision(self.variance[rows[batch, None], sensors] / self.scale**2)
                yield batch, sensors, among(self.precision, sensors) + own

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
