"""Reconstructors side by side, at sensors that they never saw."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal, NamedTuple, cast, get_args

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from thermafield.core import progress
from thermafield.core.arrays import Floats, Ints, mean_of_known
from thermafield.core.errors import InputError, no_warnings
from thermafield.core.registry import by_label, require_among
from thermafield.core.schema import site_and_zone
from thermafield.core.threads import share_out
from thermafield.core.variables import TEMPERATURE
from thermafield.evaluate.metrics import coverage, scores
from thermafield.field.base import Reconstructor
from thermafield.field.hybrids import HYBRIDS
from thermafield.field.registry import reconstructor
from thermafield.field.sensors import placed_sensors, poles
from thermafield.field.variable import VariableReconstructor
from thermafield.field.vertical.reuse import SharedTrainings
from thermafield.geostat.conformal import Z90, sample_rows
from thermafield.quality.prepared import Readings, prepare
from thermafield.quality.variables import of_variable

Hidden = Literal["sensors", "poles"]

USUAL_METHODS = ("mean", "layer-mean", "idw", "kriging", "auto")
FEWEST_SENSORS = 3
USEFUL_GAIN = 0.05
"""The share of the plain mean's RMSE that a map must save to count as better."""

_SCORED_FRAMES = 500
_EVALUATED_READINGS = 1_000_000
_GLANCED_READINGS = 60_000
_EVALUATED_SENSORS, _GLANCED_SENSORS = 250, 150
"""Once so many sensors have been hidden, more folds would cost much and change the scores little."""
_SHOWN = ("count", "rmse", "mae", "bias")


@dataclass(frozen=True)
class CrossValidationScore:
    rmse: float
    mean_rmse: float
    """That of the plain mean of the other sensors."""
    coverage: float
    better_than_mean: bool
    by_sensor: "pd.Series[float]"
    """The RMSE at each sensor, and NaN at those that were not tried."""


class FieldEvaluation(pd.DataFrame):
    """The table of scores, which also has the `predictions` that they were made from."""

    _metadata = ["predictions"]  # noqa: RUF012 - how pandas is told of an attribute that is no column
    predictions: pd.DataFrame
    """A row for each held-out reading: hidden, method, time, sensor, observed, predicted, std, and the 90 % interval
    from low to high."""


class _Scored(NamedTuple):
    scores: dict[str, float]
    by_sensor: "pd.Series[float]"
    estimate: Floats
    std: Floats


