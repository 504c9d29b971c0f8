"""The readings that the models are given."""

import time
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from thermafield.core.errors import InputError
from thermafield.core.schema import AXES, sensor_names, site_of
from thermafield.forecast.ahead import Ahead
from thermafield.forecast.ahead_files import read_ahead
from thermafield.forecast.open_meteo import fetch_open_meteo
from thermafield.io.database import stored_readings
from thermafield.quality.checks import check
from thermafield.quality.reading import from_long, read
from thermafield.service.analysis.results import Present

HORIZON = pd.Timedelta("16h")
STEPS = tuple(pd.Timedelta(minutes=minutes) for minutes in (10, 15, 20, 30, 60))


def recent_readings(present: Present, span: pd.Timedelta, step: pd.Timedelta) -> xr.Dataset:
    """They end in a frame of just the `latest` values, so a stale sensor stays out of it."""
    if not present.latest:
        raise InputError("No sensor is reporting.")
    now = pd.Timestamp(present.time, unit="s", tz="UTC")
    frame = now.round(step)
    table = stored_readings(present.folder, present.time - span.total_seconds(), present.time, every=step)
    replaced = (table["time"] >= frame - step / 2) & (table["variable"] == "temperature")
    last = pd.DataFrame({"sensor": list(present.latest), "value": list(present.latest.values())})
    table = pd.concat([table[~replaced], last.assign(time=frame, variable="temperature")], ignore_index=True)
    table["time"] = table["time"].dt.round(step)
    return check(_on_local_clock(from_long(table, present.sensors, present.site, step)), past_only=True)


def whole_record(folder: Path) -> xr.Dataset:
    """Exports and database together, at the finest step that the typical sensor fills."""
    readings = read(folder, step=STEPS[0])
    reported = np.isfinite(readings["temperature"].transpose("sensor", "time").values)
    gaps = [np.median(np.diff(rows)) for rows in map(np.flatnonzero, reported) if len(rows) > 1]
    typical = float(np.median(gaps or [1])) * STEPS[0]
    step = next((step for step in STEPS if step >= typical), STEPS[-1])
    return check(_on_local_clock(readings if step == STEPS[0] else read(folder, step=step)))


def as_trained(readings: xr.Dataset, sensors: xr.Dataset) -> xr.Dataset | None:
    """The readings with all the sensors that a model knows, or None if one is new or has moved since."""
    names = sensor_names(readings)
    if not set(names) <= set(sensor_names(sensors)):
        return None
    before = sensors.sel(sensor=names)
    if not all(np.array_equal(before[axis].values, readings[axis].values, equal_nan=True) for axis in AXES):
        return None
    whole = readings.reindex(sensor=sensors["sensor"].values, fill_value={"flag": 0})
    return whole.assign_coords({name: sensors.variables[name] for name in sensors.coords if name != "sensor"})


def known_ahead(present: Present, readings: xr.Dataset) -> Ahead:
    """Weather forecasts and plans. A mistake in them must not cost the outlook, so it becomes a note."""
    try:
        ahead = read_ahead(present.folder, readings)
        return fetch_open_meteo(readings, HORIZON) | ahead if present.open_meteo else ahead
    except InputError as error:
        return Ahead(notes=(f"No weather forecast was used. {error}",))


def seconds_of(data: xr.Dataset) -> list[float]:
    seconds: list[float] = data["time"].values.astype("datetime64[s]").astype(float).tolist()
    return seconds


def _on_local_clock(readings: xr.Dataset) -> xr.Dataset:
    """A site with no time zone is taken to be where this computer is."""
    if site_of(readings).timezone or "timezone" not in readings.attrs:
        return readings
    return readings.assign_attrs(timezone=time.strftime("%z"))
