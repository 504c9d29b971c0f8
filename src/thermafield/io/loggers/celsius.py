"""Temperatures in °C, whatever unit the file has or fails to state."""

import re

import numpy as np

from thermafield.core.arrays import Floats
from thermafield.core.file_options import FileOptions
from thermafield.core.units import to_celsius
from thermafield.io.loggers.context import Remarks, setting
from thermafield.io.loggers.meaning import Meaning, temperature_unit
from thermafield.io.loggers.roles import typical_values
from thermafield.io.loggers.series import Series
from thermafield.io.table.cells import Table

_HOTTEST_SPELL, _HOTTEST_MEDIAN, _HOTTEST_NIGHTS, _HOTTEST_DAYS = 45.0, 38.0, 32.0, 60.0
"""°C that no house exceeds: the median of a few hours; a longer record's median, coolest and hottest tenth."""
_RUNAWAY = 110.0
"""Too hot even for °F, so no sign of it."""
_HALF_A_DAY = np.timedelta64(12, "h")


def units_of(
    air: list[Series],
    series: list[Series],
    table: Table,
    around: str,
    contents: Meaning,
    options: FileOptions,
    remarks: Remarks,
) -> dict[Series, str]:
    """The unit of every series, supposing it is a temperature. `around` is the text above the table."""
    lettered = any(re.search(" [abdeg-z]$", one.meaning.text) for one in air)
    own = {
        one: one.meaning.unit if one.meaning.unit in ("C", "F", "K") else "" if lettered else one.meaning.unit_letter
        for one in series
    }
    stated = set(own.values()) - {""}
    shared = options.unit or (stated.pop() if len(stated) == 1 else "") or contents.unit or temperature_unit(around)
    unstated = [one for one in air if not own[one] and one.has_readings]
    if unstated and not options.unit and shared in ("", "C"):
        _require_celsius(unstated, table)
        if not shared:
            remarks.taken_as_celsius.append(table.file)
    return {one: unit or shared or "C" for one, unit in own.items()}


def in_celsius(values: Floats, unit: str) -> Floats:
    """Rounded, so that 185 °F is exactly the fault code 85 °C."""
    return values if unit == "C" else np.round(to_celsius(values) if unit == "F" else values - 273.15, 4)


def _require_celsius(air: list[Series], table: Table) -> None:
    """A faulty sensor or two among many is left to the checks."""
    too_hot = [one for one in air if _is_too_hot(one)]
    if len(too_hot) >= 0.4 * len(air):
        values = typical_values(too_hot[0])
        median = values[len(values) // 2]
        unit = "K" if 230 < median < 330 else "F"
        span = f"{values[0]:.4g} to {values[-1]:.4g}"
        problem = f"No unit is stated, and {too_hot[0].name!r} runs from about {span}, which is too hot for air in °C."
        how = setting(table.file, f'unit = "{unit}"', f"--unit {unit}")
        raise table.error(
            problem, f"If it is in {'kelvin' if unit == 'K' else '°F'}, {how}; if it is °C after all, say C."
        )


def _is_too_hot(one: Series) -> bool:
    values = typical_values(one)
    if not len(values) or values[len(values) // 2] > _HOTTEST_SPELL:
        return len(values) > 0
    if one.times[-1] - one.times[0] < _HALF_A_DAY:
        return False
    values = values[values < _RUNAWAY]
    nights, median, days = (values[len(values) * tenths // 10] for tenths in (1, 5, 9))
    return bool(nights > _HOTTEST_NIGHTS or median > _HOTTEST_MEDIAN or days > _HOTTEST_DAYS)
