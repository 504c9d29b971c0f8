"""Reconstructors side by side, at sensors that they never saw."""

import warnings
from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
import xarray as xr

from thermafield.core import progress
from thermafield.core.arrays import Floats, Ints
from thermafield.core.errors import InputError, ThermafieldWarning
from thermafield.core.geometry import bounds
from thermafield.evaluate.metrics import coverage, scores
from thermafield.field.registry import reconstructor
from thermafield.field.sensors import placed_sensors
from thermafield.geostat.calibration import Z90, sample_rows
from thermafield.quality.checks import checked

Hidden = Literal["sensors", "poles"]

USUAL_METHODS = ("mean", "layer-mean", "idw", "kriging", "auto")
FEWEST_SENSORS = 3
USEFUL_GAIN = 0.05
"""The share of the plain mean's RMSE that a map must save to count as better."""

_SCORED_FRAMES = 500
_POLE_WIDTH = 0.002
"""Of the house's longer side: sensors this close in plan hang on one pole."""


def evaluate_field(
    readings: xr.Dataset,
    methods: Sequence[str] = USUAL_METHODS,
    hide: Sequence[Hidden] = ("sensors", "poles"),
    folds: int = 10,
) -> pd.DataFrame:
    """One row for each holdout and method: hidden, method, count, rmse, mae, bias, coverage and vs_mean.

    Each fold's sensors are hidden for the whole record, and the method is fitted anew without them. `coverage` is
    the share of readings in the 90 % interval, and `vs_mean` is the RMSE as a share of the plain mean's.
    Poles are hidden only where some have several sensors.
    """
    readings = checked(readings)
    sensors = placed_sensors(readings)
    rows = sample_rows(sensors.values, _SCORED_FRAMES)
    if len(sensors.at) < FEWEST_SENSORS or not len(rows):
        raise InputError(f"Comparing maps needs at least {FEWEST_SENSORS} placed sensors that report together.")
    if folds < 2:
        raise InputError("At least 2 folds are needed.")
    truth, table = sensors.values[rows], []
    for hidden in hide:
        groups = np.arange(len(sensors.at)) if hidden == "sensors" else _poles(readings, sensors.at)
        if hidden == "poles" and not FEWEST_SENSORS <= groups.max() + 1 < len(groups):
            continue
        fold = np.random.default_rng(0).permutation(groups.max() + 1)[groups] % folds
        results = {}
        for method in progress.track(list(dict.fromkeys(["mean", *methods])), f"Hiding {hidden}"):
            estimate, std = np.full((2, *truth.shape), np.nan)
            for number in np.unique(fold):
                out = fold == number
                seen = readings.isel(sensor=sensors.columns[~out])
                estimate[:, out], std[:, out] = _estimate_unseen(method, seen, sensors.at[out], rows)
            results[method] = scores(estimate, truth) | {
                "coverage": coverage(estimate - Z90 * std, estimate + Z90 * std, truth)
            }
        plain = results["mean"]["rmse"]
        for method in methods:
            found = {name: results[method][name] for name in ("count", "rmse", "mae", "bias", "coverage")}
            share = found["rmse"] / plain if plain > 1e-9 else 1.0
            table.append({"hidden": hidden, "method": method, **found, "vs_mean": share})
    return pd.DataFrame(table)


def beats_the_mean(table: pd.DataFrame, method: str) -> bool:
    """Whether a method in a table from `evaluate_field` is usefully better than the plain mean, in any holdout."""
    return bool((table.loc[table["method"] == method, "vs_mean"] < 1 - USEFUL_GAIN).any())


def _poles(readings: xr.Dataset, at: Floats) -> Ints:
    width = max(0.05, _POLE_WIDTH * float(np.ptp(bounds(readings), axis=0)[:2].max()))
    first_near = (np.linalg.norm(at[:, None, :2] - at[:, :2], axis=2) <= width).argmax(axis=1)
    return np.unique(first_near, return_inverse=True)[1]


def _estimate_unseen(method: str, seen: xr.Dataset, points: Floats, rows: Ints) -> tuple[Floats, Floats]:
    with warnings.catch_warnings(), progress.shown_by(None):
        warnings.simplefilter("ignore", ThermafieldWarning)
        surface = reconstructor(method).fit(seen).surface(seen, points)
        return surface.estimate(rows), surface.std(rows)
