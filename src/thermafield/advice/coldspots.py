"""Where and when the crop is coldest and warmest, and how sure that is."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from statistics import NormalDist

import numpy as np
import pandas as pd
import xarray as xr

from thermafield.advice.extremes import ColdSpots, Extremes, Record, Spot
from thermafield.advice.measured import Measured, fitted, working_sensors
from thermafield.advice.places import (
    Crop,
    Interval,
    Place,
    crop_of,
    place_at,
    sensor_place,
    sensor_table,
    why_no_map,
)
from thermafield.advice.tally import DRAWS, POINTS_AT_ONCE, Hunt, Schedule, Tally
from thermafield.core.arrays import Floats, Ints
from thermafield.core.errors import InputError, ThermafieldWarning
from thermafield.core.geometry import Spacing
from thermafield.core.progress import track
from thermafield.core.schema import site_of
from thermafield.field.base import Reconstructor
from thermafield.quality.checks import checked, usable

__all__ = ["ColdSpots", "Extremes", "Record", "Spot", "coldspots"]

_STAND_INS = ("auto", "idw")
"""Tried in turn when a map overshoots. The last averages the readings, so it cannot."""
_TOLERATED_OVERSHOOTS = 0.1
_FALSE_SPOT_CHANCE = 0.02
_NEIGHBOURHOOD = 1 / 8
"""Of the crop's diagonal."""


def coldspots(
    readings: xr.Dataset,
    below: float | None = None,
    above: float | None = None,
    *,
    model: Reconstructor | str = "auto",
    spacing: Spacing = None,
) -> ColdSpots:
    """The coldest and warmest places in the crop, each night's minimum and each day's maximum, and maps of exposure.

    `below` and `above` are thresholds in °C, by default the site's. `model` is a fitted reconstructor or a method's
    name. Minima and maxima are those of the air, from conditional simulation, so they allow for the places where no
    sensor hangs. With no positions, or one sensor, the answer is about the sensors.
    """
    readings = checked(readings)
    site = site_of(readings)
    below = site.thresholds.cold if below is None else below
    above = site.thresholds.heat if above is None else above
    if not np.isfinite([below, above]).all():
        raise InputError("A threshold must be a finite number of °C.")
    real = usable(readings)
    working = working_sensors(real)
    schedule = Schedule.of(readings, np.isfinite(real).any(axis=1))
    start_tally = partial(Tally, schedule, below=below, above=above, base=site.crop.base_temperature)
    no_map = why_no_map(readings, working)
    frame_cost = len(schedule.rows) + 2 * DRAWS * len(np.unique(schedule.date[schedule.rows]))
    crop = None if no_map else crop_of(readings, spacing, cost_per_cell=frame_cost)

    has_gaps = np.isnan(real[schedule.rows][:, working]).any()
    method = fitted(model, readings) if crop or has_gaps else None
    measured = Measured.of(readings, method).only(working)
    at_sensors = start_tally(np.zeros(len(working), int))
    at_sensors.add(measured, slice(0, len(working)))
    if crop and method:
        method, tally, notes = _sound_map(readings, method, crop, measured, start_tally)
        view = _View(tally, crop.weights, crop.points, cache(lambda point: place_at(readings, crop.points[point])))
    else:
        view = _View(at_sensors, working / working.sum(), None, partial(sensor_place, readings))
        notes = [no_map] if no_map else []

    times, sides, counts = readings.variables["time"].values, [], []
    for hunt, dates, threshold in ((view.tally.cold, schedule.morning, below), (view.tally.heat, schedule.date, above)):
        counts.append(_days_holding_extreme(hunt, real, dates))
        stands_out = _stands_out(_period_extremes(hunt, measured.values, dates)[:, working], measured.noise)
        sides.append(view.extremes(hunt, times, threshold, stands_out))
    sensors = sensor_table(readings, **view.exposure(at_sensors), days_coldest=counts[0], days_warmest=counts[1])
    sensors.loc[~working, list(_UNITS)] = np.nan
    return ColdSpots(
        cold=sides[0],
        heat=sides[1],
        below=below,
        above=above,
        night_mean=view.mean_of(view.tally.night.mean),
        day_mean=view.mean_of(view.tally.day.mean),
        maps=_maps(view, crop, *sides) if crop else None,
        sensors=sensors,
        layers=_layers(view.tally, crop, schedule),
        method=method.name if method else None,
        has_nights=schedule.has_nights,
        timezone=readings.attrs.get("timezone"),
        notes=list(dict.fromkeys([*(method.notes if method and crop else []), *notes])),
    )


_UNITS = {
    "lowest": "degC",
    "highest": "degC",
    "night_offset": "K",
    "day_offset": "K",
    "hours_below": "h",
    "hours_above": "h",
    "degree_days": "K d",
}


