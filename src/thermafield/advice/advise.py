"""From a map to a decision: the few things worth doing, each with its figure and its evidence."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import pandas as pd

from thermafield.advice.actions import Action, ranked_actions
from thermafield.advice.analyses import Analyses, analyse, optional, since
from thermafield.advice.assessment import Assessment, assess
from thermafield.advice.compare import Comparison
from thermafield.advice.compare import compare as compare_at
from thermafield.advice.extremes.results import ColdSpots
from thermafield.advice.heating.balance import HeatBalance, heat_balance
from thermafield.advice.heating.tonight import USUAL_RISK, HeatingPlan, heating_plan
from thermafield.advice.tables import advice_tables
from thermafield.advice.thermostat import require_thermostat
from thermafield.core.clock import iso_time
from thermafield.core.shown import Shown
from thermafield.core.threads import side_by_side
from thermafield.field.base import Reconstructor
from thermafield.forecast.weather.covariates import FutureCovariates
from thermafield.quality.prepared import Prepared, Readings, prepare


@dataclass(frozen=True, repr=False)
class Advice(Shown):
    """Temperatures are °C."""

    _wording = "advice"

    actions: list[Action]
    """In order of worth. Empty where nothing is worth doing."""
    compartments: dict[str, Assessment]
    """The evidence. A house with no walls is one compartment, named ""."""
    comparison: Comparison | None
    balance: HeatBalance | None
    coldspots: ColdSpots
    record: Prepared
    readings: Prepared
    """Those of the record that the advice is about: with a comparison, from its date on."""
    notes: list[str]

    @property
    def has_evidence(self) -> bool:
        """Whether the survey is long enough to act on."""
        return any(found.has_evidence for found in self.compartments.values())

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table behind the advice, by name."""
        return advice_tables(self)

    def summary(self) -> dict[str, Any]:
        """For JSON, with times on the site's clock."""
        first, last = (iso_time(self.readings.dataset, time) for time in self.readings.times[[0, -1]])
        return {
            "site": self.readings.site.name,
            "simulated": self.readings.site.simulated,
            "from": first,
            "until": last,
            "actions": self.actions,
            "compartments": [found.summary() for found in self.compartments.values()],
            "comparison": self.comparison and self.comparison.summary(),
            "balance": self.balance and self.balance.summary(),
            "notes": self.notes,
        }


@side_by_side()
def advise(
    readings: Readings,
    *,
    compare: str | None = None,
    use: "pd.Series[Any] | None" = None,
    risk: float = USUAL_RISK,
    model: Reconstructor | str = "auto",
    ahead: FutureCovariates | None = None,
    now: datetime | None = None,
) -> Advice:
    """The actions that are worth most, for each compartment, and the evidence for them.

    The thermostat, limits, zones and prices come from site.toml.

    Args:
        readings: From `read` or `from_pandas`.
        compare: The date of a change. The advice then gives its verdict, and is about the house as it has been since.
        use: The heat used, as for `heat_balance`.
        risk: The chance of passing the limit that tonight's plan accepts, as for `heating_plan`.
        model: A fitted reconstructor, or a method's name.
        ahead: Weather forecasts and plans, from `read_ahead`.
        now: The present time. Given it, old readings give no action for tonight.

    Returns:
        The `actions`, an assessment for each of its `compartments`, `tables()` and `sentences()`.

    Examples:
        >>> words = tf.advise(readings).sentences()
    """
    record = prepare(readings)
    require_thermostat(record)
    comparison = None if compare is None else compare_at(record, compare, model=model)
    return advice_from(record, analyse(since(record, compare), model, record, ahead, now), comparison, use, risk)


def advice_from(
    record: Prepared,
    lately: Analyses,
    comparison: Comparison | None,
    use: "pd.Series[Any] | None" = None,
    risk: float = USUAL_RISK,
) -> Advice:
    """`lately` is of the part of the `record` to advise on."""
    notes, balance = [*lately.notes, *(comparison.notes if comparison else ())], None
    if use is not None:
        with optional("The heat balance", notes):
            balance = heat_balance(record, use)
            notes += balance.notes
    # A bill covers the whole site, and says nothing of one compartment's share.
    own_balance = None if record.site.has_walls else balance
    found = [
        assess(
            part.readings,
            part.reconstructor,
            part.coldspots,
            part.humidity,
            _plan(part, own_balance, risk),
            own_balance,
        )
        for part in lately.by_compartment()
    ]
    for one in found:
        if (sensor := one.readings.site.thermostat.sensor) and one.has_evidence and "night" not in one.thermostat:
            notes.append(f"The thermostat cannot be checked, as {sensor} has too few readings beside the others'.")
    by_name = {assessment.compartment: assessment for assessment in found}
    notes = list(dict.fromkeys(notes))
    return Advice(ranked_actions(found), by_name, comparison, balance, lately.coldspots, record, lately.readings, notes)


def _plan(part: Analyses, balance: HeatBalance | None, risk: float) -> HeatingPlan | None:
    if part.outlook is None:
        return None
    return heating_plan(
        part.readings, part.outlook, balance, limit=part.readings.site.crop.lowest_temperature, risk=risk
    )
