"""What every registered forecaster promises."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import thermafield as tf
from thermafield.forecast.registry import FORECASTERS, load_forecaster

SMALL = {
    "lstm": {"epochs": 1, "units": 4},
    "bilstm": {"epochs": 1, "units": 4},
    "pso-bp": {"epochs": 1, "units": 4, "particles": 4, "rounds": 1},
    "gwo-bilstm": {"wolf": {"units": 4, "epochs": 1, "learning_rate": 0.01, "l2": 1e-5}},
}
PER_DAY, TRAINED = 48, 7 * 48


def with_temperature(readings, values):
    return readings.assign(temperature=(("time", "sensor"), values))


@pytest.fixture(scope="module")
def readings(tunnel):
    """Blank in the first row, for three hours in the middle, and in the last row of the training part."""
    clean = tunnel(days=10, sensors=2)
    values = clean["temperature"].to_numpy().copy()
    values[[0, *range(150, 156), TRAINED - 1]] = np.nan
    values[400:420, 1] = np.nan
    return with_temperature(clean, values)


@pytest.fixture(scope="module", params=FORECASTERS)
def model(request, readings):
    return tf.forecaster(request.param, **SMALL.get(request.param, {})).fit(readings.isel(time=slice(TRAINED)), "3h")


@settings(max_examples=6)
@given(origin=st.integers(TRAINED, 470), damage=st.sampled_from(["noise", "blank", "stuck", "step"]))
def test_readings_after_an_origin_cannot_change_its_forecast(model, readings, origin, damage):
    # The spike and the gap before the origin are what flags and filling with hindsight would treat differently.
    values = readings["temperature"].to_numpy().copy()
    values[origin, 0] += 9
    values[origin - 3 : origin + 1, 1] = np.nan
    outside, changed = readings["outside_temperature"].to_numpy().copy(), values.copy()
    noise = np.random.default_rng(origin).normal(0, 20, values.shape)
    later = {
        "noise": values + noise,
        "blank": values * np.nan,
        "stuck": 0 * noise + values[origin, 0],
        "step": values + 9,
    }
    changed[origin + 1 :], outside[origin + 1 :] = later[damage][origin + 1 :], noise[origin + 1 :, 0]
    before = with_temperature(readings, values)
    after = tf.check(with_temperature(readings, changed).assign(outside_temperature=("time", outside)))

    expected = model.predict(before.isel(time=slice(origin + 1)))
    sliced = model.predict(after.isel(time=slice(origin + 1)))
    among_others = model.backtest(after, np.array([TRAINED, origin, 475])).isel(origin=1)
    for name in ("temperature", "quantiles", "minimum", "maximum"):
        np.testing.assert_array_equal(sliced[name], expected[name])
        np.testing.assert_allclose(among_others[name], expected[name], atol=2e-3)


def test_a_forecast_has_the_promised_form_despite_blanks(model, readings):
    forecast = model.predict(readings.isel(time=slice(TRAINED)))
    last = readings["time"].to_numpy()[TRAINED - 1]
    assert list(forecast["time"].to_numpy()) == list(pd.date_range(last, periods=7, freq="30min")[1:])
    assert forecast.attrs["model"] == model.name
    assert forecast["quantiles"].dims == ("quantile", "time", "sensor")
    assert {0.05, 0.5, 0.95} <= set(forecast["quantile"].to_numpy())
    for name in ("quantiles", "minimum", "maximum"):
        assert np.isfinite(forecast[name]).all()
        assert (forecast[name].diff("quantile") >= 0).all()
    assert (forecast["minimum"] <= forecast["quantiles"].min("time")).all()
    assert (forecast["maximum"] >= forecast["quantiles"].max("time")).all()


def test_intervals_widen_after_a_trailing_gap_and_a_note_says_why(model, readings):
    whole = readings.isel(time=slice(380))
    values = whole["temperature"].to_numpy().copy()
    values[-6:] = np.nan
    gapped, complete = model.predict(with_temperature(whole, values)), model.predict(whole)
    widths = [one["quantiles"].sel(quantile=[0.05, 0.95]).diff("quantile").isel(time=0) for one in (gapped, complete)]
    assert (widths[0] > 1.15 * widths[1]).all()
    assert "3 hours older" in gapped.attrs["notes"]


def test_filled_values_are_never_offered_as_truth(model, readings):
    observed = model.backtest(readings, np.array([399]))["observed"].isel(origin=0)
    assert observed.sel(sensor="s1").isnull().all()
    np.testing.assert_array_equal(observed.sel(sensor="s0"), readings["temperature"][400:406, 0])


def test_a_saved_model_forecasts_the_same(model, readings, tmp_path):
    model.save(tmp_path / "model.npz")
    xr.testing.assert_identical(load_forecaster(tmp_path / "model.npz").predict(readings), model.predict(readings))


def test_it_works_on_when_a_variable_or_a_sensor_is_gone(model, readings):
    forecast = model.predict(readings.drop_vars("outside_temperature").isel(sensor=[1]))
    assert np.isfinite(forecast["quantiles"].sel(sensor="s1")).all()
    assert forecast["temperature"].sel(sensor="s0").isnull().all()
    assert "no forecast for s0" in forecast.attrs["notes"]


@pytest.mark.parametrize("name", ["auto", "yesterday", "arima"])
def test_deleted_rows_do_not_move_the_minimum_away_from_dawn(name, tunnel, tmp_path):
    table = tunnel(days=8, weather=0.05)["temperature"].to_pandas().set_axis(["temperature"], axis=1)
    table = table.drop(table["2026-03-07 22:00":"2026-03-08 03:30"].index)[:"2026-03-08 16:00"]
    table.to_csv(tmp_path / "readings.csv")
    readings = tf.read(tmp_path)
    assert int(readings["temperature"].isnull().sum()) == 12
    path = tf.forecaster(name).fit(readings, "20h").predict(readings)["temperature"].squeeze().to_pandas()
    assert abs(path.idxmin() - pd.Timestamp("2026-03-09 05:00")) <= pd.Timedelta("1h")
