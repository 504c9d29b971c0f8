"""The one set of error scores. Pairs with no real reading are never scored."""

import numpy as np

from thermafield.core.arrays import Floats

MAPE_FLOOR = 1.0
"""°C. A percentage of a reading this near to zero, or below it, means nothing."""


def scores(estimate: Floats, truth: Floats) -> dict[str, float]:
    """count, rmse, mae, mse, bias, r2 and mape (per cent). A score is NaN where it is not defined."""
    known = np.isfinite(truth) & np.isfinite(estimate)
    real = truth[known].astype(float)
    error = estimate[known] - real
    if not len(error):
        return {"count": 0} | dict.fromkeys(("rmse", "mae", "mse", "bias", "r2", "mape"), np.nan)
    mse = float(np.mean(error**2))
    return {
        "count": len(error),
        "rmse": mse**0.5,
        "mae": float(np.mean(np.abs(error))),
        "mse": mse,
        "bias": float(np.mean(error)),
        "r2": 1 - mse / float(real.var()) if np.ptp(real) > 0 else np.nan,
        "mape": float(100 * np.mean(np.abs(error) / real)) if real.min() >= MAPE_FLOOR else np.nan,
    }


def coverage(low: Floats, high: Floats, truth: Floats) -> float:
    """The share of real readings that their interval holds."""
    known = np.isfinite(truth) & np.isfinite(low) & np.isfinite(high)
    return float(np.mean(((low <= truth) & (truth <= high))[known])) if known.any() else np.nan
