"""How the sensors stand against each other in each night's minimum, or each day's maximum."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from thermafield.advice.measured import Measured
from thermafield.advice.tally import Hunt
from thermafield.core.arrays import Bools, Floats, Ints

_FALSE_SPOT_CHANCE = 0.02


def days_holding_extreme(hunt: Hunt, measured: Measured, known: Bools) -> Ints:
    """For each sensor, in how many periods its own reading was the extreme. A tie counts for each in it."""
    extremes = _own_extremes(hunt, measured.values, known)
    counts: Ints = (extremes == np.fmin.reduce(extremes, axis=1)[:, None]).sum(axis=0)
    return counts


def stands_out(hunt: Hunt, measured: Measured, working: Bools) -> bool:
    """Whether some sensor is further from the rest than the worst of so many would be by its bias and by chance."""
    extremes = pd.DataFrame(_own_extremes(hunt, measured.values)[:, working])
    departures = extremes.sub(extremes.mean(axis=1), axis=0)
    by_chance = np.nan_to_num(departures.sem().median()) if len(extremes) > 1 else 0.0
    spread = np.hypot(np.median(measured.noise), by_chance)
    return bool(departures.mean().min() < NormalDist().inv_cdf(_FALSE_SPOT_CHANCE / working.sum()) * spread)


def _own_extremes(hunt: Hunt, values: Floats, known: Bools | None = None) -> Floats:
    """(counted period, sensor) each sensor's extreme among its `known` values, times the hunt's sign."""
    edges = np.searchsorted(hunt.period_of_row, np.arange(len(hunt.dates) + 1))
    periods = [slice(edges[period], edges[period + 1]) for period in np.flatnonzero(hunt.counted)]
    return np.array(
        [
            np.fmin.reduce(hunt.sign * values[rows], where=True if known is None else known[rows], initial=np.nan)
            for rows in periods
        ]
    )
