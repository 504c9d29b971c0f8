"""Training. A new model takes the old one's place only if it does no worse on recent readings that neither saw."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd
import xarray as xr

from thermafield.core.arrays import thinned
from thermafield.core.clock import step_of
from thermafield.core.errors import InputError
from thermafield.core.schema import sensor_names
from thermafield.core.units import CELSIUS, Display
from thermafield.evaluate.metrics import scores
from thermafield.field.base import Reconstructor
from thermafield.field.registry import reconstructor
from thermafield.forecast.base import Forecaster
from thermafield.forecast.registry import forecaster, load_forecaster
from thermafield.forecast.weather.covariates import FutureCovariates
from thermafield.quality.calibration import offset_name
from thermafield.quality.checks import usable
from thermafield.service.analysis.map_files import last_learnt, open_map, write_map
from thermafield.service.analysis.offsets import Offsets, save_offsets
from thermafield.service.analysis.results import MapModel, Present, Training
from thermafield.service.analysis.window import (
    HORIZON,
    STEPS,
    as_trained,
    at_own_step,
    heard_sensors,
    known_ahead,
    recent_readings,
    seconds_of,
    whole_record,
)

LONGEST_TRIAL = 24 * 3600.0
_YEAR, _MONTH = pd.Timedelta("365D"), pd.Timedelta("30D")
_FOLDS, _ORIGINS = 6, 48
_TOO_EARLY = "Kept, since there are too few new readings to judge a new one by."

Model = TypeVar("Model")


class Learnt(NamedTuple, Generic[Model]):
    model: Model
    until: float


def train(present: Present, models: Path, map_model: MapModel | None) -> Training:
    """Both models are kept in the folder `models`."""
    verdicts = {}
    try:
        readings = whole_record(present.folder)
    except InputError as error:
        verdicts["files"] = f"Only the live readings were learnt from. {error}"
        readings = at_own_step(partial(recent_readings, present, _YEAR))
    save_offsets(offsets := _offsets(readings, present), models)
    step, times = step_of(readings) or STEPS[0], seconds_of(readings)
    try:
        map_model, verdicts["map"] = _train_map(readings, step, models, map_model, present.display)
    except InputError as error:
        verdicts["map"] = str(error)
    try:
        verdicts["outlook"] = _train_forecaster(
            readings, step, models, known_ahead(present, readings, models), present.display
        )
    except InputError as error:
        verdicts["outlook"] = str(error)
    return Training(map_model, times[-1] - times[0], verdicts, offsets)


def _offsets(readings: xr.Dataset, present: Present) -> Offsets:
    return {
        (present.live_names.get(str(sensor), str(sensor)), variable): float(offset)
        for variable, coordinate in (("temperature", "offset"), ("humidity", offset_name("humidity")))
        if coordinate in readings.variables
        for sensor, offset in readings[coordinate].to_series().dropna().items()
    }


def saved_forecaster(models: Path) -> Learnt[Forecaster] | None:
    """Its file is named for the last second that it learnt from."""
    path = max(models.glob("[0-9]*.npz"), default=None)
    try:
        return None if path is None else Learnt(load_forecaster(path), float(path.stem))
    except InputError:
        return None


def contest(
    readings: xr.Dataset,
    old: Learnt[Model] | None,
    fit: Callable[[xr.Dataset], Model],
    error: Callable[[Model, xr.Dataset, int], float],
    display: Display = CELSIUS,
) -> tuple[Learnt[Model], str]:
    """The winner and why. `error` scores a model from a row on."""
    times = seconds_of(readings)
    if old is None or _has_new_sensor(readings, int(np.searchsorted(times, old.until, side="right"))):
        return Learnt(fit(readings), times[-1]), "Trained afresh."
    start = int(np.searchsorted(times, times[-1] - min(LONGEST_TRIAL, (times[-1] - old.until) / 2), side="right"))
    if start >= len(times) or times[start - 1] <= old.until:
        return old, _TOO_EARLY
    new = Learnt(fit(readings.isel(time=slice(start))), times[start - 1])
    old_error, new_error = error(old.model, readings, start), error(new.model, readings, start)
    if np.isnan(old_error) and np.isnan(new_error):
        return old, _TOO_EARLY
    new_text, old_text = (display.difference_text(error, 2) for error in (new_error, old_error))
    figures = f"on the latest readings the new one was off by {new_text} and the old one by {old_text}"
    if new_error <= old_error or np.isnan(old_error):
        return new, f"Replaced: {figures}."
    return old, f"Kept: {figures}."


def _has_new_sensor(readings: xr.Dataset, since_row: int) -> bool:
    heard = np.isfinite(usable(readings))
    return bool((heard[since_row:].any(axis=0) & ~heard[:since_row].any(axis=0)).any())


def _train_map(
    readings: xr.Dataset, step: pd.Timedelta, models: Path, trained: MapModel | None, display: Display
) -> tuple[MapModel, str]:
    old = None
    if trained is None:
        old = _map_before_restart(readings, models)
    elif trained.step == step and (known := as_trained(readings, trained.sensors)) is not None:
        model = open_map(trained.file)
        readings, old = known, Learnt(model, trained.learnt_until) if model else None
    winner, verdict = contest(readings, old, _fit_map, _map_error, display)
    if trained and winner is old:
        return trained, verdict
    file = write_map(winner.model, winner.until, models, in_use=trained.file if trained else None)
    return MapModel(file, heard_sensors(readings), step, winner.until), verdict


def _fit_map(readings: xr.Dataset) -> Reconstructor:
    return reconstructor().fit(worth_remembering(readings))


def worth_remembering(readings: xr.Dataset) -> xr.Dataset:
    """The map's model keeps what it learns from. That is the last year, and the last month of any sensor that left."""
    times, heard = readings["time"].to_index(), np.isfinite(usable(readings))
    last_heard = [times[np.flatnonzero(rows)[-1]] for rows in heard.T if rows.any()]
    return readings.sel(time=slice(min([times[-1] - _YEAR, *(time - _MONTH for time in last_heard)]), None))


