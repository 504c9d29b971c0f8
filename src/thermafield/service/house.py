"""One site while the service runs: its settings, its database, and what its sensors said lately."""

import sqlite3
import threading
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from thermafield.io.database import Database, retired_sensors, stored_readings
from thermafield.io.edits import record_edits
from thermafield.quality.limits import COLDEST, HOTTEST
from thermafield.service.analysis.results import Picture, Tonight
from thermafield.service.config import Config
from thermafield.service.inputs.readings import (
    CLOCK_SLACK,
    NOT_A_READING,
    Parser,
    Receipt,
    Refusal,
    RefusalError,
    Value,
)
from thermafield.service.setup import Setup, files_stamp, read_setup
from thermafield.service.track import Track

Clock = Callable[[], float]

MOST_SENSORS = 500
REMEMBERED = 24 * 3600.0
_UNHEARD = Track()
_CONTRADICTION = "Another value is already stored for this sensor and time."


class StorageError(Exception):
    """Nothing of the batch is known to be on the disk, so the sender should try again."""


@dataclass(frozen=True)
class Trouble:
    since: float
    last: float
    reason: str


@dataclass(frozen=True)
class Dropped:
    time: float
    source: str
    reason: str


class House:
    def __init__(self, name: str, folder: Path, config: Config, clock: Clock) -> None:
        self.name, self.folder, self.clock = name, folder, clock
        self.started = clock()
        self.memory = threading.RLock()
        """Guards `tracks`. It is never held while waiting for the disk."""
        self.tracks: dict[str, Track] = {}
        self.humidity: dict[str, float] = {}
        self.picture: Picture | None = None
        self.tonight: Tonight | None = None
        self.waiting: dict[str, str] = {}
        """Why there is no "map" or "outlook" yet."""
        self.troubles: dict[str, Trouble] = {}
        """What is failing, of "storage", "settings", "map", "outlook" and "training"."""
        self.dropped: deque[Dropped] = deque(maxlen=20)
        self.dropped_count = self.arrivals = 0
        self._config = config
        self._writing = threading.Lock()
        self._database = Database(folder)
        self._stamp = files_stamp(folder)
        self._adopt(read_setup(folder))
        self._recall()

    @property
    def title(self) -> str:
        return self.setup.site.name or self.name

    def take(self, readings: Iterable[tuple[int, Any]], live: bool = True) -> Receipt:
        """Shows numbered readings to the alarm, unless they come from a file, then stores them."""
        values, refused = self.notice(readings, live)
        receipt = self.store(values, live)
        receipt.refused += refused
        return receipt

    def notice(self, readings: Iterable[tuple[int, Any]], live: bool = True) -> tuple[list[Value], list[Refusal]]:
        now = self.clock()
        values, refused = self._parser.parse(readings, now, self.setup.zone)
        if live:
            self._track(values, now)
        return values, refused

    def store(self, values: list[Value], live: bool = True) -> Receipt:
        """Returns once they are on the disk, or raises `StorageError`."""
        present = [value for value in values if value[2] is not None]
        receipt = Receipt(missing=len(values) - len(present))
        with self._writing:
            try:
                rows = self._rows(present, live)
                receipt.stored = self._database.add(rows) if rows else 0
                contradicted = self._database.contradicted(rows) if receipt.stored < len(rows) else []
            except sqlite3.Error as error:
                self.fail("storage", f"Readings cannot be saved: {error}.")
                raise StorageError(self.troubles["storage"].reason) from error
            if receipt.stored:
                self.troubles.pop("storage", None)
        receipt.repeated = len(rows) - receipt.stored - len(contradicted)
        receipt.refused = [Refusal(index, _CONTRADICTION) for index in {present[at][3]: None for at in contradicted}]
        return receipt

    def drop(self, source: str, reason: str, count: int = 1) -> None:
        """Keeps a refusal for the dashboard, since a device never reads the answer."""
        with self.memory:
            self.dropped_count += count
            self.dropped.append(Dropped(self.clock(), source[:200], reason))

    def fail(self, part: str, reason: str) -> None:
        now, before = self.clock(), self.troubles.get(part)
        self.troubles[part] = Trouble(before.since if before else now, now, reason)

    def sensors(self) -> list[str]:
        """Those that are listed, then those that only turned up."""
        with self.memory:
            stored = [sensor for sensor, _ in self._database.series if sensor]
            return list(dict.fromkeys([*self.setup.places, *stored, *self.tracks]))

    def watched(self) -> dict[str, Track]:
        """The sensors that should be reporting from inside the house."""
        with self.memory:
            unwatched = {self.setup.site.outside, *self.retired, *self.setup.ended(self.clock())}
            return {name: track for name, track in self.tracks.items() if name not in unwatched}

    def has_reported(self, sensor: str) -> bool:
        return self.tracks[sensor].heard > 0 or (sensor, "temperature") in self._database.live_series

    def is_fresh(self, track: Track, now: float) -> bool:
        return not track.overdue(now - track.time, self._config.alerts.silent_after)

    def latest(self) -> dict[str, float]:
        """The present temperature at each watched sensor that has one."""
        with self.memory:
            now = self.clock()
            return {name: track.value for name, track in self.watched().items() if self.is_fresh(track, now)}

    def edit(self, edits: Mapping[str, Any]) -> None:
        with self._writing:
            setup = read_setup(self.folder)
            record_edits(self._database, edits, setup.typed_site, setup.typed_sensors)
            self._adopt(read_setup(self.folder))

    def retire(self, sensor: str, until: float | None) -> None:
        with self._writing:
            self._database.retire(sensor, until)
            self._adopt(read_setup(self.folder))

    def follow_files(self) -> None:
        """Takes up changes to site.toml and sensors.csv. While they are broken, the last good ones hold."""
        if (stamp := files_stamp(self.folder)) == self._stamp:
            return
        self._stamp = stamp
        try:
            with self._writing:
                self._adopt(read_setup(self.folder))
        except Exception as error:
            self.fail("settings", f"{error} The earlier settings hold, but the service would not start like this.")
        else:
            self.troubles.pop("settings", None)

    def close(self) -> None:
        with self._writing:
            self._database.close()

    def _adopt(self, setup: Setup) -> None:
        retired = retired_sensors(self.folder)
        live = [sensor for sensor, variable in self._database.live_series if variable == "temperature"]
        with self.memory:
            self.setup, self.retired = setup, retired
            expected = {name: Track() for name in [*setup.places, *live]}
            self.tracks = expected | {name: track for name, track in self.tracks.items() if track.heard > 0}
            self._parser = Parser(self._config.names, self.sensors(), MOST_SENSORS)

    def _rows(self, values: list[Value], live: bool) -> list[Any]:
        numbers = self._database.live_series if live else self._database.series
        try:
            return [(round(time * 1000), numbers[series], value) for time, series, value, _ in values]
        except KeyError:
            unknown = {series: None for _, series, _, _ in values if series not in numbers}
            self._database.add_series(list(unknown), live)
            return self._rows(values, live)

    def _track(self, values: Iterable[Value], now: float) -> None:
        oldest = now - REMEMBERED
        with self.memory:
            self.arrivals += 1
            tracks = self.tracks
            for time, (sensor, variable), value, _ in values:
                if not sensor:
                    continue
                if variable != "temperature":
                    if value is not None and time >= tracks.get(sensor, _UNHEARD).time:
                        self.humidity[sensor] = value
                    continue
                if (track := tracks.get(sensor)) is None or track.time > now + CLOCK_SLACK:
                    # A track from the future means that this computer's clock was set back.
                    track = tracks[sensor] = Track()
                if time < oldest:
                    continue
                if value is None or not COLDEST < value < HOTTEST:
                    track.add_bad(min(time, now), value)
                else:
                    track.add_good(time if time < now else now, value)

    def _recall(self) -> None:
        """After a restart, the alarm judges the present state at once."""
        table = stored_readings(self.folder, self.started - REMEMBERED, self.started + CLOCK_SLACK, "temperature")
        times = table["time"].dt.as_unit("ms").astype("int64") / 1000
        recalled = zip(times.tolist(), table["sensor"].tolist(), table["value"].tolist(), strict=True)
        live = self._database.live_series
        values = ((time, (name, "temperature"), value, 0) for time, name, value in recalled)
        self._track((value for value in values if value[1] in live), self.started)
        for track in self.tracks.values():
            track.mark_judged()


