"""What `coldspots` finds, and the same in words."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from thermafield.advice.places import Interval, Place
from thermafield.advice.wording import per_cent, relative
from thermafield.core.clock import iso_time, local_times
from thermafield.core.shown import Shown
from thermafield.core.units import CELSIUS, TemperatureDisplay
from thermafield.core.wording import amount


@dataclass(frozen=True)
class Record:
    """The lowest or highest air temperature in the crop over the whole period."""

    temperature: Interval
    time: np.datetime64
    place: Place


@dataclass(frozen=True)
class Spot:
    """The place that is coldest on average at night, or warmest by day."""

    place: Place
    chance: float
    """That a night's minimum (a day's maximum) lies within `radius` of it."""
    radius: float
    """Metres; 0 where there is no map and the place is a sensor."""
    night: Interval
    """Its mean difference from the house's mean."""
    day: Interval


@dataclass(frozen=True)
class Extremes:
    """The findings for cold, or for heat."""

    record: Record
    spot: Spot | None
    """None where no place stands out by more than the sensors' accuracy and chance explain."""
    daily: pd.DataFrame
    """A row for each night, dated by its morning, or each day: date, time, temperature, low, high, the chance of
    passing the threshold, x, y, z and place."""


@dataclass(frozen=True, repr=False)
class ColdSpots(Shown):
    """Temperatures are °C, and times are stored as in the readings."""

    cold: Extremes
    heat: Extremes
    below: float
    above: float
    night_mean: float
    """The house's mean: over the crop's volume, or over the sensors where there is no map."""
    day_mean: float
    maps: xr.Dataset | None
    sensors: pd.DataFrame
    layers: pd.DataFrame
    method: str | None
    """The reconstructor that answered, or None where the readings stood alone."""
    has_nights: bool
    """False where the step is too long to tell night from day. The figures for the night then cover all frames."""
    timezone: str | None
    notes: list[str]

    def sentences(self, display: TemperatureDisplay = CELSIUS, side: str | None = None) -> list[str]:
        """About both sides, or only about "cold" or "heat"."""
        words = {"cold": _Words(self, self.cold, display, "cold"), "heat": _Words(self, self.heat, display, "warm")}
        chosen = [words[side]] if side else words.values()
        return [sentence for one in chosen for sentence in (one.spot(), one.record(), one.threshold()) if sentence]

    def summary(self) -> dict[str, Any]:
        """Everything but the maps, with times on the site's clock."""
        plain = {name: value for name, value in vars(self).items() if name != "maps"}
        return plain | {"cold": self._summary_of(self.cold), "heat": self._summary_of(self.heat)}

    def _summary_of(self, side: Extremes) -> dict[str, Any]:
        clock = self.clock
        return {
            "record": asdict(side.record) | {"time": iso_time(clock, side.record.time)},
            "spot": side.spot,
            "daily": side.daily.assign(
                date=side.daily["date"].dt.strftime("%Y-%m-%d"),
                time=[iso_time(clock, time) for time in side.daily["time"]],
            ),
        }

    @property
    def clock(self) -> xr.Dataset:
        """What the functions of `core.clock` need to show these times."""
        return xr.Dataset(attrs={"timezone": self.timezone})


@dataclass(frozen=True)
class _Words:
    found: ColdSpots
    side: Extremes
    display: TemperatureDisplay
    kind: str

    def _for_kind(self, cold: str, warm: str) -> str:
        return cold if self.kind == "cold" else warm

    @property
    def _period(self) -> str:
        return self._for_kind("night", "day") if self.found.has_nights else "day"

    def spot(self) -> str:
        spot = self.side.spot
        if self.found.sensors["lowest"].count() < 2:
            return ""
        if spot is None:
            return (
                f"There is no {self._for_kind('cold', 'hot')} spot: no place is regularly {self.kind}er than the "
                "rest by more than the sensors can tell."
            )
        parts = [("at night" if self.found.has_nights else "on average", spot.night), ("by day", spot.day)]
        known = [(when, offset.value) for when, offset in parts if np.isfinite(offset.value)]
        known = known if self.kind == "cold" else known[::-1]
        differences = ", and ".join(
            f"{when} it is {relative(value, self.display, '' if index else 'the house’s mean')}"
            for index, (when, value) in enumerate(known)
        )
        near = f"within {spot.radius:g} m of there" if spot.radius else "there"
        extreme = self._for_kind("lowest", "highest")
        return (
            f"The {self.kind}est place is {spot.place}{': ' if known else ''}{differences}. "
            f"The chance that a {self._period}’s {extreme} temperature is {near} is {per_cent(spot.chance)}."
        )

    def record(self) -> str:
        record, show = self.side.record, self.display
        when = local_times(self.found.clock, np.array([record.time]))[0]
        at_time = f" at {when:%H:%M}" if self.found.has_nights else ""
        mapped = self.found.maps is not None
        return (
            f"The {self._for_kind('lowest', 'highest')} temperature{' in the crop' if mapped else ''} was "
            f"{show.level_text(record.temperature.value)} (90 % sure: {show.level(record.temperature.low):z.1f} to "
            f"{show.level_text(record.temperature.high)}), on {when.day} {when:%B %Y}{at_time}, "
            f"{'in' if mapped else 'at'} {record.place.name}."
        )

    def threshold(self) -> str:
        chance = self.side.daily["chance"]
        limit = self.display.level_text(self.found.below if self.kind == "cold" else self.found.above)
        likely, possible = int((chance >= 0.5).sum()), int(chance.between(0.05, 0.5, inclusive="left").sum())
        where = "the crop" if self.found.maps is not None else "the measured air"
        passed, periods = self._for_kind("fallen below", "risen above"), amount(len(chance), self._period)
        if not likely and not possible:
            return f"No part of {where} is likely to have {passed} {limit}."
        if not likely:
            return f"Some part of {where} may have {passed} {limit} on {possible} of {periods}."
        perhaps = f", and perhaps on {possible} more" if possible else ""
        passed = self._for_kind("fell below", "rose above")
        return f"Some part of {where} {passed} {limit} on {likely} of {periods}{perhaps}."
