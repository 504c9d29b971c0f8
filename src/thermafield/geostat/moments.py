"""How sensors vary together about each frame's level, from a record with gaps."""

import numpy as np

from thermafield.core.arrays import Floats, Ints
from thermafield.geostat.calibration import Z90, out_of_step
from thermafield.geostat.gaps import contrast_precision, fill_gaps, gap_errors

_WILDEST = 8.0
"""Robust standard deviations from its usual anomaly beyond which a reading counts for no more."""


def telling_rows(values: Floats, most: int) -> Ints:
    """Up to `most` frames to learn from, with an equal share for each sensor, however short its record."""
    known = np.isfinite(values)
    known[np.count_nonzero(known, axis=1) < 2] = False
    weight = np.einsum("ts,s->t", known, 1 / np.maximum(np.count_nonzero(known, axis=0), 1))
    if np.count_nonzero(weight) <= most:
        return np.flatnonzero(weight)
    running = np.cumsum(weight, dtype=float)
    return np.unique(np.searchsorted(running, out_of_step(most) * running[-1], side="right"))


def anomaly_moments(values: Floats, covariance: Floats, usual: Floats | float = 0.0) -> tuple[Floats, Floats]:
    """Each sensor's mean anomaly and the covariance about it, with gaps expected as `usual` and `covariance` say.

    This is one step of expectation-maximisation.
    """
    precision = contrast_precision(covariance)
    anomalies = fill_gaps(precision, values, usual)
    anomalies = anomalies - anomalies.mean(axis=1, keepdims=True)
    centre = np.median(anomalies, axis=0)
    limit = _WILDEST * np.quantile(np.abs(anomalies - centre), 0.9, axis=0) / Z90
    anomalies = np.clip(anomalies, centre - limit, centre + limit)
    mean = anomalies.mean(axis=0)
    scatter = (anomalies - mean).T @ (anomalies - mean)
    for error in gap_errors(precision, np.isnan(values)):
        scatter[error.sensors[:, None], error.sensors] += len(error.rows) * error.factor.T @ error.factor
    return mean, scatter / len(values)


def scaled_to(covariance: Floats, moment: Floats) -> Floats:
    """The covariance, with the overall size that suits a second moment best."""
    size = np.sum(contrast_precision(covariance) * moment) / (len(covariance) - 1)
    return covariance * max(float(size), 1e-12)
