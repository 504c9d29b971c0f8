import json

import numpy as np
import pandas as pd
import pytest

import thermafield as tf
from thermafield.advice.humidity import has_humidity, humidity_field
from thermafield.core.psychrometrics import dew_point, saturation_pressure
from thermafield.core.site import House, Site

OFFSETS = [-2, 0, 0.2, 0, -0.1, 0.3, 0, 0.1]


def with_dew_point(readings, celsius, hygrometers=slice(None)):
    relative = np.full(readings["temperature"].shape, np.nan)
    exact = 100 * saturation_pressure(np.array(celsius)) / saturation_pressure(readings["temperature"].to_numpy())
    relative[:, hygrometers] = exact.clip(max=100)[:, hygrometers]
    return readings.assign(humidity=(("time", "sensor"), relative))


def test_saturation_agrees_with_steam_tables():
    celsius, kilopascals = np.array([0.01, 10, 20, 30, 40]), np.array([0.6117, 1.2282, 2.3393, 4.2470, 7.3849])
    assert np.allclose(saturation_pressure(celsius), kilopascals, rtol=0.004)
    assert np.allclose(dew_point(kilopascals), celsius, atol=0.06)


@pytest.mark.parametrize("hygrometers", [slice(None), slice(4, 8), slice(7, 8)])
def test_a_cold_corner_is_damp_with_or_without_a_hygrometer_in_it(make_site, floor, hygrometers):
    readings = with_dew_point(make_site(OFFSETS, floor, noise=0.01), 7.0, hygrometers)
    found = tf.humidity(readings)
    assert found.dampest.sensor == "s0"
    truth = (readings["temperature"] - 7 <= 2).sum("time").to_numpy()
    assert np.allclose(found.sensors.hours_near_dew, truth, atol=1)
    assert found.most_hours == float(found.maps.hours_near_dew.max()) > 0


def test_the_field_is_consistent_with_temperature_and_never_oversaturated(make_site, floor):
    readings = with_dew_point(make_site(OFFSETS, floor, days=1), 9.0, slice(4, 8))
    field = humidity_field(readings, spacing=2)
    assert float(field.humidity.max()) == pytest.approx(100)
    assert float(field.deficit.min()) == 0
    assert np.allclose(field.dew_point, np.minimum(field.temperature, 9), atol=0.05)
    corner = humidity_field(readings, at=pd.DataFrame(floor[:1], columns=list("xyz")))
    assert np.allclose(corner.humidity[:, 0], field.humidity[:, 0, 0, 0], atol=0.01)


def test_a_large_record_is_thinned_with_the_same_result(make_site, floor, monkeypatch):
    readings = with_dew_point(make_site(OFFSETS, floor, step="5min"), 7.0)
    whole = tf.humidity(readings)
    monkeypatch.setattr("thermafield.advice.humidity._MOST_VALUES", 1_000)
    thinned = tf.humidity(readings)
    assert thinned.hours == whole.hours == 96
    assert np.allclose(thinned.sensors.hours_near_dew, whole.sensors.hours_near_dew, atol=2)
    assert thinned.typical == pytest.approx(whole.typical, rel=0.2)


def test_one_sensor_with_a_site_wide_column(make_site):
    readings = make_site([0.0], swing=0.5, mean=20).assign(humidity=("time", np.tile([49.0, 51.0], 48)))
    found = tf.humidity(readings)
    assert found.dampest is None
    assert found.sensors.night_humidity[0] == pytest.approx(50, abs=0.1)
    assert found.typical["day_deficit"] == pytest.approx(1.19, abs=0.03)
    assert "never came" in found.sentences()[1]
    assert tf.humidity(readings, margin=20).sentences()[1].endswith("of its dew point for 96 of 96 hours.")


def test_impossible_humidity_is_not_used(make_site):
    readings = with_dew_point(make_site([0, 1, -1]), 5.0)
    sound = tf.humidity(readings).sensors
    readings["humidity"][:40, 0], readings["humidity"][40:, 1] = -4, 180
    pd.testing.assert_frame_equal(tf.humidity(readings).sensors, sound, atol=0.01)


def test_a_stuck_hygrometer_makes_no_place_damp(make_site, floor):
    readings = with_dew_point(make_site(OFFSETS, floor), 5.0)
    sound = tf.humidity(readings).sensors
    readings["humidity"][:, 3] = 99.0
    found = tf.humidity(readings)
    assert any("stuck" in note for note in found.notes)
    assert found.sensors["night_humidity"][3] == pytest.approx(sound["night_humidity"][3], abs=1)


@pytest.mark.parametrize("hygrometers", [slice(0, 4), slice(0, 1)])
def test_no_vapour_passes_through_a_wall(make_site, floor, hygrometers):
    site = Site(house=House(length=30, width=8), compartments=[{"name": "east", "x": (15, 30)}])
    found = tf.humidity(with_dew_point(make_site(OFFSETS, floor, site=site), 7.0, hygrometers))
    assert found.sensors.hours_near_dew.notna().tolist() == [True] * 4 + [False] * 4
    assert found.maps.hours_near_dew.sel(x=slice(16, None)).isnull().all()
    assert np.isfinite(list(found.typical.values())).all()
    assert len(found.compartments) == 1
    assert not any(sentence.startswith("East") for sentence in found.sentences())


def test_a_damp_and_a_dry_compartment_are_not_averaged(make_site, floor):
    site = Site(house=House(length=30, width=8), compartments=[{"name": "east", "x": (15, 30)}])
    readings = make_site(np.zeros(8), floor, noise=0.01, site=site)
    relative = np.broadcast_to(np.repeat([55.0, 85.0], 4), readings["temperature"].shape)
    found = tf.humidity(
        readings.assign(humidity=(("time", "sensor"), relative + np.linspace(-1, 1, len(relative))[:, None]))
    )
    at_night = [part.typical["night_humidity"] for part in found.compartments.values()]
    assert sorted(at_night) == pytest.approx([55, 85], abs=1)
    assert "East: At night the relative humidity averaged 85 %." in found.sentences()
    assert not any("70 %" in sentence or "the house " in sentence for sentence in found.sentences())
    assert found.summary()["compartments"]["east"]["typical"]["night_humidity"] == pytest.approx(85, abs=1)


def test_no_humidity_is_refused_with_a_remedy(make_site):
    assert not has_humidity(make_site([0, 1]))
    with pytest.raises(tf.InputError, match=r"humidity\.csv"):
        tf.humidity(make_site([0, 1]))


def test_the_command(cli, site_folder):
    assert "dew point" in cli("humidity", site_folder, "--until", "2026-01-06").out
    assert json.loads(cli("humidity", site_folder, "--json", "--margin", "1").out)["margin"] == 1
