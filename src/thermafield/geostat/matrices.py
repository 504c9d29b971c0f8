"""The two forms of an inverse covariance that kriging uses."""

import numpy as np

from thermafield.core.arrays import Floats

_SMALL_TRIANGLE = 40


def contrast_precision(covariance: Floats) -> Floats:
    """The inverse covariance with the unknown common mean projected out: the heart of ordinary kriging."""
    inverse = np.linalg.inv(covariance)
    return without_mean((inverse + inverse.T) / 2)


def without_mean(inverse: Floats) -> Floats:
    """`contrast_precision`, for a covariance whose inverse is at hand."""
    totals = inverse.sum(axis=0)
    precision: Floats = inverse - np.outer(totals, totals) / totals.sum()
    return precision


def inverse_root(matrices: Floats) -> Floats:
    """For each positive definite matrix of a stack, the lower triangle `root` with `root.T @ root` its inverse."""
    return _invert_lower(np.linalg.cholesky(matrices))


def _invert_lower(lower: Floats) -> Floats:
    # NumPy's inverse makes no use of the zeros, and SciPy's runs on a second set of threads that slows NumPy's.
    if lower.shape[-1] <= _SMALL_TRIANGLE:
        return np.linalg.inv(lower)
    half, inverse = lower.shape[-1] // 2, np.zeros_like(lower)
    top = inverse[..., :half, :half] = _invert_lower(lower[..., :half, :half])
    bottom = inverse[..., half:, half:] = _invert_lower(lower[..., half:, half:])
    inverse[..., half:, :half] = -bottom @ lower[..., half:, :half] @ top
    return inverse
