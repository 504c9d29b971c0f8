import json
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import thermafield as tf
from thermafield.evaluate import vertical_checks
from thermafield.evaluate.variograms import compare_variograms, directional_variograms
from thermafield.evaluate.vertical import compare_on_subsets, compare_vertical, screen_masts
from thermafield.evaluate.vertical_holdout import vertical_holdout
from thermafield.evaluate.weather_kriging import errors_by_period, frame_spacing, noon_kriging, typical_days
from thermafield.simulate.house import simulate

BASELINES = ["offset", "ridge"]


@pytest.fixture(scope="module")
def simulation():
    return simulate(30, "1h", start="2026-05-01", faults=False)


@pytest.fixture(scope="module")
def house(simulation):
    return tf.check(simulation.readings)


@pytest.fixture(scope="module")
def folder(simulation, tmp_path_factory):
    return simulation.write(tmp_path_factory.mktemp("vertical") / "house")


def shifted(house, rows, sensors, by):
    changed = house.copy(deep=True)
    changed["temperature"][rows, sensors] += by
    return changed


def test_the_test_part_is_the_last_tenth_and_teaches_the_models_nothing(house):
    comparison = compare_vertical(house, BASELINES)
    changed = compare_vertical(shifted(house, slice(648, None), slice(18, None), 3), BASELINES)
    assert comparison.rows.tolist() == list(range(648, 720))
    np.testing.assert_array_equal(changed.estimates["ridge"], comparison.estimates["ridge"])
    assert changed.table["bias"].to_numpy() == pytest.approx(comparison.table["bias"].to_numpy() - 3)
    assert comparison.table.set_index("model").loc["ridge", "vs_offset"] < 0.8


def test_the_checks_agree_with_scipy_and_add_up(house):
    comparison = compare_vertical(house, ["offset"])
    estimate, truth = comparison.estimates["offset"], comparison.truth
    line, fit = stats.linregress(truth[:, 0], estimate[:, 0]), vertical_checks.sensor_fits(comparison, "offset").iloc[0]
    assert fit[["slope", "intercept", "r2"]].tolist() == pytest.approx([line.slope, line.intercept, line.rvalue**2])
    for split in (vertical_checks.errors_by_weather, vertical_checks.errors_by_day_and_night):
        table = split(comparison, "offset", house)
        assert table["count"].sum() == truth.size
        assert table["share_large"] @ table["count"] == pytest.approx((np.abs(estimate - truth) > 1.5).sum())


def test_each_subset_stands_alone(house):
    table = compare_on_subsets(house, ["ridge"])
    changed = compare_on_subsets(shifted(house, slice(170, 180), slice(18, None), 3), ["ridge"])
    assert table["subset"][~np.isclose(table["rmse"], changed["rmse"])].tolist() == [2]


def test_screening_pairs_the_masts_plane_as_the_paper_does(house):
    pairs = screen_masts(house).set_index(["canopy_sensor", "mast_sensor"])
    assert len(pairs) == 18
    assert pairs.loc[("S10", "S24"), "r"] == pytest.approx(house["temperature"].to_pandas().corr().loc["S10", "S24"])


def test_the_holdout_hides_the_top_from_every_method_and_tests_on_days(house):
    found = vertical_holdout(house, "ridge")
    changed = vertical_holdout(shifted(house, slice(504, None), slice(18, 21), 3), "ridge")
    assert (found.height, found.sensors, found.start) == (3, ["S19", "S20", "S21"], "2026-05-22T00:00:00")
    assert changed.scores["bias"].to_numpy() == pytest.approx(found.scores["bias"].to_numpy() - 3)
    rmse = found.scores.set_index("method")["rmse"]
    assert rmse["trend-kriging"] < rmse["kriging"] < rmse["mean"]
    assert found.tests["blocks"].tolist() == [9, 9, 9]
    # Nine days can give no smaller p than this, however many readings they hold.
    assert found.tests["p_value"].min() >= 2 / 2**9
    assert found.tests.query("first == 'kriging only'")["p_value"].item() < 0.05


def test_the_holdout_bears_a_sensor_that_was_hung_late(house):
    late = shifted(house, slice(600), [0, 21], np.nan)
    assert vertical_holdout(late, "ridge").scores["count"].tolist() == [3 * 216] * 7


def test_variograms_show_that_height_matters_most(house):
    choice, points = compare_variograms(house), directional_variograms(house, (15,)).points
    assert choice.best == choice.scores.loc[choice.scores["rmse"].idxmin(), "model"]
    rise = (points["semivariance"] / points["lag"]).groupby(points["axis"]).mean()
    assert rise["z"] > 3 * rise["x"]
    upward = house["temperature"].values[:, 18:21] - house["temperature"].values[:, 21:]
    assert points.query("axis == 'z'")["semivariance"].iloc[-1] == pytest.approx(np.square(upward).mean() / 2)


def test_sun_makes_kriging_harder(house):
    noon = noon_kriging(house).table.set_index("weather")
    assert noon.loc["sunny", "sill"] > 2 * noon.loc["rainy", "sill"]
    assert noon["count"].tolist() == (24 * noon["days"]).tolist()
    sunny = errors_by_period(house).query("weather == 'sunny'")
    assert sunny["rmse"].argmax() == 1
    assert sunny["count"].tolist() == [24 * hours * noon.loc["sunny", "days"] for hours in (3, 5, 5)]
    rain = house["rain"].to_pandas().resample("D").sum()
    assert rain[typical_days(house)["rainy"]] >= 5 > 0.5 > rain[typical_days(house)["sunny"]]


def test_two_hourly_frames_lose_more_between_them():
    table = frame_spacing(simulate(6, start="2026-05-01", faults=False).readings).query("weather == 'sunny'")
    assert table["between_rmse"].iloc[1] > 1.5 * table["between_rmse"].iloc[0]


def test_the_command_compares_saves_and_scores_a_saved_model_only_on_later_readings(cli, folder):
    first = cli("evaluate", "vertical", folder, "--model", "ridge", "--save", "ridge.npz", "--json")
    result = json.loads(first.out)
    assert result["simulated"]
    assert [row["model"] for row in result["scores"]] == BASELINES
    assert len(result["holdout"]["tests"]) == 3
    again = json.loads(cli("evaluate", "vertical", folder, "--load", "ridge.npz", "--json").out)
    assert again["scores"][0]["rmse"] == pytest.approx(result["scores"][1]["rmse"])
    seen = cli("evaluate", "vertical", folder, "--load", "ridge.npz", "--until", "2026-05-20")
    assert seen.code == 2
    assert "no mast reports later" in seen.err


def test_without_a_network_jax_is_not_imported(folder):
    program = (
        "import atexit, sys; atexit.register(lambda: print('jax' in sys.modules));"
        "from thermafield.cli.app import main; main()"
    )
    command = [sys.executable, "-X", "utf8", "-c", program, "evaluate", "vertical", folder, "--model", "ridge"]
    printed = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    assert "trend + residual" in printed
    assert printed.split()[-1] == "False"
