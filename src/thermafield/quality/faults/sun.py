"""Sensors that direct sun heats above the air.

A patch of sun gives one sensor a bump of a few hours, at the same time on every bright day. So does warm air that
gathers under the roof, but that reaches the sensor's neighbours and its layer too, and comes and goes slowly. A sensor
that is warmest all day may hang in air that really is, so it gets a note and keeps its readings.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, starmap

import numpy as np

from thermafield.core.arrays import Bools, Floats
from thermafield.core.flags import Flag
from thermafield.core.schema import positions
from thermafield.core.threads import share_out
from thermafield.quality.faults.state import QUORUM, CheckState, Finding
from thermafield.timeseries.spells import Ranked, by_day

_BUMP, _WIDEST_HOURS = 3.0, 5.0
"""A bump's least height in °C, and its greatest width."""
_LIT = 2.0
"""°C above the hours on either side, from which a reading within a bump counts as heated."""
_MORE_THAN_SUN = 25.0
_FEWEST_DAYS, _SEASON_DAYS = 3, 14
"""The sun's path moves with the season, so each fortnight is judged alone."""
_TWILIGHT_HOURS = 1.5
"""A low sun reaches a sensor before it warms the house."""
_SHARED_WITHIN_HOURS = 1.0
"""Neighbours share a bump if they show half of its height within so long."""
_SAME_LAYER = 0.5
"""Metres."""
_SET_ASIDE = "{} is heated by direct sun at the same hours on bright days; those readings are set aside. Shade it."
_KEPT = "{} is at times far warmer than the rest, by day only. Its readings are used; check that no sun reaches it."


def find_sunlit(record: CheckState) -> Iterator[Finding]:
    per_day = record.rows_in(24)
    days = -(-record.length // per_day)
    if record.sensors < QUORUM or record.step_hours > 1 or days < _FEWEST_DAYS:
        return
    consensus = record.consensus()
    edges = np.linspace(0, days, max(1, round(days / _SEASON_DAYS)) + 1).astype(int) * per_day
    seasons: dict[int, list[Finding]] = {first: [] for first in edges[:-1]}

    def judge(rows: slice) -> None:
        departures = by_day(record.air[:, rows] - consensus[rows], per_day, np.nan)
        seasons[rows.start] += _in_season(record, departures, rows.start)

    share_out(judge, starmap(slice, pairwise(edges)))
    findings = [found for season in seasons.values() for found in season]
    sunlit = {found.sensor for found in findings if len(found.rows)}
    for found in findings:
        if len(found.rows) or (found.sensor not in sunlit and found.note == _KEPT):
            yield replace(found, note=found.note.format(record.names[found.sensor]))


def _in_season(record: CheckState, departures: Floats, first: int) -> Iterator[Finding]:
    """`departures` from the house are (sensor, day, time of day)."""
    ranked = Ranked(np.ascontiguousarray(departures.transpose(0, 2, 1)))
    typical = np.where(ranked.count >= _FEWEST_DAYS, ranked.from_top(0.5), np.nan)
    failing = (ranked.from_top(0) > _MORE_THAN_SUN).any(axis=1)
    typical[failing] = np.nan
    if not (typical > _BUMP / 2).any():
        return
    times = record.times[first : first + departures.shape[2]]
    daylight = _sliding(np.fmax, 1.0 - record.daylight.is_night(times), 2 * record.rows_in(_TWILIGHT_HOURS) + 1) > 0
    width = record.rows_in(_WIDEST_HOURS) // 2 * 2 + 1
    bumps = np.where(daylight, np.nan_to_num(typical - _without_bumps(typical, width)), 0)
    # Warm air reaches the neighbours too; a sunbeam may catch two sensors at once, but hardly three.
    own_bumps = bumps - _nth_highest(bumps, 3 if record.sensors >= 2 * QUORUM else 2)
    bumps = np.where(typical > _BUMP / 2, bumps, 0)
    change = np.where(daylight, np.nan_to_num(typical - np.roll(typical, record.rows_in(0.5), axis=1)), 0)
    sharp = np.minimum(change.max(axis=1), -change.min(axis=1)) >= _BUMP
    levels = np.nan_to_num(typical)
    lead = levels - _nth_highest(levels, 2)
    day_lead, night_lead = (lead.max(axis=1, where=hours, initial=0) for hours in (daylight, ~daylight))
    hottest_by_day = (day_lead >= _BUMP) & (night_lead < _BUMP / 2)
    has_bump, at = np.minimum(own_bumps, bumps).max(axis=1) >= _BUMP, positions(record.readings)
    during = (first, min(first + departures[0].size, record.length) - 1)
    for sensor in (hottest_by_day | (has_bump & sharp)).nonzero()[0]:
        air, layer_is_seen = _air_around(levels, at, sensor, heard=np.isfinite(typical).sum(axis=1) > 0)
        air = _sliding(np.fmax, air, record.rows_in(_SHARED_WITHIN_HOURS) * 2 + 1)
        above_air = (levels[sensor] - air >= np.maximum(_BUMP, air)) & (bumps[sensor] >= _BUMP)
        if has_bump[sensor] and above_air.any() and (sharp[sensor] or layer_is_seen):
            own = departures[sensor].ravel()
            lit = (own - _without_bumps(own, width) >= _LIT) & np.tile(bumps[sensor] >= _LIT / 2, departures.shape[1])
            yield Finding(int(sensor), first + lit.nonzero()[0], Flag.SUN, _SET_ASIDE, during)
        elif hottest_by_day[sensor]:
            yield Finding(int(sensor), np.empty(0, int), Flag.SUN, _KEPT, during)


def _air_around(levels: Floats, at: Floats, sensor: int, heard: Bools) -> tuple[Floats, bool]:
    """The warmest of a sensor's two nearest neighbours and its layer's median; and whether any other is as high."""
    others = np.flatnonzero(np.isfinite(at[:, 0]) & (np.arange(len(at)) != sensor))
    if np.isnan(at[sensor, 0]) or not len(others):
        return np.zeros_like(levels[sensor]), False
    nearest = others[np.argsort(np.linalg.norm(at[others] - at[sensor], axis=1))[:2]]
    if not heard[nearest].any():
        # Its neighbours were removed or moved, so the air there may be as warm as it reads.
        return levels[sensor], False
    as_high = others[at[others, 2] >= at[sensor, 2] - _SAME_LAYER]
    layer = [np.median(levels[as_high], axis=0)] if len(as_high) else []
    return np.max([*levels[nearest], *layer], axis=0), bool(layer)


def _nth_highest(by_sensor: Floats, rank: int) -> Floats:
    values: Floats = np.sort(by_sensor, axis=0)[-rank]
    return values


def _without_bumps(series: Floats, width: int) -> Floats:
    """A morphological opening along the last axis, which wraps around: peaks narrower than `width` are cut off."""
    return _sliding(np.fmax, _sliding(np.fmin, series, width), width)


def _sliding(extreme: np.ufunc, values: Floats, width: int) -> Floats:
    covered = 1
    while covered < width:
        reach = min(covered, width - covered)
        values, covered = extreme(values, np.roll(values, reach, axis=-1)), covered + reach
    return np.roll(values, -(width // 2), axis=-1)
