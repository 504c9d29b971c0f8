"""The default forecaster.

It forecasts the house's mean, and then each sensor's difference from it, so a hundred sensors cost little more than
one. Both are regressions on the daily pattern and on today's departure from it, with coefficients that depend on
the hour and follow the season. On a long record, trees correct the mean.
"""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from thermafield.core.arrays import Floats, Ints, mean_of_known
from thermafield.forecast.base import Arrays, Forecaster, evenly, trials, under_prefix, with_prefix
from thermafield.forecast.calibration import MOST_PATHS
from thermafield.forecast.inputs import choose_inputs, house_predictors
from thermafield.forecast.leads import outputs_for, span_text, with_extremes
from thermafield.forecast.past import DAY, Past
from thermafield.forecast.predictors import MEMORY_DAYS, Inputs, Predictors
from thermafield.forecast.regression import Regression, applied, walk
from thermafield.forecast.trees import Trees

FEWEST_DAYS = 2
MOST_DAYS = 400

_SHORT_RECORD = 7 * DAY
_LONG_RECORD = 21 * DAY
_MOST_VALUES = 4_000_000
_TREE_VALUES = 160_000
_BACKLOG = 4 * DAY
"""In a backtest, new samples join the stored sums once so many have come."""


class Auto(Forecaster):
    """`quick` fits several times as fast, with no trees, fewer site-wide variables and rougher intervals."""

    name = "auto"
    direct_extremes = True

    def __init__(self, *, quick: bool = False) -> None:
        super().__init__(quick=quick)
        self.quick = quick
        self._inputs = Inputs()
        self._regressions: list[Regression] = []
        self._trees: Trees | None = None
        self._loss_without_schedules: Floats = np.ones(1)

    def _fit_and_test(self, past: Past) -> tuple[Ints, Ints, Floats]:
        reported = np.flatnonzero(np.isfinite(past.observed).any(axis=1))
        if (length := len(reported) * past.step) < _SHORT_RECORD:
            self.notes.append(
                f"With only {span_text(length)} of readings, auto gives little more than their daily pattern, "
                "and its intervals are wide."
            )
        self._inputs, notes = choose_inputs(past, few=self.quick)
        self.factor_names, self.notes = tuple(self._inputs.factors), self.notes + notes
        first = reported[min(max(past.per_day, len(reported) // 6), len(reported) - 1)]
        origins, sensors = trials(past, first, MOST_PATHS // (4 if self.quick else 1))
        house, *others = self._predictors(past)
        with_trees = length >= _LONG_RECORD and not self.quick
        rows = evenly(house.samples(first, len(past) - 1)[0], with_trees * _TREE_VALUES // len(house.outputs.knots))
        regression, made, at_knots = walk(house, origins, 0 * sensors, rows, self.quick)
        walks = [walk(other, origins, sensors, rows[:0], self.quick) for other in others]
        self._regressions = [regression, *(walked.regression for walked in walks)]
        self._trees = self._fit_trees(house, rows, at_knots) if len(rows) else None
        if self._inputs.schedules:
            self._loss_without_schedules = self._loss_when_blind(house, origins, made)
        return origins, sensors, _joined(made, *(walked.made for walked in walks))

    def _fit_trees(self, house: Predictors, rows: Ints, made: Floats) -> Trees | None:
        try:
            return Trees.fit(house, rows, made)
        except OSError:
            self.notes.append("LightGBM does not load (on macOS it needs libomp), so auto does without its trees.")
            return None

    def _loss_when_blind(self, house: Predictors, origins: Ints, informed: Floats) -> Floats:
        """(output,) how many times larger the errors are with nothing given in advance."""
        blind = house_predictors(house.past, house.outputs, replace(self._inputs, schedules={}))
        both = np.array([walk(blind, origins, 0 * origins, origins[:0], self.quick).made, informed])
        errors = both[..., house.outputs.modelled] - house.outcomes(origins, 0 * origins).T
        without, given = mean_of_known(errors**2, axis=1) + 1e-6
        loss: Floats = np.nan_to_num(np.sqrt(without / given), nan=1).clip(1) @ house.outputs.interpolation
        return loss

    def _paths(self, past: Past, origins: Ints) -> Floats:
        return self._outputs(past, origins)[:, :-2]

    def _outputs(self, past: Past, origins: Ints) -> Floats:
        parts = zip(self._regressions, self._predictors(past), (self._trees, None), strict=False)
        return _joined(*(self._part(regression, predictors, trees, origins) for regression, predictors, trees in parts))

    def _part(self, regression: Regression, predictors: Predictors, trees: Trees | None, origins: Ints) -> Floats:
        """(origin, output, column) from one regression, which learns on up to each origin."""
        columns, outputs = np.arange(len(predictors.ready_from)), predictors.outputs
        every = np.empty((len(origins), outputs.interpolation.shape[1], len(columns)))
        order = np.argsort(origins)
        for index in order:
            origin = int(origins[index])
            if index != order[-1] and predictors.past.times[origin] - regression.until[0] > _BACKLOG + self.horizon:
                regression = regression.learnt(predictors, origin)
            rows = np.full(len(columns), origin)
            design, guess = predictors.design(rows, columns, np.arange(1, self.leads + 1))
            coefficients = regression.at(predictors, origin, unknown=np.isnan(design[outputs.modelled, :-1, 0]))
            made = applied((outputs.interpolation.T @ coefficients)[None], design, guess)
            if trees:
                made[: self.leads] += trees.correction(predictors, rows, design[:, :-1], guess, made)
            every[index] = np.where(origin >= predictors.ready_from, made, np.nan)
        return every

    def _predictors(self, past: Past) -> list[Predictors]:
        """For the house's mean and, with several sensors, for their differences from it."""
        house = house_predictors(past, outputs_for(self.leads, self.step), self._inputs)
        if len(self.sensors) == 1:
            return [house]
        differences = past.temperature - mean_of_known(past.temperature)[:, None]
        leads_only = outputs_for(self.leads, self.step, with_extremes=False)
        return [house, Predictors(past, differences, np.isfinite(past.observed), leads_only, Inputs())]

    def _widening(self, past: Past, origins: Ints) -> tuple[Floats | float, list[str]]:
        if not self._inputs.schedules:
            return 1.0, []
        now, step = past.times[origins, None], past.step.to_timedelta64()
        ahead = np.arange(1, self.leads + 1) * step
        # A schedule is read against its own last days, so it is of no use without one of them.
        earlier = now + ahead % DAY.to_timedelta64() - np.timedelta64(1, "D") * np.arange(1, 4)[:, None, None]
        lacking = {
            name: np.isnan(past.ahead.known(name, now, now + ahead))
            | np.isnan(past.ahead.known(name, earlier, earlier)).all(axis=0)
            for name in self._inputs.schedules
        }
        blind = np.any(list(lacking.values()), axis=0)
        blind = np.column_stack([blind, blind.any(axis=1), blind.any(axis=1)])
        names = ", ".join(name for name, gaps in lacking.items() if gaps.any())
        note = (
            f"The model learnt from {names} given in advance. That now lacks part of the horizon or of the days "
            "before, so the forecast is less sure there."
        )
        return np.where(blind, self._loss_without_schedules, 1)[..., None], [note] if names else []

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
        return asdict(self._inputs), arrays | with_prefix("trees.", self._trees.arrays() if self._trees else {})

    def _restore(self, state: dict[str, Any], arrays: Arrays) -> None:
        self._inputs, self._loss_without_schedules = Inputs(**state), arrays["loss_without_schedules"]
        self._regressions = [Regression(**under_prefix(f"{i}.", arrays)) for i in range(min(2, len(self.sensors)))]
        self._trees = Trees(**trees) if (trees := under_prefix("trees.", arrays)) else None


def _joined(house: Floats, differences: Floats | None = None) -> Floats:
    """The sensors' outputs. Their extremes lie as far beyond their paths as the house's do."""
    if differences is None:
        return house
    beyond = house - with_extremes(house[:, :-2])
    joined: Floats = with_extremes(house[:, :-2] + differences) + beyond
    return joined
