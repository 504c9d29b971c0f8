"""Kernel ridge regression: a place will differ from the kept sensors as it did when conditions were alike."""

from collections.abc import Mapping

import numpy as np
from threadpoolctl import threadpool_limits

from thermafield.core.arrays import Floats

Features = Mapping[str, Floats]

# How much each group of features counts in each part of the kernel.
_LINEAR = {
    "anomalies": 1.0,
    "steady_anomalies": 1.0,
    "warming": 0.3,
    "cooling_ahead": 0.2,
    "harmonics": 0.1,
    "weather": 0.1,
    "level": 0.03,
}
_LIKENESS = {
    "clock": 1.5,
    "anomalies": 0.9,
    "steady_anomalies": 0.3,
    "warming": 0.3,
    "level": 0.3,
    "weather": 0.3,
    "anomaly_changes": 0.2,
    "cooling_ahead": 0.1,
    "spread": 0.05,
}
_SAME_HOUR = {"clock": 50.0}
_AT_THAT_HOUR = {"anomalies": 0.3, "steady_anomalies": 0.1, "warming": 0.1, "cooling_ahead": 0.1, "level": 0.1}
_LIKENESS_SILL = 3.0
_HOUR_SILL = 0.05
_RIDGE_A_ROW = 0.003
_HUBER = 2.0
_BLOCK_ROWS = 256


class Analogues:
    def __init__(self, features: Features, targets: Floats) -> None:
        """Groups of (row, feature) values, in which NaN counts as usual, and complete (row, target) values."""
        from scipy.linalg import cho_factor, cho_solve

        self._centre = {
            name: np.nan_to_num(np.ma.masked_invalid(group).mean(axis=0).filled(0)) for name, group in features.items()
        }
        self._size = {}
        for name, group in features.items():
            squares = np.nan_to_num(np.square(group - self._centre[name])).mean(axis=0)
            # Weather comes in many units. Other groups share one, and their sizes within it mean something.
            self._size[name] = np.sqrt(squares * len(squares) if name == "weather" else squares.sum()) + 1e-3
        self._known = self._embedded(features)
        self._mean = targets.mean(axis=0)
        kernel = _kernel(self._known, self._known)
        ridge = 0.5 + _RIDGE_A_ROW * len(kernel)
        kernel[np.diag_indices_from(kernel)] += ridge
        # NumPy and SciPy each bring their own threads, which slow each other down.
        with threadpool_limits(1):
            factor = cho_factor(kernel, overwrite_a=True, check_finite=False)
            centred = (targets - self._mean).astype(np.float32)
            residuals = ridge * cho_solve(factor, centred, check_finite=False)
            limit = _HUBER * residuals.std(axis=0)
            tamed = centred - residuals + np.clip(residuals, -limit, limit)
            self._coefficients = cho_solve(factor, tamed, check_finite=False)

    def predict(self, features: Features) -> Floats:
        asked = self._embedded(features)
        predicted = np.empty((len(asked[0]), len(self._mean)))
        for start in range(0, len(predicted), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            predicted[block] = _kernel([part[block] for part in asked], self._known) @ self._coefficients + self._mean
        return predicted

    def _embedded(self, features: Features) -> list[Floats]:
        standard = {
            name: np.nan_to_num((group - self._centre[name]) / self._size[name]).astype(np.float32)
            for name, group in features.items()
        }
        if "weather" in standard:
            standard["weather"] = np.clip(standard["weather"], -3, 3)
        return [
            np.hstack([standard[name] * weight**0.5 for name, weight in weights.items() if name in standard])
            for weights in (_LINEAR, _LIKENESS, _SAME_HOUR, _AT_THAT_HOUR)
        ]


def _kernel(first: list[Floats], second: list[Floats]) -> Floats:
    def nearness(part: int) -> Floats:
        squared = -2 * first[part] @ second[part].T
        squared += np.square(first[part]).sum(axis=1)[:, None]
        squared += np.square(second[part]).sum(axis=1)
        near: Floats = np.exp(-np.sqrt(np.clip(squared, 0, 1600, out=squared), out=squared))
        return near

    kernel: Floats = first[0] @ second[0].T
    kernel += _LIKENESS_SILL * nearness(1)
    kernel += nearness(2) * (_HOUR_SILL + first[3] @ second[3].T)
    return kernel
