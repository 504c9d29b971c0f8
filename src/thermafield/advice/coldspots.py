"""Where and when the crop is coldest and warmest, and how sure that is."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd
import xarray as xr

from thermafield.advice.crop import Crop, crop_of
from thermafield.advice.draws import DRAWS
from thermafield.advice.extremes import ColdSpots, Extremes, Record, Spot
from thermafield.advice.measured import Measured, coverage_of, fitted
from thermafield.advice.places import Interval, Place, landmarks, place_at, sensor_place, sensor_table, why_no_map
from thermafield.advice.schedule import Schedule
from thermafield.advice.standing import days_holding_extreme, stands_out
from thermafield.advice.tally import POINTS_AT_ONCE, Hunt, Tally
from thermafield.core.arrays import Floats, Ints, Times, mean_of_known
from thermafield.core.errors import InputError, ThermafieldWarning
from thermafield.core.geometry import Spacing
from thermafield.core.progress import track
from thermafield.core.schema import site_of
from thermafield.core.wording import listed
from thermafield.field.base import Reconstructor
from thermafield.quality.checks import checked

__all__ = ["ColdSpots", "Extremes", "Record", "Spot", "coldspots"]

_STAND_INS = ("auto", "idw")
"""Tried in turn when a map is flawed. The last averages the readings, so it cannot overshoot."""
_LEVEL_MAPS = ("mean", "layer-mean")
_TOLERATED_OVERSHOOTS = 0.1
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
    known, working = coverage_of(readings, model)
    schedule = Schedule.of(readings, known.sum(axis=1) > 0)
    start_tally = partial(Tally, schedule, below=below, above=above, base=site.crop.base_temperature)
    no_map = why_no_map(readings, working)
    values_per_cell = len(schedule.rows) + 2 * DRAWS * len(np.unique(schedule.date[schedule.rows]))
    crop = None if no_map else crop_of(readings, spacing, cost_per_cell=values_per_cell)

    has_gaps = (known.sum(axis=1)[schedule.rows] < working.sum()).any()
    method = fitted(model, readings) if crop or has_gaps else None
    measured = Measured.of(readings, method, only=working)
    at_sensors = start_tally(np.zeros(len(working), int))
    at_sensors.add(measured, slice(0, len(working)))
    if crop and method:
        method, tally, notes = _sound_map(readings, method, crop, measured, start_tally)
        named = landmarks(readings, working)
        view = _View(tally, crop.weights, crop.points, cache(lambda point: place_at(named, crop.points[point])))
    else:
        view = _View(at_sensors, working / working.sum(), None, partial(sensor_place, readings))
        notes = [no_map] if no_map else []

    times = readings.variables["time"].values
    cold, heat = (
        view.extremes(hunt, times, threshold, stands_out(hunt, measured, working))
        for hunt, threshold in ((view.tally.cold, below), (view.tally.heat, above))
    )
    sensors = sensor_table(
        readings,
        **{name: np.where(working, values, np.nan) for name, values in view.exposure(at_sensors).items()},
        days_coldest=days_holding_extreme(at_sensors.cold, measured, known),
        days_warmest=days_holding_extreme(at_sensors.heat, measured, known),
        measured=known.sum(axis=0) / len(schedule.rows),
    )
    return ColdSpots(
        cold=cold,
        heat=heat,
        below=below,
        above=above,
        night_mean=view.mean_of(view.tally.night.mean),
        day_mean=view.mean_of(view.tally.day.mean),
        maps=_maps(view, crop, cold, heat) if crop else None,
        sensors=sensors,
        layers=_layers(view.tally, crop, schedule),
        method=method.name if method else None,
        has_nights=schedule.has_nights,
        timezone=readings.attrs.get("timezone"),
        notes=[*(method.notes_on(readings) if method else []), *notes, *_mostly_estimated(sensors)],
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

    def extremes(self, hunt: Hunt, times: Times, threshold: float, has_spot: bool) -> Extremes:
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
        return Extremes(record, self._spot(hunt) if has_spot else None, daily)

    def _spot(self, hunt: Hunt) -> Spot:
        point = int(np.nanargmin(self.tally.habit(hunt)))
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
    readings: xr.Dataset,
    model: Reconstructor,
    crop: Crop,
    measured: Measured,
    start_tally: Callable[[Ints], Tally],
) -> tuple[Reconstructor, Tally, list[str]]:
    """The tally of the first method whose extremes the readings bear out."""
    notes: list[str] = []
    stand_ins = [name for name in _STAND_INS if name != model.name]
    level = mean_of_known(measured.values)
    while True:
        tally = start_tally(crop.layer)
        tally.cold.simulate_at_peaks_of(level)
        tally.heat.simulate_at_peaks_of(level)
        for start in track(range(0, len(crop.points), POINTS_AT_ONCE), "Looking for cold spots"):
            span = slice(start, start + POINTS_AT_ONCE)
            tally.add(model.surface(readings, crop.points[span]), span)
        flaw = _flaw(model, tally, crop, measured)
        if not flaw or not stand_ins:
            return model, tally, notes
        notes.append(f"The map by `{model.name}` {flaw}, so `{stand_ins[0]}` was used instead.")
        warnings.warn(notes[-1], ThermafieldWarning, stacklevel=3)
        model = fitted(stand_ins.pop(0), readings)


def _flaw(model: Reconstructor, tally: Tally, crop: Crop, measured: Measured) -> str | None:
    for hunt in (tally.cold, tally.heat):
        doubtful = measured.contradicts(model, hunt.sign * hunt.estimate, hunt.row, crop.points[hunt.point])
        if doubtful[hunt.estimate.argmin()] or doubtful.mean() > _TOLERATED_OVERSHOOTS:
            return "swings far outside the readings, which is an artefact of the method and no cold or hot spot"
    if model.name in _LEVEL_MAPS:
        return "is the same all over the floor and cannot show a spot"
    return None


def _mostly_estimated(sensors: pd.DataFrame) -> list[str]:
    names = sensors.loc[sensors["lowest"].notna() & (sensors["measured"] < 0.5), "sensor"].tolist()
    if not names:
        return []
    return [f"The figures for {listed(names)} are mostly estimates, for want of readings over half of the time."]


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
