"""What a record shows of a house: how sensors follow each other, and how that depends on distance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from thermafield.core.arrays import Bools, Floats, mean_of_known
from thermafield.field.auto.settings import DEFAULTS, AutoSettings
from thermafield.field.auto.spatial_covariance import fit_covariance, prior_covariance
from thermafield.geostat.covariance import Covariance
from thermafield.geostat.disturbances import Disturbances, find_disturbances
from thermafield.geostat.gaps import fill_gaps
from thermafield.geostat.matrices import contrast_precision
from thermafield.geostat.moments import HourlyMean, anomaly_moments, expected_frames, telling_rows, winsorised_anomalies

_FRAMES, _EM_STEPS = 1200, 2


@dataclass(frozen=True)
class SensorCovariance:
    """What only gaps need is worked out when the first one is met, since it grows with the cube of the sensors."""

    settings: AutoSettings
    spatial: Covariance | None
    """None with fewer than two placed sensors."""
    by_distance: Floats
    """(sensor, sensor) covariance from positions alone. Unplaced sensors are independent in it."""
    usual: Floats
    """Each sensor's mean difference from the frame's level."""
    matrix: Floats
    """(sensor, sensor) covariance about `usual`: as measured, and drawn towards `by_distance`."""
    sample: Floats
    """The (frame, sensor) values that it was learnt from, with their gaps filled and their disturbances taken out."""
    phase: Floats
    """(frame,) radians through the day."""

    @cached_property
    def precision(self) -> Floats:
        return contrast_precision(self.matrix)

    @cached_property
    def usual_by_hour(self) -> HourlyMean:
        """Each sensor's difference from the frame's level."""
        return HourlyMean(winsorised_anomalies(self.sample), self.phase, self.settings.hourly_prior)

    def fill(self, values: Floats, phase: Floats) -> Floats:
        return fill_gaps(self.precision, values, self.usual_by_hour.at(phase))

    def disturbances(self, frames: Floats, sensors: Bools) -> Disturbances:
        """What is at odds with their own history, in complete frames of some sensors."""
        precision = contrast_precision(self.matrix[np.ix_(sensors, sensors)])
        threshold = self.settings.disturbance_threshold
        return find_disturbances(frames, self.usual[sensors], precision, self.sample[:, sensors], threshold)[0]


def fit_sensor_covariance(
    at: Floats, values: Floats, noise: Floats, phase: Floats, settings: AutoSettings = DEFAULTS
) -> SensorCovariance:
    """From (time, sensor) values in which some sensors differ. Rows of `at` are NaN for unplaced sensors."""
    known, placed = np.isfinite(values), np.isfinite(at[:, 0])
    known[np.einsum("ts->t", known, dtype=np.int16) < 2] = False
    rows = telling_rows(known, _FRAMES)
    sample, on_map = values[rows].astype(float), np.ix_(placed, placed)
    spread = np.nanmean(np.square(sample - mean_of_known(sample)[:, None])) + 1e-12
    prior = prior_matrix(at, settings)
    prior *= spread / (prior.diagonal().mean() - prior.mean())
    # The weakest proper inverse-Wishart prior counts for a frame for each sensor.
    share = len(at) / (len(at) + len(rows))

    def moments(frames: Floats, prior: Floats) -> tuple[Floats, Floats]:
        usual, scatter = anomaly_moments(frames)
        return usual, (1 - share) * (scatter + unknown) + share * prior + np.diag(noise)

    def undisturbed(frames: Floats, usual: Floats, covariance: Floats) -> Floats:
        precision = contrast_precision(covariance)
        return find_disturbances(frames, usual, precision, frames, settings.disturbance_threshold)[0].removed(frames)

    # Expectation-maximisation. More steps than these fit the survey better, and later time no better.
    matrix, offset_precision = prior, settings.offset_doubt * contrast_precision(prior)
    for _ in range(_EM_STEPS):
        filled, unknown = expected_frames(sample, contrast_precision(matrix), offset_precision)
        usual, matrix = moments(filled, prior)
    # The second look finds disturbances that were hidden by their own share of the covariance.
    calm, spatial = undisturbed(filled, *moments(undisturbed(filled, usual, matrix), prior)), None
    if placed.sum() > 1:
        usual, scatter = anomaly_moments(undisturbed(calm[:, placed], np.zeros(1), prior[on_map]))
        spatial = fit_covariance(at[placed], scatter + np.outer(usual, usual) + unknown[on_map], settings)
    prior = _by_distance(spatial, at, spread)
    return SensorCovariance(settings, spatial, prior, *moments(calm, prior), calm, phase[rows])


def prior_matrix(at: Floats, settings: AutoSettings = DEFAULTS) -> Floats:
    """(sensor, sensor) the covariance that is expected of these positions before any reading, in arbitrary units."""
    placed = at[np.isfinite(at[:, 0])]
    return _by_distance(prior_covariance(placed, settings) if len(placed) > 1 else None, at, 1.0)


def _by_distance(covariance: Covariance | None, at: Floats, own_variance: float) -> Floats:
    """An unplaced sensor follows the mean of the placed ones, and has a variance of its own."""
    matrix, placed = own_variance * np.eye(len(at)), np.isfinite(at[:, 0])
    if covariance:
        among = covariance.among(at[placed]) + covariance.nugget * np.eye(placed.sum())
        matrix[np.ix_(placed, placed)] = among - among.mean(axis=0) - among.mean(axis=1)[:, None] + among.mean()
    # A variance that all share changes no estimate, and makes the matrix invertible.
    return matrix + own_variance
