"""What one sensor said lately. It lives in memory, so that alerts need neither the disk nor a model."""

from bisect import bisect_left
from collections import deque
from dataclasses import dataclass, field
from itertools import accumulate
from math import inf, nan

LONGEST_PATIENCE = 3 * 3600.0
_MISSED_REPORTS = 2.5
_OUTAGES_FORGIVEN = 2


@dataclass(slots=True)
class Track:
    """Times are seconds since 1970. A good reading is one that air could have; a bad one is a code, or no value."""

    time: float = -inf
    value: float = nan
    gaps: deque[float] = field(default_factory=lambda: deque(maxlen=96))
    bad_time: float = -inf
    bad_value: float | None = None
    bad_since: float = -inf
    """The first bad reading since the last good one."""
    lowest: float = inf
    highest: float = -inf
    """Of the recent readings that the alarm has not seen yet, so that it misses no dip between two looks."""
    judged_until: float = -inf

    def add_good(self, time: float, value: float, recent: bool) -> None:
        """A dip counts only if it is `recent`, or a backlog would announce last night's frost as present."""
        if time >= self.time:
            if time > self.time > -inf:
                self.gaps.append(time - self.time)
            self.time, self.value = time, value
        if recent and time > self.judged_until:
            if value < self.lowest:
                self.lowest = value
            if value > self.highest:
                self.highest = value

    def add_bad(self, time: float, value: float | None) -> None:
        if time > self.heard:
            if not self.failing:
                self.bad_since = time
            self.bad_time, self.bad_value = time, value

    def mark_judged(self) -> None:
        self.judged_until = max(self.judged_until, self.time)
        self.lowest, self.highest = inf, -inf

    @property
    def heard(self) -> float:
        return max(self.time, self.bad_time)

    @property
    def failing(self) -> bool:
        return self.bad_time > self.time

    @property
    def usual_gap(self) -> float:
        """Half of the time passes in gaps longer than this, which also suits a sensor that reports on change."""
        gaps = sorted(self.gaps)[:-_OUTAGES_FORGIVEN]
        elapsed = list(accumulate(gaps))
        return gaps[bisect_left(elapsed, elapsed[-1] / 2)] if gaps else 0.0

    def overdue(self, age: float, silent_after: float) -> bool:
        """Whether `age` seconds are too long to hear nothing. A sensor that reports seldom is given longer."""
        return age > silent_after and age > min(_MISSED_REPORTS * self.usual_gap, LONGEST_PATIENCE)