def evaluate_field(
    readings: Readings,
    methods: Sequence[str | Reconstructor] | Mapping[str, str | Reconstructor] = USUAL_METHODS,
    hide: Sequence[Hidden] = ("sensors", "poles"),
    folds: int = 10,
    frames: int = _SCORED_FRAMES,
    variable: str | None = None,
) -> FieldEvaluation:
    """Cross-validate reconstructors at sensors that they never saw.

    Each fold's sensors are hidden for the whole record, and a copy of each method is fitted anew without them. A fold
    that one method cannot do, such as the one that hides a hybrid's only mast, is left out for all, which `count`
    shows. The folds end once they have hidden 250 sensors. Folds and hybrids whose networks would learn from the very
    same examples share one training.

    Args:
        readings: With at least three placed sensors. Over a million readings are thinned in time.
        methods: Names or reconstructors, in a list or by label. A trained vertical model within one is used as it is,
            so train that on another record.
        hide: "sensors" hides them singly, and "poles" with all others at the same x and y. Poles are hidden only where
            some have several sensors.
        folds: How many groups the sensors or poles are dealt into.
        frames: The most times that are scored, spread over the record: by default 500.
        variable: As for `reconstructor`, and by default that of the methods. Errors are in its unit.

    Returns:
        A DataFrame with a row for each holdout and method: hidden, method, count, rmse, mae, bias, coverage and
        vs_mean. `coverage` is the share of readings in the 90 % interval, and `vs_mean` is the RMSE as a share of the
        plain mean's. Its attribute `predictions` has a row for each held-out reading.

    Examples:
        >>> methods = {"steep": tf.reconstructor("idw", power=4), "kriging": "kriging"}
        >>> tested = tf.evaluate_field(readings, methods, folds=3)
        >>> list(tested.predictions)
        ['hidden', 'method', 'time', 'sensor', 'observed', 'predicted', 'std', 'low', 'high']
    """
    labelled: dict[str, Reconstructor] = by_label(methods, Reconstructor, reconstructor)
    stated = {method.variable.name for method in labelled.values()} - {TEMPERATURE.name}
    variables = stated | ({variable} if variable else set())
    if len(variables) > 1:
        raise InputError(f"One comparison is of one variable, and these are {' and '.join(sorted(variables))}.")
    for name, count, fewest in (("folds", folds, 2), ("frames", frames, 1)):
        if not isinstance(count, Integral) or count < fewest:
            raise InputError(f"`{name}` cannot be {count!r}.", f"Give a whole number, {fewest} or more.")
    hide = [cast(Hidden, hide)] if isinstance(hide, str) else hide
    for hidden in hide:
        require_among(get_args(Hidden), hidden, "holdout")
    readings, predictions = of_variable(prepare(readings), next(iter(variables), TEMPERATURE.name)), []
    holdout, table = _Holdout(readings, folds, frames, _EVALUATED_READINGS, _EVALUATED_SENSORS), []
    for hidden in hide:
        if hidden == "poles" and not holdout.has_poles:
            continue
        plain, *results = holdout.compare(list(labelled.values()), holdout.groups(hidden))
        for label, found in zip(labelled, results, strict=True):
            about = {"hidden": hidden, "method": label}
            table.append({**about, **found.scores, "vs_mean": _share(found.scores["rmse"], plain.scores["rmse"])})
            predictions.append(pd.DataFrame({**about, **holdout.predictions(found)}))
    evaluation = FieldEvaluation(table)
    evaluation.predictions = pd.concat(predictions or [pd.DataFrame()], ignore_index=True)
    evaluation.predictions.attrs.update(site_and_zone(readings.dataset).items())
    return evaluation


def beats_the_mean(table: pd.DataFrame, method: str) -> bool:
    """Whether a method in a table from `evaluate_field` is usefully better than the plain mean at a new place.

    That is with whole poles hidden, where the table has them.
    """
    shares = table[table["method"] == method].set_index("hidden")["vs_mean"]
    return bool(shares.get("poles", shares.iloc[0]) < 1 - USEFUL_GAIN)


def map_trust(readings: Readings, method: str = "auto", folds: int = 6) -> CrossValidationScore | None:
    """One method against the plain mean at places with no sensor. None where there are too few sensors to tell.

    Whole poles are hidden wherever sensors share them, since a map's task is the place that has no pole.
    """
    readings = prepare(readings)
    try:
        holdout = _Holdout(readings, folds, _SCORED_FRAMES, _GLANCED_READINGS, _GLANCED_SENSORS)
        results = holdout.compare([reconstructor(method)], holdout.groups("poles" if holdout.has_poles else "sensors"))
    except InputError:
        return None
    (plain, *_), (found, by_sensor, *_) = results
    better = _share(found["rmse"], plain["rmse"]) < 1 - USEFUL_GAIN
    return CrossValidationScore(found["rmse"], plain["rmse"], found["coverage"], better, by_sensor)


def _share(rmse: float, plain: float) -> float:
    return rmse / plain if plain > 1e-4 else 1.0