class Houses(dict[str, House]):
    """By the name of the site's folder."""

    def named(self, site: object) -> House:
        """The only house may go unnamed. Raises `RefusalError`."""
        if site is None and len(self) == 1:
            return next(iter(self.values()))
        if site is None:
            raise RefusalError("This service has several sites, so the reading needs a `site`.")
        if type(site) is not str or site not in self:
            raise RefusalError("There is no such site. A site goes by the name of its folder.")
        return self[site]

    def take(self, readings: list[Any], source: str) -> Receipt:
        """Hands each reading to its house. A house that cannot store still lets the others see theirs."""
        receipt, failure = Receipt(), None
        shares: dict[House, list[tuple[int, Any]]] = {}
        site: object = receipt  # equal to no name
        for numbered in enumerate(readings):
            try:
                if (given := numbered[1].get("site")) != site:
                    share, site = shares.setdefault(self.named(given), []), given
            except AttributeError:
                receipt.refused.append(Refusal(numbered[0], NOT_A_READING))
            except RefusalError as refusal:
                receipt.refused.append(Refusal(numbered[0], str(refusal)))
            else:
                share.append(numbered)
        for house, share in shares.items():
            try:
                taken = house.take(share)
            except StorageError as error:
                failure = error
                continue
            receipt.include(taken)
            if taken.refused:
                house.drop(source, taken.refused[0].reason, len(taken.refused))
        if failure:
            raise failure
        receipt.refused.sort(key=lambda refusal: refusal.index)
        return receipt
