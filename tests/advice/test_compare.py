import numpy as np
import pytest

import thermafield as tf

DATE = "2026-03-11"


def corner(before, after):
    offsets = np.zeros((20 * 24, 8))
    offsets[:240, 0], offsets[240:, 0] = before, after
    return offsets


def night_row(comparison, sensor):
    return comparison.sensors.set_index(["sensor", "period"]).loc[sensor, "night"]


def test_a_fixed_corner_shows_in_the_table_the_map_and_the_words(make_site, floor):
    comparison = tf.compare(make_site(corner(-2, 0), floor, days=20), DATE)
    row = night_row(comparison, "s0")
    assert (comparison.days_before, comparison.days_after) == (10, 10)
    assert (row.before, row.after) == pytest.approx((-2 * 7 / 8, 0), abs=0.02)
    assert 0 < row.low < row.change < row.high
    night = comparison.maps.sel(period="night").squeeze("z")
    assert night.low.sel(x=0, y=0) > 0.5
    assert night.low.sel(x=30, y=8) < 0
    assert "That fixed it" in comparison.sentences()[1]


@pytest.mark.parametrize(("after", "verdict"), [(-1, "It got better"), (-3, "It got worse")])
def test_verdicts(make_site, after, verdict):
    comparison = tf.compare(make_site(corner(-2, after), days=20), DATE)
    assert verdict in comparison.sentences()[1]
    assert comparison.maps is None


def test_spells_of_weather_are_seldom_taken_for_a_change(make_site):
    days, sensors = 40, 150
    daily = np.random.default_rng(0).normal(0, 0.2, (days, sensors))
    for day in range(1, days):
        daily[day] += 0.5 * daily[day - 1]
    readings = make_site(np.repeat(daily, 8, axis=0), days=days, step="3h")
    table = tf.compare(readings, "2026-03-21").sensors
    assert 0.8 < ((table.low < 0) & (table.high > 0)).mean() < 0.95


def test_a_sensor_that_drops_out_changes_nobody_else(make_site, floor):
    readings = make_site(corner(-2, -2), floor, days=20)
    readings["temperature"][240:, 0] = np.nan
    comparison = tf.compare(readings, DATE)
    assert np.isnan(night_row(comparison, "s0").change)
    assert comparison.sensors.change.abs().max() < 0.05
    assert "s0" in comparison.notes[0]


def test_one_day_gives_no_interval(make_site):
    comparison = tf.compare(make_site([-1, 0, 1], days=3), "2026-03-03")
    assert comparison.sensors.query("period == 'day'").low.isna().all()
    assert "too few days" in comparison.sentences()[2]


@pytest.mark.parametrize(
    ("date", "problem"), [("2025-01-01", "before"), ("2027-01-01", "from"), ("soon", "not a date")]
)
def test_a_date_outside_the_record_is_refused(make_site, date, problem):
    with pytest.raises(tf.InputError, match=problem):
        tf.compare(make_site([-1, 0, 1]), date)
