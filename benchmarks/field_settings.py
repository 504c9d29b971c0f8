"""Where `auto`'s settings come from, and what each of its layers earns on records that did not choose them.

Usage: python benchmarks/field_settings.py derive SITE...     (about an hour of processor time)
       python benchmarks/field_settings.py ablate SITE...

`derive` is a coordinate search that starts with every setting at one. It runs on all the records, which gives the
defaults of `AutoSettings`, and again with each record left out. The results go to field_settings.json.
`ablate` scores each record with the settings that were derived without it.
"""

import json
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import fields, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from field_holdouts import MAP_TASKS, SURVEY_TASKS, Holdout, Score, by_auto, holdouts, record, score
from threadpoolctl import threadpool_limits

from thermafield.core.errors import no_warnings
from thermafield.field.auto.settings import DEFAULTS, AutoSettings

Tasks = tuple[str, ...]

ROVING_TASKS = ("roving", "brief roving")
LAYERS: dict[str, tuple[Tasks, dict[str, float]]] = {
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
    "seasons": (("removed", "chosen", "roving"), {"lasting_share": 1}),
    "kriging by history": (("removed", "chosen", "brief removed"), {"history_weight": 0}),
    "scaling down what did not hold": (("mixed up",), {"reliable_slope": 1e-9}),
    "offsets by the hour": (("removed", "gaps"), {"hourly_prior": np.inf}),
    "spread by unevenness": ((*SURVEY_TASKS, "gaps"), {"gap_power": 0, "unevenness_power": 0}),
    "spread by the rise": (SURVEY_TASKS, {"rise_power": 0}),
    "spread by the hour": (SURVEY_TASKS, {"hour_power": 0}),
    "ageing": (SURVEY_TASKS, {"ageing": 0}),
    "doubt about unseen hours": (ROVING_TASKS, {"hour_doubt": 0}),
    "bridging": (("gaps",), {"bridging": False}),
}
"""The tasks that each layer serves, and the settings that take it out."""

_DERIVED = Path(__file__).with_suffix(".json")
_GUARDS = ("disturbance_threshold", "reliable_slope")
"""They answer to events that these records lack, and so to the tests."""
_NAMES = [field.name for field in fields(AutoSettings) if field.type is float and field.name not in _GUARDS]
_START = dict.fromkeys(_NAMES, 1.0) | {"season_days": 30.0, "lasting_share": 0.5}
_JUDGED_ON = dict.fromkeys(_NAMES[: _NAMES.index("optimism") + 1], MAP_TASKS)
_GIVEN_SENSORS = tuple(task for task in SURVEY_TASKS if task != "chosen")
"""What any other setting is judged on. `place` chooses with the defaults, which every record had a part in."""
_JUDGED_ON |= {"gap_power": ("gaps",), "hourly_prior": (*_GIVEN_SENSORS, "gaps")}
_FACTORS = (3.0, 2.0, 1.4)
"""The step of each round."""
_WORTH_A_STEP = 0.0005
_LEAST_HELD = 0.85


@cache
def _holdouts(site: Path, task: str) -> list[Holdout]:
    return holdouts(record(site), task)


@cache
def scores(site: Path, tasks: Tasks, settings: AutoSettings) -> pd.DataFrame:
    """`Score`s for those of the tasks that the record can support."""
    found = {}
    with no_warnings(), threadpool_limits(1):
        for task in filter(partial(_holdouts, site), tasks):
            # A response does little for a place that never had a sensor, and would take most of the time.
            used = replace(settings, response_frames=0) if task in (*MAP_TASKS, "heater") else settings
            found[task] = score(_holdouts(site, task), partial(by_auto, settings=used))
    return pd.DataFrame(found.values(), list(found), Score._fields, float)


def loss(sites: list[Path], tasks: Tasks, values: dict[str, float]) -> float:
    """The mean logarithm of RMSE and interval score, plus any share by which intervals hold too little."""
    tables = [scores(site, tasks, AutoSettings(**values)) for site in sites]
    losses = [np.log(each.rmse * each.interval) / 2 + (_LEAST_HELD - each.held).clip(0) for each in tables]
    return float(pd.Series([each.mean() for each in losses]).mean())


def search(sites: list[Path]) -> dict[str, float]:
    """Each setting in turn is stepped up, or else down, for as long as that gains."""
    best = _START
    for factor in _FACTORS:
        for name in _NAMES:
            cost, before = partial(loss, sites, _JUDGED_ON.get(name, _GIVEN_SENSORS)), best
            for step in (factor, 1 / factor):
                most = 1.0 if name.endswith("_share") else np.inf
                while cost(trial := best | {name: min(float(f"{best[name] * step:.2g}"), most)}) < (
                    cost(best) - _WORTH_A_STEP
                ):
                    best = trial
                if best != before:
                    break
    return best


def derive(sites: list[Path]) -> pd.DataFrame:
    folds = {"all": sites} | {f"without {site.name}": [other for other in sites if other != site] for site in sites}
    with ProcessPoolExecutor() as pool:
        derived = dict(zip(folds, pool.map(search, folds.values()), strict=True))
    _DERIVED.write_text(json.dumps(derived, indent=1) + "\n")
    return pd.DataFrame(derived)


def ablate(sites: list[Path]) -> pd.DataFrame:
    derived = json.loads(_DERIVED.read_text())
    # A record that had no part in the derivation is left out of the defaults too.
    unseen = {site: AutoSettings(**derived.get(f"without {site.name}", derived["all"])) for site in sites}

    def left_out(tasks: Tasks, changes: dict[str, float]) -> pd.DataFrame:
        return pd.concat({site.name: scores(site, tasks, replace(unseen[site], **changes)) for site in sites})

    def growth(changed: pd.DataFrame, usual: pd.DataFrame) -> dict[str, float]:
        more = 100 * np.expm1(np.log(changed / usual).groupby(level=0).mean().mean())
        return {
            "RMSE, % more": more["rmse"],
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