@dataclass(frozen=True)
class _View:
    """A tally of the crop's points, or of the sensors, with what it takes to name and average them."""

    tally: Tally
    weights: Floats
    points: Floats | None
    place: Callable[[int], Place]

    def mean_of(self, values: Floats) -> float:
        known = np.isfinite(values) & (self.weights > 0)
        return float(np.average(values[known], weights=self.weights[known])) if known.any() else np.nan

    def exposure(self, tally: Tally) -> dict[str, Floats]:
        """What each point of a tally went through, measured against this view's house mean."""
        return {
            "lowest": tally.cold.record,
            "highest": -tally.heat.record,
            "night_offset": tally.night.mean - self.mean_of(self.tally.night.mean),
            "day_offset": tally.day.mean - self.mean_of(self.tally.day.mean),
            "hours_below": tally.hours_below,
            "hours_above": tally.hours_above,
            "degree_days": tally.degree_days,
        }

    def extremes(self, hunt: Hunt, times: Floats, threshold: float, stands_out: bool) -> Extremes:
        worst = int(hunt.estimate.argmin())
        overall = Interval.of_draws(hunt.sign * hunt.draws.min(axis=0))
        record = Record(overall, times[hunt.row[worst]], self.place(int(hunt.point[worst])))
        draws = hunt.draws[hunt.counted]
        middle, low, high = np.quantile(hunt.sign * draws, (0.5, 0.05, 0.95), axis=1)
        places = [self.place(int(point)) for point in hunt.point[hunt.counted]]
        daily = pd.DataFrame(
            {
                "date": hunt.dates[hunt.counted].astype("datetime64[D]"),
                "time": times[hunt.row[hunt.counted]],
                "temperature": middle,
                "low": low,
                "high": high,
                "chance": (draws < hunt.sign * threshold).mean(axis=1),
                **{axis: [getattr(place, axis) for place in places] for axis in "xyz"},
                "place": [place.name for place in places],
            }
        )
        return Extremes(record, self._spot(hunt) if stands_out else None, daily)

    def _spot(self, hunt: Hunt) -> Spot:
        point = int(np.nanargmin(hunt.total))
        if self.points is None:
            radius, chance = 0.0, hunt.chances()[point]
        else:
            radius = float(f"{_NEIGHBOURHOOD * np.linalg.norm(np.ptp(self.points, axis=0)):.1g}")
            chance = hunt.chances()[np.linalg.norm(self.points - self.points[point], axis=1) <= radius].sum()
        night, day = (
            Interval.about(part.mean[point] - self.mean_of(part.mean), part.std[point])
            for part in (self.tally.night, self.tally.day)
        )
        return Spot(self.place(point), float(chance), radius, night, day)


def _sound_map(
    readings: xr.Dataset, model: Reconstructor, crop: Crop, measured: Measured, start_tally: Callable[[Ints], Tally]
) -> tuple[Reconstructor, Tally, list[str]]:
    """The tally of the first method whose extremes the readings bear out."""
    notes = []
    stand_ins = [name for name in _STAND_INS if name != model.name]
    while True:
        tally = start_tally(crop.layer)
        for start in track(range(0, len(crop.points), POINTS_AT_ONCE), "Looking for cold spots"):
            span = slice(start, start + POINTS_AT_ONCE)
            tally.add(model.surface(readings, crop.points[span]), span)
        if not stand_ins or not any(_overshoots(hunt, crop, measured) for hunt in (tally.cold, tally.heat)):
            return model, tally, notes
        notes.append(
            f"The map by `{model.name}` swings far outside the readings, which is an artefact of the method and no "
            f"cold or hot spot, so `{stand_ins[0]}` was used instead."
        )
        warnings.warn(notes[-1], ThermafieldWarning, stacklevel=3)
        model = fitted(stand_ins.pop(0), readings)


def _overshoots(hunt: Hunt, crop: Crop, measured: Measured) -> bool:
    doubtful = measured.contradicts(hunt.sign * hunt.estimate, hunt.row, crop.points[hunt.point])
    return bool(doubtful[hunt.estimate.argmin()] or doubtful.mean() > _TOLERATED_OVERSHOOTS)


def _period_extremes(hunt: Hunt, values: Floats, dates: Ints) -> Floats:
    """(counted period, sensor) each sensor's own extreme, times the hunt's sign."""
    present, starts = np.unique(dates, return_index=True)
    extremes = (np.fmin if hunt.sign > 0 else np.fmax).reduceat(values, starts, axis=0)
    signed: Floats = hunt.sign * extremes[np.isin(present, hunt.dates[hunt.counted])]
    return signed


def _days_holding_extreme(hunt: Hunt, real: Floats, dates: Ints) -> Ints:
    """For each sensor, in how many periods its own reading was the extreme. A tie counts for each in it."""
    extremes = _period_extremes(hunt, real, dates)
    counts: Ints = (extremes == np.fmin.reduce(extremes, axis=1)[:, None]).sum(axis=0)
    return counts


def _stands_out(extremes: Floats, noise: Floats) -> bool:
    """Whether some sensor is further from the rest than the worst of so many would be by its bias and by chance."""
    table = pd.DataFrame(extremes)
    departures = table.sub(table.mean(axis=1), axis=0)
    chance = np.nan_to_num(departures.sem().median()) if len(table) > 1 else 0.0
    spread = np.hypot(np.median(noise), chance)
    return bool(departures.mean().min() < NormalDist().inv_cdf(_FALSE_SPOT_CHANCE / table.shape[1]) * spread)


def _maps(view: _View, crop: Crop, cold: Extremes, heat: Extremes) -> xr.Dataset:
    variables = {name: (crop.on_grid(values), _UNITS[name]) for name, values in view.exposure(view.tally).items()}
    for name, hunt, side in (("chance_coldest", view.tally.cold, cold), ("chance_warmest", view.tally.heat, heat)):
        variables[name] = (crop.gathered(hunt.chances()) if side.spot else np.full(crop.grid.shape, np.nan), "1")
    return crop.maps(variables)


def _layers(tally: Tally, crop: Crop | None, schedule: Schedule) -> pd.DataFrame:
    if crop is None:
        return pd.DataFrame(columns=["z", "share_below", "share_above"], dtype=float)
    below, above = (past[schedule.rows].mean(axis=0) for past in (tally.layer_below, tally.layer_above))
    return pd.DataFrame({"z": crop.grid.z[: len(below)], "share_below": below, "share_above": above})
