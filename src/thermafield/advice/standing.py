"""How the sensors stand against each other night by night, or day by day."""

from itertools import compress
from statistics import NormalDist

import numpy as np
import pandas as pd

from thermafield.advice.measured import Measured
from thermafield.advice.tally import Hunt
from thermafield.core.arrays import Bools, Ints, mean_of_known

_FALSE_SPOT_CHANCE = 0.02


def days_holding_extreme(hunt: Hunt, measured: Measured, known: Bools) -> Ints:
    """For each sensor, in how many periods its own reading was the extreme. A tie counts for each in it."""
    extremes = np.array(
        [
            np.fmin.reduce(hunt.sign * measured.values[rows], where=known[rows], initial=np.nan)
            for rows in _periods(hunt)
        ]
    )
    counts: Ints = (extremes == np.fmin.reduce(extremes, axis=1)[:, None]).sum(axis=0)
    return counts


def stands_out(hunt: Hunt, measured: Measured, working: Bools) -> bool:
    """Whether some sensor is further from the rest than the worst of so many would be by its bias and by chance."""
    means = pd.DataFrame([mean_of_known(measured.values[rows][hunt.usual[rows]].T)[working] for rows in _periods(hunt)])
    departures = hunt.sign * means.sub(means.mean(axis=1), axis=0)
    by_chance = np.nan_to_num(departures.sem().median()) if len(means) > 1 else 0.0
    spread = np.hypot(np.median(measured.noise), by_chance)
    return bool(departures.mean().min() < NormalDist().inv_cdf(_FALSE_SPOT_CHANCE / working.sum()) * spread)


def _periods(hunt: Hunt) -> list[slice]:
    return list(compress(hunt.periods(), hunt.counted))
