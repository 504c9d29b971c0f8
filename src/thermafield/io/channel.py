"""One sensor's record of one variable, as a file gave it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from thermafield.core.arrays import Floats, Times

SITE_WIDE = ""
"""In place of a sensor's name, for weather, vents and whatever else belongs to the whole house."""


@dataclass(frozen=True, eq=False)
class Channel:
    sensor: str
    variable: str
    times: Times
    """Nanoseconds; UTC if `zone` is set, else the wall clock. The columns of one table share one array."""
    values: Floats
    zone: str | None = None
    file: str = ""


def channels_of(table: pd.DataFrame) -> list[Channel]:
    """The channels in a table with the columns time, sensor, variable and value."""
    index = pd.DatetimeIndex(table["time"])
    zone = None if index.tz is None else "UTC"
    times = (index.tz_convert(None) if zone else index).to_numpy("datetime64[ns]")
    values = table["value"].to_numpy(float)
    groups = table.groupby(["sensor", "variable"], sort=False, observed=True).indices
    return [Channel(str(key[0]), str(key[1]), times[rows], values[rows], zone) for key, rows in groups.items()]


def long_table(channels: Sequence[Channel]) -> pd.DataFrame:
    counts = [len(channel.times) for channel in channels]
    times = pd.DatetimeIndex(np.concatenate([channel.times for channel in channels]))
    table = pd.DataFrame(
        {
            "time": times.tz_localize("UTC") if channels[0].zone else times,
            "sensor": np.repeat([channel.sensor for channel in channels], counts),
            "variable": np.repeat([channel.variable for channel in channels], counts),
            "value": np.concatenate([channel.values for channel in channels]),
        }
    )
    return table.dropna(subset="value").reset_index(drop=True)
