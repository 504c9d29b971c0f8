"""What the checks look at: the readings still in good standing, and what the house as a whole was doing."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr

from thermafield.core.arrays import Bools, Floats, Ints, blocks
from thermafield.core.daylight import Daylight
from thermafield.core.flags import COLDEST, HOTTEST, SPIKE_HEIGHT, Flag
from thermafield.core.schema import sensor_names
from thermafield.core.threads import share_out
from thermafield.quality.limits import COLDEST_NIGHT, name_impossible
from thermafield.quality.retiming import Moves
from thermafield.timeseries.spells import Ranked, values_at

QUORUM = 3
"""Sensors that it takes to outvote one."""
_CELLS_AT_ONCE = 200_000
_BELOW_OUTSIDE, _CHILL_HOURS = 8.0, 6.0
"""No open door explains so many °C below the lowest outside in so many hours. The morning sun may be on that sensor."""


@dataclass(frozen=True)
class Finding:
    sensor: int
    rows: Ints
    flag: Flag
    note: str = ""
    """What to tell the user."""
    during: tuple[int, int] | None = None
    """The first and last row that the note is about."""
    hours_late: int = 0
    """For a wrong clock, whose readings are moved and not set aside."""


class CheckState:
    """Arrays are (sensor, time), in single precision, so that one sensor's history is contiguous and small."""

    def __init__(self, readings: xr.Dataset, recorded: Floats, past_only: bool) -> None:
        self.readings, self.recorded, self.past_only = readings, recorded.T, past_only
        self.names = sensor_names(readings)
        self.times = times = readings.variables["time"].values
        self.step_hours = float((times[1] - times[0]) / np.timedelta64(1, "h")) if len(times) > 1 else 1.0
        self.air: Floats = np.empty(self.recorded.shape, np.float32)
        """°C, and NaN where missing or flagged."""
        self.flags = np.zeros(self.air.shape, np.uint8)
        self.sensors: int = len(self.recorded)
        self.length: int = len(times)
        share_out(self._admit, blocks(self.length, self.sensors, _CELLS_AT_ONCE))
        self.confirmed = _confirmed(readings)
        """Where a fast logger's readings between the frames bear a frame's own out. None with no such logger."""
        self.reporting = np.zeros(self.length, np.int64)
        """How many sensors are in good standing in each frame."""
        self.middle, self.spread = np.full((2, self.length), np.nan, np.float32)
        """Their median, and the distance between their quartiles."""
        self._summarise(np.arange(self.length))

    def rows_in(self, hours: float) -> int:
        return max(1, round(hours / self.step_hours))

    def rows_of(self, sensor: int) -> Ints:
        """Where the sensor has a reading in good standing."""
        rows: Ints = np.isfinite(self.air[sensor]).nonzero()[0]
        return rows

    def consensus(self) -> Floats:
        """The house's median, and NaN where too few sensors report for it to outvote one."""
        return np.where(self.reporting >= QUORUM, self.middle, np.nan)

    @cached_property
    def outside(self) -> Floats:
        variable = self.readings.variables.get("outside_temperature")
        if variable is None or variable.dims != ("time",):
            return np.full(self.length, np.nan)
        return variable.values

    @cached_property
    def daylight(self) -> Daylight:
        return Daylight.of(self.readings, self.middle[:, None])

    def coldest_credible(self, rows: Ints) -> Floats:
        """°C down to which an open door or a broken pane can explain a reading."""
        recent = values_at(self.outside, rows[:, None] - np.arange(0, self.rows_in(_CHILL_HOURS), self.rows_in(0.5)))
        outside = np.fmin.reduce(recent, axis=1)
        return np.where(np.isnan(outside), COLDEST_NIGHT, outside - _BELOW_OUTSIDE)

    def bridged(self, fill: Callable[[Floats, int], Floats], order: slice = slice(None)) -> Floats:
        """`air[:, order]`, in which `fill` closes the frames between the readings of loggers slower than the axis."""
        air, longest = self.air[:, order], self.rows_in(1) - 1
        if not longest or not len(self._slow_loggers):
            return air
        air = air.copy()
        air[self._slow_loggers] = fill(air[self._slow_loggers].T, longest).T
        return air

    @cached_property
    def _slow_loggers(self) -> Ints:
        present = ~np.isnan(self.air)
        in_a_row = np.count_nonzero(present[:, 1:] & present[:, :-1], axis=1)
        return np.flatnonzero(in_a_row < 0.75 * (np.count_nonzero(present, axis=1) - 1))

    def set_aside(self, findings: Iterable[Finding]) -> None:
        touched = np.zeros(self.length, bool)
        for finding in findings:
            rows = finding.rows[~np.isnan(self.air[finding.sensor, finding.rows])]
            if finding.flag == Flag.SPIKE and self.confirmed is not None:
                rows = rows[~self.confirmed[finding.sensor, rows]]
            self.flags[finding.sensor, rows] = finding.flag
            self.air[finding.sensor, rows] = np.nan
            touched[rows] = True
        self._summarise(touched.nonzero()[0])

    def move(self, moves: Moves) -> None:
        self.recorded = self.recorded.astype(float)
        for array in (self.recorded, self.air, self.flags, self.confirmed):
            if array is not None:
                moves.apply(array.T)
        self._summarise(np.union1d(moves.vacated[0], moves.targets[0]))

    def _admit(self, frames: slice) -> None:
        """Copies the recorded values to `air`, and flags those that no air can have."""
        values = self.recorded[:, frames]
        impossible = (values <= COLDEST) | (values >= HOTTEST)
        if impossible.any():
            self.flags[:, frames][impossible] = name_impossible(values[impossible])
            values = np.where(impossible, np.nan, values)
        self.air[:, frames] = values

    def _summarise(self, rows: Ints) -> None:
        if self.sensors == 1:  # as in most forecasts, which have no time for sorting
            self.middle[:], self.reporting[:] = self.air[0], ~np.isnan(self.air[0])
        if self.sensors <= 1:
            return

        def summarise(frames: Ints) -> None:
            ranked = Ranked(self.air.T[frames])
            self.reporting[frames], self.middle[frames] = ranked.count, ranked.median()
            self.spread[frames] = ranked.from_top(0.25) - ranked.from_bottom(0.25)

        share_out(summarise, (rows[block] for block in blocks(len(rows), self.sensors, _CELLS_AT_ONCE)))


def _confirmed(readings: xr.Dataset) -> Bools | None:
    if "dip" not in readings.variables:
        return None
    dip, peak = (readings.variables[name].transpose("sensor", "time").values for name in ("dip", "peak"))
    confirmed: Bools = (dip != 0) & (dip < SPIKE_HEIGHT / 2) & (peak > -SPIKE_HEIGHT / 2)
    return confirmed
