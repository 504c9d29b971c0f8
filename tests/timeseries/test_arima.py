import numpy as np
import pytest
from scipy.linalg import toeplitz
from scipy.signal import lfilter
from statsmodels.tsa.arima.model import ARIMA
from statsmodels.tsa.arima_process import arma_acovf

from thermafield import InputError
from thermafield.timeseries.arima import ArimaModel, fit_arima, fit_orders, fit_sensors, orders_to_try
from thermafield.timeseries.kalman import forecast, fuse

TRUE = ArimaModel(cycle=(), ar=(0.9, -0.4), ma=(0.5,), variance=0.04, aic=0.0)


def hours(rows):
    return np.arange(rows) / 12 % 24


def drawn(rows, seed=0):
    shocks = np.random.default_rng(seed).normal(0, 0.2, rows)
    return 15 + np.cumsum(lfilter([1, 0.5], [1, -0.9, 0.4], shocks))


def conditional(model, values, wanted):
    """The Gaussian conditional of rows `wanted` on the finite values, from the whole covariance matrix."""
    steps = toeplitz(arma_acovf(np.r_[1, np.negative(model.ar)], np.r_[1, model.ma], len(values), model.variance))
    covariance = steps.cumsum(axis=0).cumsum(axis=1) + 1e6
    known = np.flatnonzero(np.isfinite(values))
    gain = np.linalg.solve(covariance[np.ix_(known, known)], covariance[np.ix_(known, wanted)]).T
    return gain @ values[known], np.diag(covariance[np.ix_(wanted, wanted)] - gain @ covariance[np.ix_(known, wanted)])


@pytest.mark.filterwarnings("ignore:Provided `endog` series has been differenced")
def test_coefficients_agree_with_the_exact_likelihood():
    values = drawn(3000)
    model = fit_arima(values, hours(3000), orders_to_try((2, 1, 1)))
    exact = ARIMA(values - model.cycle_at(hours(3000)), order=(2, 1, 1)).fit(method="innovations_mle")
    assert [*model.ar, *model.ma, model.variance] == pytest.approx(exact.params, abs=0.01)
    assert model.aic - 2 * len(model.cycle) == pytest.approx(exact.aic, abs=10)


def test_aic_finds_the_order_through_gaps_and_a_daily_cycle():
    hour = hours(6000)
    values = drawn(6000, seed=1) + 40 * np.sin(2 * np.pi * hour / 24)
    values[[0, 77, *range(900, 1000), 5999]] = np.nan
    grid = {model.order: model for model in fit_orders(values, hour)}
    assert grid[2, 1].aic < min(model.aic for model in grid.values()) + 4
    assert grid[2, 1].aic < min(grid[order].aic for order in [(2, 0), (1, 1), (0, 2)]) - 50
    assert grid[2, 1].cycle[0] == pytest.approx(40, rel=0.1)


def test_a_gap_is_bridged_by_the_gaussian_conditional():
    values, gap = drawn(60), np.array([0, 20, 21, 22, 23, 40, 58, 59])
    values[gap] = np.nan
    fusion, (mean, variance) = fuse(TRUE, values, hours(60), 0.0), conditional(TRUE, values, gap)
    assert fusion.estimate[gap] == pytest.approx(mean, abs=1e-3)
    assert fusion.bridge_variance[gap] == pytest.approx(variance, rel=1e-2)
    assert np.delete(fusion.estimate, gap) == pytest.approx(np.delete(values, gap))


def test_a_forecast_is_the_gaussian_conditional_on_the_past_alone():
    values = drawn(60)
    values[[0, 30, 49]] = np.nan
    paths = forecast(TRUE, values, hours(60), np.array([0, 35, 49]), np.arange(1, 6) / 12)
    assert np.isnan(paths[0]).all()
    for path, origin in zip(paths[1:], (35, 49), strict=True):
        seen = np.where(np.arange(60) <= origin, values, np.nan)
        assert path == pytest.approx(conditional(TRUE, seen, origin + np.arange(1, 6))[0], abs=1e-3)


def test_fusion_is_the_kalman_filter_of_air_plus_noise():
    rng = np.random.default_rng(0)
    air = 15 + np.cumsum(rng.normal(0, 0.05, 8000))
    readings = air + rng.normal(0, 0.15, 8000)
    fused = fuse(fit_arima(readings, hours(8000)), readings, hours(8000), 0.15).estimate
    # The steady state of the filter for a random walk in noise.
    before = (0.05**2 + np.sqrt(0.05**4 + 4 * 0.05**2 * 0.15**2)) / 2
    assert np.std(fused - air) == pytest.approx(np.sqrt(before * 0.15**2 / (before + 0.15**2)), rel=0.05)


def test_an_overstated_noise_does_not_smooth_a_clean_series():
    values = drawn(2000)
    assert np.abs(fuse(TRUE, values, hours(2000), 5.0).estimate - values).max() < 0.02


def test_fallbacks_are_named():
    every_third = np.where(np.arange(900) % 3, np.nan, drawn(900))
    an_afternoon = np.where(np.arange(900) < 60, drawn(900), np.nan)
    table = np.column_stack([every_third, an_afternoon, np.full(900, np.nan), np.full(900, 18.0)])
    models, notes = fit_sensors(["sparse", "short", "dead", "flat"], table, hours(900))
    assert list(models) == ["sparse", "short", "flat"]
    assert "of sparse, and used a random walk" in notes[0]
    assert "no daily cycle for short:" in notes[1]
    assert fuse(models["flat"], table[:, 3], hours(900), 0.1).estimate == pytest.approx(18.0)


@pytest.mark.parametrize("order", [(2, 0, 1), (2, 1), (288, 1, 0), (-1, 1, 0)])
def test_an_order_that_cannot_be_fitted_is_refused(order):
    with pytest.raises(InputError, match="not an order"):
        orders_to_try(order)


def test_a_larger_order_never_fits_worse_than_one_inside_it():
    rng = np.random.default_rng(2)
    values = np.cumsum(lfilter([1], [1, -0.93], rng.normal(0, 0.05, 2000))) + rng.normal(0, 0.06, 2000)
    variance = {model.order: model.variance for model in fit_orders(values, hours(2000))}
    assert all(variance[p, q] <= min(variance[max(p - 1, 0), q], variance[p, max(q - 1, 0)]) for p, q in variance)
