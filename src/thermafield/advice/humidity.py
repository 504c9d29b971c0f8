"""Humidity, mapped through vapour pressure.

Relative humidity mostly mirrors temperature, while vapour mixes well. So vapour pressure is what gets interpolated,
and the rest follows from it and the temperature field: a cold corner comes out damp even with no hygrometer in it.
"""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from thermafield.advice.crop import crop_of
from thermafield.advice.measured import Measured, coverage_of, fitted
from thermafield.advice.moisture import moist_air, saturation_pressure
from thermafield.advice.places import Place, landmarks, place_at, sensor_place, sensor_table, why_no_map
from thermafield.advice.schedule import PartOfDay, Schedule
from thermafield.advice.tally import POINTS_AT_ONCE
from thermafield.core.arrays import Floats, Ints, mean_of_known
from thermafield.core.clock import step_of
from thermafield.core.errors import InputError, ThermafieldWarning
from thermafield.core.geometry import Spacing, make_grid
from thermafield.core.progress import track
from thermafield.core.schema import with_notes
from thermafield.core.shown import Shown
from thermafield.core.units import CELSIUS, TemperatureDisplay
from thermafield.field.base import Reconstructor, Surface
from thermafield.field.limits import require_memory
from thermafield.field.registry import reconstructor
from thermafield.quality.checks import checked, usable

_BELIEVABLE = (0.0, 105.0)
"""Per cent. A sound hygrometer in fog reads a little over 100, and a failed one often reads 0."""
_HECTO = 10.0
"""Vapour pressure goes through the reconstructors in hPa, where its numbers are much like those of °C."""
_VAPOUR_ACCURACY = 0.4
_MOST_VALUES = 1_000_000
_COARSEST_STEP = pd.Timedelta("30min")
_UNITS = {"vapour_pressure": "kPa", "humidity": "%", "deficit": "kPa", "dew_point": "degC"}
_EXPOSURE_UNITS = {"hours_near_dew": "h", "night_humidity": "%", "day_deficit": "kPa"}


@dataclass(frozen=True, repr=False)
class Humidity(Shown):
    margin: float
    """°C above the dew point within which air counts as near it."""
    hours: float
    """How long there was a humidity reading."""
    typical: dict[str, float]
    """The house's mean of each figure."""
    dampest: Place | None
    """The place with the most hours near the dew point, if any has some."""
    most_hours: float
    sensors: pd.DataFrame
    """hours_near_dew, night_humidity (%) and day_deficit (kPa) at each sensor."""
    maps: xr.Dataset | None
    """The same over (z, y, x)."""
    notes: list[str]

    def sentences(self, display: TemperatureDisplay = CELSIUS) -> list[str]:
        near = f"within {display.difference_text(self.margin)} of its dew point"
        said = [f"The air never came {near}, so leaves had little chance to get wet from it."]
        if self.dampest:
            said = [
                f"Disease is likeliest to start at {self.dampest}: the air there was {near} for {self.most_hours:,.0f} "
                f"of {self.hours:,.0f} hours, against {self.typical['hours_near_dew']:,.0f} for the house as a whole."
            ]
        if np.isfinite(self.typical["night_humidity"]):
            said.append(f"At night the relative humidity averaged {self.typical['night_humidity']:.0f} %.")
        if np.isfinite(self.typical["day_deficit"]):
            said.append(f"By day the vapour-pressure deficit averaged {self.typical['day_deficit']:.2f} kPa.")
        return said

    def summary(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "maps"}


def has_humidity(readings: xr.Dataset) -> bool:
    return bool(np.isfinite(_vapour_at_sensors(_thinned(checked(readings))[0])).any())


