"""One pass over a field that keeps only what the cold-spot advice needs, so memory does not grow with the record."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd
import xarray as xr

from thermafield.advice.draws import DRAWS, simulated_errors
from thermafield.core.arrays import Bools, Floats, Ints
from thermafield.core.clock import day_numbers, is_day, is_night, step_of
from thermafield.field.base import Surface

POINTS_AT_ONCE = 4_096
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


class Hunt:
    """The search for each period's extreme. Everything is held times `sign`, so that the extreme is the lowest."""

    def __init__(self, sign: int, dates: Ints, rows: Ints, usual: Bools, points: int) -> None:
        self.sign = sign
        self.dates = np.unique(dates[rows])
        self.usual = usual if usual.any() else np.isin(np.arange(len(dates)), rows)
        """The frames in which this extreme is at home: the nights or the days, or all where there are none."""
        self.period_of_row = np.searchsorted(self.dates, dates)
        count = len(self.dates)
        self.counted = np.isin(self.dates, dates[self.usual])
        """False for a stub at an end of the record, such as an afternoon with no night after it."""
        self.estimate = np.full(count, np.inf)
        self.row, self.point = np.zeros(count, int), np.zeros(count, int)
        self.draws = np.full((count, DRAWS), np.inf)
        self.draw_points = np.zeros((count, DRAWS), int)
        self.record = np.full(points, np.nan)
        self.error_rows = self.row
        """The frame whose errors stand for each period's. By default, that of its extreme."""
        self._open: _OpenPeriod | None = None

    def add(self, rows: Ints, field: Floats, surface: Surface, span: slice) -> Floats:
        """Take in a run of frames from one period, and return each point's extreme among them."""
        period = int(self.period_of_row[rows[0]])
        if self._open and self._open.period != period:
            self._close(surface, span)
        extreme: Floats = (np.fmin if self.sign > 0 else np.fmax).reduce(field, axis=0)
        signed = self.sign * extreme
        if np.isfinite(signed).any():
            point = int(np.nanargmin(signed))
            row = int(rows[np.nanargmin(self.sign * field[:, point])])
            if self._open is None:
                self._open = _OpenPeriod(period, signed, point, row)
            else:
                self._open.merge(signed, point, row)
        return extreme

    def finish(self, surface: Surface, span: slice) -> None:
        self._close(surface, span)
        # A map is blank while only sensors with no position report.
        found = np.isfinite(self.estimate)
        self.counted = self.counted & found if (self.counted & found).any() else found

    def _close(self, surface: Surface, span: slice) -> None:
        """Simulate the open period.

        What the sensors miss persists through a night, so one draw of errors serves all its frames, and only each
        point's own extreme can be the period's.
        """
        found, self._open = self._open, None
        if found is None:
            return
        period, lowest = found.period, found.lowest
        self.record[span] = np.fmin(self.record[span], lowest)
        if lowest[found.point] < self.estimate[period]:
            self.estimate[period] = lowest[found.point]
            self.row[period], self.point[period] = found.row, span.start + found.point
        combine = np.add if self.sign > 0 else np.subtract
        errors = simulated_errors(surface, int(self.error_rows[period]))
        simulated = combine(np.nan_to_num(lowest, nan=np.inf), errors, dtype=np.float32)
        where = simulated.argmin(axis=1)
        draws = simulated[np.arange(DRAWS), where]
        lower = draws < self.draws[period]
        self.draws[period, lower], self.draw_points[period, lower] = draws[lower], span.start + where[lower]

    def chances(self) -> Floats:
        """For each point, the chance that it holds the extreme of a period picked at random."""
        hits = self.draw_points[self.counted].ravel()
        return np.bincount(hits, minlength=len(self.record)) / len(hits)


@dataclass
class _OpenPeriod:
    period: int
    lowest: Floats
    point: int
    row: int

    def merge(self, lowest: Floats, point: int, row: int) -> None:
        if lowest[point] < self.lowest[self.point]:
            self.point, self.row = point, row
        self.lowest = np.fmin(self.lowest, lowest)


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


class Tally:
    """Sums and extremes for each point. `add` each span of the points once."""

    def __init__(self, schedule: Schedule, layer: Ints, below: float, above: float, base: float) -> None:
        points = len(layer)
        self._schedule, self._layer, self._below, self._above, self._base = schedule, layer, below, above, base
        self.cold = Hunt(1, schedule.morning, schedule.rows, schedule.night, points)
        self.heat = Hunt(-1, schedule.date, schedule.rows, schedule.day, points)
        self.night, self.day = PartOfDay(schedule.night, points), PartOfDay(schedule.day, points)
        self.overall = PartOfDay(np.ones_like(schedule.night), points)
        self.hours_below, self.hours_above, self.degree_days = np.zeros((3, points))
        self.layer_below, self.layer_above = np.zeros((2, len(schedule.night), layer.max() + 1), bool)
        """(row, layer) whether any point of the layer is past the threshold."""

    def habit(self, hunt: Hunt) -> Floats:
        """Each point's mean over the hunt's usual frames, times its sign."""
        mean = (self.night if hunt is self.cold else self.day).mean
        return hunt.sign * (self.overall.mean if np.isnan(mean).all() else mean)

    def simulate_as(self, other: "Tally") -> None:
        """Take errors at the frames of another tally's extremes, so that they do not depend on this one's points."""
        self.cold.error_rows, self.heat.error_rows = other.cold.row, other.heat.row

    def add(self, surface: Surface, span: slice) -> None:
        hours = self._schedule.step_hours
        for rows in self._schedule.pieces():
            field = surface.estimate(rows)
            if (self.cold.add(rows, field, surface, span) < self._below).any():
                self._count(field < self._below, rows, span, self.hours_below, self.layer_below)
            if (self.heat.add(rows, field, surface, span) > self._above).any():
                self._count(field > self._above, rows, span, self.hours_above, self.layer_above)
            for part in (self.night, self.day, self.overall):
                part.add(rows, field, span)
            self.degree_days[span] += np.fmax(field - self._base, 0).sum(axis=0) * hours / 24
        for hunt, part in ((self.cold, self.night), (self.heat, self.day)):
            hunt.finish(surface, span)
            part.simulate(surface, span)

    def _count(self, past: Bools, rows: Ints, span: slice, hours: Floats, layers: Bools) -> None:
        hours[span] += past.sum(axis=0, dtype=np.uint16) * self._schedule.step_hours
        present, starts = np.unique(self._layer[span], return_index=True)
        layers[np.ix_(rows, present)] |= np.logical_or.reduceat(past, starts, axis=1)
