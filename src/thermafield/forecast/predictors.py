"""What `auto` regresses on: how a series stands against its daily pattern, and where that pattern goes next.

Every predictor at row t is made from rows up to t, and from no more than `MEMORY_DAYS` before it.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from thermafield.core.arrays import Bools, Floats, Ints
from thermafield.forecast.past import Past

PATTERN_DAYS = 21
MEMORY_DAYS = PATTERN_DAYS + 3
FACTOR_PREDICTORS = 5
SCHEDULE_PREDICTORS = 3

_OWN_PREDICTORS = 27
_FADING = (0.999, 0.35, 0.1)
"""The share of its weight that a day loses with each later day: yesterday, the last few days, the last weeks."""
_FACTOR_FADING = 0.25
_FILLED_WEIGHT = 1e-3
_WILDEST = 12.0
_SCRAMBLER = 2_654_435_761
_SAMPLE_EVERY = pd.Timedelta("15min")


class Predictors:
    """For the columns of a (time, column) series in °C, with site-wide factors and schedules beside them.

    Factors come divided by their spread, and schedules with theirs, so that both weigh about as much as degrees.
    """

    def __init__(
        self,
        past: Past,
        series: Floats,
        seen: Bools,
        factors: Floats | None = None,
        schedules: Mapping[str, float] | None = None,
    ) -> None:
        self.past, self.seen = past, seen
        self._day, self._hour = past.per_day, pd.Timedelta("1h") / past.step
        begun = np.isfinite(series)
        self.ready_from = np.where(begun[-1], begun.argmax(axis=0) + self._day - 1, len(series))
        """For each column, the first row that has a whole day behind it."""
        series = np.where(begun, series, np.nan_to_num(series[begun.argmax(axis=0), np.arange(series.shape[1])]))
        patterns = daily_patterns(series, np.where(seen, 1, _FILLED_WEIGHT * begun), self._day, _FADING)
        padded = np.concatenate([series, np.repeat(series[-1:], self._day, axis=0)])
        self._series = _Track(series)
        self._patterns = [_Track(np.where(np.isnan(pattern), padded, pattern)) for pattern in patterns]
        usual = self._patterns[-1].swing(self._rows(16))[: len(series)]
        self._usual_swing = _Track(usual * usual)
        self._extra_swing = _Track(usual * (self._series.swing(self._rows(16)) - usual))
        self._factors = np.empty((len(series), 0), np.float32) if factors is None else factors.astype(np.float32)
        self._factor_patterns = self._pattern_of(self._factors)
        self._schedules = [
            (name, spread, self._pattern_of(past.ahead.known(name, past.times, past.times)[:, None] / spread)[:, 0])
            for name, spread in (schedules or {}).items()
        ]

    def design(self, rows: Ints, columns: Ints, leads: Ints) -> tuple[Floats, Floats]:
        """(lead, predictor, sample), NaN where unknown, and (lead, sample) a first guess of the temperature.

        The series' own predictors come first, then the factors', the schedules' and the constant 1.
        """
        # A pattern is known for one day ahead, and repeats after that.
        due = rows + (leads[:, None] - 1) % self._day + 1
        now, usual = self._series.at(rows, columns), self._patterns[-1]
        design = np.empty((len(leads), self.schedule_slice.stop + 1, len(rows)), np.float32)
        for index, values in zip(range(_OWN_PREDICTORS), self._own(rows, columns, due), strict=True):
            design[:, index] = values
        index = _OWN_PREDICTORS
        for block in (*self._factor_blocks(rows, due), *self._schedule_blocks(rows, leads)):
            design[:, index : index + block.shape[-2]] = block
            index += block.shape[-2]
        design[:, -1] = 1
        # The guess follows the usual pattern, while today's departure from it fades to part of the last day's.
        faded = 0.8 * (1 - np.exp(-((leads[:, None] / self._hour / 5) ** 0.85)))
        lasting = self._series.last(rows, columns, self._day) - usual.last(rows, columns, self._day)
        change = 0.5 * design[:, 0] + 0.4 * design[:, 1] + 0.1 * design[:, 2]
        return design, now + change - faded * (now - usual.at(rows, columns)) + 0.55 * faded**2 * lasting

    def samples(self, first: int, last: int) -> tuple[Ints, Ints]:
        """Rows from first to last, and a column for each. Any stretch of a record gives the same choice."""
        stride = max(1, _SAMPLE_EVERY // self.past.step)
        start = int(self.past.times[0].astype("datetime64[ns]").astype(np.int64)) // self.past.step.value
        first = max(first, 0)
        rows = np.arange(first + -(start + first) % stride, last + 1, stride)
        columns = ((start + rows) * _SCRAMBLER >> 12) % self.seen.shape[1]
        useful = self.seen[rows, columns] & (rows >= self.ready_from[columns])
        return rows[useful], columns[useful]

    @property
    def sample_weight(self) -> float:
        """So that an hour of readings counts the same at any step."""
        step = self.past.step
        return min(4.0, max(1, _SAMPLE_EVERY // step) * step / _SAMPLE_EVERY)

    @property
    def factor_slice(self) -> slice:
        """Where the factors' predictors stand in the design."""
        return slice(_OWN_PREDICTORS, _OWN_PREDICTORS + FACTOR_PREDICTORS * self._factors.shape[1])

    @property
    def schedule_slice(self) -> slice:
        return slice(self.factor_slice.stop, self.factor_slice.stop + SCHEDULE_PREDICTORS * len(self._schedules))

    def outcomes(self, rows: Ints, columns: Ints, leads: Ints) -> Floats:
        """(lead, sample) the real readings that followed; NaN where there is none."""
        due = np.minimum(rows + leads[:, None], len(self.seen) - 1)
        real = (rows + leads[:, None] == due) & self.seen[due, columns]
        return np.where(real, self._series.at(due, columns), np.nan)

    def _own(self, rows: Ints, columns: Ints, due: Ints) -> Iterator[Floats]:
        series, (yesterday, recent, usual) = self._series, self._patterns
        now, latest = series.at(rows, columns), rows + self._day
        near, wide = self._rows(0.5), self._rows(2.5)

        def around(pattern: _Track, at: Ints, reach: int) -> Floats:
            return pattern.mean(at - reach, np.minimum(at + reach, latest), columns)

        def change(pattern: _Track) -> Floats:
            return pattern.at(due, columns) - pattern.at(rows, columns)

        def smooth_change(pattern: _Track) -> Floats:
            return around(pattern, due, near) - around(pattern, rows, near)

        def slope(at: Ints) -> Floats:
            reach = self._rows(1 / 3)
            return recent.at(np.minimum(at + reach, latest), columns) - recent.at(at - reach, columns)

        usual_change = smooth_change(usual)
        yield from (usual_change, change(recent), smooth_change(yesterday))
        yield from (change(usual), smooth_change(recent))
        usual_level = around(usual, due, wide)
        levels = [around(pattern, due, wide) - usual_level for pattern in (yesterday, recent)]
        yield from levels
        # Slopes let the pattern shift in time, as it does when sunrise moves or a timer is set anew.
        yield from (slope(due), slope(rows))
        # A day whose swing is half the usual so far, under cloud, will tend to stay at half.
        floor = 0.1 * self._usual_swing.last(rows, columns, self._rows(48)) + 0.01
        for span in map(self._rows, (0.6, 4)):
            excess = self._extra_swing.last(rows, columns, span) / (self._usual_swing.last(rows, columns, span) + floor)
            yield excess.clip(-1.5, 1.5) * usual_change
        yield now - series.at(rows - 1, columns)
        yield from (now - series.last(rows, columns, 1 + self._rows(hours)) for hours in (0.25, 0.7, 2, 6, 20))
        departure, recent_departure = now - usual.at(rows, columns), now - recent.at(rows, columns)
        yield from (departure, recent_departure)

        def departure_change(pattern: _Track, hours: float) -> Floats:
            span = 1 + self._rows(hours)
            before = series.last(rows, columns, span) - pattern.last(rows, columns, span)
            return now - pattern.at(rows, columns) - before

        yield from (departure_change(usual, hours) for hours in (1, 4, 16, 47))
        # Vents and heaters cut large departures short, so these level off.
        yield from (np.tanh(departure / 3) * usual_change, _softened(departure, 2))
        yield from (_softened(departure_change(recent, 1), 1), _softened(levels[0], 2))

    def _factor_blocks(self, rows: Ints, due: Ints) -> Iterator[Floats]:
        """`FACTOR_PREDICTORS` blocks of (factor, sample) or (lead, factor, sample)."""
        now, usual = self._factors[rows], self._factor_patterns[rows]
        yield _softened(now - usual, 2.5).T
        for back, weight in ((1, 2), (1 + self._rows(0.25), 1), (1 + self._rows(1.5), 0.7)):
            yield _softened(weight * (now - self._factors[(rows - back).clip(0)]), 1.5).T
        yield _softened(self._factor_patterns.take(due, axis=0) - usual, 3).transpose(0, 2, 1)

    def _schedule_blocks(self, rows: Ints, leads: Ints) -> Iterator[Floats]:
        """For each schedule, (lead, `SCHEDULE_PREDICTORS`, sample) its departures from its own daily pattern."""
        times, step = self.past.times[rows], self.past.step.to_timedelta64()
        # The air lags behind the weather, so what comes shortly before each lead counts too.
        moments = np.stack([leads, (leads - self._rows(1.5)).clip(0), 0 * leads], axis=1)[..., None]
        for name, spread, pattern in self._schedules:
            usual = pattern[rows + np.where(moments > 0, (moments - 1) % self._day + 1, 0)]
            departures = self.past.ahead.known(name, times, times + moments * step) / spread - usual
            yield np.where(np.isnan(departures[:, :1]), np.nan, departures.clip(-_WILDEST, _WILDEST))

    def _pattern_of(self, values: Floats) -> Floats:
        known = np.isfinite(values)
        return daily_patterns(np.where(known, values, 0), known, self._day, [_FACTOR_FADING])[0]

    def _rows(self, hours: float) -> int:
        return max(1, round(hours * self._hour))


