"""An ARIMA model in state-space form: forecasts, fusion with the readings, and bridges over gaps."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from statsmodels.tsa.statespace.kalman_smoother import SMOOTHER_STATE, SMOOTHER_STATE_COV
from statsmodels.tsa.statespace.sarimax import SARIMAX

from thermafield.core.arrays import Floats, Ints
from thermafield.timeseries.arima import ArimaModel


@dataclass(frozen=True)
class Fusion:
    """One value for each time of a series."""

    estimate: Floats
    """°C of the air: prediction and reading fused, or the bridge where there is no reading."""
    bridge_variance: Floats
    """Of a missing reading about the bridge, and 0 where there is a reading."""
    prediction: Floats
    """From the readings before that time."""
    surprise: Floats
    """The reading minus the prediction, in standard deviations; NaN where either is lacking."""


def fuse(model: ArimaModel, values: Floats, hour: Floats, noise: float) -> Fusion:
    """Weigh each reading, whose measurement noise has the standard deviation `noise`, against its prediction.

    The model was fitted to the readings, so its shocks already hold that noise. Adding it to the state space would
    count it twice. Instead the noise's share of each surprise is taken off the reading, which is the Kalman update of
    the same model written as air plus noise. A gap is bridged from both of its ends.
    """
    cycle, missing = model.cycle_at(hour), np.isnan(values)
    system = _state_space(model, values - cycle)
    run = system.smooth(smoother_output=SMOOTHER_STATE | SMOOTHER_STATE_COV) if missing.any() else system.filter()
    error, variance = run.forecasts_error[0], run.forecasts_error_cov[0, 0]
    estimate = values - min(noise**2, _most_noise(model)) / variance * error
    bridge_variance = np.zeros(len(values))
    if missing.any():
        design = system["design"][0]
        estimate[missing] = cycle[missing] + design @ run.smoothed_state[:, missing]
        bridge_variance[missing] = np.einsum("i,ijt,j->t", design, run.smoothed_state_cov[..., missing], design)
    started = np.arange(len(values)) > missing.argmin()
    prediction = np.where(started, cycle + run.forecasts[0], np.nan)
    return Fusion(estimate, bridge_variance, prediction, (values - prediction) / np.sqrt(variance))


def forecast(model: ArimaModel, values: Floats, hour: Floats, origins: Ints, lead_hours: Floats) -> Floats:
    """(origin, lead) °C for the steps after each origin, `lead_hours` later, from the readings up to it; else NaN."""
    system = _state_space(model, values - model.cycle_at(hour))
    readouts = [system["design"][0]]
    for _ in lead_hours[1:]:
        readouts.append(readouts[-1] @ system["transition"])
    paths = (np.array(readouts) @ system.filter().predicted_state[:, origins + 1]).T
    paths += model.cycle_at(hour[origins, None] + lead_hours)
    return np.where(np.logical_or.accumulate(np.isfinite(values))[origins, None], paths, np.nan)


def _state_space(model: ArimaModel, values: Floats) -> Any:
    p, q = model.order
    arima = SARIMAX(values, order=(p, 1, q))
    arima.update([*model.ar, *model.ma, model.variance])
    # By default the filter takes its gain as settled once that changes little, which is too soon for small variances.
    arima.ssm.tolerance = 0
    return arima.ssm


def _most_noise(model: ArimaModel) -> float:
    """White noise cannot exceed the lowest point of the spectrum. A stated accuracy, being largely bias, often does."""
    lag = np.exp(-1j * np.linspace(0, np.pi, 129)[1:])
    moving = np.polynomial.polynomial.polyval(lag, [1, *model.ma])
    regressive = np.polynomial.polynomial.polyval(lag, [1, *np.negative(model.ar)]) * (1 - lag)
    return model.variance * float(np.min(np.abs(moving / regressive) ** 2))
