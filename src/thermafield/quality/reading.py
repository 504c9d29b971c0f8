"""From a site's files to readings on one regular time axis."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from thermafield.core.arrays import Bools
from thermafield.core.clock import stored_time
from thermafield.core.errors import InputError, did_you_mean
from thermafield.core.file_options import FileOptions
from thermafield.core.schema import make_readings, with_notes
from thermafield.core.site import Period, Site
from thermafield.core.wording import listed
from thermafield.io.channel import SITE_WIDE, SPAN_LIMIT, Channel, channels_of, stray_time
from thermafield.io.limits import MAX_CELLS
from thermafield.io.loggers.meaning import AIR
from thermafield.io.loggers.roles import AT_EACH_SENSOR, own_name
from thermafield.io.loggers.zones import to_utc
from thermafield.io.parallel import release_memory
from thermafield.io.site_folder import Recorded, read_recorded
from thermafield.io.table.words import same_name
from thermafield.quality.align import Axis, choose_axis, on_axis

_RESERVED = frozenset({"time", "sensor", "x", "y", "z", "accuracy", "flag", "offset", "filled", "std", "point"})
_UNITS = {"humidity": "%", "co2": "ppm"}


@dataclass(frozen=True)
class Assembled:
    readings: xr.Dataset
    axis: Axis
    channels: list[Channel]
    """Under the names that the readings use."""
    elsewhere: list[Channel]
    """What sensors recorded outside the periods that sensors.csv gives them."""


def read(path: Path | str, step: pd.Timedelta | None = None) -> xr.Dataset:
    """The readings of a site's folder, or of one file. `step` sets the time axis, in place of the loggers' own."""
    readings = assemble(read_recorded([Path(path)], every=step), step).readings
    release_memory(sum(variable.size for variable in readings.values()))
    return readings


def from_long(
    table: pd.DataFrame, sensors: pd.DataFrame | None = None, site: Site | None = None, step: pd.Timedelta | None = None
) -> xr.Dataset:
    """Readings from a table of time, sensor, variable and value. Listed sensors that it lacks are columns of NaN."""
    site = site or Site()
    channels = [_on_site_clock(channel, site.timezone) for channel in channels_of(table)]
    heard = {channel.sensor for channel in channels if channel.variable == AIR}
    sources = () if sensors is None else _sources(sensors)
    zone = next((channel.zone for channel in channels), None)
    channels += [Channel(name, AIR, zone=zone) for name in dict.fromkeys(sources) if name not in heard]
    if site.outside and site.outside not in {channel.sensor for channel in channels}:
        channels.append(Channel(site.outside, AIR, zone=zone))
    return assemble(Recorded(channels, site, sensors, [], []), step).readings


def assemble(recorded: Recorded, step: pd.Timedelta | None = None) -> Assembled:
    site, notes = recorded.site, list(recorded.notes)
    zones = Counter(channel.zone for channel in recorded.channels if channel.zone)
    zone = site.timezone or max(zones, key=lambda name: ("/" in name, name != "UTC", zones[name]), default=None)
    channels = _with_outside(recorded.channels, site.outside)
    channels, elsewhere = _at_their_places(channels, recorded.sensors, zone, site.together)
    listed_names = [] if recorded.sensors is None else list(recorded.sensors.index)
    order = {name: at for at, name in enumerate(listed_names)}
    air = sorted((c for c in channels if c.variable == AIR), key=lambda c: order.get(c.sensor, len(order)))
    if all(np.isnan(channel.values).all() for channel in air):
        raise InputError("There is not one air temperature from inside the house.", "Check the files and sensors.csv.")
    _refuse_long_span(air)
    axis = choose_axis(air, step or (pd.Timedelta(site.step) if site.step else None))
    names = [channel.sensor for channel in air]
    variables = _variables(channels, names)
    _refuse_large_table(axis, sum(1 if SITE_WIDE in found else len(names) for found in variables.values()))
    del variables[AIR]
    table, unused = on_axis(air, axis)
    # Made without frames first, which saves a copy of the largest array.
    empty = make_readings(pd.DataFrame(table[:0], axis.times[:0], names), recorded.sensors, site, zone)
    readings = empty.drop_dims("time").assign_coords(time=axis.times)
    readings[AIR] = ("time", "sensor"), table, empty[AIR].attrs
    readings = readings.assign({name: _variable(name, found, names, axis) for name, found in variables.items()})
    if unused:
        every = f"{axis.step / 6e10:g}-minute"
        notes.append(f"Each {every} frame takes its nearest reading, which leaves {unused:,} others unused.")
    if count := sum(channel.count for channel in elsewhere if channel.variable == AIR):
        whose = listed([channel.sensor for channel in elsewhere])
        notes.append(f"{count:,} readings of {whose} lie outside `from` and `until` in sensors.csv, and are unused.")
    outdoors = next((channel.sensor for channel in air if channel.outdoors and channel.sensor not in order), None)
    if outdoors and not site.outside and len(air) > 1:
        notes.append(f'{outdoors!r} counts as inside. If it hangs outdoors, put `outside = "{outdoors}"` in site.toml.')
    return Assembled(with_notes(readings, notes), axis, channels, elsewhere)


def _on_site_clock(channel: Channel, zone: str | None) -> Channel:
    if channel.zone or not zone:
        return channel
    known = ~np.isnan(channel.values)
    options = FileOptions(repeated_hour="first")
    times = to_utc(channel.times, zone, known, "*", options, lambda problem, *_: InputError(problem))
    return _only(replace(channel, times=times, zone=zone), ~np.isnat(times))


def _only(channel: Channel, rows: Bools) -> Channel:
    return replace(channel, times=channel.times[rows], values=channel.values[rows])


def _sources(sensors: pd.DataFrame) -> list[str]:
    sources = sensors.reindex(columns=["source"])["source"]
    return [source if isinstance(source, str) else str(name) for name, source in sources.items()]


def _with_outside(channels: list[Channel], outside: str | None) -> list[Channel]:
    if outside is None:
        return channels
    theirs = [channel for channel in channels if same_name(channel.sensor) == same_name(outside)]
    if not theirs and not any(channel.variable == "outside_temperature" for channel in channels):
        known = [channel.sensor for channel in channels if channel.variable == AIR]
        hint = did_you_mean(outside, known) or f"There are {listed(known)}."
        raise InputError(f"`outside` names {outside!r}, and there is no such sensor.", hint, "site.toml")
    renamed = [
        replace(c, variable=f"outside_{c.variable}") if c.variable in (AIR, *AT_EACH_SENSOR) else c for c in theirs
    ]
    return [*renamed, *(channel for channel in channels if channel not in theirs)]


def _at_their_places(
    channels: list[Channel], sensors: pd.DataFrame | None, zone: str | None, together: Period | None
) -> tuple[list[Channel], list[Channel]]:
    """A sensor that moved becomes one sensor for each of its places. The first also gets its calibration readings."""
    if sensors is None:
        return channels, []
    clock = xr.Dataset(attrs={"timezone": zone} if zone else {})
    periods: dict[str, list[tuple[str, np.datetime64, np.datetime64]]] = {}
    rows = sensors.reindex(columns=["from", "until"]).itertuples()
    for source, (name, start, until) in zip(_sources(sensors), rows, strict=True):
        if pd.notna(start) or pd.notna(until):
            first = stored_time(clock, start if pd.notna(start) else "1900-01-01").to_datetime64()
            after = stored_time(clock, until if pd.notna(until) else "2200-01-01").to_datetime64()
            periods.setdefault(source, []).append((str(name), first, after))
    placed, elsewhere = [], []
    for channel in channels:
        own = periods.get(channel.sensor, [])
        places = [(channel.times >= start) & (channel.times < until) for _, start, until in own]
        nowhere = ~np.any(places, axis=0)
        if places and together:
            start, until = (stored_time(clock, moment).to_datetime64() for moment in (together.start, together.until))
            places[0] |= nowhere & (channel.times >= start) & (channel.times <= until)
            nowhere &= ~places[0]
        placed += [replace(_only(channel, there), sensor=name) for (name, *_), there in zip(own, places, strict=True)]
        if channel.sensor not in periods:
            placed.append(channel)
        elif nowhere.any():
            elsewhere.append(_only(channel, nowhere))
    return placed, elsewhere


def _variables(channels: Sequence[Channel], sensors: list[str]) -> dict[str, dict[str, Channel]]:
    """Each variable's channels by sensor. One that only a single channel has is site-wide, unless it is of the air."""
    inside = set(sensors)
    counts = Counter(channel.variable for channel in channels if channel.sensor in inside)
    variables: dict[str, dict[str, Channel]] = {}
    loose = []
    for channel in channels:
        name = f"site_{channel.variable}" if channel.variable in _RESERVED else channel.variable
        of_the_air = name == AIR or (name in AT_EACH_SENSOR and len(sensors) > 1)
        if channel.sensor in inside and (of_the_air or counts[channel.variable] > 1):
            variables.setdefault(name, {})[channel.sensor] = channel
        elif len(channel.times):
            loose.append((name, channel))
    for name, channel in loose:
        unused = f"{name}_{own_name(channel.sensor or 'site')}" if name in variables else name
        variables[unused] = {SITE_WIDE: channel}
    return variables


