"""Sums and extremes of a field that is never held whole, and is drawn only in the frames that can change them."""

from dataclasses import astuple, dataclass, field
from functools import cached_property, partial, reduce

import numpy as np

from thermafield.advice.extremes.search import ExtremeSearch
from thermafield.advice.extremes.simulation import COLD, HEAT, rows_of_extremes
from thermafield.advice.periods import Periods, RunningMean
from thermafield.core.arrays import Bools, Floats, Ints, blocks, mean_of_known, thinned
from thermafield.core.threads import Task, results
from thermafield.field.base import Surface

_TYPICAL_FRAMES = 12
_VALUES_AT_ONCE, _FRAMES_IN_A_PART = 300_000, 10_000
_FRAMES_A_SENSOR = 10
"""In a period with more, as from minutely loggers, extremes are looked for only where the readings have theirs."""
_EXTREME_LEVELS = 8
_LEAST_RANGE = 0.5
"""°C added to a frame's range, so that a calm frame has a margin too."""
_ROUND_OFF = 1e-5
"""°C, so that a reading of exactly a threshold is not past it on the map."""
_NEAR = 1
"""The first bit of a frame's kind."""
_SAFETY = 1.25
"""On the furthest that the map was seen to pass the readings, for the frames that were not drawn."""


@dataclass(frozen=True)
class Limits:
    """°C."""

    below: float
    above: float
    growth: float


@dataclass(frozen=True)
class SensorFrames:
    """What the sensors say of each frame, which tells where a map of them is worth drawing."""

    values: Floats
    """(time, sensor) °C."""
    level: Floats
    """(time,) their mean."""
    _telling: dict[tuple[int, int], Ints] = field(default_factory=dict)

    @cached_property
    def extremes(self) -> dict[int, Floats]:
        """For each sign, the (time,) lowest or highest value."""
        extremes: dict[int, Floats] = {sign: np.empty(len(self.values)) for sign in (COLD, HEAT)}
        for block in blocks(len(self.values), self.values.shape[1], 50_000):
            columns = np.ascontiguousarray(self.values[block].T)  # NumPy is slow to reduce short rows.
            extremes[COLD][block], extremes[HEAT][block] = np.fmin.reduce(columns), np.fmax.reduce(columns)
        return extremes

    def ranges(self, rows: Ints) -> Floats:
        return self.extremes[HEAT][rows] - self.extremes[COLD][rows] + _LEAST_RANGE

    def telling(self, rows: Ints, sign: int) -> Ints:
        """A period's rows or, of many, those with the extreme at a sensor, on its way to the mean, and of the mean."""
        if len(rows) <= _FRAMES_A_SENSOR * (self.values.shape[1] + _EXTREME_LEVELS):
            return rows
        if (key := (sign, int(rows[0]))) not in self._telling:
            own, level = self.values.take(rows, axis=0), self.level[rows]
            levels = np.argpartition(sign * level, _EXTREME_LEVELS)[:_EXTREME_LEVELS]
            at_sensors = [rows_of_extremes(values, sign) for values in (own, own + 2 * level[:, None])]
            self._telling[key] = rows[np.unique(np.hstack([*at_sensors, levels]))]
        return self._telling[key]


