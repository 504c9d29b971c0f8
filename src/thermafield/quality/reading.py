"""From a site's files to readings on one regular time axis."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from thermafield.core.schema import make_readings
from thermafield.core.site import Site
from thermafield.io.channel import SITE_WIDE, Channel, channels_of
from thermafield.io.export import read_channels
from thermafield.io.sensors_file import read_sensors
from thermafield.io.site_file import read_site


def read(path: Path | str) -> xr.Dataset:
    path = Path(path)
    folder = path if path.is_dir() else path.parent
    sensors = read_sensors(folder)
    files = [file for file in sorted(path.glob("*.csv*")) if file.name != "sensors.csv"] if path.is_dir() else [path]
    return _assemble([c for file in files for c in read_channels(file, sensors)], sensors, read_site(folder), None)


def from_long(
    table: pd.DataFrame, sensors: pd.DataFrame | None = None, site: Site | None = None, step: pd.Timedelta | None = None
) -> xr.Dataset:
    return _assemble(channels_of(table), sensors, site or Site(), step)


def _assemble(
    channels: Sequence[Channel], sensors: pd.DataFrame | None, site: Site, step: pd.Timedelta | None
) -> xr.Dataset:
    air = [channel for channel in channels if channel.variable == "temperature"]
    first, last = min(c.times.min() for c in air), max(c.times.max() for c in air)
    gaps = np.diff(np.unique(air[0].times))
    step = step or (pd.Timedelta(np.median(gaps)) if len(gaps) else pd.Timedelta("1h"))
    axis = pd.date_range(first, periods=round((last - first) / step) + 1, freq=step)
    columns: dict[str, dict[str, np.ndarray]] = {}
    for channel in channels:
        frame = np.rint((channel.times - first) / step.to_timedelta64()).astype(int)
        keep = (frame >= 0) & (frame < len(axis)) & ~np.isnan(channel.values)
        with np.errstate(invalid="ignore"):
            mean = np.bincount(frame[keep], channel.values[keep], len(axis)) / np.bincount(frame[keep], None, len(axis))
        key = (SITE_WIDE, f"outside_{channel.variable}") if channel.sensor == site.outside else None
        sensor, variable = key or (channel.sensor, channel.variable)
        columns.setdefault(variable, {})[sensor] = mean
    temperature = pd.DataFrame(columns.pop("temperature"), axis)
    if site.timezone and not air[0].zone:
        temperature.index = axis - axis[:1].tz_localize(site.timezone)[0].utcoffset()
    readings = make_readings(temperature, sensors, site, site.timezone or air[0].zone)
    for variable, found in columns.items():
        if SITE_WIDE in found:
            readings[variable] = ("time", found[SITE_WIDE])
        else:
            readings[variable] = (("time", "sensor"), pd.DataFrame(found).reindex(columns=temperature.columns).values)
    return readings