class _Track:
    """A (time, column) series whose mean over any rows costs two look-ups."""

    def __init__(self, values: Floats) -> None:
        self._values, self._width = values, values.shape[1]
        self._sums = np.zeros((len(values) + 1, self._width))
        np.cumsum(values, axis=0, out=self._sums[1:])

    def at(self, rows: Ints, columns: Ints) -> Floats:
        return self._values.take(np.maximum(rows, 0) * self._width + columns)

    def mean(self, first: Ints, last: Ints, columns: Ints) -> Floats:
        first = np.maximum(first, 0)
        total = self._sums.take((last + 1) * self._width + columns) - self._sums.take(first * self._width + columns)
        mean: Floats = total / (last + 1 - first)
        return mean

    def last(self, rows: Ints, columns: Ints, span: int) -> Floats:
        return self.mean(rows + (1 - span), rows, columns)

    def swing(self, span: int) -> Floats:
        """Every value less the mean of the `span` rows up to it; 0 until there are so many."""
        swing = np.zeros(self._values.shape)
        swing[span - 1 :] = self._values[span - 1 :] - (self._sums[span:] - self._sums[:-span]) / span
        return swing


def _softened(values: Floats, limit: float) -> Floats:
    return limit * np.tanh(values / limit)


def daily_patterns(values: Floats, weights: Floats | Bools, per_day: int, fading: Sequence[float]) -> Floats:
    """(fading, time + one day, column) weighted means of the values at the same time on the days before."""
    rows, width = values.shape
    days = -(-rows // per_day)
    by_day = np.zeros((2, days * per_day, width), values.dtype)
    by_day[0, :rows], by_day[1, :rows] = values * weights, weights
    age = np.arange(days + 1)[:, None] - np.arange(days)
    by_age = np.pad((1 - np.array(fading)[:, None]) ** np.arange(PATTERN_DAYS), ((0, 0), (1, 1))).astype(values.dtype)
    memory = by_age[:, age.clip(0, PATTERN_DAYS + 1)].reshape(-1, days)
    total, weight = memory @ by_day.reshape(2, days, per_day * width)
    with np.errstate(invalid="ignore"):
        means: Floats = (total / weight).reshape(len(fading), (days + 1) * per_day, width)
    return means[:, : rows + per_day]
