import gstools
import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize
from scipy.stats import wilcoxon

from thermafield.field.auto.settings import AutoSettings
from thermafield.field.auto.spatial_covariance import CovarianceObjective, fit_covariance
from thermafield.geostat.bridging import bridge_gaps, gap_cells, persistence
from thermafield.geostat.choice import best_model, leave_one_out_errors, paired_tests
from thermafield.geostat.conformal import Z90, conformal_scale
from thermafield.geostat.covariance import Covariance
from thermafield.geostat.disturbances import find_disturbances
from thermafield.geostat.gaps import leave_groups_out
from thermafield.geostat.kriging import KrigingSystem
from thermafield.geostat.matrices import contrast_precision
from thermafield.geostat.moments import anomaly_moments, expected_frames
from thermafield.geostat.ridge import solve_separable
from thermafield.geostat.simulation import ErrorFields
from thermafield.geostat.variogram import MODELS, empirical_variogram, fit_axis_ranges, fit_variogram, sensor_pairs

BOX = np.array([[0, 0, 0], [30.0, 12, 5]])


def drawn_from(covariance, sensors=50, frames=1500, seed=0):
    rng = np.random.default_rng(seed)
    at = rng.uniform(*BOX, (sensors, 3))
    values = rng.multivariate_normal(np.zeros(sensors), KrigingSystem(covariance, at).matrix, frames)
    return at, values + rng.normal(20, 5, (frames, 1))


@pytest.mark.parametrize("axis", [None, 0, 1, 2])
def test_pooled_variogram_agrees_with_gstools(axis):
    at, values = drawn_from(Covariance.simple("spherical", 0.1, 1, 10), frames=6)
    values[2, :7] = np.nan
    pairs = sensor_pairs(at, values)
    found = empirical_variogram(pairs, bins=6, axis=axis, tolerance=30)
    longest = empirical_variogram(pairs, bins=10**6, axis=axis, tolerance=30).lags.max()
    direction = {} if axis is None else {"direction": np.eye(3)[axis], "angles_tol": np.radians(30)}
    edges = np.linspace(0, longest * (1 + 1e-5), 7)
    _, expected, counts = gstools.vario_estimate(at.T, values, edges, return_counts=True, **direction)
    np.testing.assert_allclose(found.semivariance, expected[counts > 0], rtol=1e-9)


@pytest.mark.parametrize("shape", MODELS)
def test_a_fit_recovers_the_model_and_leave_one_out_chooses_it(shape):
    at, values = drawn_from(Covariance.simple(shape, 0.05, 2, 12))
    variogram = empirical_variogram(sensor_pairs(at, values), bins=24)
    models = {name: fit_variogram(variogram, name).with_nugget_at_least(0.01) for name in MODELS}
    assert models[shape].sill == pytest.approx(2, rel=0.1)
    assert models[shape].terms[0].ranges[0] == pytest.approx(12, rel=0.15)
    assert best_model(leave_one_out_errors(models, at, values)) == shape


def test_a_range_for_each_axis_is_recovered():
    at, values = drawn_from(Covariance.simple("exponential", 0.05, 2, (25, 8, 2)), sensors=70)
    assert fit_axis_ranges(sensor_pairs(at, values), "exponential").terms[0].ranges == pytest.approx(
        (25, 8, 2), rel=0.25
    )


def test_paired_tests_pair_columns_and_correct_for_their_number():
    rng = np.random.default_rng(0)
    errors = {name: rng.normal(0, size, (30, 12)) for name, size in (("a", 1), ("b", 1.1), ("c", 3))}
    test = paired_tests(errors)[0]
    expected = wilcoxon(np.abs(errors["a"]).mean(axis=0), np.abs(errors["b"]).mean(axis=0))
    assert (test.first, test.second, test.pairs) == ("a", "b", 12)
    assert (test.p_value, test.p_bonferroni) == pytest.approx((expected.pvalue, min(1, 3 * expected.pvalue)))


def test_the_fit_reaches_what_a_general_optimiser_does():
    at, values = drawn_from(Covariance.simple("matern", 0.1, 2, (40, 10, 3)), sensors=25, frames=512)
    anomalies = values - values.mean(axis=1, keepdims=True)
    moment = anomalies.T @ anomalies / len(values)
    model = CovarianceObjective(at, moment, AutoSettings())
    gradient = model(model.prior + 0.3).gradient
    expected = approx_fprime(model.prior + 0.3, lambda logs: model(logs).cost, 1e-6)
    np.testing.assert_allclose(gradient, expected, rtol=0.01, atol=0.01)
    best = model(minimize(lambda logs: model(logs).cost, model.prior).x).covariance
    found, points = fit_covariance(at, moment, AutoSettings()), drawn_from(best, frames=1, seed=1)[0]
    weights = [KrigingSystem(covariance, at).weights(points).matrix for covariance in (found, best)]
    np.testing.assert_allclose(*weights, atol=0.01)
    along_x, along_y, along_z = found.semivariance(3 * np.eye(3))
    assert along_x < along_y < along_z


def test_a_scale_holds_a_further_error_nine_times_in_ten_however_few_it_has_seen():
    errors = np.random.default_rng(0).standard_t(3, (41, 4000))
    errors[19:40, ::2] = np.nan
    held = np.abs(errors[-1]) <= Z90 * np.apply_along_axis(conformal_scale, 0, errors[:-1])
    assert (held[::2].mean(), held[1::2].mean()) == pytest.approx((0.9, 0.9), abs=0.02)


