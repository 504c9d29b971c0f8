"""The few figures by which one house is compared with the others."""

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from thermafield.advice.extremes.results import ColdSpots
from thermafield.core.clock import iso_time, step_of
from thermafield.core.flags import Flag
from thermafield.core.schema import site_of
from thermafield.quality.checks import time_by_sensor
from thermafield.quality.limits import COLDEST_NIGHT
from thermafield.report.findings import Findings

FAULTY_SHARE = 0.02
"""Of a sensor's readings. With more of them flagged as faults, it needs a look."""
FEWEST_NIGHTS = 3
"""A house with fewer is ranked behind those whose figures rest on more."""
_LEAST_RISK = 0.05
_NO_FAULTS = (Flag.NOT_HUNG.label, Flag.TAKEN_DOWN.label, Flag.TOGETHER.label)
_SILENCE = np.timedelta64(24, "h")


class Figures(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Frost(Figures):
    threshold: float
    chance: float | None
    """That the coldest place falls below the threshold between the last reading and the next morning."""
    expected_low: float | None
    """None, like `chance`, where the record allows no forecast."""
    warning: bool
    nights: int
    frost_nights: int
    """On which a sensor read below the threshold."""
    estimated_frost_nights: int
    """On which none did, but some part of the crop may well have been."""
    lowest: float
    """Estimated, for the coldest place."""
    lowest_reading: float
    lowest_set_aside: float | None = None
    """A reading below both that and the threshold, which does not count but could be air."""

    @property
    def risk(self) -> tuple[bool, bool, float, float, float]:
        """A warning, sound ones first; the chance; then how near the low comes. With no forecast, the past."""
        if self.chance is None or self.expected_low is None:
            return self.past_risk
        is_sound = self.nights >= FEWEST_NIGHTS
        return self.warning and is_sound, self.warning, round(self.chance, 2), 0, self.threshold - self.expected_low

    @property
    def past_risk(self) -> tuple[bool, bool, float, float, float]:
        # As if two more nights had been frost-free, so that one night makes no certainty.
        read, estimated = (count / (self.nights + 2) for count in (self.frost_nights, self.estimated_frost_nights))
        return False, False, round(read, 2), estimated, self.threshold - self.lowest_reading

    @property
    def is_at_risk(self) -> bool:
        return self.frost_nights > 0 if self.chance is None else self.warning or self.chance >= _LEAST_RISK


class Evenness(Figures):
    night_spread: float | None
    """°C between the crop's coldest and warmest place, on average at night. None with one sensor."""
    day_spread: float | None
    coldest_place: str | None


class Health(Figures):
    sensors: int
    troubles: dict[str, str]
    """For each sensor that needs a look, why."""
    faulty_share: float
    """Of all readings."""

    @property
    def risk(self) -> tuple[float, float]:
        return len(self.troubles) / self.sensors, self.faulty_share


class Standing(Figures):
    name: str
    simulated: bool
    until: str
    """The last usable reading's time, on the site's clock."""
    frost: Frost
    evenness: Evenness
    health: Health

    @property
    def ended(self) -> pd.Timestamp:
        """`until` on the wall clock, which is near enough to compare houses by the day."""
        return pd.Timestamp(self.until).tz_localize(None)


def standing_of(findings: Findings) -> Standing:
    readings, site = findings.readings, site_of(findings.readings.dataset)
    return Standing(
        name=site.name,
        simulated=site.simulated,
        until=iso_time(readings.dataset, readings.times[readings.known.any(axis=1)][-1]),
        frost=_frost(findings),
        evenness=_evenness(_most_at_risk(findings)),
        health=_health(findings),
    )


def _most_at_risk(findings: Findings) -> ColdSpots:
    """The compartment that has most to fear, by its own limit."""
    name = findings.outlook.compartment if findings.outlook else None
    return findings.coldspots.compartments.get(name or "") or findings.coldspots.nearest_to_frost()


def _frost(findings: Findings) -> Frost:
    """With walls, tonight is that of the compartment most at risk, and the past that of the one that came off worst."""
    spots, ahead = findings.coldspots.nearest_to_frost(), findings.outlook
    record, frosts = spots.cold.record, spots.cold.exceedances(spots.frost)
    doubted = (
        spell.temperature
        for room in findings.coldspots.compartments.values() or [spots]
        for spell in room.cold.set_aside
        if COLDEST_NIGHT <= spell.temperature < min(room.frost, room.cold.record.reading)
    )
    return Frost(
        threshold=ahead.threshold if ahead else spots.frost,
        chance=ahead.chance if ahead else None,
        expected_low=ahead.lowest if ahead else None,
        warning=bool(ahead and ahead.warn),
        # Part of a night can show a frost, but not that there was none.
        nights=frosts.periods if frosts.measured or frosts.estimated else spots.cold.whole_periods,
        frost_nights=frosts.measured,
        estimated_frost_nights=frosts.estimated,
        lowest=record.temperature.value,
        lowest_reading=record.reading,
        lowest_set_aside=min(doubted, default=None),
    )


def _evenness(spots: ColdSpots) -> Evenness:
    def spread(name: str) -> float | None:
        offsets = (spots.sensors if spots.maps is None else spots.maps)[name].to_numpy()
        offsets = offsets[np.isfinite(offsets)]
        return float(np.ptp(offsets)) if len(offsets) > 1 else None

    spot = spots.cold.spot
    return Evenness(
        night_spread=spread("night_offset"),
        day_spread=spread("day_offset"),
        coldest_place=spot.place.name if spot else None,
    )


def _health(findings: Findings) -> Health:
    readings, table = findings.readings, findings.sensors
    faults = table[[flag.label for flag in Flag if flag.label in table and flag.label not in _NO_FAULTS]]
    faulty = faults[faults.sum(axis=1) > FAULTY_SHARE * table["readings"]]
    troubles = {str(sensor): str(counts.idxmax()) for sensor, counts in faulty.iterrows()}
    troubles = dict.fromkeys(findings.coldspots.retimed, Flag.CLOCK.label) | troubles
    times, step = readings.dataset.variables["time"].values, step_of(readings.dataset)
    lately = times >= times[-1] - (_SILENCE if step is None else max(_SILENCE, 3 * step.to_timedelta64()))
    silent = np.isnan(time_by_sensor(readings.dataset, "temperature")[lately]).all(axis=0)
    troubles |= dict.fromkeys(table.index[silent], "silent")
    return Health(
        sensors=len(table), troubles=troubles, faulty_share=faults.to_numpy().sum() / max(1, table["readings"].sum())
    )
