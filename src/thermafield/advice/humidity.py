"""Humidity, mapped through vapour pressure.

Relative humidity mostly mirrors temperature, while vapour mixes well. So vapour pressure is what gets interpolated,
and the rest follows from it and the temperature field: a cold corner comes out damp even with no hygrometer in it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from thermafield.advice.crop import crop_of
from thermafield.advice.departures import rows_by_period
from thermafield.advice.grey_mould import InfectionNights
from thermafield.advice.measured import Measured, fitted, known_and_working
from thermafield.advice.periods import Periods, RunningMean
from thermafield.advice.places import Interval, Place, landmarks, place_at, sensor_place, sensor_table, why_no_map
from thermafield.advice.vapour import Pressures, Vapour, measured_vapour
from thermafield.core.arrays import Floats
from thermafield.core.errors import InputError
from thermafield.core.geometry import Spacing, make_grid
from thermafield.core.progress import track
from thermafield.core.psychrometrics import moist_air
from thermafield.core.schema import with_notes
from thermafield.core.shown import Shown
from thermafield.core.threads import Task, results
from thermafield.field.base import Reconstructor, Surface
from thermafield.field.limits import require_memory
from thermafield.quality.compartments import working_compartments
from thermafield.quality.prepared import Prepared, Readings, prepare

USUAL_MARGIN = 2.0

_MOST_VALUES = 1_000_000
_CELLS = 1_000
"""Fewer than for cold spots, as these are means and counts, and no extremes."""
_COARSEST_STEP = pd.Timedelta("30min")
_VALUES_PER_FRAME = 10
"""Worked out for each cell, on the way from temperature and vapour to the figures."""
_ROUND_OFF = 1e-3
_UNITS = {"vapour_pressure": "kPa", "humidity": "%", "deficit": "kPa", "dew_point": "degC"}
_EXPOSURE_UNITS = {"hours_near_dew": "h", "night_humidity": "%", "day_deficit": "kPa", "mould_nights": "1"}
_IF_OFF = {"mould_if_drier": -3.0, "mould_if_damper": 3.0}
"""Per cent that the air may be, beside what cheap hygrometers read."""
_STANDS_OUT = 1.5
"""Times the house's figure."""
_FEWEST_MORE_NIGHTS = 3


@dataclass(frozen=True)
class GreyMould:
    """Nights with a wet spell that was long and mild enough for an infection."""

    nights: Interval
    """At `place`, or in the house as a whole. The interval is for hygrometers that read 3 % too low or too high."""
    place: Place | None
    """None unless one has clearly more such nights than the house."""
    in_the_house: float
    nights_seen: int


@dataclass(frozen=True, repr=False)
class Humidity(Shown):
    _wording = "humidity"

    margin: float
    """°C above the dew point within which air counts as near it."""
    hours: float
    """How long there was a humidity reading."""
    typical: dict[str, float]
    """The house's mean of each figure."""
    dampest: Place | None
    """The place with the most hours near the dew point, if any has some."""
    most_hours: float
    mould: GreyMould | None
    """None where the readings are too far apart to show a wet spell, or hold no night."""
    sensors: pd.DataFrame
    """hours_near_dew, night_humidity (%), day_deficit (kPa) and mould_nights at each sensor."""
    maps: xr.Dataset | None
    """The same over (z, y, x)."""
    notes: list[str]
    compartments: dict[str, "Humidity"] = field(default_factory=dict)
    """In a house with walls, the same for each compartment that has a hygrometer."""

    def summary(self) -> dict[str, Any]:
        plain = {name: value for name, value in vars(self).items() if name != "maps"}
        return plain | {"compartments": {name: part.summary() for name, part in self.compartments.items()}}


def has_humidity(readings: Readings) -> bool:
    readings = prepare(readings)
    sample = readings.isel(time=slice(None, None, _frame_stride(readings)))
    return bool(np.isfinite(measured_vapour(sample)).any())


