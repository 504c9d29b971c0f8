"""Spreads that hold real readings as often as they claim."""

import numpy as np

from thermafield.core.arrays import Floats, Ints, thinned
from thermafield.geostat.gaps import leave_one_out
from thermafield.geostat.kriging import KrigingSystem

Z90 = 1.645
"""Standard deviations to each side that hold nine in ten of a normal distribution."""

_CALIBRATION_FRAMES = 64
_HEIGHT_BANDS = 5


def sample_rows(values: Floats, most: int, reporting: int = 2) -> Ints:
    """Up to `most` frames with enough sensors reporting, spread over the record and out of step with the day."""
    rows = np.flatnonzero(np.count_nonzero(np.isfinite(values), axis=1) >= reporting)
    return thinned(rows, most)


def conformal_scale(standardised: Floats, weights: Floats | float = 1.0) -> float:
    """The factor on a spread that makes ±1.645 of it hold nine in ten of these errors; 1 where there are none."""
    known = np.isfinite(standardised)
    if not known.any():
        return 1.0
    # A little more than nine in ten, so that the next error is held nine times in ten.
    share, counts = min(1.0, 0.9 * (1 + 1 / known.sum())), np.broadcast_to(weights, known.shape)[known]
    return float(np.quantile(np.abs(standardised[known]), share, weights=counts, method="inverted_cdf")) / Z90


class Volatility:
    """A factor on each frame's spread, by normalised conformal prediction: a power of some sign of large errors.

    Its mean is added to the sign, since errors remain in a frame that shows none.
    """

    def __init__(self, errors: Floats, sign: Floats, power: float) -> None:
        """From standardised (frame, place) errors with gaps, and (frame, 1) values of zero or more."""
        self._usual, self._power, self._factor = sign.mean() + 1e-9, power, 1.0
        self._factor = conformal_scale(errors / self(sign))

    def __call__(self, sign: Floats) -> Floats:
        factor: Floats = self._factor * (1 + sign / self._usual) ** self._power
        return factor


def leave_one_out_scale(system: KrigingSystem, values: Floats) -> float:
    """The factor on the kriging standard deviation that real readings, left out one at a time, ask for.

    Heights count alike however many sensors each has, as they do in a grid.
    """
    sample = values[sample_rows(values, _CALIBRATION_FRAMES)]
    estimate, variance = leave_one_out(system.precision, sample)
    heights = system.at[:, 2] - system.at[:, 2].min()
    band = np.round(heights / max(heights.max(), 0.1) * (_HEIGHT_BANDS - 1)).astype(int)
    return conformal_scale((estimate - sample) / np.sqrt(variance), 1 / np.bincount(band)[band])
