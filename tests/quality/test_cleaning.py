import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from thermafield.core.arrays import carried_forward
from thermafield.core.errors import InputError
from thermafield.core.flags import Flag
from thermafield.quality.accounting import account, flagged_spells
from thermafield.quality.checks import check, usable
from thermafield.quality.cleaning import clean, iqr_outliers, sigma_outliers
from thermafield.quality.gaps import fill_from_past, fill_from_previous_day, fill_linear
from thermafield.simulate.house import simulate

DAY = 10 * np.sin(np.arange(48) * np.pi / 24)


def gappy(seed):
    rng = np.random.default_rng(seed)
    return np.where(rng.random((60, 3)) < 0.45, np.nan, rng.normal(size=(60, 3)))


def test_outlier_rules_agree_with_scipy():
    values = np.random.default_rng(0).standard_t(3, (500, 4))
    assert sigma_outliers(values).any()
    assert np.array_equal(sigma_outliers(values), np.abs(stats.zscore(values, ddof=1)) > 3)
    midhinge = np.quantile(values, [0.25, 0.75], axis=0).mean(axis=0)
    assert np.array_equal(iqr_outliers(values), np.abs(values - midhinge) > 2 * stats.iqr(values, axis=0))


@pytest.mark.parametrize("rule", [sigma_outliers, iqr_outliers])
def test_limits_come_from_the_reference(rule):
    values = np.r_[np.tile([1.0, 2.0], 20), np.full(40, 9.0), np.nan]
    assert not rule(values).any()
    assert np.array_equal(rule(values, reference=values[:40]), values == 9)


@given(st.integers(0, 999))
def test_linear_and_held_values_agree_with_pandas(seed):
    values = gappy(seed)
    assert np.allclose(fill_linear(values), pd.DataFrame(values).interpolate(limit_area="inside"), equal_nan=True)
    assert np.allclose(carried_forward(values, 2), pd.DataFrame(values).ffill(limit=2), equal_nan=True)


def test_a_gap_that_is_too_long_stays_whole():
    values = np.array([0, np.nan, 2, np.nan, np.nan, 5])
    assert np.array_equal(fill_linear(values, longest=1), [0, 1, 2, np.nan, np.nan, 5], equal_nan=True)


def test_the_previous_day_is_given_todays_mean_and_variance():
    truth = np.r_[15 + DAY, 11 + 0.5 * DAY]
    values = truth.copy()
    values[5:8] = values[65:71] = np.nan
    filled = fill_from_previous_day(values, 48)
    assert np.allclose(filled[65:71], truth[65:71])
    assert np.isnan(filled[5:8]).all()


def test_filling_from_the_past_repeats_the_daily_cycle():
    truth = np.tile(DAY, 5)
    assert np.allclose(fill_from_past(np.where(np.arange(240) < 70, truth, np.nan), steps_per_day=48), truth)


@given(st.integers(0, 999), st.integers(1, 59))
def test_filling_from_the_past_never_looks_ahead(seed, end):
    values = gappy(seed)
    assert np.array_equal(fill_from_past(values[:end], 6), fill_from_past(values, 6)[:end], equal_nan=True)


def test_paper_a_fills_by_the_length_of_the_gap():
    readings = simulate(4, faults=False).readings
    values = readings["temperature"].to_numpy()
    truth = values.copy()
    values[100, 0] = values[110:116, 1] = values[110:117, 2] = np.nan
    values[130, 3] = 70
    cleaned = clean(readings, "sigma", "paper-a")
    result = cleaned["temperature"].to_numpy()
    assert result[100, 0] == pytest.approx(truth[[99, 101], 0].mean())
    assert np.allclose(result[110:116, 1], truth[110:116, 1], atol=3)
    assert np.isnan(result[110:117, 2]).all()
    assert cleaned["filled"].sum("time")[:4].to_numpy().tolist() == [1, 6, 0, 1]
    assert np.array_equal(usable(cleaned), result, equal_nan=True)


def test_an_unknown_way_of_cleaning_is_refused():
    with pytest.raises(InputError, match="Choose from checks, sigma, iqr"):
        clean(simulate(1).readings, "3sigma")


def test_every_reading_is_accounted_for():
    readings = check(simulate().readings)
    table, spells = account(readings), flagged_spells(readings)
    reasons = table.drop(columns=["readings", "used", "missing"])
    assert np.array_equal(table["used"], np.isfinite(usable(readings)).sum(axis=0))
    assert (table["used"] + reasons.sum(axis=1) + table["missing"] == readings.sizes["time"]).all()
    assert spells.groupby("flag")["readings"].sum().to_dict() == reasons.sum().to_dict()


def test_a_spell_runs_across_a_gap():
    readings = simulate(2, faults=False).readings
    assert flagged_spells(readings).empty
    readings["temperature"][10:14, 1] = [85, np.nan, -127, 85]
    times, code = readings["time"].to_numpy(), Flag.FAULT_CODE
    expected = ["S02", times[10], times[13], 3, "fault-code", code.reason, -127, 85]
    assert flagged_spells(readings).to_numpy().tolist() == [expected]
