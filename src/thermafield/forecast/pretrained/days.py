"""A record as the network takes it: cut into days that all end at the origin's time of day."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from thermafield.core.arrays import Bools, Floats, Ints

GRID = pd.Timedelta("5min")
PER_DAY = 288
DAYS = 22
LONGEST_STEP = pd.Timedelta("1h")

_MOSTLY = 0.6


class Days(NamedTuple):
    values: Floats
    """(origin, day, time) °C. Day 0 ends at the origin, day 1 a day earlier, and so on."""
    is_example: Floats
    """(origin, day) 1 where both that day and the day that followed it were recorded, and 0 elsewhere."""
    step: Floats
    """(origin,) the logger's step in rows of the grid."""


def days_before(series: Floats, seen: Bools, step: pd.Timedelta, origins: Ints) -> Days:
    """From a (time,) series with its gaps filled, and which of its values are real."""
    rows_apart = GRID / step
    moments = origins[:, None] - rows_apart * np.arange(DAYS * PER_DAY - 1, -1, -1)
    begun = np.flatnonzero(np.isfinite(series))
    values = np.interp(moments, begun, series[begun]).astype(np.float32).reshape(-1, DAYS, PER_DAY)[:, ::-1]
    ends = origins[:, None] - rows_apart * PER_DAY * np.arange(DAYS + 1)
    seen_by_then = np.interp(ends, np.arange(-1, len(seen)), np.append(0, np.cumsum(seen)))
    recorded = -np.diff(seen_by_then) > _MOSTLY * rows_apart * PER_DAY
    return Days(values, examples_among(recorded), np.full(len(origins), max(1, step / GRID), np.float32))


def examples_among(recorded: Bools) -> Floats:
    """(origin, day) in NumPy or JAX. Today is the question, and so never an example."""
    xp = recorded.__array_namespace__()
    followed = xp.roll(recorded, 1, axis=1) & (np.arange(recorded.shape[1]) > 0)
    examples: Floats = (recorded & followed).astype(np.float32)
    return examples
