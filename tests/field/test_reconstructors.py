"""What every reconstructor without a network promises, on awkward layouts too."""

import pickle

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import thermafield as tf
from thermafield.core.schema import make_readings, notes_of
from thermafield.core.site import House, Site
from thermafield.evaluate.field import USUAL_METHODS, map_trust
from thermafield.geostat.covariance import Covariance
from thermafield.simulate.house import simulate

KRIGED = ("kriging", "auto")
SIX = [(0, 0, 1), (10, 0, 1), (20, 0, 1), (0, 8, 2), (10, 8, 2), (20, 8, 2)]


def readings_of(values, at, site=None, step="5min"):
    values = np.atleast_2d(np.asarray(values, float))
    names = [f"s{number}" for number in range(values.shape[1])]
    table = pd.DataFrame(values, pd.date_range("2026-03-01", periods=len(values), freq=step), names)
    return make_readings(table, pd.DataFrame(np.asarray(at, float), names, list("xyz")), site)


def unflagged(readings):
    return readings.assign(flag=xr.zeros_like(readings["temperature"], "uint8"))


def points(*rows):
    return pd.DataFrame(rows, columns=list("xyz"))


@pytest.mark.parametrize("method", KRIGED)
@pytest.mark.parametrize("apart", [0, 0.001])
def test_two_sensors_at_one_place_are_averaged_and_named(method, apart):
    readings = readings_of([12, 12.6, 13, 12.4, 11.0, 11.6], [*SIX[:4], SIX[5], np.add(SIX[5], (apart, 0, 0))])
    with pytest.warns(tf.ThermafieldWarning, match="s4 and s5"):
        model = tf.reconstructor(method).fit(readings)
    assert np.isfinite(model.grid(readings, 1).to_array()).all()
    assert model.predict(readings, points(SIX[5]))["temperature"].item() == pytest.approx(11.3, abs=0.25)


@pytest.mark.parametrize("method", KRIGED)
def test_two_sensors_that_disagree_at_one_place_do_not_inflate_the_spread(method):
    readings = readings_of([12, 12.6, 13, 12.4, 11, 13], [*SIX[:4], SIX[5], SIX[5]])
    with pytest.warns(tf.ThermafieldWarning, match="s4 and s5"):
        field = tf.reconstructor(method).fit(readings).grid(readings, 2)
    assert field["std"].max() < 3


@pytest.mark.parametrize("method", KRIGED)
@pytest.mark.parametrize("frames", [1, 500])
def test_equal_readings_give_a_flat_field_no_surer_than_the_sensors(method, frames):
    readings = readings_of(np.full((frames, 8), 18.0), [*SIX, (5, 4, 1), (15, 4, 2)])
    field = tf.reconstructor(method).fit(readings).grid(readings, 2)
    np.testing.assert_allclose(field["temperature"], 18, atol=1e-4)
    assert field["std"].min() >= 0.2
    assert any("no spatial structure" in note for note in notes_of(field))


def test_a_gaussian_variogram_with_no_nugget_makes_no_cold_spot_of_its_own():
    rng = np.random.default_rng(0)
    at, values = rng.uniform(0, (20, 8, 2), (10, 3)), rng.uniform(8, 12, 10)
    at[9], values[8:] = at[8] + (0.05, 0, 0), (9, 10)
    readings = unflagged(readings_of(values, at))
    with pytest.warns(tf.ThermafieldWarning, match="far outside the readings"):
        gaussian = tf.reconstructor("kriging", covariance=Covariance.simple("gaussian", 0, 50, 40)).fit(readings)
    for model in (gaussian, tf.reconstructor("kriging").fit(readings), tf.reconstructor().fit(readings)):
        field = model.grid(readings, 0.5)["temperature"]
        assert 6.8 < field.min() < field.max() < 13.2


@pytest.mark.parametrize("method", USUAL_METHODS)
def test_a_node_on_a_sensor_has_a_finite_spread(method):
    readings = readings_of([10, 11, 12, 11, 12, 13], SIX)
    std = tf.reconstructor(method).fit(readings).grid(readings, 1)["std"]
    assert np.isfinite(std).all()
    assert std.sel(x=10, y=8, z=2) >= 0.0999


@pytest.mark.parametrize("method", KRIGED)
def test_unrelated_sensors_give_the_mean_with_a_wide_interval(method):
    values = 15 + np.random.default_rng(0).normal(size=(400, 6))
    readings = unflagged(readings_of(values, SIX))
    between = tf.reconstructor(method).fit(readings).predict(readings, points((5, 4, 1.5)))
    assert np.std(between["temperature"][:, 0] - values.mean(axis=1)) < 0.25
    assert between["std"].mean() > 0.9
    assert not map_trust(readings, method).better_than_mean


def test_a_field_too_large_is_refused_with_a_spacing_that_fits():
    site = Site(house=House(length=100, width=40, height=6))
    readings = readings_of(np.arange(6) + np.linspace(10, 12, 2000)[:, None], SIX, site)
    with pytest.raises(tf.InputError, match=r"GB of memory.*A spacing of [\d.]+ m fits"):
        tf.reconstructor("mean").fit(readings).grid(readings, 0.05)


