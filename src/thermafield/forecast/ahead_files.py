"""Weather forecasts and plans from a site's folder, and measured weather in their place."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from thermafield.core.arrays import Times
from thermafield.core.clock import zone_of
from thermafield.core.errors import InputError
from thermafield.forecast.ahead import Ahead
from thermafield.io.export import is_table_name
from thermafield.io.sensors_file import SENSORS_FILE
from thermafield.io.site_file import SITE_FILE, find_file
from thermafield.io.site_folder import is_forecast_file
from thermafield.io.table.typed import TypedTable, read_typed

UPPER_BOUND = (
    "These figures are an upper bound on what a weather forecast would add: the measured weather stood in for one."
)
_ALIASES = {"timestamp": "time", "datetime": "time", "date time": "time", "issue time": "issued"}


def read_ahead(site: Path | str, readings: xr.Dataset, weather: Sequence[Path] = ()) -> Ahead:
    """The folder's `weather_forecast*` and `plan*` tables, and any further `weather` files, for these readings.

    Each has a column `time`, perhaps `issued`, and one for each variable. With no time of issue, a weather forecast
    is taken to date from the last reading, so that nothing learns from it, and a plan from before the first.
    """
    folder, times = Path(site), readings.variables["time"].values
    named = (path for path in folder.rglob("*") if is_forecast_file(path) and is_table_name(path.name))
    found = sorted(path for path in named if not any(map(_stands_apart, _folders_between(folder, path))))
    plans = [path for path in found if path.name.lower().startswith("plan")]
    forecasts = [*(path for path in found if path not in plans), *weather]
    ahead = Ahead()
    for paths, issued, held in ((forecasts, times[-1], False), (plans, times[0], True)):
        if paths:
            ahead |= Ahead.from_table(pd.concat([_read(path, readings, issued) for path in paths]), held)
    return ahead


def measured_weather(readings: xr.Dataset) -> Ahead:
    """The outside weather as it turned out, as if it had been forecast without error."""
    names = [str(name) for name, values in readings.items() if str(name).startswith("outside_") and values.ndim == 1]
    if not names:
        raise InputError("The site measures no outside weather.", "Add a column such as outside_temperature.")
    times = readings.variables["time"].values
    table = pd.DataFrame({"issued": times[0], "time": times, **{name: readings[name].to_numpy() for name in names}})
    return Ahead.from_table(table, notes=(UPPER_BOUND,))


def _folders_between(site: Path, file: Path) -> list[Path]:
    return [site / parent for parent in file.relative_to(site).parents[:-1]]


def _stands_apart(folder: Path) -> bool:
    """Whether it is hidden, or a site of its own."""
    return folder.name.startswith(".") or any(find_file(folder, name) for name in (SITE_FILE, SENSORS_FILE))


def _read(path: Path, readings: xr.Dataset, issued_by_default: np.datetime64) -> pd.DataFrame:
    table = read_typed(path, needs="time", aliases=_ALIASES)
    variables = [name for name in table.names if name not in ("time", "issued")]
    if not variables or not table.rows:
        raise InputError("It gives no values.", "Add rows with a column such as outside_temperature.", path)
    issued = _stored_times(table, "issued", readings) if "issued" in table else issued_by_default
    values = {name.replace(" ", "_"): table.numbers(name) for name in variables}
    return pd.DataFrame({"issued": issued, "time": _stored_times(table, "time", readings), **values})


def _stored_times(table: TypedTable, column: str, readings: xr.Dataset) -> Times:
    times, zone = table.times(column), zone_of(readings)
    if times.hasnans:
        raise table.error(f"{column} is empty.", "Fill it in, or delete the row.", int(times.isna().argmax()))
    if times.tz is not None and zone is None:
        problem = f"{column} has an offset, but the readings' time zone is unknown."
        raise table.error(problem, "Set `timezone` in site.toml.", 0)
    if times.tz is None and zone is not None:
        times = times.tz_localize(zone, ambiguous=np.ones(len(times), bool), nonexistent="shift_forward")
    return (times.tz_convert(None) if zone else times).to_numpy("datetime64[ns]")
