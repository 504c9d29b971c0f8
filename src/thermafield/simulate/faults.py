"""What goes wrong with cheap loggers, done to simulated readings."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from thermafield.core.arrays import Floats
from thermafield.core.flags import Flag

SENSOR_FAULTS = (Flag.FAULT_CODE, Flag.STUCK, Flag.SPIKE, Flag.RUNAWAY)
SURVEY_FAULTS = (Flag.NOT_HUNG, Flag.TAKEN_DOWN, Flag.CLOCK, Flag.SUN)
_HOURS_FOR_EACH_SET = 14 * 24
_TRIES = 20


@dataclass
class FaultMaker:
    """Spoils `values` (time, sensor) in place, and keeps the truth about it."""

    values: Floats
    step_hours: float
    rng: np.random.Generator
    truth: NDArray[np.uint8] = field(init=False)

    def __post_init__(self) -> None:
        self.truth = np.zeros(self.values.shape, np.uint8)

    def spoil(self, kinds: Collection[Flag], radiation: Floats, hour: Floats) -> None:
        if Flag.CLOCK in kinds:
            self._set_a_clock_ahead()
        if Flag.SUN in kinds:
            self._shine_on_a_sensor(radiation, hour)
        for kind in (Flag.NOT_HUNG, Flag.TAKEN_DOWN):
            if kind in kinds:
                self._keep_indoors(kind)
        for _ in range(max(1, round(len(self.values) * self.step_hours / _HOURS_FOR_EACH_SET))):
            self._break_sensors(kinds)

    def _break_sensors(self, kinds: Collection[Flag]) -> None:
        uniform = self.rng.uniform
        if Flag.STUCK in kinds:
            spell = self._claim(Flag.STUCK, hours=uniform(10, 20), lead=1)
            spell[:] = spell[:1]
        if Flag.RUNAWAY in kinds:
            # A dying battery: the reading climbs away, ever faster, until the logger falls silent.
            spell = self._claim(Flag.RUNAWAY, hours=uniform(5, 9))
            spell += 2 + uniform(25, 45) * np.linspace(0, 1, len(spell)) ** 1.5
        if Flag.FAULT_CODE in kinds:
            self._claim(Flag.FAULT_CODE, hours=1)[:] = 85.0
            self._claim(Flag.FAULT_CODE, hours=0)[:] = -127.0
        if Flag.SPIKE in kinds:
            for sign in (1, -1, 1):
                self._claim(Flag.SPIKE, hours=0)[:] += sign * uniform(7, 15)
        if kinds:
            self._claim(Flag.GOOD, hours=uniform(2, 6))[:] = np.nan

    def _claim(self, kind: Flag, hours: float, lead: int = 0) -> Floats:
        """A view of a spell of one sensor that nothing has spoilt yet. Its first `lead` readings stay good."""
        count, sensors = self.values.shape
        length = lead + max(1, round(hours / self.step_hours))
        if count < 3 * length + 4:
            return np.empty(0)
        for _ in range(_TRIES):
            start, sensor = self.rng.integers(2, count - length - 1), self.rng.integers(sensors)
            around = np.s_[start - 2 : start + length + 2, sensor]
            if not self.truth[around].any() and np.isfinite(self.values[around]).all():
                self.truth[start + lead : start + length, sensor] = kind
                return self.values[start : start + length, sensor]
        return np.empty(0)

    def _unspoilt_sensor(self) -> int:
        return int(self.rng.permutation(np.flatnonzero(self.truth.sum(axis=0) == self.truth.sum(axis=0).min()))[0])

    def _set_a_clock_ahead(self) -> None:
        sensor, shift = self._unspoilt_sensor(), max(1, round(1 / self.step_hours))
        self.values[shift:, sensor] = self.values[:-shift, sensor].copy()
        self.values[:shift, sensor] = np.nan
        self.truth[shift:, sensor] = Flag.CLOCK

    def _shine_on_a_sensor(self, radiation: Floats, hour: Floats) -> None:
        """The sun reaches under one shield for the same two hours of each day, unless cloud hides it."""
        sensor, first_hour = self._unspoilt_sensor(), self.rng.uniform(10, 12.5)
        lit = (hour >= first_hour) & (hour < first_hour + 2) & (radiation > 250)
        self.values[lit, sensor] += radiation[lit] / 65
        self.truth[lit, sensor] = Flag.SUN

    def _keep_indoors(self, kind: Flag) -> None:
        """All loggers lie on a desk at one end of the record, and are carried one by one within an hour."""
        values, truth = (self.values, self.truth) if kind == Flag.NOT_HUNG else (self.values[::-1], self.truth[::-1])
        hours = np.add(self.rng.uniform(4, 10), self.rng.uniform(0, 1, values.shape[1]))
        lengths = np.minimum((hours / self.step_hours).round().astype(int), len(values) // 4)
        room = self.rng.uniform(19, 22) + np.cumsum(self.rng.normal(0, 0.15 * self.step_hours**0.5, lengths.max()))
        for sensor, length in enumerate(lengths):
            values[:length, sensor] = room[:length] + self.rng.normal(0, 0.06) + self.rng.normal(0, 0.05, length)
            truth[:length, sensor] = kind
