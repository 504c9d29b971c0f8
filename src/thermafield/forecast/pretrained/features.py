"""What the network is told of each day: how it ran up to this time of day, and for the earlier days, what came next.

All is measured against the usual day and its scatter, so that one network serves any house. It runs in NumPy or JAX.
"""

from typing import Any, NamedTuple

import numpy as np

from thermafield.core.arrays import Floats, Ints
from thermafield.forecast.pretrained.days import PER_DAY, Days

_EDGES_BEFORE = np.array([1, 2, 3, 4, 5, 7, 9, 12, 18, 24, 36, 48, 72, 96, 120, 144, 168, 192, 216, 240, 264, 288])
_EDGES_AFTER = np.array([0, 2, 4, 8, 15, 21, 30, 42, 60, 84, 108, 132, 156, 180, 204, 228, 252, 288])
"""A day is summed up by its means between these rows, counted from the origin's time of day."""
_RAGGED_EDGES = np.array([0, 6, 18, 48, 144, 286])
_SWING_LAGS, _SWING_ROWS = (2, 3, 4, 6, 9), 72
_KEPT_EACH_DAY = 0.88


def usual_growth(rows: Floats | Ints) -> Floats:
    """The size of a change over so many rows, up to 1. It grows with the root of the time, for about six hours."""
    growth: Floats = np.sqrt(np.minimum(1, rows / (PER_DAY / 4)))
    return growth


def _means_between(edges: Ints) -> Floats:
    rows = np.arange(edges[-1])[:, None]
    means: Floats = (((edges[:-1] <= rows) & (rows < edges[1:])) / np.diff(edges)).astype(np.float32)
    return means


_BEFORE, _RAGGED = _means_between(_EDGES_BEFORE)[::-1].copy(), _means_between(_RAGGED_EDGES)[::-1].copy()
_AFTER = _means_between(_EDGES_AFTER)
LEADS_AFTER = (_EDGES_AFTER[:-1] + _EDGES_AFTER[1:] + 1) / 2
_DISTANCES = np.concatenate([(_EDGES_BEFORE[:-1] + _EDGES_BEFORE[1:]) / 2, LEADS_AFTER])
_USUAL_GROWTH = usual_growth(_DISTANCES).astype(np.float32)
_IS_AFTER = np.arange(len(_DISTANCES)) >= _BEFORE.shape[1]
_QUARTER_HOUR_AGO = 2


class Features(NamedTuple):
    of_days: Floats
    """(origin, day, feature)."""
    of_house: Floats
    """(origin, 1, feature)."""
    weights: Floats
    """(origin, day, 1) each day's part in the usual day."""
    sequels: Floats
    """(origin, day, time) the change in °C that followed each day."""
    scatter: Floats
    """(origin, lead) °C by which those changes differ from day to day, at `LEADS_AFTER`."""
    departure: Floats
    """(origin, 1) °C by which the present reading lies above the usual."""
    recent_fall: Floats
    """(origin, 1) °C by which it has fallen more than usual in the last quarter of an hour."""


def features_of(days: Days) -> Features:
    values, xp = days.values, days.values.__array_namespace__()
    age = np.arange(values.shape[1], dtype=np.float32)[:, None]
    is_today, is_example = (age == 0).astype(np.float32), days.is_example[..., None]
    weights = is_example * _KEPT_EACH_DAY**age
    weights = weights / (weights.sum(axis=1, keepdims=True) + 1e-9)

    def split(measures: Floats) -> tuple[Floats, Floats]:
        usual = (weights * measures).sum(axis=1, keepdims=True)
        return usual, measures - usual

    ends = values[..., -1:]
    sequels = (xp.roll(values, 1, axis=1) - ends) * (1 - is_today)
    usual_course, course = split(xp.concatenate([(values - ends) @ _BEFORE, sequels @ _AFTER], axis=-1))
    course = course * (1 - is_today * _IS_AFTER)
    usual_levels, levels = split(xp.stack([ends[..., 0], values.max(axis=-1), values.min(axis=-1)], axis=-1))

    variety = ((0.85 * weights + 0.15 * is_today) * split(values @ _AFTER)[1] ** 2).sum(axis=1, keepdims=True)
    usual_range = usual_levels[..., 1:2] - usual_levels[..., 2:]
    scale = xp.sqrt(variety.mean(axis=-1, keepdims=True) + (0.03 * usual_range) ** 2 + 1e-3)
    scatter = xp.sqrt((weights * course**2).sum(axis=1, keepdims=True) + (0.2 * scale * _USUAL_GROWTH) ** 2)
    usual_roughness, roughness = split(xp.log(_roughness(xp, values) / scale + 0.01))

    of_days = [xp.arcsinh(course / scatter), xp.arcsinh(levels / scale), roughness, is_example]
    # The constants bring each feature to about 0 ± 1.
    of_house = [
        0.7 * xp.arcsinh(usual_course / scale / _USUAL_GROWTH),
        1.5 * xp.log(scatter / scale / _USUAL_GROWTH),
        xp.arcsinh((usual_levels[..., 1:] - usual_levels[..., :1]) / scale),
        usual_roughness + 2,
        usual_levels[..., :1] / 10 - 1.5,
        xp.log(scale),
        xp.log(days.step)[:, None, None] - 0.7,
        xp.log(1 + is_example.sum(axis=1, keepdims=True)) - 2.5,
    ]
    return Features(
        of_days=xp.concatenate(of_days, axis=-1),
        of_house=xp.concatenate(of_house, axis=-1),
        weights=weights,
        sequels=sequels,
        scatter=scatter[:, 0, _BEFORE.shape[1] :],
        departure=levels[:, 0, :1],
        recent_fall=course[:, 0, _QUARTER_HOUR_AGO, None],
    )


def _roughness(xp: Any, values: Floats) -> Floats:
    """Mean sizes of second differences: in stretches of the day, and of late at several lags, which shows cycling."""

    def bends(series: Floats, lag: int) -> Floats:
        sizes: Floats = xp.abs(series[..., 2 * lag :] - 2 * series[..., lag:-lag] + series[..., : -2 * lag])
        return sizes

    by_lag = [bends(values[..., -_SWING_ROWS:], lag).mean(axis=-1, keepdims=True) for lag in _SWING_LAGS]
    roughness: Floats = xp.concatenate([bends(values, 1) @ _RAGGED, *by_lag], axis=-1)
    return roughness
