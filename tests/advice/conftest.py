import numpy as np
import pandas as pd
import pytest

import thermafield as tf
from thermafield.core.schema import make_readings
from thermafield.simulate.house import simulate


@pytest.fixture(scope="session")
def house():
    return simulate(6, seed=3)


@pytest.fixture(scope="session")
def readings(house):
    return tf.check(house.readings)


@pytest.fixture(scope="session")
def model(readings):
    return tf.reconstructor("auto").fit(readings)


@pytest.fixture(scope="session")
def site_folder(house, tmp_path_factory):
    return house.write(tmp_path_factory.mktemp("advice") / "house")


@pytest.fixture(scope="session")
def make_site():
    """Readings of sensors "s0", "s1", … that follow one daily cycle, each with its (time, sensor) `offsets`."""

    def make(offsets, at=None, days=4, step="1h", noise=0.03, swing=4.0, mean=14.0, seed=0, **settings):
        times = pd.date_range("2026-03-01", periods=pd.Timedelta(days=days) // pd.Timedelta(step), freq=step)
        cycle = mean - swing * np.cos((times.hour + times.minute / 60 - 4).to_numpy() * np.pi / 12)
        values = cycle[:, None] + np.asarray(offsets, float)
        values += np.random.default_rng(seed).normal(0, noise, values.shape)
        names = [f"s{number}" for number in range(values.shape[1])]
        sensors = None if at is None else pd.DataFrame(at, index=names, columns=list("xyz"), dtype=float)
        return make_readings(pd.DataFrame(values, times, names), sensors, **settings)

    return make


@pytest.fixture(scope="session")
def floor():
    """Eight places in one plane."""
    return np.array([(x, y, 1.0) for x in (0, 10, 20, 30) for y in (0, 8)])
