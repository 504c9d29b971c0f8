"""Where `auto`'s settings come from, and what each of its layers earns on records that did not choose them.

Usage: python benchmarks/field_settings.py derive SITE...     (about 90 minutes of processor time)
       python benchmarks/field_settings.py ablate SITE...

`derive` is a search that starts with all but three of the settings at one. It runs on all the records, which gives the
defaults of `AutoSettings`, and again with each record left out. The results go to field_settings.json.
`ablate` scores each record with the settings that were derived without it.
"""

import json
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import fields, replace
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from field_holdouts import (
    MAP_TASKS,
    REMOVED_TASKS,
    ROVING_TASKS,
    SURVEY_TASKS,
    Holdout,
    Method,
    Score,
    by_auto,
    errors_and_spreads,
    holdouts,
    record,
    score,
)
from threadpoolctl import threadpool_limits

from thermafield.core.arrays import Floats
from thermafield.core.errors import no_warnings
from thermafield.field.auto.settings import DEFAULTS, AutoSettings

Tasks = tuple[str, ...]
Values = dict[str, float]

LAYERS: dict[str, tuple[Tasks, Values]] = {
    "layer term": (MAP_TASKS, {"layer_sill": 1e-6}),
    "pole term": (MAP_TASKS, {"pole_sill": 1e-6}),
    "fitting the covariance": (MAP_TASKS, {"cross_validation_weight": 0}),
    "doubt about the covariance": (MAP_TASKS, {"optimism": 0}),
    "disturbances": (("heater",), {"disturbance_threshold": np.inf}),
    "response to conditions": (SURVEY_TASKS, {"response_frames": 0}),
    "its spatial prior": (ROVING_TASKS, {"borrowing": False}),
    "like conditions": (SURVEY_TASKS, {"likeness_sill": 0}),
    "like hours": (SURVEY_TASKS, {"hour_decay": 0}),
    "recent changes": (SURVEY_TASKS, {"change_slope": 0, "change_likeness": 0}),
    "seasons": (tuple(task for task in SURVEY_TASKS if "brief" not in task), {"lasting_share": 1}),
    "kriging by history": ((*REMOVED_TASKS, "chosen"), {"history_weight": 0}),
    "scaling down what did not hold": (("mixed up",), {"reliable_slope": 1e-9}),
    "offsets by the hour": (("removed", "gaps"), {"hourly_prior": np.inf}),
    "spread by unevenness": (("gaps",), {"gap_power": 0}),
    "spread by the rise": (SURVEY_TASKS, {"rise_power": 0}),
    "spread by the hour": (SURVEY_TASKS, {"hour_power": 0}),
    "ageing": (SURVEY_TASKS, {"ageing": 0}),
    "doubt about unseen hours": (ROVING_TASKS, {"hour_doubt": 0}),
    "bridging": (("gaps",), {"bridging": False}),
}
"""The tasks that each layer serves, and the settings that take it out."""

_DERIVED = Path(__file__).with_suffix(".json")
_GUARDS = ("disturbance_threshold", "hour_power")
"""Set on simulated houses, for what the records lack: a heater at a sensor, and nights as uneven as the days."""
_NAMES = [field.name for field in fields(AutoSettings) if field.type is float and field.name not in _GUARDS]
_START = dict.fromkeys(_NAMES, 1.0) | {"cross_validation_weight": 10.0, "season_days": 30.0, "lasting_share": 0.5}
_GIVEN_SENSORS = (*REMOVED_TASKS, *ROVING_TASKS)
"""`place` chooses with the defaults, which every record had a part in."""
_OF_SPREAD = {"optimism": MAP_TASKS, "gap_power": ("gaps",)}
_OF_SPREAD |= dict.fromkeys(("hour_doubt", "rise_power", "ageing"), _GIVEN_SENSORS)
"""The settings that change no estimate, and the tasks that they are judged on."""
_OF_MAP = _NAMES[: _NAMES.index("optimism")]
_OF_HISTORY = [name for name in _NAMES if name not in (*_OF_MAP, *_OF_SPREAD)]
_STEPS, _DIFFERENCE, _LONGEST_STEP = 5, 0.3, 1.5
_PULL = 0.03
"""Towards the start: a setting ten times as large must gain 0.25 % of RMSE."""
_FACTORS, _WORTH_A_STEP, _LEAST_HELD = (2.0, 1.4), 0.001, 0.85


@cache
def _holdouts(site: Path, task: str) -> list[Holdout]:
    with no_warnings():
        return holdouts(record(site), task)


def _each_task(site: Path, tasks: Tasks, settings: AutoSettings) -> Iterator[tuple[str, list[Holdout], Method]]:
    """Those that the record can support."""
    for task in filter(partial(_holdouts, site), tasks):
        # A response does little for a place that never had a sensor, and would take most of the time.
        used = replace(settings, response_frames=0) if task in (*MAP_TASKS, "heater") else settings
        yield task, _holdouts(site, task), no_warnings()(partial(by_auto, settings=used))


@cache
def scores(site: Path, tasks: Tasks, settings: AutoSettings) -> pd.DataFrame:
    found = {task: score(cases, method) for task, cases, method in _each_task(site, tasks, settings)}
    return pd.DataFrame(found.values(), list(found), Score._fields, float)


