"""What a method is shown of a real record, and which of its readings it must then estimate."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

import thermafield as tf
from thermafield.core.arrays import Floats, Ints, thinned
from thermafield.field.auto.reconstructor import AutoReconstructor
from thermafield.field.auto.settings import DEFAULTS, AutoSettings
from thermafield.field.sensors import poles
from thermafield.geostat.conformal import Z90
from thermafield.quality.prepared import Prepared, prepare
from thermafield.quality.variables import with_values

MAP_TASKS = ("sensors", "poles", "few")
REMOVED_TASKS = ("removed", "brief removed", "random removed")
ROVING_TASKS = ("roving", "brief roving", "random roving")
SURVEY_TASKS = (*REMOVED_TASKS, "chosen", *ROVING_TASKS)
_FOLDS, _MAP_FRAMES, _SURVEY_FRAMES = 10, 48, 200
_SHORTEST_SURVEY, _BRIEF = 500, np.timedelta64(2, "D")
_HEATER = 10.0


@dataclass(frozen=True)
class Holdout:
    shown: Prepared
    rows: Ints
    truth: Floats
    """(row, place) readings that are not among those shown, and NaN for the rest."""
    points: Floats | None = None
    """Of the places, or None where they are the sensors of `shown`."""


Method = Callable[[Holdout], tuple[Floats, Floats]]


class Score(NamedTuple):
    rmse: float
    held: float
    interval: float
    """Winkler's score of the 90 % interval: its width, plus 20 times any distance by which it misses."""


def record(site: Path) -> Prepared:
    """The frames in which most loggers were up, and the sensors that report in most of those."""
    readings = prepare(tf.read(site))
    counts = readings.known.sum(axis=1)
    busy = np.flatnonzero(counts >= np.quantile(counts, 0.9) / 2)
    steady = readings.known[busy].mean(axis=0) >= 0.5
    return readings.isel(time=slice(busy[0], busy[-1] + 1), sensor=steady)


