"""How simulated houses are run: by hand, by thermostats, or by a climate computer whose grower keeps adjusting it."""

from dataclasses import dataclass

import numpy as np
from dice import Dice, lagged
from weather import Weather

from thermafield.core.arrays import Floats


@dataclass(frozen=True)
class Management:
    heated: Floats
    computer: Floats
    vented: Floats
    """(house,) 1 where it has heating, a climate computer, and vents that open by themselves."""
    heat_below: Floats
    vent_above: Floats
    """(time, house) °C."""
    heating_failed: Floats
    """(time, house) 1 while the heating is out of order."""
    leakage: Floats
    """(time, house) the loss through cover and doors, where 1 is that of a usual closed house."""
    warming: Floats
    """(time, house) the °C by which lamps and pipes on timers would warm such a house."""
    shading: Floats
    """(time, house) the share of the sun that screens let through."""


def simulate_management(dice: Dice, weather: Weather) -> Management:
    heated = dice.share(0.55)
    computer = heated * dice.share(0.8)
    vented = np.maximum(dice.share(0.5), computer)
    changes_a_day, change_size = dice.scale(0.02, 0.8), dice.scale(0.25, 1.5)

    programme = _programme(dice, weather, changes_a_day, change_size)
    heat_below = np.where(computer, programme, dice.between(3, 14))
    dead_band = dice.scale(0.4, 5) + dice.changes(changes_a_day, 0.6 * change_size)
    vent_above = np.where(computer, programme + dead_band, dice.between(16, 30) + dice.changes(0.05, 2))

    night_screen = computer * dice.share(0.6) * dice.between(0.2, 0.5) * (weather.sun < dice.scale(0.003, 0.1))
    draught = dice.between(0.5, 1) + dice.between(0, 0.5) * weather.wind + (1 - vented) * _doors(dice, weather)
    sun_screen = computer * dice.share(0.4) * dice.between(0.2, 0.5) * (weather.sun > dice.between(0.35, 0.7))
    warming = computer * _timers(dice, weather, changes_a_day)
    failed = dice.spells(dice.share(0.5) * dice.scale(0.02, 0.1), 1, 16)
    return Management(
        heated, computer, vented, heat_below, vent_above, failed, draught * (1 - night_screen), warming, 1 - sun_screen
    )


def _programme(dice: Dice, weather: Weather, changes_a_day: Floats, size: Floats) -> Floats:
    """The heating set point: night and day levels, a dip or a boost or two, and more warmth for more light."""
    by_the_sun = dice.share(0.5)
    morning = np.where(by_the_sun, weather.sunrise, 7) + dice.between(-2, 2) + dice.changes(changes_a_day / 2, 0.8)
    evening = np.where(by_the_sun, weather.sunset, 18) + dice.between(-2.5, 1.5) + dice.changes(changes_a_day / 2, 0.8)
    by_day = _period(dice, morning, (evening - morning).clip(1), dice.scale(0.1, 3))
    level = dice.between(12, 21) + dice.changes(changes_a_day, 0.7 * size, kept=0.95)
    level += (dice.between(0, 8) + dice.changes(changes_a_day, size)) * by_day
    for _ in range(2):
        start = dice.between(0, 24) + dice.changes(changes_a_day / 3, 1)
        offset = dice.share(0.5) * (dice.between(-5, 3) + dice.changes(changes_a_day, 0.8 * size))
        level += offset * _period(dice, start, dice.between(1, 6), dice.scale(0.1, 2))
    level += dice.share(0.4) * dice.between(0, 6) * lagged(weather.sun, dice.scale(0.05, 1))
    level += dice.share(0.25) * dice.between(0, 15) * lagged(weather.sun, dice.scale(6, 24))
    return level + dice.share(0.3) * dice.between(0, 0.8) * dice.drift(dice.scale(2, 20))


def _doors(dice: Dice, weather: Weather) -> Floats:
    """Opened by hand on days that start warm, or left open for weeks."""
    opened = dice.between(7, 11) + dice.between(0, 1.5) * dice.each_day()
    hours = dice.between(6, 11) + dice.each_day()
    warm = lagged(weather.outside + 25 * weather.sun, dice.scale(8, 24)) + 3 * dice.each_day() > dice.between(8, 28)
    by_day = dice.share(0.7) * dice.scale(0.3, 2.5) * _period(dice, opened, hours, 0.1) * warm
    doors: Floats = by_day + dice.share(0.4) * dice.between(0, 1) * dice.switch(0.04)
    return doors


def _timers(dice: Dice, weather: Weather, changes_a_day: Floats) -> Floats:
    def timer(start: Floats, hours: Floats) -> Floats:
        return _period(dice, start + dice.changes(changes_a_day / 3, 1), hours, 0.1)

    in_use = np.maximum(dice.switch(0.05), dice.share(0.6)) * (weather.sun < dice.between(0.15, 1))
    lamps = dice.share(0.5) * dice.between(1, 8) * in_use * timer(dice.between(-4, 7), dice.between(6, 18))
    pipes = dice.share(0.3) * dice.between(1, 6) * timer(dice.between(0, 24), dice.between(2, 8))
    warming: Floats = lamps + lagged(pipes, dice.scale(0.2, 1))
    return warming


def _period(dice: Dice, start: Floats, hours: Floats, ramp_hours: Floats | float) -> Floats:
    """1 for so many hours from `start` on each day, and 0 otherwise."""
    since = (dice.hour - start) % 24
    period: Floats = np.minimum(since / ramp_hours, 1 - (since - hours) / ramp_hours).clip(0, 1)
    return period