def humidity(
    readings: xr.Dataset, *, model: Reconstructor | str = "auto", spacing: Spacing = None, margin: float = 2.0
) -> Humidity:
    """Each place's hours within `margin` °C of the dew point, its humidity at night and its deficit by day."""
    if not 0 <= margin < np.inf:
        raise InputError("The margin above the dew point must be a number of °C, zero or more.")
    readings = checked(readings)
    working, (sample, stride) = coverage_of(readings, model)[1], _thinned(readings)
    vapour = _Vapour(sample)
    schedule = Schedule.of(sample, np.isfinite(vapour.mean))
    exposure = partial(_exposure, schedule=schedule, stride=stride, margin=margin)
    no_map = why_no_map(readings, working)
    crop = None if no_map else crop_of(readings, spacing, cost_per_cell=10 * len(schedule.rows))
    method = fitted(model, readings) if working.sum() > 1 else None

    at_sensors = exposure(Measured.of(readings, method), vapour.at_sensors(), len(working))
    at_sensors[:, ~working] = np.nan
    figures, weights, maps = at_sensors[:, working], np.ones(working.sum()), None
    if crop and method:
        blocks = np.array_split(crop.points, -(-len(crop.points) // POINTS_AT_ONCE))
        figures = np.hstack(
            [
                exposure(method.surface(readings, block), vapour.surface(block), len(block))
                for block in track(blocks, "Mapping humidity")
            ]
        )
        weights = crop.weights
        named = zip(_EXPOSURE_UNITS.items(), figures, strict=True)
        maps = crop.maps({name: (crop.on_grid(values), unit) for (name, unit), values in named})
    # Many places can be near the dew point for equally long; the most humid of them is named.
    worst = int(np.lexsort(np.nan_to_num(figures[1::-1]))[-1])
    dampest = (
        place_at(landmarks(readings, working), crop.points[worst])
        if crop
        else sensor_place(readings, np.flatnonzero(working)[worst])
    )
    return Humidity(
        margin=margin,
        hours=len(schedule.rows) * schedule.step_hours,
        typical=dict(zip(_EXPOSURE_UNITS, map(float, np.average(figures, axis=1, weights=weights)), strict=True)),
        dampest=dampest if figures[0, worst] > 0 else None,
        most_hours=float(figures[0, worst]),
        sensors=sensor_table(readings, **dict(zip(_EXPOSURE_UNITS, at_sensors, strict=True))),
        maps=maps,
        notes=([no_map] if no_map else []) + vapour.notes,
    )


def humidity_field(
    readings: xr.Dataset,
    *,
    model: Reconstructor | str = "auto",
    spacing: Spacing = None,
    at: pd.DataFrame | None = None,
) -> xr.Dataset:
    """`temperature`, `vapour_pressure`, `humidity`, `deficit` and `dew_point` at every time.

    They are (time, z, y, x) over the house, or (time, point) at the rows of a table with x, y and z.
    """
    readings = checked(readings)
    vapour = _Vapour(readings)
    if at is None:
        require_memory(readings, make_grid(readings, spacing), variables=8)

    def field_of(method: Reconstructor, data: xr.Dataset) -> xr.Dataset:
        return method.grid(data, spacing) if at is None else method.predict(data, at)

    field = field_of(fitted(model, readings), readings).drop_vars("std")
    air = field["temperature"]
    if vapour.mapped:
        pressure = field_of(vapour.mapped, vapour.readings)["temperature"].to_numpy()
    else:
        pressure = np.expand_dims(vapour.mean.astype(air.dtype), tuple(range(1, air.ndim)))
    moisture = moist_air(air.to_numpy(), pressure / _HECTO)
    field = field.assign({name: (air.dims, values, {"units": _UNITS[name]}) for name, values in moisture.items()})
    return with_notes(field, vapour.notes)


class _Vapour:
    """Vapour pressure in hPa: a map where the hygrometers allow one, and otherwise their mean everywhere."""

    def __init__(self, readings: xr.Dataset) -> None:
        values = _HECTO * _vapour_at_sensors(readings)
        hygrometers = np.isfinite(values).any(axis=0)
        if not hygrometers.any():
            raise InputError(
                "There is no usable humidity reading from a sensor that also gives the temperature.",
                "Add the loggers' humidity columns, or a table such as humidity.csv with a column for each sensor.",
            )
        self.mean = mean_of_known(values)
        self.readings = (
            readings[["flag"]]
            .assign(temperature=(("time", "sensor"), values), flag=xr.zeros_like(readings["flag"]))
            .assign_coords(accuracy=("sensor", np.full(values.shape[1], _VAPOUR_ACCURACY)))
        )
        self.mapped: Reconstructor | None = None
        self.notes = []
        if why_no_map(readings, hygrometers) is None:
            with warnings.catch_warnings():
                # They would speak of temperature.
                warnings.simplefilter("ignore", ThermafieldWarning)
                self.mapped = reconstructor("auto").fit(self.readings)
        elif not hygrometers.all():
            self.notes.append("Where no hygrometer hangs, the air is taken to hold as much vapour as where one does.")

    def at_sensors(self) -> Surface:
        measured = Measured.of(self.readings, self.mapped)
        np.copyto(measured.values, self.mean[:, None], where=np.isnan(measured.values))
        return measured

    def surface(self, points: Floats) -> Surface | Floats:
        return self.mapped.surface(self.readings, points) if self.mapped else self.mean[:, None]


def _thinned(readings: xr.Dataset) -> tuple[xr.Dataset, int]:
    """Every so many frames of a large record. Half-hourly ones give the same sums, in a fraction of the memory."""
    step = step_of(readings) or _COARSEST_STEP
    stride = max(1, min(readings["temperature"].size // _MOST_VALUES, _COARSEST_STEP // step))
    return readings.isel(time=slice(None, None, stride)), stride


def _vapour_at_sensors(readings: xr.Dataset) -> Floats:
    """(time, sensor) kPa, wherever a sensor's temperature is usable and its humidity believable."""
    temperature = usable(readings)
    if "humidity" not in readings:
        return np.full_like(temperature, np.nan)
    relative = readings.variables["humidity"].values
    if relative.ndim == 1:
        # One hygrometer for the whole house, which stands for its mean.
        relative, temperature = (
            relative[:, None],
            np.where(np.isnan(temperature), np.nan, mean_of_known(temperature)[:, None]),
        )
    believable = (relative > _BELIEVABLE[0]) & (relative <= _BELIEVABLE[1])
    return np.where(believable, np.minimum(relative, 100) / 100, np.nan) * saturation_pressure(temperature)


def _exposure(
    air: Surface, vapour: Surface | Floats, points: int, schedule: Schedule, stride: int, margin: float
) -> Floats:
    """(figure, point) in the order of `_EXPOSURE_UNITS`. The vapour and the schedule have every `stride`th frame."""
    near_dew, night, day = np.zeros(points), PartOfDay(schedule.night, points), PartOfDay(schedule.day, points)

    def pressure(rows: Ints) -> Floats:
        return (vapour.estimate(rows) if isinstance(vapour, Surface) else vapour[rows]).astype(np.float32) / _HECTO

    for rows in schedule.pieces():
        temperature = air.estimate(rows * stride).astype(np.float32)
        moisture = moist_air(temperature, pressure(rows))
        near_dew += (temperature - moisture["dew_point"] <= margin + 1e-3).sum(axis=0) * schedule.step_hours
        night.add(rows, moisture["humidity"], slice(None))
        day.add(rows, moisture["deficit"], slice(None))
    return np.array([near_dew, night.mean, day.mean])
