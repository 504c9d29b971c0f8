"""Which probes are the same sensor, and their downloads joined into one record."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from thermafield.core.arrays import Floats, Times
from thermafield.core.errors import InputError
from thermafield.core.wording import listed
from thermafield.io.channel import SITE_WIDE, Channel
from thermafield.io.loggers.context import Remarks
from thermafield.io.loggers.meaning import AIR
from thermafield.io.loggers.names import stem
from thermafield.io.loggers.probes import ONLY_SENSOR, Probe
from thermafield.io.loggers.vocabulary import OUTSIDE
from thermafield.io.table.words import same_name, words_of

_SAME_READING = 0.06
"""°C. One reading, exported once in °F and once in °C, differs by its rounding."""
_COMPARED = 200


@dataclass(eq=False)
class _Sensor:
    probes: list[Probe] = field(default_factory=list)
    tables: set[tuple[str, str]] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    loggers: set[str] = field(default_factory=set)
    serial: str = ""
    air: list[Channel] = field(default_factory=list)
    latest: np.datetime64 | None = None

    def add(self, probe: Probe) -> None:
        self.probes.append(probe)
        self.tables.add(probe.table)
        self.names.update(same_name(name) for name in (probe.name, probe.listed) if name)
        self.loggers.add(probe.logger)
        self.serial = self.serial or probe.serial
        if (air := probe.air) and len(air.times):
            self.air.append(air)
            self.latest = air.times[-1] if self.latest is None else max(self.latest, air.times[-1])


def merge_probes(probes: list[Probe], remarks: Remarks) -> list[Channel]:
    """One channel for each sensor and variable."""
    sensors = _identify([probe for probe in probes if probe.name != SITE_WIDE])
    named = [(name, sensor.probes) for name, sensor in zip(_names(sensors, remarks), sensors, strict=True)]
    parts: dict[tuple[str, str], list[Channel]] = {}
    for name, members in [*named, (SITE_WIDE, [probe for probe in probes if probe.name == SITE_WIDE])]:
        for probe in members:
            for channel in probe.channels:
                parts.setdefault((name, channel.variable), []).append(channel)
    repeated: Counter[tuple[str, ...]] = Counter()
    clocks = {id(channels[0].times): channels[0].times.view(np.int64) for channels in parts.values()}
    never_repeat = {key for key, clock in clocks.items() if (clock[1:] > clock[:-1]).all()}
    merged = []
    for (name, _), channels in parts.items():
        is_whole = len(channels) == 1 and id(channels[0].times) in never_repeat
        whole = channels[0] if is_whole else _joined(channels, name, repeated, remarks)
        merged.append(replace(whole, sensor=name, outdoors=whole.outdoors or bool(OUTSIDE.search(words_of(name)))))
    if count := repeated.total():
        files = listed([file for group in repeated for file in group])
        remarks.notes.append(f"{count:,} readings occur more than once, and were counted once: {files}.")
    return merged


def _identify(probes: list[Probe]) -> list[_Sensor]:
    sensors: list[_Sensor] = []
    by_listed_name: dict[str, _Sensor] = {}
    for probe in sorted(probes, key=lambda probe: (probe.listed is None, probe.air is None, same_name(probe.logger))):
        home = by_listed_name.get(probe.listed) if probe.listed else _home(probe, sensors)
        if home is None:
            sensors.append(home := _Sensor())
        if probe.listed:
            by_listed_name[probe.listed] = home
        home.add(probe)
    return sensors


def _home(probe: Probe, sensors: list[_Sensor]) -> _Sensor | None:
    """A serial number settles it. Otherwise the same name does, unless the readings differ; so do the same readings."""
    open_to_it = [sensor for sensor in sensors if probe.table not in sensor.tables]
    if probe.serial:
        if same := next((sensor for sensor in open_to_it if sensor.serial == probe.serial), None):
            return same
        open_to_it = [sensor for sensor in open_to_it if not sensor.serial]
    namesakes = [sensor for sensor in open_to_it if same_name(probe.name) in sensor.names]
    namesakes.sort(key=lambda sensor: probe.logger not in sensor.loggers)
    verdicts = {sensor: _same_readings(probe, sensor) for sensor in namesakes}
    for wanted in (True, None):  # first one whose readings agree, then one whose readings do not disagree
        if found := next((sensor for sensor, verdict in verdicts.items() if verdict is wanted), None):
            return found
    return next((sensor for sensor in open_to_it if sensor not in verdicts and _same_readings(probe, sensor)), None)


def _same_readings(probe: Probe, sensor: _Sensor) -> bool | None:
    """None where the periods overlap too little to tell."""
    ours = probe.air
    if ours is None or not len(ours.times) or sensor.latest is None or ours.times[0] > sensor.latest:
        return None
    for theirs in sensor.air:
        if ours.times[0] > theirs.times[-1] or ours.times[-1] < theirs.times[0]:
            continue
        start = np.searchsorted(ours.times, theirs.times[0])
        end = np.searchsorted(ours.times, theirs.times[-1], "right")
        rows = np.arange(start, end, max(1, (end - start) // _COMPARED))
        nearest = np.searchsorted(theirs.times, ours.times[rows])
        values, others = ours.values[rows], theirs.values[nearest]
        both = ~np.isnan(values + others)
        equal = both & (theirs.times[nearest] == ours.times[rows]) & (np.abs(values - others) <= _SAME_READING)
        exact = equal & (np.abs(values - others) < 1e-3)
        if exact.sum() >= 0.9 * both.sum() and len(set(values[exact])) >= 3:
            return True
        if both.sum() >= min(3, len(ours.times)) and equal.sum() < both.sum() / 2:
            return False
    return None


def _names(sensors: list[_Sensor], remarks: Remarks) -> list[str]:
    """The plainest names that differ. Those from sensors.csv stay as they are."""
    firsts = [sensor.probes[0] for sensor in sensors]
    names = [probe.listed or probe.name for probe in firsts]
    twins = [probe for probe in firsts if not probe.listed and not probe.serial and probe.name == probe.logger]
    for name, count in Counter(probe.name for probe in twins).items():
        if count > 1:
            files = listed([probe.table[0] for probe in twins if probe.name == name])
            remarks.notes.append(f"{files} are named alike but disagree where they overlap, so each is its own sensor.")
    if len(set(map(same_name, names))) == len(names):
        return names
    longer = {at: _longer_names(probe, at + 1) for at, probe in enumerate(firsts) if not probe.listed}
    for choices in zip(*longer.values(), strict=True):
        counts = Counter(map(same_name, names))
        for at, name in zip(longer, choices, strict=True):
            if counts[same_name(names[at])] > 1:
                names[at] = name
    return names


def _longer_names(probe: Probe, number: int) -> list[str]:
    """Names to try in turn, for as long as it shares its own with another sensor."""
    file, sheet = probe.table

    def after(prefix: str) -> str:
        return probe.name if prefix in ("", probe.name) else f"{prefix} {probe.name}"

    def instead(place: str) -> str:
        named_after_file = probe.name in (probe.logger, ONLY_SENSOR)
        return place if place and named_after_file else after(place)

    serial = probe.serial.partition(" ")[0]
    whole = f"{file} {sheet}".strip()
    return [after(probe.logger), instead(sheet), after(serial), instead(stem(file)), instead(whole), after(str(number))]


def _joined(channels: list[Channel], sensor: str, repeated: Counter[tuple[str, ...]], remarks: Remarks) -> Channel:
    """Readings that repeat are counted once. Of those that conflict, all are kept, and the first will be used."""
    first = channels[0]
    times = np.concatenate([channel.times for channel in channels])
    values = np.concatenate([channel.values for channel in channels])
    order = np.lexsort((np.isnan(values), times)) if (times[1:] <= times[:-1]).any() else slice(None)
    times, values = times[order], values[order]
    is_new = np.ones(len(times), bool)
    is_new[1:] = times[1:] != times[:-1]
    first_at_time = values[np.flatnonzero(is_new)[np.cumsum(is_new) - 1]]
    conflicts = ~is_new & (np.abs(values - first_at_time) > _SAME_READING)
    files = tuple(dict.fromkeys(file for channel in channels for file in channel.files))
    if first.variable == AIR and (count := int((~is_new & ~conflicts & ~np.isnan(values)).sum())):
        repeated[files] += count
    if first.variable == AIR and len(channels) == 1:
        _refuse_mixture(first, times[conflicts], np.abs(values - first_at_time)[conflicts])
    if conflicts.any() and (first.variable == AIR or (sensor == SITE_WIDE and len(files) > 1)):
        at = int(conflicts.argmax())
        when = f"{pd.Timestamp(times[at])}{' UTC' if first.zone else ''}"
        hint = "" if first.zone or len(files) > 1 else " If the clocks went back then, set `timezone` in site.toml."
        remarks.notes.append(
            f"{listed(files)}: {int(conflicts.sum()):,} readings of {sensor or first.variable!r} conflict with "
            f"another at the same time, first at {when} ({first_at_time[at]:g} and {values[at]:g}). "
            f"The first of each was used.{hint}"
        )
    kept = is_new | conflicts
    return replace(
        first, times=times[kept], values=values[kept], files=files, on_change=all(c.on_change for c in channels)
    )


def _refuse_mixture(channel: Channel, times: Times, differences: Floats) -> None:
    """A column in which most times have two unlike readings is more than one sensor, or has lost part of its times."""
    if len(times) > max(10, 0.3 * len(channel.times)) and np.median(differences) > 0.5:
        raise InputError(
            f"{channel.column!r} has several different readings at {pd.Timestamp(times[0])} and at most other times.",
            "If they are from several sensors, add a column `sensor`; otherwise export it with the whole time of day.",
            channel.files[0],
        )


def known_probes(channels: Iterable[Channel]) -> list[Probe]:
    """For channels that already carry their sensors' names."""
    return [Probe(c.sensor, c.sensor or None, table=(c.files[0], ""), channels=[c]) for c in channels]
