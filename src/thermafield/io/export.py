"""One file of readings."""

from pathlib import Path

import pandas as pd

from thermafield.core.errors import InputError
from thermafield.core.site import Site
from thermafield.io.channel import SITE_WIDE, Channel, channels_of, long_table


class NotReadings(InputError):  # noqa: N818
    """The file holds something else."""


def read_channels(path: Path, sensors: pd.DataFrame | None) -> list[Channel]:
    table = pd.read_csv(path, engine="pyarrow")
    if "time" not in table:
        raise NotReadings("It has no time column.", file=path)
    table["time"] = pd.to_datetime(table["time"])
    if "sensor" in table:
        wide = table.rename(columns={"temperature": "value"})
        return channels_of(wide if "variable" in wide else wide.assign(variable="temperature"))
    index = pd.DatetimeIndex(table.pop("time"))
    zone = None if index.tz is None else "UTC"
    times = (index.tz_convert(None) if zone else index).to_numpy("datetime64[ns]")
    stem = path.name.split(".")[0]
    variable = {"humidity": "humidity", "par": "light"}.get(stem, "temperature")
    channels = []
    for name in table:
        is_sensor = name in sensors.index if sensors is not None else "temperature" not in table and stem != "weather"
        key = (name, variable) if is_sensor else ("inside", name) if name == "temperature" else (SITE_WIDE, name)
        channels.append(Channel(*key, times, table[name].to_numpy(float), zone))
    return channels


def read_long(path: Path, site: Site | None = None, sensors: pd.DataFrame | None = None) -> pd.DataFrame:
    return long_table(read_channels(path, sensors))
