"""Continental weather for the simulated house: seasons, cold fronts, cloud, wind and rain."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from thermafield.core.arrays import Floats
from thermafield.simulate.layout import LATITUDE

TICK = pd.Timedelta("10min")
_TICK_HOURS = TICK / pd.Timedelta("1h")


@dataclass(frozen=True)
class Weather:
    """One value for each tick."""

    temperature: Floats
    radiation: Floats
    """W/m² on level ground."""
    cloud: Floats
    """0 is clear and 1 overcast."""
    wind: Floats
    """m/s."""
    westerly: Floats
    """1 where the wind blows from the west, -1 from the east."""
    sun_in_west: Floats
    """-1 at six in the morning, 1 at six in the evening."""
    rain: Floats
    """mm/h."""


def lagged(values: Floats, hours: float) -> Floats:
    """What something with a time constant of `hours` makes of a value that it follows."""
    follower = pd.DataFrame(values).ewm(alpha=1 - np.exp(-_TICK_HOURS / hours), adjust=False)
    return follower.mean().to_numpy().reshape(values.shape)


def wander(rng: np.random.Generator, count: int, hours: float) -> Floats:
    """Smooth noise of about unit size that forgets itself in about `hours`."""
    kicks = rng.standard_normal(count)
    kicks[0] = 0
    inertia = max(hours / 4, _TICK_HOURS / 2)
    scale: float = np.sqrt(2 * (hours + inertia) / _TICK_HOURS)
    return lagged(lagged(kicks, hours), inertia) * scale


def make_weather(ticks: pd.DatetimeIndex, rng: np.random.Generator) -> Weather:
    count = len(ticks)
    hour_angle = np.radians(15 * (ticks.hour + ticks.minute / 60 - 12.3).to_numpy())
    winter = np.cos(2 * np.pi * (ticks.day_of_year.to_numpy() - 15) / 365.25)
    declination = np.radians(-23.44) * np.cos(2 * np.pi * (ticks.day_of_year.to_numpy() + 10) / 365.25)
    latitude = np.radians(LATITUDE)
    sun_height = np.sin(latitude) * np.sin(declination) + np.cos(latitude) * np.cos(declination) * np.cos(hour_angle)

    ahead, behind = _fronts(count, rng)
    cloudiness = -0.9 + 1.3 * wander(rng, count, 16) + 4.5 * ahead - 3 * behind + 0.6 * wander(rng, count, 0.7)
    cloud = 1 / (1 + np.exp(-cloudiness))
    radiation = 1050 * sun_height.clip(0) ** 1.15 * (1 - 0.82 * cloud**2)
    daily_swing = (lagged(radiation, 3) - lagged(radiation, 30)) / (36 - 10 * winter)
    air_mass = 1.5 * wander(rng, count, 40) + 1.5 * ahead - 7.5 * behind
    gusts = 0.45 * wander(rng, count, 7) + 0.15 * wander(rng, count, 0.5)
    return Weather(
        temperature=11.5 - 13.5 * winter + air_mass + daily_swing + 0.2 * wander(rng, count, 1),
        radiation=radiation,
        cloud=cloud,
        wind=(1.3 + radiation / 500) * np.exp(gusts),
        westerly=np.tanh(0.4 + wander(rng, count, 14)),
        sun_in_west=np.sin(hour_angle),
        rain=(cloudiness - 2.5).clip(0) * (0.9 - 0.5 * winter),
    )


def _fronts(count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """How deep each tick lies in the cloud ahead of a cold front, and in the clear, cold air behind it."""
    day = np.arange(count) * _TICK_HOURS / 24
    arrivals = np.cumsum(rng.uniform(5.5, 8.5, int(day[-1] / 5) + 2))
    ahead, behind = np.zeros(count), np.zeros(count)
    for arrival in arrivals:
        near = np.abs(day - arrival) < 6
        ahead[near] += rng.uniform(0.7, 1.2) * np.exp(-(((day[near] - arrival + 0.5) / 0.7) ** 2))
        behind[near] += rng.uniform(0.85, 1.15) * np.exp(-(((day[near] - arrival - 1.3) / 1.2) ** 2))
    return ahead, behind