def humidity(
    readings: Readings, *, model: Reconstructor | str = "auto", spacing: Spacing = None, margin: float = USUAL_MARGIN
) -> Humidity:
    """Each place's hours near the dew point, its humidity at night and its vapour-pressure deficit by day.

    Args:
        readings: With `humidity(time, sensor)` in %.
        model: A fitted reconstructor, or a method's name.
        spacing: The grid's step in metres: one number, or one each for x, y and z. By default it suits the house.
        margin: °C above the dew point within which an hour counts.

    Returns:
        The `dampest` place, the risk of grey `mould`, the house's `typical` figures, `sensors`, `maps` and
        `sentences()`. Humidity is in %, and deficits are in kPa. In a house with walls, `compartments` holds a result
        for each.

    References:
        Grey mould follows Broome, English, Marois, Latorre and Aviles (1995), Phytopathology 85, 97-102.

    Examples:
        >>> words = tf.humidity(readings, spacing=2.0).sentences()
    """
    if not 0 <= margin < np.inf:
        raise InputError("The margin above the dew point must be a number of °C, zero or more.")
    readings = prepare(readings)
    parts = {name: part for name, part in working_compartments(readings).items() if has_humidity(part)}
    model = fitted(model, readings) if parts else model
    rooms = {name: Task(partial(_in_one_piece, part, model, spacing, margin)) for name, part in parts.items()}
    whole = _in_one_piece(readings, model, spacing, margin)
    return replace(whole, compartments=dict(zip(rooms, results(*rooms.values()), strict=True)))


def _in_one_piece(readings: Prepared, model: Reconstructor | str, spacing: Spacing, margin: float) -> Humidity:
    _, working = known_and_working(readings, model)
    stride = _frame_stride(readings)
    sample = readings.isel(time=slice(None, None, stride))
    vapour = Vapour(sample)
    schedule = Periods.of(sample, np.isfinite(vapour.mean))
    exposure = partial(_exposure, schedule=schedule, stride=stride, margin=margin)
    no_map = why_no_map(readings, working)
    crop = None if no_map else crop_of(readings, spacing, _CELLS, cost_per_cell=_VALUES_PER_FRAME * len(schedule.rows))
    method = fitted(model, readings) if working.sum() > 1 else None

    at_sensors = exposure(Measured.of(readings, method), vapour.at_sensors(), len(working), if_off=_IF_OFF)
    at_sensors.loc[~working] = np.nan
    if crop and method:
        runs = track([crop.points[span] for span in crop.spans()], "Mapping humidity")
        places = pd.concat(
            [exposure(method.surface(readings, run), vapour.at_points(run), len(run)) for run in runs],
            ignore_index=True,
        )
        weights, named = crop.weights, landmarks(readings, working)

        def place_of(index: int) -> Place:
            return place_at(named, crop.points[index])

        maps = crop.maps(
            {name: (crop.on_grid(places[name].to_numpy()), unit) for name, unit in _EXPOSURE_UNITS.items()}
        )
    else:
        places, weights, maps = at_sensors[working], np.ones(working.sum()), None
        place_of = partial(sensor_place, readings)
    worst = _worst(places, "hours_near_dew")
    most_hours = float(places["hours_near_dew"][worst])
    typical = {name: _mean(places[name].to_numpy(), weights) for name in _EXPOSURE_UNITS}
    mould = None
    if (nights := len(rows_by_period(schedule, "night"))) and np.isfinite(typical["mould_nights"]):
        if_off = at_sensors[list(_IF_OFF)].sub(at_sensors["mould_nights"], axis=0).set_axis(readings.names).T
        mould = _grey_mould(places, typical["mould_nights"], place_of, if_off, nights)
    return Humidity(
        margin=margin,
        hours=len(schedule.rows) * schedule.step_hours,
        typical=typical,
        dampest=place_of(worst) if most_hours > 0 else None,
        most_hours=most_hours,
        mould=mould,
        sensors=sensor_table(readings).join(at_sensors[list(_EXPOSURE_UNITS)]),
        maps=maps,
        notes=([no_map] if no_map else []) + vapour.notes,
    )


