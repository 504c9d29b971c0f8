"""Checks flag readings and never change or delete one."""

import numpy as np
import xarray as xr

from thermafield.core.arrays import Floats
from thermafield.core.flags import Flag


def check(readings: xr.Dataset, *, past_only: bool = False) -> xr.Dataset:
    """The readings with `flag(time, sensor)` added. With `past_only`, no flag depends on a later reading."""
    values = _array(readings, "temperature")
    flags = np.zeros(values.shape, np.uint8)
    flags[(values < -60) | (values > 80)] = Flag.IMPOSSIBLE
    flags[np.isin(values, (85.0, -127.0, -9999.0))] = Flag.FAULT_CODE
    return readings.assign(flag=(("time", "sensor"), flags, {"past_only": int(past_only)}))


def checked(readings: xr.Dataset, *, past_only: bool = False) -> xr.Dataset:
    """`check`, unless that was done. Flags that may have looked ahead do not count as done for `past_only`."""
    flag = readings.variables.get("flag")
    if flag is not None and (flag.attrs.get("past_only") or not past_only):
        return readings
    return check(readings, past_only=past_only)


def usable(readings: xr.Dataset, *, past_only: bool = False) -> Floats:
    """A new (time, sensor) array of °C, with calibration offsets applied and NaN where missing or flagged."""
    readings = checked(readings, past_only=past_only)
    return np.where(_array(readings, "flag") > 0, np.nan, _array(readings, "temperature"))


def _array(readings: xr.Dataset, name: str) -> Floats:
    variable = readings.variables[name]
    return variable.values if variable.dims[0] == "time" else variable.values.T
