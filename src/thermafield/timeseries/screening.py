"""Which series move together: Pearson's and Spearman's correlation, with their significance."""

from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import stdtr

from thermafield.core.arrays import Floats

_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"))


def correlations(
    factors: pd.DataFrame, targets: pd.DataFrame, method: Literal["pearson", "spearman"] = "pearson"
) -> pd.DataFrame:
    """A row for each pair of columns: factor, target, count, r, t, p and stars, over the rows that both have.

    `p` is the textbook's, which takes rows as independent. Neighbouring time steps are not, so `effective_count`
    and `effective_p` allow for the lag-one autocorrelation of both series. A constant column gives NaN.
    """
    columns = ["factor", "target", "count", "r", "t", "p", "stars", "effective_count", "effective_p"]
    rows = []
    for factor, first in factors.items():
        for target, second in targets.items():
            pair = np.column_stack([first.to_numpy(float), second.to_numpy(float)])
            pair = pair[np.isfinite(pair).all(axis=1)]
            x, y = (pd.DataFrame(pair).rank().to_numpy() if method == "spearman" else pair).T
            r = _pearson(x, y)
            t, p = _significance(r, len(x))
            autocorrelation = float(np.clip(_pearson(x[1:], x[:-1]) * _pearson(y[1:], y[:-1]), 0, 1))
            effective_count = len(x) * (1 - autocorrelation) / (1 + autocorrelation)
            _, effective_p = _significance(r, effective_count)
            rows.append((factor, target, len(x), r, t, p, stars(p), effective_count, effective_p))
    return pd.DataFrame(rows, columns=columns)


def stars(p: float) -> str:
    return next((marks for limit, marks in _STARS if p < limit), "")


def _pearson(x: Floats, y: Floats) -> float:
    if len(x) < 3 or not np.ptp(x) or not np.ptp(y):
        return np.nan
    return float(np.corrcoef(x, y)[0, 1])


def _significance(r: float, count: float) -> tuple[float, float]:
    """Student's t and its two-sided p."""
    if not count > 2:
        return np.nan, np.nan
    t = r * np.sqrt((count - 2) / max(1 - r**2, np.finfo(float).tiny ** 0.5))
    return float(t), float(2 * stdtr(count - 2, -abs(t)))
