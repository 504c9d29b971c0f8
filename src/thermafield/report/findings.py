"""Everything that a site's report says, before it is worded or drawn."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from thermafield.advice.advise import Advice, advice_from
from thermafield.advice.analyses import Analyses, analyse, optional, since
from thermafield.advice.compare import Comparison, compare
from thermafield.advice.extremes.results import ColdSpots
from thermafield.advice.frost.outlook import Outlook
from thermafield.advice.humidity import Humidity
from thermafield.advice.measured import fitted, known_and_working
from thermafield.advice.placement.place import Placement, place
from thermafield.advice.places import why_no_map
from thermafield.advice.tables import extremes_tables
from thermafield.core.clock import iso_time, local_times
from thermafield.core.schema import notes_of
from thermafield.core.shown import Shown
from thermafield.core.threads import Task, side_by_side
from thermafield.core.units import CELSIUS, Display
from thermafield.evaluate.field import CrossValidationScore, map_trust
from thermafield.field.base import Reconstructor
from thermafield.forecast.weather.covariates import FutureCovariates
from thermafield.quality.accounting import account, flagged_spells
from thermafield.quality.prepared import Prepared, Readings, prepare
from thermafield.text.advice import briefly, tables_with_words
from thermafield.text.report import SIMULATED, outlook_sentence, trust_sentence


@dataclass(frozen=True, repr=False)
class Findings(Shown):
    readings: Prepared
    """Checked."""
    model: Reconstructor | None
    """The one that drew the map, or None where the sensors cannot give one."""
    coldspots: ColdSpots
    trust: CrossValidationScore | None
    """None without a map, or with too few sensors to hide one."""
    outlook: Outlook | None
    placement: Placement | None
    humidity: Humidity | None
    comparison: Comparison | None
    advice: Advice
    """With a comparison, this and `placement` are about the house since its date."""
    sensors: pd.DataFrame
    """What became of each sensor's readings."""
    notes: list[str]
    """Those of the analysis. The readings carry their own."""

    @property
    def flagged(self) -> int:
        return int((self.sensors["readings"] - self.sensors["used"]).sum())

    def sentences(self, display: Display = CELSIUS) -> list[str]:
        """The report in a few lines."""
        said = [SIMULATED] if self.readings.site.simulated else []
        if self.comparison:
            said += [
                *self.comparison.sentences(display)[:2],
                f"The rest is about the time since {self.comparison.date}.",
            ]
        said += [*self.advice.coldspots.sentences(display), trust_sentence(self.trust, self.coldspots, display)]
        said += briefly(self.advice, display)
        return [sentence for sentence in [*said, outlook_sentence(self.outlook, display)] if sentence]

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table behind the page, by name, in °C."""
        tables = tables_with_words(self.advice) | extremes_tables(self.coldspots)
        tables |= {"humidity": self.humidity.sensors} if self.humidity else {}
        tables |= {"keep": self.placement.curve} if self.placement else {}
        tables |= {"outlook": self.outlook.summary()["course"]} if self.outlook else {}
        spells = flagged_spells(self.readings)
        ends = {end: local_times(self.readings.dataset, spells[end].to_numpy()) for end in ("start", "end")}
        tables |= {"readings": self.sensors.reset_index(), "set_aside": spells.assign(**ends)}
        return {name: table for name, table in tables.items() if len(table)}

    def summary(self) -> dict[str, Any]:
        """For JSON: °C, with times on the site's clock."""
        site, times = self.readings.site, self.readings.times
        results = {
            name: getattr(self, name)
            for name in ("coldspots", "outlook", "placement", "humidity", "comparison", "advice")
        }
        return {
            "site": site.name,
            "simulated": site.simulated,
            "from": iso_time(self.readings.dataset, times[0]),
            "until": iso_time(self.readings.dataset, times[-1]),
            "trust": self.trust,
            **{name: result and result.summary() for name, result in results.items()},
            "sensors": self.sensors.reset_index(),
            "notes": [*notes_of(self.readings.dataset), *self.notes],
        }


@side_by_side()
def investigate(
    readings: Readings,
    method: Reconstructor | str = "auto",
    compare_at: str | None = None,
    full_forecast: bool = False,
    ahead: FutureCovariates | None = None,
    use: "pd.Series[Any] | None" = None,
) -> Findings:
    """Run each analysis that the readings allow, on one fitted model. `compare_at` is the date of some change."""
    readings = prepare(readings)
    working = known_and_working(readings, method)[1]
    shared = fitted(method, readings) if working.sum() > 1 else method
    placing = Task(partial(_placement, readings, shared)) if working.sum() > 1 and compare_at is None else None
    whole = lately = analyse(readings, shared, readings, ahead, full_forecast=full_forecast)
    model = None if why_no_map(readings, working) else whole.reconstructor
    comparison = placement = None
    if compare_at is not None:
        comparison = compare(readings, compare_at, model=whole.reconstructor or method)
        lately = analyse(since(readings, compare_at), method, readings, ahead)
    if working.sum() > 1 and (not placing or lately.reconstructor is not shared):
        placing = Task(partial(_placement, lately.readings, lately.reconstructor or method))
    testing = Task(lambda: map_trust(readings, model.name) if model else None)
    advice, sensors = advice_from(readings, _dated(lately), comparison, use), account(readings)
    notes, trust = [*whole.notes, *advice.notes], testing.result()
    if placing:
        with optional("Advice on sensors", notes):
            placement = placing.result()
    return Findings(
        readings=readings,
        model=model,
        coldspots=whole.coldspots,
        trust=trust,
        outlook=whole.outlook,
        placement=placement,
        humidity=whole.humidity,
        comparison=comparison,
        advice=advice,
        sensors=sensors,
        notes=list(dict.fromkeys(notes)),
    )


def _placement(readings: Prepared, method: Reconstructor | str) -> Placement:
    found = place(readings, model=method)
    found.sentences()  # They need all that the page does, which is otherwise worked out on first use.
    return found


def _dated(found: Analyses) -> Analyses:
    return replace(found, outlook=found.outlook and found.outlook.dated())
