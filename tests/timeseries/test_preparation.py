"""Windows, scaling and screening."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from thermafield.timeseries.scaling import Scaling
from thermafield.timeseries.screening import correlations, stars
from thermafield.timeseries.windows import ahead, chronological_split, windows


@given(st.integers(1, 30), st.integers(1, 40))
def test_a_window_ends_at_its_row_and_never_reaches_past_it(rows, length):
    expected = [[max(end - back, 0) for back in reversed(range(length))] for end in range(rows)]
    assert windows(np.arange(rows, dtype=float), length).tolist() == expected


def test_targets_past_the_record_are_missing():
    found = ahead(np.arange(5.0)[:, None], [0, 2], np.array([1, 3]))
    np.testing.assert_array_equal(found[..., 0], [[1, 3], [3, np.nan]])


@given(st.integers(0, 2000))
def test_a_split_keeps_every_row_in_order(count):
    parts = chronological_split(np.arange(count), (8, 1, 1))
    assert np.concatenate(parts).tolist() == list(range(count))
    assert [len(part) for part in parts] == pytest.approx([0.8 * count, 0.1 * count, 0.1 * count], abs=1)


def test_scaling_bears_gaps_and_constant_and_empty_columns():
    values = np.array([[10, 0.1, np.nan], [np.nan, 0.1, np.nan], [30, 0.1, np.nan]])
    np.testing.assert_allclose(Scaling.fit(values).apply(np.array([40, 0.1, 5])), [1.5, 0, 5])
    scores = Scaling.fit(values, "z-score")
    np.testing.assert_allclose(scores.apply(np.array([40, 0.1, 5])), [2, 0, 5], atol=1e-12)
    np.testing.assert_allclose(scores.undo(scores.apply(values)), values)


@pytest.mark.parametrize(("method", "oracle"), [("pearson", stats.pearsonr), ("spearman", stats.spearmanr)])
def test_correlations_agree_with_scipy_on_the_rows_that_both_have(method, oracle):
    rng = np.random.default_rng(0)
    x = rng.normal(size=60).round(1)
    y = np.exp(x) + rng.normal(0, 3, 60)
    x[:5], y[-7:] = np.nan, np.nan
    found = correlations(pd.DataFrame({"x": x, "flat": 1.0}), pd.DataFrame({"y": y}), method)
    expected = oracle(x[5:-7], y[5:-7])
    assert found.loc[0, ["count", "r", "p"]].tolist() == pytest.approx([48, expected.statistic, expected.pvalue])
    assert found.loc[1, ["r", "p"]].isna().all()


def test_unrelated_drifting_series_fool_only_the_textbook_p():
    walks = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 16)).cumsum(axis=0))
    found = correlations(walks.iloc[:, :8], walks.iloc[:, 8:])
    assert (found["p"] < 0.05).mean() > 0.7
    assert (found["effective_p"] < 0.05).mean() < 0.1


def test_stars_follow_the_papers_limits():
    assert [stars(p) for p in (0.0009, 0.001, 0.01, 0.05, np.nan)] == ["***", "**", "*", "", ""]