def _map_before_restart(readings: xr.Dataset, models: Path) -> Learnt[Reconstructor] | None:
    """The model that was in use, fitted again on the same period."""
    until, times = last_learnt(models), seconds_of(readings)
    if until is None or not times[0] <= until <= times[-1]:
        return None
    try:
        return Learnt(_fit_map(readings.sel(time=slice(pd.Timestamp(until, unit="s")))), until)
    except InputError:
        return None


def _train_forecaster(
    readings: xr.Dataset, step: pd.Timedelta, models: Path, ahead: FutureCovariates, display: Display
) -> str:
    old = saved_forecaster(models)
    if old and (old.model.step != step or not set(sensor_names(heard_sensors(readings))) <= set(old.model.sensors)):
        old = None
    error = partial(_forecast_error, ahead=ahead)
    winner, verdict = contest(readings, old, lambda part: forecaster().fit(part, HORIZON, ahead), error, display)
    if winner is not old:
        winner.model.save(path := models / f"{winner.until:012.0f}.npz")
        for other in set(models.glob("*.npz")) - {path}:
            other.unlink()
    return verdict


def _map_error(model: Reconstructor, readings: xr.Dataset, start: int) -> float:
    """RMSE at sensors that are hidden in turn."""
    trial = readings.isel(time=slice(start, None))
    truth = usable(trial)
    estimate = np.full_like(truth, np.nan)
    for fold in range(min(_FOLDS, truth.shape[1])):
        hidden = np.arange(truth.shape[1]) % _FOLDS == fold
        without = trial.assign(temperature=trial["temperature"].where(xr.DataArray(~hidden, dims="sensor")))
        estimate[:, hidden] = model.fill(without)["temperature"].values[:, hidden]
    return scores(estimate, truth)["rmse"]


def _forecast_error(model: Forecaster, readings: xr.Dataset, start: int, ahead: FutureCovariates) -> float:
    tested = model.backtest(readings, thinned(np.arange(start - 1, readings.sizes["time"] - 1), _ORIGINS), ahead)
    return scores(tested["temperature"].values, tested["observed"].values)["rmse"]