def least_squares(sites: list[Path], tasks: Tasks, names: list[str], start: Values) -> Values:
    """Gauss-Newton on the settings' logarithms. Each record's tasks count alike, whatever the size of their errors."""

    def values(logs: Floats) -> Values:
        found = {name: start[name] * float(np.exp(log)) for name, log in zip(names, logs, strict=True)}
        return start | found | {"lasting_share": min((start | found)["lasting_share"], 1.0)}

    def errors(logs: Floats) -> list[Floats]:
        each = (found for site in sites for found in _each_task(site, tasks, AutoSettings(**values(logs))))
        return [errors_and_spreads(cases, method)[0] for _, cases, method in each]

    def residuals(logs: Floats, parts: list[Floats], sizes: Floats) -> Floats:
        return np.concatenate([*(part / size for part, size in zip(parts, sizes, strict=True)), _PULL * logs])

    logs = np.zeros(len(names))
    parts = errors(logs)
    for _ in range(_STEPS):
        sizes = np.array([np.linalg.norm(part) for part in parts]) * np.sqrt(len(parts))
        now = residuals(logs, parts, sizes)
        moved = np.array([residuals(near, errors(near), sizes) for near in logs + _DIFFERENCE * np.eye(len(names))])
        step = np.linalg.lstsq((moved - now).T / _DIFFERENCE, -now)[0].clip(-_LONGEST_STEP, _LONGEST_STEP)
        for trial in logs + np.outer((1, 0.5, 0.25), step):
            if np.linalg.norm(residuals(trial, found := errors(trial), sizes)) < np.linalg.norm(now):
                logs, parts = trial, found
                break
        else:
            break
    return {name: float(f"{value:.2g}") for name, value in values(logs).items()}


def spread_loss(sites: list[Path], tasks: Tasks, values: Values) -> float:
    """The mean logarithm of the interval score, plus three times any share by which intervals hold too little."""
    table = pd.concat([scores(site, tasks, AutoSettings(**values)) for site in sites])
    return float(np.mean(np.log(table["interval"]) + 3 * (_LEAST_HELD - table["held"]).clip(0)))


@threadpool_limits.wrap(1)
def search(sites: list[Path]) -> Values:
    best = least_squares(sites, MAP_TASKS, _OF_MAP, _START)
    best = least_squares(sites, (*_GIVEN_SENSORS, "gaps"), _OF_HISTORY, best)
    # The holdouts barely feel this one, but at their value a roving survey's map loses a simulated cold corner.
    del best["offset_doubt"]
    # Each setting of the spread in turn is stepped down, or else up, for as long as that gains.
    for factor, (name, tasks) in product(_FACTORS, _OF_SPREAD.items()):
        loss, before = partial(spread_loss, sites, tasks), best
        for step in (1 / factor, factor):
            while loss(trial := best | {name: float(f"{best[name] * step:.2g}")}) < loss(best) - _WORTH_A_STEP:
                best = trial
            if best != before:
                break
    return best


def derive(sites: list[Path]) -> pd.DataFrame:
    folds = {"all": sites} | {f"without {site.name}": [other for other in sites if other != site] for site in sites}
    with ProcessPoolExecutor() as pool:
        derived = dict(zip(folds, pool.map(search, folds.values()), strict=True))
    _DERIVED.write_text(json.dumps(derived, indent=1) + "\n", "utf-8")
    return pd.DataFrame(derived)


def ablate(sites: list[Path]) -> pd.DataFrame:
    derived = json.loads(_DERIVED.read_text("utf-8"))
    # A record that had no part in the derivation is left out of the defaults too.
    unseen = {site: AutoSettings(**derived.get(f"without {site.name}", derived["all"])) for site in sites}

    def left_out(tasks: Tasks, changes: Values) -> pd.DataFrame:
        return pd.concat({site.name: scores(site, tasks, replace(unseen[site], **changes)) for site in sites})

    def growth(changed: pd.DataFrame, usual: pd.DataFrame) -> dict[str, float]:
        more = 100 * np.expm1(np.log(changed / usual).groupby(level=0).mean().mean())
        return {
            "RMSE, % more": more["rmse"],
            "at most": 100 * (changed / usual)["rmse"].max() - 100,
            "interval score, % more": more["interval"],
            "least held before, %": 100 * usual["held"].min(),
            "and after": 100 * changed["held"].min(),
        }

    rows = {name: growth(left_out(tasks, changes), left_out(tasks, {})) for name, (tasks, changes) in LAYERS.items()}
    for name, tasks in (("map", MAP_TASKS), ("surveys", SURVEY_TASKS)):
        in_view = pd.concat({site.name: scores(site, tasks, DEFAULTS) for site in sites})
        rows[f"({name}: left out, against the defaults)"] = growth(left_out(tasks, {}), in_view)
    return pd.DataFrame(rows).T.round(1)


if __name__ == "__main__":
    part, *folders = sys.argv[1:]
    print({"ablate": ablate, "derive": derive}[part]([Path(folder) for folder in folders]).to_string())
