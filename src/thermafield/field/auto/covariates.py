"""What the sensors that remain, the clock and the weather say about the state of the house."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from thermafield.core.arrays import Floats, Ints, blocks
from thermafield.core.clock import day_numbers, hour_of_day
from thermafield.quality.prepared import Prepared

WEATHER = ("outside_temperature", "outside_radiation", "wind_speed", "vent", "heating", "screen")
DAYS_A_YEAR = 365.25

Conditions = dict[str, Floats]
"""Groups of (frame, feature) values. The features of a group share one unit."""

_HALF_HOUR = pd.Timedelta("30min")
_SEASONAL_STEP = pd.Timedelta("12h")
_SEASONAL_MEMORY_ROWS = 3.0
_LAGS, _STILL = {"quick": 0.5, "slow": 4}, 1e-4
"""In memories; and the mean squared step below which the anchors' pattern does not flicker."""
_CYCLE_MEMORIES = 48
"""A day or, in daily readings, about a season. After two of these, nothing of a reading is left in the conditions."""


class Anchors(NamedTuple):
    """The (time, anchor) values of the sensors that stay."""

    read: Floats
    calm: Floats
    """With their gaps filled and their disturbances taken out."""


@dataclass(frozen=True)
class Covariates:
    """What is known of each time apart from the sensors."""

    phase: Floats
    """Radians through the day or, where readings are too far apart to show a day, through the year."""
    day: Floats
    memory: float
    """Rows over which the air counts as having just changed."""
    weather: dict[str, Floats]

    @classmethod
    def of(cls, readings: Prepared, step: pd.Timedelta | None) -> Self:
        step, day = readings.step or step or _HALF_HOUR, day_numbers(readings.dataset).astype(float)
        weather = {
            name: readings.dataset.variables[name].values.astype(float)
            for name in WEATHER
            if name in readings.dataset.variables and readings.dataset.variables[name].dims == ("time",)
        }
        if step >= _SEASONAL_STEP:
            return cls(2 * np.pi * day / DAYS_A_YEAR, day, _SEASONAL_MEMORY_ROWS, weather)
        return cls(2 * np.pi * hour_of_day(readings.dataset) / 24, day, _HALF_HOUR / step, weather)

    def conditions(self, anchors: Anchors, rows: Ints) -> Conditions:
        """For some rising rows."""
        margin, parts = int(np.ceil(_CYCLE_MEMORIES * 2 * self.memory)), []
        for inside in np.split(rows, np.flatnonzero(np.diff(rows // blocks(*anchors.calm.shape)[0].stop)) + 1):
            window = slice(max(inside[0] - margin, 0), inside[-1] + margin)
            parts.append(_groups(anchors.calm[window].astype(float), self.memory, inside - window.start))
        groups = {name: np.vstack([part[name] for part in parts]) for name in parts[0]}
        groups["disturbance"] = np.nan_to_num(anchors.read[rows] - anchors.calm[rows])
        groups["clock"] = np.column_stack([np.cos(self.phase[rows]), np.sin(self.phase[rows])])
        return groups | {name: series[rows, None] for name, series in self.weather.items()}


def _groups(anchors: Floats, memory: float, rows: Ints) -> Conditions:
    """Places differ in thermal lag, so what the anchors did before and after counts too. Flicker is a sign of sun."""

    def smoothed(series: Floats, memories: float) -> Floats:
        """(row, 2, column) exponential means of what came before, and of what comes after."""
        share = 1 - np.exp(-1 / (memories * memory))
        both = pd.DataFrame(np.hstack([series, series[::-1]])).ewm(alpha=share).mean().to_numpy()
        return np.stack([both[rows, : series.shape[1]], both[::-1][rows, series.shape[1] :]], axis=1)

    level = anchors.mean(axis=1, keepdims=True)
    series = np.hstack([level, anchors - level])
    flicker = np.square(np.diff(series[:, 1:], axis=0, prepend=np.nan)).mean(axis=1, keepdims=True)
    lowest = pd.DataFrame(level).rolling(int(np.ceil(_CYCLE_MEMORIES * memory)), min_periods=1, center=True).min()
    groups = {"level": level[rows], "rise": (level - lowest.to_numpy())[rows]}
    groups["flicker"] = np.log(smoothed(flicker, _LAGS["quick"]).mean(axis=1) + _STILL)
    for pace, memories in _LAGS.items():
        around = smoothed(series, memories)
        change = series[rows, None] - around
        groups[f"{pace} pattern"] = around[..., 1:].mean(axis=1)
        groups[f"{pace} warming"], groups[f"{pace} shift"] = change[..., 0], np.hstack(change[..., 1:].swapaxes(0, 1))
    return groups
