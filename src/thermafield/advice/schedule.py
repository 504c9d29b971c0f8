"""A record's frames by night and by day."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd
import xarray as xr

from thermafield.advice.draws import DRAWS
from thermafield.core.arrays import Bools, Floats, Ints
from thermafield.core.clock import day_numbers, is_day, is_night, step_of
from thermafield.field.base import Surface

_ROWS_AT_ONCE = 256
_TYPICAL_FRAMES = 3
_LONGEST_STEP_WITH_NIGHTS = pd.Timedelta("6h")


@dataclass(frozen=True)
class Schedule:
    """The frames that have a reading, and the part of the day that each belongs to."""

    rows: Ints
    night: Bools
    """Like the fields below, one for each row of the readings."""
    day: Bools
    morning: Ints
    """The date, in days since 1970, of the morning between the two noons around the frame."""
    date: Ints
    step_hours: float
    has_nights: bool
    """False for steps too long to tell night from day. All frames then count as night."""

    @classmethod
    def of(cls, readings: xr.Dataset, reporting: Bools) -> Self:
        step = step_of(readings) or pd.Timedelta(0)
        has_nights = step <= _LONGEST_STEP_WITH_NIGHTS
        night = reporting & (is_night(readings) | (not has_nights))
        day = reporting & is_day(readings) & has_nights
        mornings, dates = day_numbers(readings, starting_at_hour=12) + 1, day_numbers(readings)
        return cls(np.flatnonzero(reporting), night, day, mornings, dates, step / pd.Timedelta("1h"), has_nights)

    def pieces(self) -> list[Ints]:
        """The rows in short runs, none of which crosses noon or midnight."""
        half_day = (self.morning + self.date)[self.rows]
        edges = [0, *np.flatnonzero(np.diff(half_day)) + 1, len(self.rows)]
        return [
            self.rows[start : min(start + _ROWS_AT_ONCE, last)]
            for first, last in pairwise(edges)
            for start in range(first, last, _ROWS_AT_ONCE)
        ]


class PartOfDay:
    """Each point's mean over the nights or the days, and the spread of its error."""

    def __init__(self, frames: Bools, points: int) -> None:
        self._frames = frames
        self._sum, self._count = np.zeros(points), np.zeros(points)
        self.std = np.full(points, np.nan)

    def add(self, rows: Ints, field: Floats, span: slice) -> None:
        chosen = field[self._frames[rows]]
        total, count = chosen.sum(axis=0), len(chosen)
        gaps = np.isnan(total).any()
        self._sum[span] += np.nansum(chosen, axis=0) if gaps else total
        self._count[span] += np.isfinite(chosen).sum(axis=0) if gaps else count

    def simulate(self, surface: Surface, span: slice) -> None:
        rows = np.flatnonzero(self._frames)
        if len(rows):
            typical = rows[((np.arange(_TYPICAL_FRAMES) + 0.5) / _TYPICAL_FRAMES * len(rows)).astype(int)]
            self.std[span] = np.mean([surface.errors(int(row), DRAWS).std(axis=0) for row in typical], axis=0)

    @property
    def mean(self) -> Floats:
        return self._sum / np.where(self._count > 0, self._count, np.nan)
