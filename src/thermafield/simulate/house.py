"""A simulated solar greenhouse: what its loggers record, and the truth that they miss."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from thermafield.core.arrays import Floats, Times
from thermafield.core.errors import InputError
from thermafield.core.flags import Flag
from thermafield.core.schema import AXES, make_readings
from thermafield.simulate.air import Air, make_air
from thermafield.simulate.faults import SENSOR_FAULTS, FaultMaker
from thermafield.simulate.folder import write_site
from thermafield.simulate.layout import SITE, paper_a_sensors
from thermafield.simulate.weather import TICK, Weather, lagged, make_weather

_SENSOR_BIAS, _SENSOR_NOISE = 0.08, 0.06
_WARM_UP = pd.Timedelta("3D")
"""The walls and the ground need this long to forget how the simulation started."""


@dataclass(frozen=True)
class Simulation:
    readings: xr.Dataset
    faults: NDArray[np.uint8]
    """(time, sensor) the `Flag` that each reading deserves."""
    _air: Air
    _ticks: Times

    def true_field(self, points: ArrayLike, times: ArrayLike | None = None) -> Floats:
        """(time, point) °C of the air at (point, 3) places, at the readings' times unless others are given."""
        moments = self.readings["time"].to_numpy() if times is None else np.atleast_1d(np.asarray(times, "M8[ns]"))
        shares = self._air.shares(np.asarray(points, float).reshape(-1, 3))
        return _at(moments, self._ticks, self._air.strengths) @ shares

    def write(self, folder: Path | str) -> Path:
        """Save the readings as a site folder, which must be new or empty."""
        return write_site(self.readings, Path(folder))


def simulate(
    days: float = 14,
    step: str | pd.Timedelta = "30min",
    seed: int = 0,
    *,
    sensors: pd.DataFrame | None = None,
    faults: bool | Collection[Flag] = True,
    start: str = "2026-01-05",
) -> Simulation:
    """Simulate `days` of readings from `sensors` (sensor × x, y, z), by default paper A's 24.

    `faults` names the kinds to inject; True is `SENSOR_FAULTS`, about once a fortnight each. The air does not depend
    on the sensors, the step or the faults.
    """
    step, sensors = pd.Timedelta(step), paper_a_sensors() if sensors is None else sensors
    if days <= 0 or step <= pd.Timedelta(0):
        raise InputError("A simulation needs a positive number of days and a positive step.")
    first, span = pd.Timestamp(start), pd.Timedelta(days=days)
    index = pd.date_range(first, periods=max(1, round(span / step)), freq=step, unit="ns")
    clock = pd.date_range(first - _WARM_UP, first + span + TICK, freq=TICK, unit="ns")
    times, ticks = index.to_numpy(), clock.to_numpy()
    nature, loggers, mishaps = np.random.default_rng(seed).spawn(3)
    weather = make_weather(clock, nature)
    air = make_air(weather, nature)

    values = _at(times, ticks, air.strengths) @ air.shares(sensors[list(AXES)].to_numpy(float))
    humidity = _humidity(values, _at(times, ticks, _dew_point(air, weather)), loggers)
    values += loggers.normal(0, _SENSOR_BIAS, len(sensors))
    values += loggers.normal(0, _SENSOR_NOISE, values.shape)
    step_hours = step / pd.Timedelta("1h")
    fault_maker = FaultMaker(values, step_hours, mishaps)
    kinds = SENSOR_FAULTS if faults is True else faults or ()
    fault_maker.spoil(kinds, _at(times, ticks, weather.radiation), (index.hour + index.minute / 60).to_numpy())
    humidity[np.isnan(values)] = np.nan

    site_wide = {
        "outside_temperature": (weather.temperature, 1, "degC"),
        "outside_radiation": (weather.radiation, 0, "W m-2"),
        "wind_speed": (weather.wind, 1, "m s-1"),
        "rain": (weather.rain * step_hours, 2, "mm"),
        "vent": (100 * air.vent, 0, "%"),
    }
    readings = make_readings(pd.DataFrame(values.round(2), index, sensors.index), sensors, SITE).assign(
        {"humidity": (("time", "sensor"), humidity, {"units": "%"})}
        | {
            name: ("time", _at(times, ticks, series).round(decimals), {"units": units})
            for name, (series, decimals, units) in site_wide.items()
        }
    )
    return Simulation(readings, fault_maker.truth, air, ticks)


def _at(times: Times, ticks: Times, series: Floats) -> Floats:
    """`series`, given at `ticks` along its first axis, interpolated to `times`."""
    position = (times - ticks[0]) / (ticks[1] - ticks[0])
    if ((position < 0) | (position > len(ticks) - 1)).any():
        raise InputError("Those times lie outside the simulated period.")
    before = np.minimum(position.astype(int), len(ticks) - 2)
    values: Floats = (series[before].T + (position - before) * (series[before + 1] - series[before]).T).T
    return values


def _dew_point(air: Air, weather: Weather) -> Floats:
    """Vapour mixes well, so the house has one dew point. Sun and open vents dry the air."""
    return air.mean - 2.0 - lagged(weather.radiation, 0.7) / 85 - 4 * air.vent


def _humidity(temperature: Floats, dew_point: Floats, rng: np.random.Generator) -> Floats:
    def log_vapour_pressure(celsius: Floats) -> Floats:
        return 17.625 * celsius / (celsius + 243.04)

    percent = 100 * np.exp(log_vapour_pressure(dew_point)[:, None] - log_vapour_pressure(temperature))
    percent += rng.normal(0, 0.8, percent.shape[1])
    percent += rng.normal(0, 0.4, percent.shape)
    return percent.clip(0, 100).round(1)
