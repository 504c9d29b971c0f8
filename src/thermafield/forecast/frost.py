"""The chance of falling below a threshold, and the rule for warning of it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from thermafield.core.arrays import Floats
from thermafield.forecast.leads import LOWEST, PATH

SOON = pd.Timedelta("4h")
NEARLY_SURE, POSSIBLE_SOON = 0.8, 1 / 6
"""A warning comes when frost is nearly sure, or when it could come soon.

Most nights that look doubtful at dusk declare themselves later, so waiting for them saves most false warnings and
still leaves hours to act.
"""


@dataclass(frozen=True)
class FrostRisk:
    chance: float
    chance_soon: float
    crossing: int | None
    """The likeliest lead at which the temperature first falls below, should it do so."""

    @property
    def warn(self) -> bool:
        return self.chance >= NEARLY_SURE or self.chance_soon >= POSSIBLE_SOON


def frost_risk(draws: Floats, step: pd.Timedelta, threshold: float) -> FrostRisk:
    """From (draw, output) outcomes, as `Forecasts.draws` gives them."""
    below = draws[:, PATH] < threshold
    soon = float(below[:, : max(1, SOON // step)].any(axis=1).mean())
    chance = max(float((draws[:, LOWEST] < threshold).mean()), float(below.mean(axis=0).max()), soon)
    first = below.argmax(axis=1)[below.any(axis=1)]
    return FrostRisk(chance, soon, int(np.median(first)) + 1 if len(first) else None)
