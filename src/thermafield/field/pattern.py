"""What a record shows of a house: how sensors follow each other, and how that depends on distance."""

from dataclasses import dataclass, replace

import numpy as np

from thermafield.core.arrays import Bools, Floats, mean_of_known
from thermafield.geostat.calibration import scale_to_hold
from thermafield.geostat.covariance import Covariance
from thermafield.geostat.gaps import contrast_precision, fill_gaps, leave_one_out
from thermafield.geostat.kriging import KrigingSystem
from thermafield.geostat.likelihood import fit_covariance, prior_covariance
from thermafield.geostat.moments import anomaly_moments, scaled_to, telling_rows

_FRAMES = 400
_CALIBRATION_FRAMES = 48
_LEAST_PRIOR_SHARE = 0.05


@dataclass(frozen=True)
class Pattern:
    covariance: Covariance | None
    """By distance; None with fewer than two placed sensors."""
    by_distance: Floats
    """(sensor, sensor) covariance from positions alone. Unplaced sensors are independent in it."""
    usual: Floats
    """Each sensor's mean difference from the frame's level."""
    scatter: Floats
    """(sensor, sensor) covariance about `usual`, as measured."""
    precision: Floats
    """That of `scatter` drawn towards `by_distance`, which estimates a missing sensor from the others."""
    scale: float
    """The factor on those estimates' standard deviations that later frames asked for."""

    @property
    def moment(self) -> Floats:
        return self.scatter + np.outer(self.usual, self.usual)

    def fill(self, values: Floats) -> Floats:
        return fill_gaps(self.precision, values, self.usual)

    def unrest(self, filled: Floats) -> Floats:
        """For each complete frame, how uneven the house is against its usual self, as a factor on errors."""
        typical = np.trace(self.moment) / len(self.usual) + 1e-12
        unrest: Floats = np.sqrt(0.3 + 0.7 * filled.var(axis=1) / typical)
        return unrest


def learn_pattern(at: Floats, values: Floats, noise: Floats) -> Pattern:
    """From (time, sensor) values in which some sensors differ. Rows of `at` are NaN for unplaced sensors."""
    sample, placed = values[telling_rows(values, _FRAMES)].astype(float), np.isfinite(at[:, 0])
    gappy, among_placed = bool(np.isnan(sample).any()), np.ix_(placed, placed)
    moment = np.eye(len(at)) * np.nanmean(np.square(sample - mean_of_known(sample)[:, None]))
    covariance = prior_covariance(at[placed], moment[among_placed]) if placed.sum() > 1 else None
    by_distance = _by_distance(covariance, at, placed, moment)
    if covariance and gappy:
        # The prior's size is a guess so far, and the gaps would pass that guess on to the fit.
        estimate, variance = leave_one_out(contrast_precision(by_distance), sample[:: 1 + len(sample) // 32])
        by_distance *= np.nanmean(np.square(estimate - sample[:: 1 + len(sample) // 32]) / variance) + 1e-9
    usual, scatter = anomaly_moments(sample, by_distance)
    prior_share = max(_LEAST_PRIOR_SHARE, 1 / (1 + len(sample) / 10))

    def steadied(scatter: Floats) -> Floats:
        return (1 - prior_share) * scatter + prior_share * by_distance + np.diag(noise)

    if gappy:
        usual, scatter = anomaly_moments(sample, steadied(scatter + np.outer(usual, usual)))
    moment = scatter + np.outer(usual, usual)
    if covariance:
        covariance = fit_covariance(at[placed], moment[among_placed], len(sample))
    by_distance = _by_distance(covariance, at, placed, moment)
    pattern = Pattern(covariance, by_distance, usual, scatter, contrast_precision(steadied(scatter)), 1.0)

    split = 2 * len(sample) // 3
    if split < 2:
        return pattern
    later = sample[split:][:: 1 + (len(sample) - split) // _CALIBRATION_FRAMES]
    early_usual, early_scatter = anomaly_moments(sample[:split], steadied(scatter), usual)
    estimate, variance = leave_one_out(contrast_precision(steadied(early_scatter)), later - early_usual)
    spread = np.sqrt(variance) * pattern.unrest(pattern.fill(later))[:, None]
    return replace(pattern, scale=scale_to_hold((estimate + early_usual - later) / spread))


def _by_distance(covariance: Covariance | None, at: Floats, placed: Bools, moment: Floats) -> Floats:
    if covariance is None:
        return scaled_to(np.eye(len(at)), moment)
    apart = np.eye(len(at)) * (np.trace(moment) / len(at) + 1e-12)
    among: Floats = KrigingSystem(covariance, at[placed]).matrix
    if placed.all():
        return among
    # An unplaced sensor follows the mean of the placed ones.
    follows = np.zeros((len(at), len(among)))
    follows[placed], follows[~placed] = np.eye(len(among)), 1 / len(among)
    joint: Floats = follows @ among @ follows.T + apart * ~placed
    return joint