def test_moments_are_unbiased_by_gaps():
    covariance = Covariance.simple("exponential", 0.2, 1, 15)
    at, values = drawn_from(covariance, sensors=8, frames=4000)
    matrix = KrigingSystem(covariance, at).matrix
    gappy = np.where(np.random.default_rng(1).random(values.shape) < 0.3, np.nan, values)
    gappy[:, 0] = values[:, 0]
    centring = np.eye(8) - 1 / 8
    filled, unknown = expected_frames(gappy, contrast_precision(matrix), 0 * matrix)
    found = centring @ (anomaly_moments(filled)[1] + unknown) @ centring
    np.testing.assert_allclose(found, anomaly_moments(values)[1], atol=0.05)


def test_the_offset_of_a_place_that_was_seldom_seen_is_found_in_one_step():
    covariance = Covariance.simple("exponential", 0.02, 0.1, 15)
    at, values = drawn_from(covariance, sensors=8, frames=1000)
    values[:, 7] -= 3
    values[50:, 7] = np.nan
    precision = contrast_precision(KrigingSystem(covariance, at).matrix)
    filled = expected_frames(values, precision, 0 * precision)[0]
    assert np.mean(filled[50:, 7] - filled[50:, :7].mean(axis=1)) == pytest.approx(-3, abs=0.1)


def test_simulated_errors_have_the_textbook_correlation_whatever_points_are_asked_for():
    covariance = Covariance.simple("matern", 0.01, 1, 20)
    at = drawn_from(covariance, sensors=10, frames=1)[0]
    system, points = KrigingSystem(covariance, at), np.random.default_rng(5).uniform(*BOX, (12, 3))
    weights, shared = system.weights(points).matrix, covariance.between(at, points)
    exact = (
        covariance.between(points, points)
        - weights.T @ shared
        - shared.T @ weights
        + weights.T @ system.matrix @ weights
    )
    draws = ErrorFields(system, BOX, 4000).standardised(points, weights)
    np.testing.assert_allclose(
        np.corrcoef(draws.T), exact / np.sqrt(np.outer(np.diag(exact), np.diag(exact))), atol=0.06
    )
    np.testing.assert_allclose(
        ErrorFields(system, BOX, 4000).standardised(points[:3], weights[:, :3]), draws[:, :3], atol=0.01
    )


def test_gap_cells_know_the_readings_around_them():
    missing = np.array([[1, 0], [0, 1], [0, 1], [1, 0]], bool)
    assert np.transpose(gap_cells(missing)).tolist() == [[0, 0, -1, 1], [3, 0, 2, 4], [1, 1, 0, 3], [2, 1, 0, 3]]


def test_a_bridge_over_an_autoregression_is_its_conditional_distribution():
    noise, series = np.random.default_rng(0).normal(size=(20_000, 2)), np.zeros((20_000, 2))
    for row in range(1, len(series)):
        series[row] = 0.9 * series[row - 1] + noise[row]
    np.testing.assert_allclose(persistence(series)[[1, 2, 4, 8]], 0.9 ** np.array([1, 2, 4, 8]), atol=0.03)
    residuals = series.copy()
    residuals[100:104, 0] = np.nan
    correlation = persistence(residuals)
    ends, across = correlation[[2, 3]], np.array([[1, correlation[5]], [correlation[5], 1]])
    weights, values, scale = np.linalg.solve(across, ends), np.zeros_like(series), np.ones_like(series)
    bridge_gaps(values, scale, np.isnan(residuals), residuals)
    expected = [weights @ series[[99, 104], 0], np.sqrt(1 - weights @ ends)]
    np.testing.assert_allclose([values[101, 0], scale[101, 0]], expected)
    assert np.count_nonzero(values) == 4


@pytest.mark.parametrize("share", [0.4, 1.0])
def test_a_separable_solve_equals_the_gaussian_process_written_out(share):
    rng = np.random.default_rng(0)
    rows, columns = (np.exp(-np.abs(np.subtract.outer(*[np.arange(size)] * 2)) / 4) for size in (30, 5))
    table, known = rng.normal(size=(30, 5)), rng.random((30, 5)) < share
    # With nothing missing, the noise is shared among the columns as the signal is.
    noise, cells = np.kron(np.eye(30), columns if share == 1 else np.eye(5)), known.ravel()
    signal = np.kron(rows, columns)
    expected = signal[:, cells] @ np.linalg.solve((signal + noise)[np.ix_(cells, cells)], table[known])
    found = rows @ solve_separable(rows, columns, table, known)
    np.testing.assert_allclose(found.ravel(), expected, atol=0.02)


def test_hiding_a_group_equals_kriging_without_it():
    covariance = Covariance.simple("exponential", 0.2, 1, 15)
    at, values = drawn_from(covariance, sensors=9, frames=3)
    group = np.arange(9) // 3
    weights, std = leave_groups_out(KrigingSystem(covariance, at).precision, group[:, None] == group)
    others = KrigingSystem(covariance, at[3:]).weights(at[:3])
    np.testing.assert_allclose((values @ weights)[:, :3], values[:, :3] - values[:, 3:] @ others.matrix, atol=1e-6)
    np.testing.assert_allclose(std[:3] ** 2, others.variance, atol=1e-6)


def test_a_screen_takes_out_lone_readings_and_leaves_a_gaussian_field_alone():
    covariance = Covariance.simple("exponential", 0.05, 1, 25)
    at, values = drawn_from(covariance, sensors=20)
    disturbed = values.copy()
    disturbed[:50, 3] += 15
    disturbed[:25, 11] -= 40
    found, _ = find_disturbances(disturbed, np.zeros(20), KrigingSystem(covariance, at).precision, disturbed, 4.0)
    left = found.removed(disturbed) - values
    assert np.abs(left[25:50]).max() < 2.5
    assert np.abs(left[:25]).max() < 10
    assert np.count_nonzero(left[50:].any(axis=1)) < 0.05 * len(left)
