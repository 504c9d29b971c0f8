"""The chance of falling below a threshold, and the rule for warning of it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from thermafield.core.arrays import Floats

SOON = pd.Timedelta("4h")
CHANCE_SOON = 0.3
CHANCE_ANY_TIME = 0.8
"""A warning comes at `CHANCE_SOON` of frost within `SOON`, or at this chance over the whole horizon.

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
        return self.chance_soon >= CHANCE_SOON or self.chance >= CHANCE_ANY_TIME


def frost_risk(draws: Floats, step: pd.Timedelta, threshold: float) -> FrostRisk:
    """From (draw, output) outcomes, as `Forecasts.draws` gives them."""
    below = draws[:, :-2] < threshold
    soon = float(below[:, : max(1, SOON // step)].any(axis=1).mean())
    chance = max(float((draws[:, -2] < threshold).mean()), float(below.mean(axis=0).max()), soon)
    first = below.argmax(axis=1)[below.any(axis=1)]
    return FrostRisk(chance, soon, int(np.median(first)) + 1 if len(first) else None)