def _mean(values: Floats, weights: Floats) -> float:
    known = np.isfinite(values) & (weights > 0)
    return float(np.average(values[known], weights=weights[known])) if known.any() else np.nan


def _worst(places: pd.DataFrame, figure: str) -> int:
    """Many places can be equally bad; the most humid of them is named."""
    return int(places.sort_values([figure, "night_humidity"], ascending=False).index[0])


def _grey_mould(
    places: pd.DataFrame, typical: float, place_of: Callable[[int], Place], if_off: pd.DataFrame, nights: int
) -> GreyMould:
    """`if_off` is (2, sensor): how each one's count changes if the hygrometers read too high, and too low."""
    worst = _worst(places, "mould_nights")
    most = float(places["mould_nights"][worst])
    place = place_of(worst) if most >= max(_STANDS_OUT * typical, typical + _FEWEST_MORE_NIGHTS) else None
    count = most if place else typical
    low, high = count + (if_off[place.sensor] if place else if_off.mean(axis=1)).fillna(0)
    nights = max(nights, round(most))
    return GreyMould(Interval(count, max(0, low), min(high, nights)), place, typical, nights)


def humidity_field(
    readings: Readings,
    *,
    model: Reconstructor | str = "auto",
    spacing: Spacing = None,
    at: pd.DataFrame | None = None,
) -> xr.Dataset:
    """`temperature`, `vapour_pressure`, `humidity`, `deficit` and `dew_point` at every time.

    They are (time, z, y, x) over the house, or (time, point) at the rows of a table with x, y and z.
    """
    readings = prepare(readings)
    vapour = Vapour(readings)
    if at is None:
        require_memory(readings.dataset, make_grid(readings.dataset, spacing), variables=8)

    def field_of(method: Reconstructor, data: Prepared) -> xr.Dataset:
        return method.grid(data, spacing) if at is None else method.predict(data, at)

    mapped = field_of(fitted(model, readings), readings).drop_vars("std")
    air = mapped["temperature"]
    moisture = moist_air(air.to_numpy(), vapour.field(field_of, like=air))
    mapped = mapped.assign({name: (air.dims, values, {"units": _UNITS[name]}) for name, values in moisture.items()})
    return with_notes(mapped, vapour.notes)


def _frame_stride(readings: Prepared) -> int:
    """Every how many frames of a large record count. Half-hourly ones give the same sums, in far less memory."""
    step = readings.step or _COARSEST_STEP
    return max(1, min(readings.dataset["temperature"].size // _MOST_VALUES, _COARSEST_STEP // step))


def _exposure(
    air: Surface,
    pressures: Pressures,
    points: int,
    schedule: Periods,
    stride: int,
    margin: float,
    if_off: dict[str, float] | None = None,
) -> pd.DataFrame:
    """A row for each point. The pressures and the schedule have every `stride`th frame of the air."""
    near_dew, night, day = np.zeros(points), RunningMean(schedule.night, points), RunningMean(schedule.day, points)
    shifts = {"mould_nights": 0.0, **(if_off or {})}
    mould = {name: InfectionNights(points, schedule.step_hours) for name in shifts}
    overall = RunningMean(np.ones_like(schedule.night), points)
    for rows in schedule.pieces():
        temperature = air.estimate(rows * stride).astype(np.float32)
        moisture = moist_air(temperature, pressures(rows).astype(np.float32))
        near_dew += (temperature - moisture["dew_point"] <= margin + _ROUND_OFF).sum(axis=0) * schedule.step_hours
        overall.add(rows[:1], moisture["humidity"][:1])
        night.add(rows, moisture["humidity"])
        day.add(rows, moisture["deficit"])
        for name, shift in shifts.items():
            mould[name].add(int(schedule.morning[rows[0]]), rows, temperature, moisture["humidity"] + shift)
    figures = {"hours_near_dew": near_dew, "night_humidity": night.mean, "day_deficit": day.mean}
    table = pd.DataFrame(figures | {name: nights.count for name, nights in mould.items()})
    table.loc[np.isnan(overall.mean)] = np.nan  # A compartment with no hygrometer.
    return table
