"""What every forecaster does. A method supplies point forecasts; their uncertainty and their labels are built here."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from thermafield.core.arrays import Floats, Ints
from thermafield.core.clock import step_of
from thermafield.core.errors import InputError
from thermafield.core.schema import sensor_names
from thermafield.forecast.calibration import DAYS_COMPARED, MOST_PATHS, Calibration
from thermafield.forecast.leads import Span, leads_in, parse_span, span_text
from thermafield.forecast.past import DAY, Past, factor_names, past_of
from thermafield.forecast.result import Forecasts
from thermafield.io.saved import SavedModel, save_model

FAMILY = "forecaster"
_FEWEST_ROWS = 24
_VALUES_AT_ONCE = 2_000_000

Arrays = dict[str, NDArray[Any]]


class Forecaster(ABC):
    name: ClassVar[str]
    held_out: ClassVar[float] = 0.2
    """The last share of the record, which `_fit` does not see and which calibrates the intervals."""

    step: pd.Timedelta
    leads: int
    sensors: tuple[str, ...]
    factor_names: tuple[str, ...]
    calibration: Calibration

    def __init__(self, **settings: Any) -> None:
        self.settings = settings
        self.notes: list[str] = []

    @property
    def horizon(self) -> pd.Timedelta:
        return self.leads * self.step

    def fit(self, readings: xr.Dataset, horizon: Span = "12h") -> Self:
        """Learn to forecast every sensor, from one step up to `horizon` ahead."""
        span, step = parse_span(horizon), step_of(readings)
        if step is None:
            raise InputError("One reading is too little to forecast from.", "Give at least two days of them.")
        self.step, self.leads, self.notes = step, leads_in(span, step), []
        self.sensors, self.factor_names = tuple(sensor_names(readings)), factor_names(readings)
        past = past_of(readings, step, self.sensors, self.factor_names)
        rows, needed = int(np.isfinite(past.observed).any(axis=1).sum()), self._fewest_rows()
        if rows < needed:
            raise InputError(
                f"There are {span_text(rows * step)} of usable readings, and a forecast by {self.name} "
                f"for {span_text(span)} needs {span_text(needed * step)}.",
                "Give a longer record.",
            )
        self.calibration = Calibration.fit(past, *self._fit_and_test(past))
        return self

    def predict(self, readings: xr.Dataset) -> xr.Dataset:
        """The forecast from the last row of `readings` on.

        `temperature(time, sensor)`, `quantiles(quantile, time, sensor)`, and the quantiles of the lowest and the
        highest value over those times: `minimum(quantile, sensor)` and `maximum(quantile, sensor)`.
        """
        return self.latest(readings).as_prediction(readings)

    def backtest(self, readings: xr.Dataset, origins: Ints) -> xr.Dataset:
        """What `predict` would have said at each of these rows, on (origin, lead, sensor), and what was `observed`."""
        return self.at_origins(readings, origins).as_backtest(readings)

    def latest(self, readings: xr.Dataset) -> Forecasts:
        """`predict`, as arrays from which whole paths can be drawn."""
        self._check(readings)
        if not readings.sizes["time"]:
            raise InputError("There are no readings to forecast from.")
        rows = max(self._lookback(), (DAYS_COMPARED + 2) * DAY // self.step + self.leads)
        tail = readings.isel(time=slice(-rows - 1, None))
        return self.at_origins(tail, np.array([tail.sizes["time"] - 1]))

    def at_origins(self, readings: xr.Dataset, origins: Ints) -> Forecasts:
        """`backtest`, as arrays from which whole paths can be drawn."""
        self._check(readings)
        past = past_of(readings, self.step, self.sensors, self.factor_names)
        paths, notes = self._answer(past, origins)
        scale = np.concatenate([self.calibration.scale(past, part) for part in self._in_parts(origins)])
        if unknown := [name for name in sensor_names(readings) if name not in self.sensors]:
            notes.append(f"The model was trained without {', '.join(unknown)}; train it again to forecast there.")
        return Forecasts(self.name, past, origins, paths, scale, self.calibration, (*self.notes, *notes))

    def save(self, path: Path | str) -> None:
        """Write the fitted model to one file, which `load_forecaster` opens."""
        self._check_fitted()
        method, arrays = self._state()
        state = {
            "settings": self.settings,
            "step_ns": self.step.value,
            "leads": self.leads,
            "sensors": self.sensors,
            "factors": self.factor_names,
            "notes": self.notes,
            "method": method,
        }
        members = with_prefix("method.", arrays) | with_prefix("calibration.", self.calibration.arrays())
        save_model(path, SavedModel(FAMILY, self.name, state, members))

    def restore(self, saved: SavedModel) -> Self:
        state = saved.state
        self.step, self.leads, self.notes = pd.Timedelta(state["step_ns"]), state["leads"], state["notes"]
        self.sensors, self.factor_names = tuple(state["sensors"]), tuple(state["factors"])
        self.calibration = Calibration(**under_prefix("calibration.", saved.arrays))
        self._restore(state["method"], under_prefix("method.", saved.arrays))
        return self

    @abstractmethod
    def _paths(self, past: Past, origins: Ints) -> Floats:
        """(origin, lead, sensor) °C for the rows after each origin, from the rows up to it. NaN where it cannot say."""

    def _fit(self, past: Past) -> None:  # noqa: B027 - a naive method has nothing to learn
        """Learn from the earlier part of the record."""

    def _lookback(self) -> int:
        """The rows before an origin that `_paths` needs."""
        return DAY // self.step

    def _fewest_rows(self) -> int:
        return max(_FEWEST_ROWS, 2 * self.leads)

    def _state(self) -> tuple[dict[str, Any], Arrays]:
        """What `_fit` learnt, as JSON values and arrays."""
        return {}, {}

    def _restore(self, state: dict[str, Any], arrays: Arrays) -> None:  # noqa: B027
        """The reverse of `_state`."""

    def _fit_and_test(self, past: Past) -> tuple[Ints, Ints, Floats]:
        """Fit, and give origins, sensors and (path, lead) errors of forecasts of readings not learnt from."""
        reported = np.flatnonzero(np.isfinite(past.observed).any(axis=1))
        tested = max(round(self.held_out * len(reported)), min(2 * self.leads, len(reported) // 2))
        self._fit(past.head(reported[-tested]))
        # With many sensors, each origin serves several.
        origins = evenly(reported[-tested:], MOST_PATHS // min(4, len(self.sensors)))
        return self._errors(past, origins, self._answer(past, origins)[0])

    def _errors(self, past: Past, origins: Ints, paths: Floats) -> tuple[Ints, Ints, Floats]:
        rows, sensors = np.nonzero(np.isfinite(past.observed[origins]))
        chosen = np.sort(np.random.default_rng(0).permutation(len(rows))[:MOST_PATHS])
        errors = past.after(origins, np.arange(1, self.leads + 1)) - paths
        return origins[rows[chosen]], sensors[chosen], errors[rows[chosen], :, sensors[chosen]]

    def _answer(self, past: Past, origins: Ints) -> tuple[Floats, list[str]]:
        """The method's paths, with a naive forecast, and a note that says so, where it has none."""
        paths = np.concatenate([self._paths(past, part) for part in self._in_parts(origins)])
        now = past.temperature[origins, None]
        paths = np.where(np.isnan(now), np.nan, paths)
        failed = ~np.isfinite(paths) & np.isfinite(now)
        if not failed.any():
            return paths, []
        yesterday = past.day_before(origins, self.leads)
        stand_in = "persistence" if np.isnan(yesterday[failed]).all() else "yesterday"
        names = ", ".join(np.array(self.sensors)[failed.any(axis=(0, 1))])
        note = f"{self.name} had too little to go on for {names}, so {stand_in} answered in its place."
        return np.where(failed, np.where(np.isnan(yesterday), now, yesterday), paths), [note]

    def _in_parts(self, origins: Ints) -> list[Ints]:
        values = len(origins) * len(self.sensors) * max(self.leads, 500)
        return np.array_split(origins, min(len(origins), 1 + values // _VALUES_AT_ONCE))

    def _check_fitted(self) -> None:
        if not hasattr(self, "calibration"):
            raise InputError("This forecaster has not been fitted.", "Call its `fit` first.")

    def _check(self, readings: xr.Dataset) -> None:
        self._check_fitted()
        step = step_of(readings)
        if step is not None and step != self.step:
            raise InputError(
                f"The model was trained on readings {span_text(self.step)} apart, "
                f"and these are {span_text(step)} apart.",
                "Train it again on these.",
            )
        if set(self.sensors).isdisjoint(sensor_names(readings)):
            raise InputError(
                f"The model was trained on {', '.join(self.sensors[:5])}, and these readings have none of its sensors.",
                "Train it again on these.",
            )


def evenly(rows: Ints, count: int) -> Ints:
    """At most `count` of the rows, evenly spread from the first to the last."""
    return rows if len(rows) <= count else rows[np.linspace(0, len(rows) - 1, count).round().astype(int)]


def with_prefix(prefix: str, arrays: Mapping[str, NDArray[Any]]) -> Arrays:
    return {prefix + name: array for name, array in arrays.items()}


def under_prefix(prefix: str, arrays: Mapping[str, NDArray[Any]]) -> Arrays:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
