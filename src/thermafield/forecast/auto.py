"""The default forecaster.

It forecasts the house's mean, and then each sensor's difference from it, so a hundred sensors cost little more than
one. Both are regressions on the daily pattern and on today's departure from it, with coefficients that depend on
the hour and follow the season.
"""

from typing import Any

import numpy as np
import pandas as pd

from thermafield.core.arrays import Floats, Ints
from thermafield.forecast.base import Arrays, Forecaster, trials, under_prefix, with_prefix
from thermafield.forecast.calibration import MOST_PATHS
from thermafield.forecast.leads import Outputs, outputs_for, span_text, with_extremes
from thermafield.forecast.past import DAY, Past, mean_of_known
from thermafield.forecast.predictors import FACTOR_PREDICTORS, MEMORY_DAYS, Predictors
from thermafield.forecast.regression import Regression, pilot_samples, solve_ridge

FEWEST_DAYS = 2
MOST_DAYS = 400

_SHORT_RECORD = 7 * DAY
_MOST_VALUES = 4_000_000
_FEWEST_DAYS_AHEAD = 3
_BACKLOG = 4 * DAY
"""In a backtest, new samples join the stored sums once so many have come."""


class Auto(Forecaster):
    """`quick` halves the time to fit, with fewer site-wide variables and rougher intervals."""

    name = "auto"

    def __init__(self, *, quick: bool = False) -> None:
        super().__init__(quick=quick)
        self.quick = quick
        self._factor_spreads: dict[str, float] = {}
        self._schedule_spreads: dict[str, float] = {}
        self._regressions: list[Regression] = []
        self._loss_without_schedules: Floats = np.ones(1)

    def _fit_and_test(self, past: Past) -> tuple[Ints, Ints, Floats]:
        """Walks through the record, forecasting each stretch before it learns from it."""
        reported = np.flatnonzero(np.isfinite(past.observed).any(axis=1))
        if (length := len(reported) * past.step) < _SHORT_RECORD:
            self.notes.append(
                f"With only {span_text(length)} of readings, auto gives little more than their daily pattern, "
                "and its intervals are wide."
            )
        self._schedule_spreads = self._usable_schedules(past)
        self._factor_spreads = _best_factors(past, most=3 if self.quick else 8)
        self.factor_names = tuple(self._factor_spreads)
        first = reported[min(max(past.per_day, len(reported) // 4), len(reported) - 1)]
        origins, sensors = trials(past, first, MOST_PATHS // (4 if self.quick else 1))
        house, *others = self._predictors(past)
        walks = [self._walk(house, origins, 0 * sensors), *(self._walk(other, origins, sensors) for other in others)]
        self._regressions = [regression for regression, _ in walks]
        if self._schedule_spreads:
            blind = self._walk(_house(past, house.outputs, self._factor_spreads, {}), origins, 0 * sensors)[1]
            outcomes = house.outcomes(origins, 0 * sensors).T
            squares = [(outcomes - made[:, house.outputs.modelled]) ** 2 for made in (blind, walks[0][1])]
            without, informed = mean_of_known(np.array(squares), axis=1) + 1e-6
            loss = np.nan_to_num(np.sqrt(without / informed), nan=1).clip(1)
            self._loss_without_schedules = loss @ house.outputs.interpolation
        return origins, sensors, _joined(*(made for _, made in walks))

    def _walk(self, predictors: Predictors, origins: Ints, columns: Ints) -> tuple[Regression, Floats]:
        """The regression that has learnt from the whole record, and (origin, output) forecasts made on the way."""
        past = predictors.past
        regression = Regression.blank(predictors)
        made = np.full((len(origins), predictors.outputs.interpolation.shape[1]), np.nan)
        ready = origins >= predictors.ready_from[columns]
        start = int(origins[0])
        while start < len(past):
            days = np.clip(start / past.per_day * (0.8 if self.quick else 0.2), 1, 60 if self.quick else 10)
            end = start + round(days * past.per_day)
            regression = regression.learnt(predictors, start)
            if (now := ready & (origins >= start) & (origins < end)).any():
                made[now] = regression.forecasts(predictors, origins[now], columns[now], 2 if self.quick else 1)
            start = end
        return regression.learnt(predictors, len(past) - 1), made

    def _paths(self, past: Past, origins: Ints) -> Floats:
        return self._outputs(past, origins)[:, :-2]

    def _outputs(self, past: Past, origins: Ints) -> Floats:
        parts = zip(self._regressions, self._predictors(past), strict=True)
        return _joined(*(self._part(regression, predictors, origins) for regression, predictors in parts))

    def _part(self, regression: Regression, predictors: Predictors, origins: Ints) -> Floats:
        """(origin, output, column) from one regression, which learns on up to each origin."""
        columns = np.arange(len(predictors.ready_from))
        made = np.empty((len(origins), predictors.outputs.interpolation.shape[1], len(columns)))
        order = np.argsort(origins)
        for index in order:
            origin = int(origins[index])
            if index != order[-1] and predictors.past.times[origin] - regression.until[0] > _BACKLOG + self.horizon:
                regression = regression.learnt(predictors, origin)
            outputs = regression.forecast(predictors, origin, columns)
            made[index] = np.where(origin >= predictors.ready_from, outputs, np.nan)
        return made

    def _predictors(self, past: Past) -> list[Predictors]:
        """For the house's mean and, with several sensors, for their differences from it."""
        house = _house(past, outputs_for(self.leads, self.step), self._factor_spreads, self._schedule_spreads)
        if len(self.sensors) == 1:
            return [house]
        differences = past.temperature - mean_of_known(past.temperature)[:, None]
        leads_only = outputs_for(self.leads, self.step, with_extremes=False)
        return [house, Predictors(past, differences, np.isfinite(past.observed), leads_only, {}, {})]

    def _usable_schedules(self, past: Past) -> dict[str, float]:
        """The spread of each variable given in advance, if enough of its past issues show how the house responds."""
        times = past.times[np.isfinite(past.observed).any(axis=1)]
        spreads = {}
        for name, schedule in past.ahead.schedules.items():
            known = schedule.known(times, times + past.step.to_timedelta64())
            if np.isfinite(known).sum() < _FEWEST_DAYS_AHEAD * past.per_day:
                self.notes.append(
                    f"{name} is given in advance but is not used: to learn how the house responds, auto needs what was "
                    f"said of it beforehand on at least {_FEWEST_DAYS_AHEAD} days that have readings."
                )
            elif spread := _spread(known):
                spreads[name] = spread
            else:
                self.notes.append(f"{name} is given in advance but is not used: it has never changed so far.")
        return spreads

    def _widening(self, past: Past, origins: Ints) -> tuple[Floats | float, list[str]]:
        if not self._schedule_spreads:
            return 1.0, []
        now = past.times[origins, None]
        due = now + np.arange(1, self.leads + 1) * past.step.to_timedelta64()
        lacking = {name: np.isnan(past.ahead.known(name, now, due)) for name in self._schedule_spreads}
        blind = np.any(list(lacking.values()), axis=0)
        blind = np.column_stack([blind, blind.any(axis=1), blind.any(axis=1)])
        widening = np.where(blind, self._loss_without_schedules, 1)[..., None]
        names = ", ".join(name for name, gaps in lacking.items() if gaps.any())
        note = f"What is given in advance does not cover the horizon for {names}, so the forecast is less sure there."
        return widening, [note] if names else []

    def _rows_before(self, origin: np.datetime64) -> int:
        unlearnt = pd.Timedelta(origin - min(regression.until[0] for regression in self._regressions))
        rows = (max(unlearnt, pd.Timedelta(0)) + MEMORY_DAYS * DAY) // self.step + self.leads
        return max(super()._rows_before(origin), min(rows, self._most_rows()))

    def _fewest_rows(self) -> int:
        return max(super()._fewest_rows(), FEWEST_DAYS * DAY // self.step)

    def _most_rows(self) -> int:
        rows = min(MOST_DAYS * DAY // self.step, _MOST_VALUES // len(self.sensors))
        return max(rows, 2 * MEMORY_DAYS * DAY // self.step, 4 * self.leads)

    def _state(self) -> tuple[dict[str, Any], Arrays]:
        arrays = {"loss_without_schedules": self._loss_without_schedules}
        for index, regression in enumerate(self._regressions):
            arrays |= with_prefix(f"{index}.", regression.arrays())
        return {"factors": self._factor_spreads, "schedules": self._schedule_spreads}, arrays

    def _restore(self, state: dict[str, Any], arrays: Arrays) -> None:
        self._factor_spreads, self._schedule_spreads = state["factors"], state["schedules"]
        self._loss_without_schedules = arrays["loss_without_schedules"]
        self._regressions = [Regression(**under_prefix(f"{i}.", arrays)) for i in range(min(2, len(self.sensors)))]


def _house(past: Past, outputs: Outputs, factors: dict[str, float], schedules: dict[str, float]) -> Predictors:
    """Predictors of the mean of the sensors, given the spread of each factor and schedule to use."""
    seen = np.isfinite(past.observed).any(axis=1, keepdims=True)
    return Predictors(past, mean_of_known(past.temperature)[:, None], seen, outputs, factors, schedules)


def _joined(house: Floats, differences: Floats | None = None) -> Floats:
    """The sensors' outputs. Their extremes lie as far beyond their paths as the house's do."""
    if differences is None:
        return house
    beyond = house - with_extremes(house[:, :-2])
    joined: Floats = with_extremes(house[:, :-2] + differences) + beyond
    return joined


def _spread(values: Floats) -> float:
    """Half the standard deviation, which a few wild values cannot inflate."""
    known = values[np.isfinite(values)]
    return float(known.clip(*np.quantile(known, [0.002, 0.998])).std() / 2) if len(known) else 0.0


def _best_factors(past: Past, most: int) -> dict[str, float]:
    """The spreads of the factors that, added one by one, explain most of what the temperature alone does not."""
    spreads = {name: _spread(past.factors[:, column]) for column, name in enumerate(past.factor_names)}
    spreads = {name: spread for name, spread in spreads.items() if spread > 1e-9}
    if len(spreads) <= most:
        return spreads
    leads = np.unique([past.rows_in(pd.Timedelta(hours=hours)) for hours in (0.5, 1, 3, 8)])
    predictors = _house(past, Outputs(leads, with_extremes=False), spreads, {})
    rows, samples, _ = pilot_samples(predictors)
    # A factor may matter by day and not at night, so each part of the day has its own fit.
    parts = [samples[..., past.hour[rows] // 6 == part] for part in range(4)]
    moments = np.stack([part @ part.transpose(0, 2, 1) for part in parts]).astype(float)
    start, names = predictors.factor_slice.start, list(spreads)

    def unexplained(chosen: list[str]) -> float:
        own = [start + block * len(names) + names.index(name) for name in chosen for block in range(FACTOR_PREDICTORS)]
        used = np.array([*range(start), *own, -2, -1])
        kept = moments[..., used[:, None], used]
        explained = (solve_ridge(kept, np.array(50.0)) * kept[..., :-1, -1]).sum(axis=-1)
        return float(np.log((kept[..., -1, -1] - explained).sum(axis=0) + 1e-9).sum())

    chosen: list[str] = []
    for _ in range(most):
        chosen.append(
            min((name for name in names if name not in chosen), key=lambda name: unexplained([*chosen, name]))
        )
    return {name: spreads[name] for name in chosen}
