"""The simulated sites on which benchmarks/everything.py times each feature."""

import math
from pathlib import Path

import numpy as np
import pandas as pd

from thermafield.simulate.house import simulate
from thermafield.simulate.layout import grid_sensors

SEED = 77
# Days, step, and sensors along, across and up.
HOUSES = {
    "small": (4, "10min", (3, 1, 1)),
    "usual": (30, "10min", (4, 3, 2)),
    "ten-times": (300, "10min", (4, 3, 2)),
    "one-hour": (1 / 24, "5min", (3, 1, 1)),
    "three-years": (1095, "10min", (4, 3, 2)),
    "1000-sensors": (7, "30min", (25, 10, 4)),
    "half-missing": (30, "10min", (4, 3, 2)),
    "uneven-clocks": (30, "10min", (4, 3, 2)),
}
PAPER_DAYS = {"small": 7, "usual": 31, "ten-times": 310}
FLEET_HOUSES = {"small": 1, "usual": 3, "ten-times": 30}


def write_input(layout: str, site: str, folder: Path) -> None:
    if layout == "paper":
        simulate(PAPER_DAYS[site], seed=SEED, faults=False).write(folder)
    elif layout == "fleet":
        for number in range(FLEET_HOUSES[site]):
            simulate(7, seed=SEED + number).write(folder / f"house-{number}")
    else:
        _write_house(site, folder)


def _write_house(site: str, folder: Path) -> None:
    days, step, sensors = HOUSES[site]
    simulate(math.ceil(days), step, SEED, sensors=grid_sensors(*sensors), faults=False).write(folder)
    temperatures, random = folder / "temperature.csv", np.random.default_rng(SEED)
    if site == "one-hour":
        for file in set(folder.glob("*.csv")) - {folder / "sensors.csv"}:
            pd.read_csv(file).head(round(pd.Timedelta(days=days) / step)).to_csv(file, index=False)
    elif site == "half-missing":
        table = pd.read_csv(temperatures, index_col=0)
        table.mask(random.random(table.shape) < 0.5).to_csv(temperatures)
    elif site == "uneven-clocks":
        table = pd.read_csv(temperatures, index_col=0, parse_dates=True)
        temperatures.unlink()
        for sensor in table:
            every, late = random.integers(1, 4), pd.Timedelta(seconds=random.integers(600))
            table[[sensor]][::every].shift(freq=late).to_csv(folder / f"{sensor}.csv")