def test_a_month_in_one_call_equals_its_steps_one_by_one():
    readings = simulate(30, "5min", faults=False).readings.isel(sensor=slice(None, None, 2)).copy(deep=True)
    readings["temperature"][3000:3288, 4] = np.nan
    model = tf.reconstructor("kriging").fit(readings)
    whole = model.grid(readings, (6, 2.5, 1))
    assert whole["temperature"].dims == ("time", "z", "y", "x")
    assert whole.sizes["time"] == 8640
    for row in (0, 3100, 8639):
        xr.testing.assert_allclose(model.grid(readings.isel(time=[row]), (6, 2.5, 1)), whole.isel(time=[row]))


@pytest.mark.filterwarnings("ignore::thermafield.ThermafieldWarning")
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("method", USUAL_METHODS)
@given(st.integers(1, 9), st.sampled_from([1, 2, 5, 60]), st.floats(0, 0.7), st.integers(0, 7), st.integers(0, 999))
def test_any_layout_and_gaps_give_a_finite_field_wherever_a_sensor_reports(method, sensors, frames, gaps, axes, seed):
    rng = np.random.default_rng(seed)
    at = rng.integers(0, 6, (sensors, 3)) * [axes & 1, axes & 2, (axes & 4) / 8]
    values = np.where(rng.random((frames, sensors)) < gaps, np.nan, rng.normal(15, 1, (frames, sensors)))
    values[0, 0] = 15
    readings = unflagged(readings_of(values, at))
    model, reporting = tf.reconstructor(method).fit(readings), np.isfinite(values).any(axis=1)
    for result in (model.grid(readings, 2), model.fill(readings)):
        for name in ("temperature", "std"):
            flat = result[name].to_numpy().reshape(frames, -1)
            assert np.isfinite(flat[reporting]).all()
            assert np.isnan(flat[~reporting]).all()
        assert 5 < result["temperature"].min() <= result["temperature"].max() < 25
    np.testing.assert_array_equal(result["temperature"].to_numpy()[np.isfinite(values)], values[np.isfinite(values)])
    assert np.isfinite(model.surface(readings, at + 0.5).errors(0, 5)).all()


def test_the_baselines_are_what_their_names_say():
    values = np.array([10, 11, 12, 14, 15, np.nan])
    readings, place = readings_of(values, SIX), (3, 2, 1.8)
    weights = np.linalg.norm(np.subtract(SIX[:5], place), axis=1) ** -2
    for method, expected in {"mean": 12.4, "layer-mean": 14.5, "idw": np.average(values[:5], weights=weights)}.items():
        found = tf.reconstructor(method).fit(readings).predict(readings, points(place))
        assert found["temperature"].item() == pytest.approx(expected)


@pytest.mark.parametrize("method", USUAL_METHODS)
def test_the_grid_is_empty_above_the_roof_and_agrees_with_points_below_it(method):
    readings = tf.check(simulate(2).readings)
    model = pickle.loads(pickle.dumps(tf.reconstructor(method).fit(readings)))
    field = model.grid(readings, 0.5)
    assert field.sel(z=5, y=0).to_array().isnull().all()
    cell = field.sel(x=20, y=5, z=1).to_array()
    np.testing.assert_allclose(cell, model.predict(readings, points((20, 5, 1))).to_array()[..., 0], atol=0.01)


def test_mistakes_are_named():
    readings = readings_of([10, 11, 12, 11, 12, 13], SIX)
    with pytest.raises(tf.InputError, match="Did you mean 'kriging'"):
        tf.reconstructor("krigging")
    with pytest.raises(tf.InputError, match="not fitted"):
        tf.reconstructor().grid(readings)
    with pytest.raises(tf.InputError, match="no number for z"):
        tf.reconstructor().fit(readings).predict(readings, pd.DataFrame({"x": [1], "y": [1]}))
    with pytest.raises(tf.InputError, match="not points"):
        tf.reconstructor().fit(readings).predict(readings, [(1, 2)])
    with pytest.raises(tf.InputError, match="fitted without s5"):
        tf.reconstructor().fit(readings.isel(sensor=slice(5))).grid(readings)
    with pytest.raises(tf.InputError, match="not a grid spacing"):
        tf.reconstructor().fit(readings).grid(readings, 0)


def test_a_model_whose_fit_failed_does_not_answer():
    readings = readings_of([10, 11, 12, 11, 12, 13], SIX)
    model = tf.reconstructor("kriging").fit(readings)
    assert "spherical" in repr(model)
    with pytest.raises(tf.InputError, match="no usable reading"):
        model.fit(readings_of(np.full(6, np.nan), SIX))
    assert "not fitted" in repr(model)


@pytest.mark.parametrize("method", USUAL_METHODS)
def test_points_may_be_a_list_or_none_at_all(method):
    readings = readings_of([[10, 11, 12, 11, 12, 13], [10, 11, np.nan, 11, 12, 13]], SIX)
    model = tf.reconstructor(method).fit(readings)
    assert model.predict(readings, [(1, 2, 1)]).equals(model.predict(readings, points((1, 2, 1))))
    assert model.predict(readings, points())["std"].shape == (2, 0)


def test_a_flat_variogram_keeps_each_reading_at_its_sensor():
    at = [(x, y, 1) for x in range(0, 40, 5) for y in (0, 5)]
    chessboard = np.array([10 + 2 * ((x + y) // 5 % 2) for x, y, _ in at])
    readings = unflagged(readings_of(chessboard, at))
    found = tf.reconstructor("kriging").fit(readings).predict(readings, points(*at))
    np.testing.assert_allclose(found["temperature"][0], chessboard, atol=0.05)