def holdouts(readings: Prepared, task: str) -> list[Holdout]:
    """None at all where the record cannot support the task."""
    if task == "heater":
        return [_with_a_heater(holdout, seed) for seed, holdout in enumerate(_new_places(readings, "sensors"))]
    if task in MAP_TASKS:
        return list(_new_places(readings, task))
    busy = np.flatnonzero(readings.known.sum(axis=1) >= len(readings.names) / 2)
    if len(busy) < _SHORTEST_SURVEY:
        return []
    if task.startswith("random"):
        return [_known_places(readings, busy, task.removeprefix("random "), seed) for seed in range(2)]
    if not task.startswith("brief"):
        return [_known_places(readings, busy, task)]
    # Two days, at three times of the record.
    parts = [readings.isel(time=slice(start, start + _BRIEF // readings.step)) for start in thinned(busy, 5)[1:-1]]
    parts = [part.isel(sensor=part.known.mean(axis=0) > 0.9) for part in parts if len(part.times) > _MAP_FRAMES]
    kind = task.removeprefix("brief ")
    return [_known_places(part, np.arange(len(part.times)), kind) for part in parts if len(part.names) > 5]


def _with_a_heater(holdout: Holdout, seed: int) -> Holdout:
    """A simulated event: in a tenth of the frames, one sensor that is shown reads 10 °C more than it did."""
    values, rng = holdout.shown.values.copy(), np.random.default_rng(seed)
    values[np.arange(len(values)) // 6 % 10 == 0, rng.integers(values.shape[1])] += _HEATER
    return replace(holdout, shown=with_values(holdout.shown, values))


def _new_places(readings: Prepared, task: str) -> Iterator[Holdout]:
    """Hides sensors in folds, poles in folds, or all but five to twelve sensors at random."""
    at, rng, count = readings.positions, np.random.default_rng(0), len(readings.names)
    if np.isnan(at).any() or (task == "poles" and poles(at).max() + 1 == count):
        return
    if task == "few":
        masks = [rng.permutation(count) >= min(kept, count // 2) for kept in (5, 8, 12) * 2]
    else:
        group = poles(at) if task == "poles" else np.arange(count)
        fold = rng.permutation(group.max() + 1)[group] % (_FOLDS if count < 100 else _FOLDS // 2)
        masks = [fold == number for number in np.unique(fold)]
    for hidden in masks:
        rows = thinned(np.flatnonzero(readings.known[:, ~hidden].sum(axis=1) >= 3), _MAP_FRAMES)
        yield Holdout(readings.isel(sensor=~hidden), rows, readings.values[rows][:, hidden], at[hidden])


def _known_places(readings: Prepared, busy: Ints, task: str, seed: int | None = None) -> Holdout:
    """Leaves a sixth of the sensors, two to twelve, for the second half: spread evenly, `chosen`, or drawn by a seed.

    In the first half all are there or, for `roving`, half of those few visit the other places in turn.
    For `gaps`, a twentieth of all readings are lost instead, four at a time. `mixed up` is a simulated event: in each
    third of the survey, the loggers that will go have changed places, and nobody wrote that down.
    """
    known, values, (first, second) = readings.known, readings.values.copy(), np.array_split(busy, 2)
    able = np.flatnonzero(np.minimum(known[first].mean(axis=0), known[second].mean(axis=0)) > 0.7)
    kept, shown = _spread_out(readings, able, int(np.clip(round(known.shape[1] / 6), 2, 12))), np.zeros_like(known)
    if seed is not None:
        kept = np.random.default_rng(seed).permutation(able)[: len(kept)]
    if task == "chosen":
        among = [readings.names[sensor] for sensor in able]
        chosen = tf.place(readings.isel(time=slice(second[0])), keep=len(kept), among=among).sensors
        kept = np.flatnonzero(np.isin(readings.names, chosen))
    shown[second[0] :, kept] = True
    if task == "mixed up":
        going = np.setdiff1d(np.arange(known.shape[1]), kept)
        for third, rows in enumerate(np.array_split(np.arange(second[0]), 3)):
            values[np.ix_(rows, going)] = values[np.ix_(rows, np.random.default_rng(third).permutation(going))]
    if task in ("removed", "chosen", "mixed up"):
        shown[: second[0]] = True
    elif task == "roving":
        fixed, moving = np.array_split(kept, 2)
        shown[:, fixed] = True
        places = np.setdiff1d(np.arange(known.shape[1]), fixed)
        stays = -(-len(places) // len(moving))
        for stay, rows in enumerate(np.array_split(first, stays)):
            shown[rows[0] : rows[-1] + 1, places[stay::stays]] = True
    else:
        shown = np.repeat(np.random.default_rng(0).random((len(known) // 4 + 1, known.shape[1])) > 0.05, 4, axis=0)
        shown = shown[: len(known)]
    rows = thinned(second[(known & shown)[second].sum(axis=1) >= min(len(kept), 3)], _SURVEY_FRAMES)
    return Holdout(with_values(readings, np.where(shown, values, np.nan)), rows, np.where(shown, np.nan, values)[rows])


def _spread_out(readings: Prepared, able: Ints, count: int) -> Ints:
    """The most central sensor, and then always the one furthest from those taken."""
    at = readings.positions[able]
    if np.isnan(at).any():
        return able[:count]
    at = (at - at.mean(axis=0)) / np.maximum(np.ptp(at, axis=0), 1e-9)
    taken = [np.linalg.norm(at, axis=1).argmin()]
    while len(taken) < count:
        taken.append(np.linalg.norm(at[:, None] - at[taken], axis=2).min(axis=1).argmax())
    return able[taken]


def by_auto(holdout: Holdout, settings: AutoSettings = DEFAULTS) -> tuple[Floats, Floats]:
    """(row, place) estimate and standard deviation."""
    fitted = AutoReconstructor(settings).fit(holdout.shown)
    if holdout.points is None:
        filled = fitted.fill(holdout.shown)
        return filled["temperature"].to_numpy()[holdout.rows], filled["std"].to_numpy()[holdout.rows]
    surface = fitted.surface(holdout.shown, holdout.points)
    return surface.estimate(holdout.rows), surface.std(holdout.rows)


def errors_and_spreads(cases: list[Holdout], method: Method) -> Floats:
    """(2, reading) the error of each estimate that has a real reading, and its standard deviation."""
    found = []
    for holdout in cases:
        (estimate, std), scored = method(holdout), np.isfinite(holdout.truth)
        found.append([(estimate - holdout.truth)[scored], std[scored]])
    return np.hstack(found)


def score(cases: list[Holdout], method: Method) -> Score:
    errors, std = errors_and_spreads(cases, method)
    miss, width = np.abs(errors), Z90 * std
    interval = np.mean(2 * width + 20 * np.maximum(miss - width, 0))
    return Score(float(np.sqrt(np.mean(miss**2))), float(np.mean(miss <= width)), float(interval))
