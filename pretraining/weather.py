"""Simulated weather, from deserts to grey coasts and in any season. The ranges are wide on purpose."""

from dataclasses import dataclass

import numpy as np
from dice import Dice, lagged
from scipy.special import expit

from thermafield.core.arrays import Floats

_TILT = 0.409


@dataclass(frozen=True)
class Weather:
    """Each is (time, house)."""

    outside: Floats
    """°C."""
    sun: Floats
    """Radiation, as a share of that of a clear sky with the sun overhead."""
    clear_sky: Floats
    """From 0 when overcast to 1."""
    wind: Floats
    """About 1 on a usual day."""
    sun_angle: Floats
    """Radians from noon."""
    season: Floats
    """From -1 at midwinter to 1."""
    sunrise: Floats
    sunset: Floats
    """Hours on the house's clock."""


def simulate_weather(dice: Dice) -> Weather:
    latitude, noon = np.radians(dice.between(25, 57)), dice.between(11.3, 13.7)
    season = -np.cos((dice.between(0, 365) + dice.elapsed_days) * (2 * np.pi / 365))
    declination, sun_angle = _TILT * season, (dice.hour - noon) * (np.pi / 12)
    height = np.sin(latitude) * np.sin(declination) + np.cos(latitude) * np.cos(declination) * np.cos(sun_angle)
    half_day = np.arccos(-np.tan(latitude) * np.tan(declination)) * (12 / np.pi)
    brightest = height.clip(0) ** dice.between(1.05, 1.4)

    air_mass, fine_spell = dice.drift(dice.scale(20, 60), smooth=True), dice.drift(dice.scale(8, 30))
    clear_sky, transmission = _clouds(dice, air_mass, fine_spell, brightest)
    sun = brightest * transmission
    gusts = dice.between(0.2, 0.6) * dice.drift(dice.scale(6, 24)) + dice.between(0.1, 0.3) * dice.drift(1)
    wind = np.exp(gusts - 0.15 * fine_spell + 0.3 * brightest)

    background = (
        dice.between(7, 22)
        + dice.between(6, 13) * season
        + dice.between(1.2, 4) * air_mass
        + dice.between(0.3, 1.5) * dice.drift(dice.scale(2, 8), smooth=True)
        + dice.between(0.1, 0.9) * dice.drift(dice.scale(3, 12))
        + dice.between(0, 1.2) * fine_spell * season
    )
    outside = background + _daily_swing(dice, 0.6 * sun + 0.4 * brightest * clear_sky, clear_sky, wind)
    return Weather(outside, sun, clear_sky, wind, sun_angle, season, noon - half_day, noon + half_day)


def _clouds(dice: Dice, air_mass: Floats, fine_spell: Floats, brightest: Floats) -> tuple[Floats, Floats]:
    """How clear the sky is, and the share of the sun that gets through."""
    climate = dice.between(-0.7, 1.2) + dice.share(0.2) * dice.between(0.5, 1.5)
    clearness = (
        climate
        + dice.between(0.5, 1) * fine_spell
        + dice.between(0.2, 0.6) * dice.drift(dice.scale(60, 200))
        + dice.between(0.3, 0.7) * dice.drift(dice.scale(1.5, 5))
        + dice.between(-0.3, 0.3) * air_mass
        - dice.between(-0.2, 0.6) * brightest
    )
    passing = dice.between(0.2, 0.6) * dice.drift(dice.scale(0.12, 0.6))
    dullest = dice.between(0.08, 0.3)
    diffuse = dullest * (1 + 0.5 * np.tanh(0.6 * clearness + passing))
    direct = (1 - 1.5 * dullest) * expit(dice.between(2, 4.5) * (clearness + passing - 0.2))
    return expit(dice.between(1.5, 4) * (clearness + dice.between(0, 0.6) * passing)), diffuse + direct


def _daily_swing(dice: Dice, sun: Floats, clear_sky: Floats, wind: Floats) -> Floats:
    """°C. The sun warms the air, and a calm, clear night cools it: fast at dusk, then slowly as dew forms."""
    balance = dice.between(8, 22) * sun - dice.between(2.5, 9) * clear_sky / (0.5 + 0.5 * wind)
    fast = dice.between(0.3, 0.8)
    swing = fast * lagged(balance, dice.scale(0.6, 2.5)) + (1 - fast) * lagged(balance, dice.scale(3, 12))
    dew_point = -dice.between(1, 6) + dice.drift(dice.scale(10, 50))
    slowed: Floats = swing + dice.between(0, 0.6) * np.logaddexp(0, dew_point - swing)
    return slowed