class _Holdout:
    def __init__(self, readings: Readings, folds: int, frames: int, most_readings: int, enough_sensors: int) -> None:
        readings = prepare(readings)
        self._readings = readings.isel(
            time=slice(None, None, _stride(readings.dataset["temperature"].size / most_readings))
        )
        self._folds, self._enough_sensors = folds, enough_sensors
        self._sensors, self._trainings = placed_sensors(self._readings), SharedTrainings()
        self._rows = sample_rows(self._sensors.values, frames)
        if len(self._sensors.at) < FEWEST_SENSORS or not len(self._rows):
            raise InputError(f"Comparing maps needs at least {FEWEST_SENSORS} placed sensors that report together.")

    @property
    def has_poles(self) -> bool:
        """Whether some sensors share a pole, and there are enough poles to hide one."""
        return bool(FEWEST_SENSORS <= self.groups("poles").max() + 1 < len(self._sensors.at))

    def groups(self, hidden: Hidden) -> Ints:
        """For each sensor, the number of the group that it is hidden with."""
        return np.arange(len(self._sensors.at)) if hidden == "sensors" else poles(self._sensors.at)

    def compare(self, methods: Sequence[Reconstructor], groups: Ints) -> list[_Scored]:
        """For the plain mean, and then for each method."""
        sensors, methods = self._sensors, [reconstructor("mean"), *methods]
        truth, refusals = sensors.values[self._rows], dict[int, InputError]()
        fold = np.random.default_rng(0).permutation(groups.max() + 1)[groups] % self._folds
        numbers, sizes = np.unique(fold, return_counts=True)
        numbers = numbers[np.cumsum(sizes) - sizes < self._enough_sensors].tolist()
        guesses = np.full((len(methods), 2, *truth.shape), np.nan)

        def try_fold(number: int) -> None:
            out = fold == number
            seen = self._readings.isel(sensor=sensors.columns[~out])
            try:
                with self._trainings.in_use():
                    guesses[..., out] = [
                        _estimate_unseen(method, seen.dataset, sensors.at[out], self._rows) for method in methods
                    ]
            except InputError as refusal:
                refusals[number] = refusal
            advance(1)

        with progress.task("Hiding sensors", len(numbers)) as advance:
            # A network trains on one core and without the interpreter's lock. Other methods would wait for that lock.
            if any(method.name in HYBRIDS for method in methods):
                share_out(try_fold, numbers)
            else:
                for number in numbers:
                    try_fold(number)
        if len(refusals) == len(numbers):
            raise refusals[numbers[0]]
        return [self._score(estimate, std, truth) for estimate, std in guesses]

    def predictions(self, scored: _Scored) -> dict[str, NDArray[Any]]:
        truth = self._sensors.values[self._rows]
        rows, sensors = cells = np.nonzero(np.isfinite(truth) & np.isfinite(scored.estimate))
        estimate, std = scored.estimate[cells], scored.std[cells]
        return {
            "time": self._readings.times[self._rows][rows],
            "sensor": np.array(self._readings.names, object)[self._sensors.columns][sensors],
            "observed": truth[cells],
            "predicted": estimate,
            "std": std,
            "low": estimate - Z90 * std,
            "high": estimate + Z90 * std,
        }

    def _score(self, estimate: Floats, std: Floats, truth: Floats) -> _Scored:
        found = {name: score for name, score in scores(estimate, truth).items() if name in _SHOWN}
        found["coverage"] = coverage(estimate - Z90 * std, estimate + Z90 * std, truth)
        names = np.array(self._readings.names)[self._sensors.columns]
        by_sensor = pd.Series(np.sqrt(mean_of_known(np.square(estimate - truth), axis=0)), names, name="rmse")
        return _Scored(found, by_sensor, estimate, std)


def _stride(excess: float) -> int:
    """A record too long to refit many times is thinned, by a prime so that the frames kept fall at all hours."""
    return next((step for step in (1, 5, 7, 13, 29, 59, 127, 251) if step >= excess), 509)


def _estimate_unseen(method: Reconstructor, seen: xr.Dataset, points: Floats, rows: Ints) -> tuple[Floats, Floats]:
    method, variable = deepcopy(method), seen.attrs.get("variable", TEMPERATURE.name)
    if method.variable.name != variable:
        method = VariableReconstructor(method, variable)
    with no_warnings(), progress.shown_by(None):
        surface = method.fit(seen).surface(seen, points)
        return surface.estimate(rows), surface.std(rows)
