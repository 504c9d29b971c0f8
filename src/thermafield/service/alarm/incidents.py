"""One incident gives one alert, reminders until it is acknowledged, and one all-clear.

Times are seconds since 1970, so no timer notices a change of the local clock.
"""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from thermafield.service.config import Alerts

ACKNOWLEDGEMENT_HOLDS = 20 * 3600.0
"""For frost, heat and their forecast. Saying "I know" tonight must not silence tomorrow night."""

Event = Literal["alert", "reminder", "all-clear", "test"]
Key = tuple["Kind", str]


class Kind(StrEnum):
    """The most urgent first."""

    FROST = "frost"
    HEAT = "heat"
    BLIND = "blind"
    STORAGE = "storage"
    FORECAST = "frost-forecast"
    FAULTY = "faulty"
    SILENT = "silent"
    SERVICE = "service"

    @property
    def urgent(self) -> bool:
        return self in (Kind.FROST, Kind.HEAT, Kind.BLIND, Kind.STORAGE)

    @property
    def of_weather(self) -> bool:
        return self in (Kind.FROST, Kind.HEAT, Kind.FORECAST)


@dataclass(frozen=True)
class Raised:
    """The condition holds now."""

    title: str
    text: str
    witnesses: frozenset[str] = frozenset()
    """The sensors that show it. The incident cannot clear behind their backs."""
    severity: int = 0
    """A rise is announced even if the incident was acknowledged."""


@dataclass(frozen=True)
class Unsure:
    """It is not known to hold, nor known to be over. Nothing opens or closes."""

    text: str = ""


@dataclass(frozen=True)
class Calm:
    """It is over, as of a time. The incident closes once that has been so for `hold` seconds."""

    text: str
    as_of: float
    hold: float = 0.0


Finding = Raised | Unsure | Calm


@dataclass
class Incident:
    site: str
    kind: Kind
    subject: str
    """The sensor or the part of the service, if it is about one."""
    title: str
    text: str
    opened: float
    raised: float
    """When the condition last held."""
    notified: float
    severity: int = 0
    witnesses: set[str] = field(default_factory=set)
    acknowledged: float | None = None
    closed: float | None = None
    id: str = field(default_factory=lambda: secrets.token_hex(6))


class Incidents:
    """The open incidents of one house. It has no clock and does no input or output."""

    def __init__(self, site: str, settings: Alerts, still_open: Iterable[Incident] = ()) -> None:
        self.site, self._settings = site, settings
        self.open: dict[Key, Incident] = {(incident.kind, incident.subject): incident for incident in still_open}
        self._calm_since: dict[Key, float] = {}

    def judge(self, key: Key, finding: Finding, now: float) -> tuple[Event, Incident] | None:
        """Moves one incident on, and says what to announce."""
        incident = self.open.get(key)
        if incident is None:
            if not isinstance(finding, Raised):
                return None
            incident = Incident(self.site, *key, finding.title, finding.text, now, now, now, finding.severity)
            incident.witnesses |= finding.witnesses
            self.open[key] = incident
            return "alert", incident
        incident.text = finding.text or incident.text
        if isinstance(finding, Calm):
            return self._recover(key, incident, finding, now)
        self._calm_since.pop(key, None)
        if isinstance(finding, Raised) and self._worsen(incident, finding, now):
            incident.acknowledged, incident.notified = None, now
            return "alert", incident
        every = self._settings.remind_every if incident.kind.urgent else self._settings.remind_lesser_every
        # abs, since a clock that was set back must not put the reminders off.
        if incident.acknowledged is None and abs(now - incident.notified) >= every:
            incident.notified = now
            return "reminder", incident
        return None

    def is_recovering(self, incident: Incident) -> bool:
        return (incident.kind, incident.subject) in self._calm_since

    def _recover(self, key: Key, incident: Incident, calm: Calm, now: float) -> tuple[Event, Incident] | None:
        since = self._calm_since[key] = min(self._calm_since.get(key, calm.as_of), calm.as_of)
        if calm.as_of - since < calm.hold:
            return None
        del self.open[key], self._calm_since[key]
        incident.closed = now
        return "all-clear", incident

    @staticmethod
    def _worsen(incident: Incident, finding: Raised, now: float) -> bool:
        """Notes that the condition holds, and says whether that is news."""
        worse = finding.severity > incident.severity
        incident.raised, incident.title = now, finding.title
        incident.severity = max(incident.severity, finding.severity)
        incident.witnesses |= finding.witnesses
        lapsed = incident.acknowledged is not None and now - incident.acknowledged > ACKNOWLEDGEMENT_HOLDS
        return worse or (lapsed and incident.kind.of_weather)
