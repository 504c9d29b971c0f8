"""The chance of falling below a threshold, and the rule for warning of it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from thermafield.core.arrays import Floats
from thermafield.forecast.leads import LOWEST, PATH

SOON = pd.Timedelta("4h")
NEARLY_SURE, ODDS_SOON = 0.8, 0.3
"""A warning comes when frost is nearly sure, or at these odds of frost soon against no frost at all.

Those are the two ways to be wrong: waiting costs the notice if frost comes soon, and warning is false if it never
comes. Most nights that look doubtful at dusk declare themselves later, with hours left to act.
"""


@dataclass(frozen=True)
class FrostRisk:
    chance: float
    chance_soon: float
    crossing: int | None
    """The likeliest lead at which the temperature first falls below, should it do so."""

    @property
    def warn(self) -> bool:
        return self.chance >= NEARLY_SURE or self.chance_soon >= ODDS_SOON * (1 - self.chance)


def frost_risk(draws: Floats, step: pd.Timedelta, threshold: float) -> FrostRisk:
    """From (draw, output) outcomes, as `Forecasts.draws` gives them."""
    below = draws[:, PATH] < threshold
    soon = float(below[:, : max(1, SOON // step)].any(axis=1).mean())
    chance = max(float((draws[:, LOWEST] < threshold).mean()), float(below.mean(axis=0).max()), soon)
    first = below.argmax(axis=1)[below.any(axis=1)]
    return FrostRisk(chance, soon, int(np.median(first)) + 1 if len(first) else None)