class Tally:
    """Sums and extremes for each point. `add` each span of the points once."""

    def __init__(
        self,
        schedule: Periods,
        usual: tuple[Bools, Bools],
        limits: Limits,
        sensors: SensorFrames,
        layer: Ints,
        first_rows: Ints | int = 0,
    ) -> None:
        """`usual` has the frames of the means by night and by day, and `layer` is each point's, rising."""
        points, first_rows = len(layer), np.broadcast_to(first_rows, len(layer))
        self._schedule, self._limits, self._layer, self._sensors = schedule, limits, layer, sensors
        self.cold, self.heat = (ExtremeSearch(sign, schedule, sensors.level, first_rows) for sign in (COLD, HEAT))
        self.night, self.day = (RunningMean(frames, points) for frames in usual)
        self.overall = RunningMean(np.ones_like(schedule.night), points)
        self.night_std, self.day_std = np.full((2, points), np.nan)
        self.hours_below, self.hours_above, self.degree_days = np.zeros((3, points))
        self.layer_below, self.layer_above = np.zeros((2, layer.max() + 1, len(schedule.night)), bool)
        """(layer, row) whether any point of the layer is past the threshold."""

    def add(self, surface: Surface, span: slice, simulate: bool) -> None:
        """Without `simulate`, there are no draws and no standard deviations."""
        searches = self.cold, self.heat
        overshoots = results(*(Task(partial(self._search, one, surface, span, simulate)) for one in searches))
        self._add_totals(surface, span, _SAFETY * max(overshoots))
        for mean, std in ((self.night, self.night_std), (self.day, self.day_std)):
            if simulate and mean.frames.any():
                std[span] = mean_of_known(surface.std(thinned(np.flatnonzero(mean.frames), _TYPICAL_FRAMES)), axis=0)

    def usual_extreme(self, sign: int, among: Bools) -> int:
        """The point that is coldest on average at night, or warmest by day; or at all hours, for want of those."""
        mean = (self.night if sign == COLD else self.day).mean
        mean = self.overall.mean if np.isnan(mean[among]).all() else mean
        return int(np.nanargmin(np.where(among, sign * mean, np.nan)))

    def _search(self, search: ExtremeSearch, surface: Surface, span: slice, simulate: bool) -> float:
        """Returns the largest share of a frame's range by which the map passed the readings."""
        sensors, sign, overshoot = self._sensors, search.sign, 0.0
        for period, every in enumerate(search.rows_by_period):
            rows, lowest = sensors.telling(every, sign), np.full(span.stop - span.start, np.nan)
            furthest = np.empty(len(rows))
            for block in blocks(len(rows), len(lowest), _VALUES_AT_ONCE):
                drawn = surface.estimate(rows[block])
                np.fmin(lowest, search.add(period, rows[block], drawn, span), out=lowest)
                furthest[block] = search.furthest.reduce(drawn, axis=1)
            beyond = sign * (sensors.extremes[sign][rows] - furthest) / sensors.ranges(rows)
            overshoot = np.fmax.reduce(beyond, initial=overshoot)
            # Most maps lack the frames in which only sensors with no position report.
            search.close_period(period, rows[np.isfinite(furthest)], lowest, span, surface if simulate else None)
        return float(overshoot)

    def _add_totals(self, surface: Surface, span: slice, overshoot: float) -> None:
        """Frames whose points all lie on the same side of each limit add up to what their mean does."""
        schedule = self._schedule
        kinds = np.hstack([self._kinds(schedule.rows[block], overshoot) for block in blocks(len(schedule.rows), 10)])
        alike = ((schedule.rows[kinds == kind], kind & _NEAR) for kind in np.unique(kinds).tolist())
        parts = [(rows[block], near) for rows, near in alike for block in blocks(len(rows), 1, _FRAMES_IN_A_PART)]
        tasks = [Task(partial(self._totals, surface, rows, span, bool(near))) for rows, near in parts]
        for (rows, _), task in zip(parts, tasks, strict=True):
            total, count, below, above, warmth = task.result()
            for mean in (self.night, self.day, self.overall):
                if mean.frames[rows[0]]:
                    mean.add_sums(total, count, span)
            self.hours_below[span] += below * schedule.step_hours
            self.hours_above[span] += above * schedule.step_hours
            self.degree_days[span] += warmth * schedule.step_hours / 24

    def _kinds(self, rows: Ints, overshoot: float) -> Ints:
        """Bits for each frame: whether its map may straddle a limit, its time of day, and its side of each limit."""
        sensors, limits = self._sensors, np.array(astuple(self._limits))[:, None]
        low, high = (sensors.extremes[sign][rows] - sign * overshoot * sensors.ranges(rows) for sign in (COLD, HEAT))
        near = ((low <= limits) & (limits <= high)).any(axis=0)
        traits = [near, self.night.frames[rows], self.day.frames[rows], *(low > limits)]
        kinds: Ints = np.bitwise_or.reduce([trait.view(np.uint8) << bit for bit, trait in enumerate(traits)])
        return kinds

    def _totals(self, surface: Surface, rows: Ints, span: slice, near: bool) -> Floats:
        if not near and not np.isnan(mean := surface.mean(rows)).any():
            return len(rows) * self._sums(rows, mean[None], span)
        some = (rows[block] for block in blocks(len(rows), span.stop - span.start, _VALUES_AT_ONCE))
        totals: Floats = reduce(np.add, (self._sums(part, surface.estimate(part), span) for part in some))
        return totals

    def _sums(self, rows: Ints, frames: Floats, span: slice) -> Floats:
        """(5, point) sums of the values, and of the frames that are known, below, above, and of the warmth for growth.

        `frames` has a frame for each of the rows, or one for all. Their layers are marked here.
        """
        limits, ones, sums = self._limits, np.ones_like(frames[:, 0]), np.zeros((5, frames.shape[1]))
        sums[0], sums[1] = ones @ frames, len(frames)
        if np.isnan(sums[0]).any():
            sums[0], sums[1] = np.nansum(frames, axis=0), np.isfinite(frames).sum(axis=0)
        for past, count, layers in (
            (frames < limits.below - _ROUND_OFF, sums[2], self.layer_below),
            (frames > limits.above + _ROUND_OFF, sums[3], self.layer_above),
        ):
            if past.any():
                count += past.sum(axis=0, dtype=np.uint16)
                present, starts = np.unique(self._layer[span], return_index=True)
                layers[np.ix_(present, rows)] |= np.logical_or.reduceat(past, starts, axis=1).T
        warmth = frames - limits.growth
        # Far faster against a row than against a scalar.
        sums[4] = ones @ np.fmax(warmth, np.zeros_like(warmth[0]), out=warmth)
        return sums
