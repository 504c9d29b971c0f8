"""The default's kriging system, with spreads that follow how rough each frame is."""

from dataclasses import dataclass, replace

import numpy as np

from thermafield.core.arrays import Bools, Floats
from thermafield.field.pattern import Pattern
from thermafield.geostat.calibration import scale_to_hold
from thermafield.geostat.covariance import Covariance
from thermafield.geostat.gaps import contrast_precision
from thermafield.geostat.kriging import KrigingSystem
from thermafield.geostat.moments import telling_rows
from thermafield.geostat.patches import Patches

_USUAL_FRAME_WEIGHT = 2.0
"""In a frame's roughness, the usual frame counts for as much as this many of its own sensors."""
_CALIBRATION_FRAMES = 200
_MOST_CALIBRATION = 1.3
"""More than this is asked for only by one odd sensor among few, which the roughness already counts."""


@dataclass(frozen=True)
class CalibratedMap:
    placed: Bools
    system: KrigingSystem
    surprise: Floats
    """(sensor, sensor): turns a frame into each reading's error had it been at a new place, in standard deviations."""
    usual_roughness: float = 1.0
    calibration: float = 1.0

    def scale(self, frames: Floats) -> Floats:
        """For each complete frame, the factor on the kriging standard deviation. Calm nights get narrow intervals."""
        surprises = frames @ self.surprise.astype(frames.dtype)
        return self.scale_from(np.einsum("ts,ts->t", surprises, surprises), frames.shape[1])

    def scale_from(self, total: Floats, count: int) -> Floats:
        roughness = (total + _USUAL_FRAME_WEIGHT * self.usual_roughness) / (count + _USUAL_FRAME_WEIGHT)
        scale: Floats = self.calibration * np.sqrt(roughness)
        return scale


def fit_map(pattern: Pattern, covariance: Covariance, at: Floats, values: Floats, noise: Floats) -> CalibratedMap:
    placed = np.isfinite(at[:, 0])
    among, nugget, noise = np.ix_(placed, placed), covariance.nugget, noise[placed]
    precision = contrast_precision(pattern.by_distance[among])
    # A sensor that its neighbours explain badly has more of a climate of its own, and says less about theirs.
    oddness = np.einsum("ij,ji->i", precision @ pattern.moment[among], precision) / np.diag(precision)
    own = np.maximum(nugget * np.clip(oddness, 0.2, 20) - noise, 0)
    elsewhere = max(nugget - float(noise.min()), 0.0)
    system = KrigingSystem(
        Covariance(covariance.terms, float(noise.min())),
        at[placed],
        noise - noise.min(),
        Patches.around(at[placed], own, elsewhere),
    )
    diagonal = np.diag(system.precision)
    fitted = CalibratedMap(placed, system, system.precision / (diagonal * np.sqrt(1 / diagonal - own + elsewhere)))

    sample = values[telling_rows(values, _CALIBRATION_FRAMES)]
    squares = np.square(pattern.fill(sample)[:, placed] @ fitted.surprise)
    fitted = replace(fitted, usual_roughness=float(squares.mean()) + 1e-12)
    without_itself = fitted.scale_from(squares.sum(axis=1, keepdims=True) - squares, len(noise) - 1)
    standardised = np.where(np.isfinite(sample[:, placed]), np.sqrt(squares) / without_itself, np.nan)
    # The covariance was fitted to these same sensors, which flatters it the more the fewer they are.
    return replace(fitted, calibration=min(scale_to_hold(standardised), _MOST_CALIBRATION) * (1 + 1 / len(noise)))
