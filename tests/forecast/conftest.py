import numpy as np
import pandas as pd
import pytest

from thermafield.core.schema import make_readings
from thermafield.core.site import Site


@pytest.fixture(scope="session")
def tunnel():
    """Makes a simulated unheated tunnel: a daily cycle, coldest at 05:00, that follows slow outside weather."""

    def make(days=10, step="30min", sensors=1, seed=0, level=10.0, weather=1.5, start="2026-03-01", timezone=None):
        rng = np.random.default_rng(seed)
        times = pd.date_range(start, periods=round(pd.Timedelta(days=days) / pd.Timedelta(step)), freq=step)
        hours = ((times - times[0].normalize()) / pd.Timedelta("1h")).to_numpy()
        turns = np.arange(0, hours[-1] + 12, 6)
        outside = np.interp(hours, turns, rng.normal(0, weather, len(turns)))
        air = level - 6 * np.cos((hours - 5) * np.pi / 12) + outside
        table = air[:, None] + 0.5 * np.arange(sensors) + rng.normal(0, 0.1, (len(times), sensors))
        site = Site(simulated=True, timezone=timezone, latitude=51.98765, longitude=4.22123)
        readings = make_readings(pd.DataFrame(table, times, [f"s{i}" for i in range(sensors)]), None, site, timezone)
        return readings.assign(outside_temperature=("time", outside + level - 4))

    return make
