"""One pass over a field that keeps only what the cold-spot advice needs, so memory does not grow with the record."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from thermafield.advice.draws import DRAWS, simulated_errors
from thermafield.advice.schedule import PartOfDay, Schedule
from thermafield.core.arrays import Bools, Floats, Ints
from thermafield.field.base import Surface

POINTS_AT_ONCE = 4_096


class Hunt:
    """The search for each period's extreme. Everything is held times `sign`, so that the extreme is the lowest."""

    def __init__(self, sign: int, dates: Ints, rows: Ints, usual: Bools, points: int) -> None:
        self.sign = sign
        self.dates = np.unique(dates[rows])
        self.usual = usual if usual.any() else np.isin(np.arange(len(dates)), rows)
        """The frames in which this extreme is at home: the nights or the days, or all where there are none."""
        self._period_of_row = np.searchsorted(self.dates, dates)
        count = len(self.dates)
        self._is_whole = np.isin(self.dates, dates[self.usual])
        self.estimate = np.full(count, np.inf)
        self.row, self.point = np.zeros(count, int), np.zeros(count, int)
        self.draws = np.full((count, DRAWS), np.inf)
        self.draw_points = np.zeros((count, DRAWS), int)
        self.record = np.full(points, np.nan)
        self._error_rows = self.row
        self._open: _OpenPeriod | None = None

    def add(self, rows: Ints, field: Floats, surface: Surface, span: slice) -> Floats:
        """Take in a run of frames from one period, and return each point's extreme among them."""
        period = int(self._period_of_row[rows[0]])
        if self._open and self._open.period != period:
            self.close(surface, span)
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

    def simulate_at_peaks_of(self, level: Floats) -> None:
        """Take each period's errors where `level`, the house's mean, is at its extreme, and not where this field is.

        That frame does not depend on the grid, and one wild reading does not attract it.
        """
        self._error_rows = np.array([rows.start + np.nanargmin(self.sign * level[rows]) for rows in self.periods()])

    def periods(self) -> list[slice]:
        edges = np.searchsorted(self._period_of_row, np.arange(len(self.dates) + 1))
        return [slice(start, end) for start, end in pairwise(edges)]

    @property
    def counted(self) -> Bools:
        """The periods worth a row. A stub, such as an afternoon with no night after it, is one only with the record."""
        counted: Bools = self._is_whole & np.isfinite(self.estimate)
        counted[self.estimate.argmin()] = True
        return counted

    def close(self, surface: Surface, span: slice) -> None:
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
        errors = simulated_errors(surface, int(self._error_rows[period]))
        if np.isnan(errors[0, 0]):
            # Only sensors with no position reported in that frame.
            errors = simulated_errors(surface, found.row)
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
            hunt.close(surface, span)
            part.simulate(surface, span)

    def _count(self, past: Bools, rows: Ints, span: slice, hours: Floats, layers: Bools) -> None:
        hours[span] += past.sum(axis=0, dtype=np.uint16) * self._schedule.step_hours
        present, starts = np.unique(self._layer[span], return_index=True)
        layers[np.ix_(rows, present)] |= np.logical_or.reduceat(past, starts, axis=1)