def _variable(name: str, channels: dict[str, Channel], sensors: list[str], axis: Axis) -> xr.Variable:
    unit = next(iter(channels.values())).unit or _UNITS.get(name.removeprefix("outside_"))
    unit = "degC" if name.endswith(AIR) else unit
    attributes = {"units": unit} if unit else {}
    if SITE_WIDE in channels:
        return xr.Variable("time", on_axis([channels[SITE_WIDE]], axis)[0][:, 0], attributes)
    return xr.Variable(
        ("time", "sensor"), on_axis([channels.get(sensor, Channel()) for sensor in sensors], axis)[0], attributes
    )


def _refuse_long_span(air: list[Channel]) -> None:
    dated = [channel for channel in air if len(channel.times)]
    if (at := stray_time(np.concatenate([channel.times[[0, -1]] for channel in dated]))) is not None:
        channel = dated[at // 2]
        day = channel.times[-(at % 2)].astype("datetime64[D]")
        problem = f"{channel.sensor!r} has a reading on {day}, years from the others. {SPAN_LIMIT}"
        raise InputError(problem, "If its clock was wrong, mend or remove the file.", listed(channel.files))


def _refuse_large_table(axis: Axis, columns: int) -> None:
    if axis.frames * columns > MAX_CELLS:
        minutes = int(np.ceil(axis.step / 6e10 * axis.frames * columns / MAX_CELLS))
        raise InputError(
            f"{axis.frames:,} times by {columns:,} series is more than the limit of {MAX_CELLS:,} cells.",
            f'Put `step = "{minutes}min"` in site.toml, or keep fewer files in the folder.',
        )
