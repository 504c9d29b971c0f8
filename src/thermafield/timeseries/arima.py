"""A daily cycle in a few sines and cosines, with ARIMA(p, 1, q) errors whose order is chosen by AIC.

A seasonal ARIMA would need 288 states at a 5-minute step; the orders tried here need four at most.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from operator import itemgetter

import numpy as np
from scipy.optimize import least_squares
from scipy.signal import lfilter

from thermafield.core import progress
from thermafield.core.arrays import Bools, Floats
from thermafield.core.errors import InputError
from thermafield.core.wording import listed

Order = tuple[int, int]
"""(p, q). Differencing is always once, so that a forecast follows the season's level."""

ORDERS: tuple[Order, ...] = tuple(product(range(4), range(3)))
MOST_LAGS = 6
HARMONICS = 6
FEWEST_READINGS = 3
MOST_ROWS = 20_000
"""Only the latest are fitted: more would cost time and not move five coefficients."""

_MOST_EVALUATIONS = 120
_CHANGES_PER_COEFFICIENT = 15
_LEAST_VARIANCE = 1e-6
_LARGEST_PARTIAL = 0.999


@dataclass(frozen=True)
class ArimaModel:
    """(1 − Σ ar[k] Lᵏ⁺¹)(1 − L)(reading − cycle) = (1 + Σ ma[k] Lᵏ⁺¹) ε, where ε has `variance`."""

    cycle: Sequence[float]
    """°C of the sines of 1, 2, … turns a day, then of the cosines."""
    ar: Sequence[float]
    ma: Sequence[float]
    variance: float
    aic: float
    fallback: bool = False
    """The readings could support none of the orders tried, so this is a random walk."""

    @property
    def order(self) -> Order:
        return len(self.ar), len(self.ma)

    def cycle_at(self, hour: Floats) -> Floats:
        degrees: Floats = _waves(hour, len(self.cycle) // 2) @ np.asarray(self.cycle, float)
        return degrees


def orders_to_try(order: Sequence[int] | None) -> tuple[Order, ...]:
    """The whole grid, or the one (p, 1, q) that a user asked for."""
    if order is None:
        return ORDERS
    if len(order) != 3 or order[1] != 1 or not all(0 <= lags <= MOST_LAGS for lags in order):
        raise InputError(f"{order} is not an order that can be fitted.", f"Give (p, 1, q), with 0 to {MOST_LAGS} lags.")
    return ((order[0], order[2]),)


def fit_sensors(
    names: Sequence[str], values: Floats, hour: Floats, orders: tuple[Order, ...] = ORDERS
) -> tuple[dict[str, ArimaModel], list[str]]:
    """A model for each column of (time, sensor) values that has readings enough, and notes that name each fallback."""
    models = {
        names[column]: fit_arima(values[:, column], hour, orders)
        for column in progress.track(range(len(names)), "Fitting ARIMA")
        if np.isfinite(values[:, column]).sum() >= FEWEST_READINGS
    }
    notes = []
    if walks := [name for name, model in models.items() if model.fallback]:
        notes.append(f"ARIMA had too few consecutive readings of {listed(walks)}, and used a random walk instead.")
    if flat := [name for name, model in models.items() if not model.cycle]:
        notes.append(f"ARIMA has no daily cycle for {listed(flat)}: the readings cover too little of the day.")
    return models, notes


def fit_arima(values: Floats, hour: Floats, orders: tuple[Order, ...] = ORDERS) -> ArimaModel:
    """The model of lowest AIC for a series on a regular axis, with NaN in its gaps and `FEWEST_READINGS` or more."""
    return min(fit_orders(values, hour, orders), key=lambda model: model.aic)


def fit_orders(values: Floats, hour: Floats, orders: tuple[Order, ...] = ORDERS) -> list[ArimaModel]:
    """A model for each order that the readings can support, by conditional least squares; else a random walk."""
    rows = np.flatnonzero(np.isfinite(values))[-MOST_ROWS:]
    steps = np.diff(rows)
    # A change across a gap has the variance of all its steps together.
    weight = steps**-0.5
    waves = np.diff(_waves(hour[rows], _harmonics(hour[rows])), axis=0) * weight[:, None]
    cycle = np.linalg.lstsq(waves, np.diff(values[rows]) * weight)[0]
    changes = np.diff(values[rows]) * weight - waves @ cycle
    adjacent = steps == 1
    supported = [order for order in orders if adjacent.sum() >= _CHANGES_PER_COEFFICIENT * (sum(order) + 1)]
    if not supported:
        return [replace(_LeastSquares(changes, np.ones_like(adjacent)).model(cycle, (0, 0)), fallback=True)]
    fits = _LeastSquares(np.where(adjacent, changes, 0.0), adjacent)
    return [fits.model(cycle, order) for order in supported]


class _LeastSquares:
    """ARMA fits to one series. Each starts from the better of the two orders below it: from zero, some get stuck."""

    def __init__(self, changes: Floats, scored: Bools) -> None:
        self._changes, self._scored = changes, scored
        self._found: dict[Order, tuple[float, Floats]] = {(0, 0): (float(changes @ changes), np.empty(0))}

    def model(self, cycle: Floats, order: Order) -> ArimaModel:
        (squares, free), count = self._best(*order), int(self._scored.sum())
        variance = max(squares / count, _LEAST_VARIANCE)
        aic = count * (float(np.log(2 * np.pi * variance)) + 1) + 2 * (len(free) + len(cycle) + 1)
        ar, ma = _coefficients(free, order[0])
        return ArimaModel(cycle.tolist(), ar.tolist(), ma.tolist(), variance, aic)

    def _best(self, p: int, q: int) -> tuple[float, Floats]:
        """The sum of squared shocks, and the free numbers that give it."""
        if (p, q) not in self._found:
            starts = []
            if p:
                squares, free = self._best(p - 1, q)
                starts.append((squares, np.insert(free, p - 1, 0.0)))
            if q:
                squares, free = self._best(p, q - 1)
                starts.append((squares, np.append(free, 0.0)))
            _, start = min(starts, key=itemgetter(0))
            fit = least_squares(self._shocks, start, method="lm", ftol=1e-6, max_nfev=_MOST_EVALUATIONS, args=(p,))
            self._found[p, q] = 2 * float(fit.cost), fit.x
        return self._found[p, q]

    def _shocks(self, free: Floats, p: int) -> Floats:
        ar, ma = _coefficients(free, p)
        return np.asarray(lfilter(np.append(1, -ar), np.append(1, ma), self._changes) * self._scored)


def _coefficients(free: Floats, p: int) -> tuple[Floats, Floats]:
    return _stable(free[:p]), -_stable(free[p:])


def _stable(free: Floats) -> Floats:
    """Any numbers become partial autocorrelations, and those the coefficients of a stationary autoregression."""
    coefficients = np.empty(0)
    for partial in _LARGEST_PARTIAL * np.tanh(free):
        coefficients = np.append(coefficients - partial * coefficients[::-1], partial)
    return coefficients


def _harmonics(hour: Floats) -> int:
    """As many as the readings pin down: waves fitted to part of a day swing wildly in the rest of it."""
    seen = np.flatnonzero(np.bincount(hour.astype(int)) >= 2)
    widest_gap = int(np.diff(seen, append=seen[0] + 24).max()) if len(seen) else 24
    # The shortest wave must be longer than two such gaps.
    return min(HARMONICS, 23 // (2 * widest_gap), len(hour) // _CHANGES_PER_COEFFICIENT)


def _waves(hour: Floats, harmonics: int) -> Floats:
    angle = 2 * np.pi / 24 * hour[..., None] * np.arange(1, harmonics + 1)
    return np.concatenate([np.sin(angle), np.cos(angle)], axis=-1)
