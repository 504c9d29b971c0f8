"""Four loggers, of which two move to a new place each day. The house is simulated."""

import numpy as np
import pytest

import thermafield as tf
from thermafield.advice.crop import crop_of
from thermafield.core.clock import day_numbers
from thermafield.quality.prepared import prepare
from thermafield.simulate.house import simulate

FIXED = [9, 22]


def roving(readings):
    seen = np.zeros(readings["temperature"].shape, bool)
    seen[:, FIXED] = True
    places = np.setdiff1d(np.arange(24), FIXED)
    for day in range(11):
        seen[24 + 48 * day : 72 + 48 * day, places[day::11]] = True
    return readings.assign(temperature=readings["temperature"].where(seen)), seen


@pytest.fixture(scope="module")
def houses():
    return [simulate(12, seed=seed, faults=False) for seed in range(4)]


def test_each_place_is_known_on_the_other_days_too(houses):
    errors, plain, held = [], [], []
    for house in houses:
        (readings, seen), truth = roving(house.readings), house.readings["temperature"].to_numpy()
        filled = tf.reconstructor().fit(readings).fill(readings)
        errors.append((filled["temperature"].to_numpy() - truth)[~seen])
        held.append(np.abs(errors[-1]) < 1.645 * filled["std"].to_numpy()[~seen])
        plain.append((np.where(seen, truth, 0).sum(axis=1, keepdims=True) / seen.sum(axis=1)[:, None] - truth)[~seen])
    assert np.std(errors) < 0.6 * np.std(plain)
    assert 0.86 < np.mean(held) < 0.97


def test_a_place_that_was_seen_on_one_night_can_be_the_cold_spot_of_all(houses):
    held, warmer = [], []
    for house in houses:
        cold = tf.coldspots(roving(house.readings)[0]).cold
        whole = prepare(house.readings)
        at_night = whole.values[whole.night].mean(axis=0)
        warmer.append(at_night[whole.names.index(cold.spot.place.sensor)] - at_night.min())
        air, night = house.true_field(crop_of(whole).points), day_numbers(house.readings, 12)
        truth = [air[night == each].min() for each in np.unique(night)][: len(cold.daily)]
        held += list((cold.daily.low <= truth) & (truth <= cold.daily.high))
    assert np.mean(held) >= 0.8
    assert np.mean(warmer) < 0.3


def test_a_place_visited_on_a_cold_night_is_not_taken_for_a_cold_place(houses):
    readings = houses[0].readings.copy(deep=True)
    usual = tf.reconstructor().fit(before := roving(readings)[0]).fill(before)["temperature"]
    readings["temperature"][24 + 48 * 5 : 72 + 48 * 5] -= 6 * np.sin(np.arange(48) * np.pi / 48)[:, None]
    filled = tf.reconstructor().fit(after := roving(readings)[0]).fill(after)["temperature"]
    assert abs((filled - usual)[400:].mean("time")).max() < 0.4


def test_the_map_keeps_the_pattern_of_places_that_were_seen_once(houses):
    errors, plain = [], []
    for house in houses:
        readings = prepare(roving(house.readings)[0])
        points, night = crop_of(readings).points, np.flatnonzero(readings.night)
        truth = house.true_field(points)[night].mean(axis=0)
        errors.append(tf.reconstructor().fit(readings).surface(readings, points).mean(night) - truth)
        plain.append(np.nanmean(readings.values[night]) - truth)
    assert np.linalg.norm(errors) < 0.55 * np.linalg.norm(plain)
