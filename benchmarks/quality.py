"""How many injected faults the checks find in the simulated house, and how long they take."""

import timeit
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd

from thermafield.core.flags import Flag
from thermafield.quality.checks import check
from thermafield.simulate.faults import SENSOR_FAULTS, SURVEY_FAULTS
from thermafield.simulate.house import simulate
from thermafield.simulate.layout import grid_sensors

SEASONS = ("2026-01-05", "2026-04-05", "2026-07-05", "2026-10-05")
SEEDS = range(100, 105)


def detection() -> pd.DataFrame:
    rows = []
    for step in ("5min", "30min", "1h"):
        for name, kinds in {"none": (), "sensor": SENSOR_FAULTS, "all": SENSOR_FAULTS + SURVEY_FAULTS}.items():
            houses = [simulate(14, step, seed, faults=kinds, start=start) for start in SEASONS for seed in SEEDS]
            truth = np.array([house.faults for house in houses])
            flagged = np.array([check(house.readings)["flag"].to_numpy() > 0 for house in houses])
            groups = {"good": truth == 0, "faulty": truth > 0} | {kind.label: truth == kind for kind in Flag if kind}
            shares = {label: 100 * flagged[group].mean() for label, group in groups.items() if group.any()}
            rows.append({"step": step, "faults": name, **shares})
    return pd.DataFrame(rows)


def speed() -> pd.DataFrame:
    month, year = simulate(31, sensors=grid_sensors(6, 3, 3)), simulate(365, "5min", sensors=grid_sensors(5, 5, 4))
    cases = [
        (month.readings.isel(time=[0]), False),
        (month.readings, False),
        (year.readings.isel(time=slice(6000), sensor=[0]), True),
        (year.readings.isel(time=slice(10_512)), False),
        (year.readings, False),
        (year.readings, True),
    ]
    rows = []
    for readings, past_only in cases:
        run = partial(check, readings, past_only=past_only)
        seconds = min(timeit.repeat(run, number=1, repeat=3 if readings["temperature"].size > 1e6 else 30))
        tracemalloc.start()
        run()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        rows.append({**readings.sizes, "past only": past_only, "ms": 1e3 * seconds, "extra MB": peak / 1e6})
    return pd.DataFrame(rows)


if __name__ == "__main__":
    print("Simulated house: % of readings flagged, over 20 fortnights for each row")
    print(detection().round(3).to_string(index=False, na_rep=""))
    print(speed().round(2).to_string(index=False))
