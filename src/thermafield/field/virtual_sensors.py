"""Sensors that were taken away, estimated from those that were kept by what a survey showed."""

from dataclasses import dataclass

import numpy as np

from thermafield.core.arrays import Bools, Floats, Ints
from thermafield.field.conditions import DAYS_A_YEAR, Circumstances, describe_conditions
from thermafield.field.pattern import Pattern
from thermafield.geostat.analogues import Analogues, Features
from thermafield.geostat.calibration import scale_to_hold, scales_to_hold
from thermafield.geostat.matrices import inverse_root

FEWEST_SURVEY_FRAMES = 36

_KRIGING_SHARE = 0.75
"""Of kriging's answer from the kept sensors, which the analogues start from and fall back on when none is near."""
_SMOOTHING = 0.05
"""Of what sets a place apart from its neighbours, which is taken not to last."""
_SEASON_DAYS = 60.0
_SEASON_DOUBT = 0.6
"""The share of what was learnt that gives way to the simple answer in a season that the survey did not see."""
_AGEING = 0.15
"""Errors grow as this power of the time since the survey, since crops grow and screens move."""
_MOST_AGEING = 1.5
_FEWEST_OWN_ERRORS = 10
_SEEN_SHARES = (0.005, 0.995)
"""The quantiles of the survey's conditions between which it speaks for them."""


@dataclass(frozen=True)
class Survey:
    """Frames in which the sensors now gone were still there."""

    rows: Ints
    """Among all the rows of `filled`, which give each frame its recent past."""
    filled: Floats
    measured: Bools
    circumstances: Circumstances


@dataclass(frozen=True)
class Estimates:
    values: Floats
    scale: Floats
    """The factor on the pattern's standard deviation for each value."""
    novelty: Floats
    """For each row, how far conditions lie outside the survey's. Past 1, it no longer speaks for them."""


class VirtualSensors:
    def __init__(self, pattern: Pattern, survey: Survey, gone: Bools, weather: tuple[str, ...]) -> None:
        self._pattern, self._gone, self._weather = pattern, gone, weather
        precision = pattern.precision_by_distance
        self._kriging = -np.linalg.solve(precision[np.ix_(gone, gone)], precision[np.ix_(gone, ~gone)]).T
        self._apart = (precision / np.diag(precision))[:, gone]
        features = self._features(survey.filled, survey.circumstances, survey.rows)
        frames, measured = survey.filled[survey.rows], survey.measured[survey.rows][:, gone]
        self._limits = {
            name: np.nanquantile(features[name], _SEEN_SHARES, axis=0)
            for name in ("level", "weather")
            if name in features
        }
        self._days = np.unique(survey.circumstances.day[survey.rows])

        early, later = slice(2 * len(frames) // 3), slice(2 * len(frames) // 3, None)
        rivals = self._rivals(self._learn(_rows(features, early), frames[early]), _rows(features, later), frames[later])
        truth = np.where(measured[later], frames[later][:, gone], np.nan)
        self._blend = _best_blend(rivals, truth)
        self._scale = self._calibrated(frames[later], np.tensordot(self._blend, rivals, 1), truth)
        self._analogues = self._learn(features, frames)

    @property
    def learnt_share(self) -> float:
        """How much of the answer is learnt. The rest is the simple answer, which did better on later frames."""
        return float(self._blend[0])

    def estimate(self, filled: Floats, circumstances: Circumstances, rows: Ints) -> Estimates:
        """For some rows of complete (time, sensor) readings, of which only the kept sensors' are used."""
        features, frames = self._features(filled, circumstances, rows), filled[rows]
        days, rivals = circumstances.day[rows], self._rivals(self._analogues, features, frames)
        calendar = np.sort((self._days % DAYS_A_YEAR + DAYS_A_YEAR * np.arange(-1, 2)[:, None]).ravel())
        other_season = _distance_to(calendar, days % DAYS_A_YEAR) / _SEASON_DAYS
        doubt = _SEASON_DOUBT * np.minimum(other_season, 1)[:, None] ** 2
        values = (1 - doubt) * np.tensordot(self._blend, rivals, 1) + doubt * self._start(frames)
        novelty = np.maximum(other_season, self._beyond_survey(features))
        # The frames that set the scale lay, on average, a sixth of the survey after those that were learnt from.
        ageing = np.clip((_distance_to(self._days, days) / (len(self._days) / 6)) ** _AGEING, 1, _MOST_AGEING)
        widening = self._unrest(frames, values) * ageing * np.hypot(1, novelty / 2)
        return Estimates(values, np.outer(widening, self._scale), novelty)

    def _features(self, filled: Floats, circumstances: Circumstances, rows: Ints) -> Features:
        return describe_conditions(filled, ~self._gone, circumstances, self._weather, rows)

    def _simple(self, frames: Floats) -> tuple[Floats, Floats]:
        kept = frames[:, ~self._gone]
        kriged = kept @ self._kriging
        return kriged, np.broadcast_to(kept.mean(axis=1, keepdims=True), kriged.shape)

    def _start(self, frames: Floats) -> Floats:
        kriged, mean = self._simple(frames)
        return _KRIGING_SHARE * kriged + (1 - _KRIGING_SHARE) * mean

    def _learn(self, features: Features, frames: Floats) -> Analogues:
        return Analogues(features, frames[:, self._gone] - self._start(frames))

    def _rivals(self, analogues: Analogues, features: Features, frames: Floats) -> Floats:
        """(3, row, sensor): the learnt answer, kriging from the kept sensors, and their plain mean."""
        learnt = self._start(frames) + analogues.predict(features)
        return np.array([learnt - _SMOOTHING * self._whole(frames, learnt) @ self._apart, *self._simple(frames)])

    def _whole(self, frames: Floats, values: Floats) -> Floats:
        whole = frames.copy()
        whole[:, self._gone] = values
        return whole

    def _unrest(self, frames: Floats, values: Floats) -> Floats:
        return self._pattern.unrest(self._whole(frames, values))

    def _calibrated(self, frames: Floats, values: Floats, truth: Floats) -> Floats:
        """For each sensor, the factor on the pattern's standard deviation that the later frames ask for."""
        deviation = np.linalg.norm(inverse_root(self._pattern.precision[np.ix_(self._gone, self._gone)]), axis=0)
        errors = (values - truth) / np.outer(self._unrest(frames, values), deviation)
        overall = scale_to_hold(errors)
        own = np.where(np.isfinite(errors).sum(axis=0) >= _FEWEST_OWN_ERRORS, scales_to_hold(errors), overall)
        scale: Floats = np.sqrt((own**2 + overall**2) / 2)
        return scale

    def _beyond_survey(self, features: Features) -> Floats:
        """How far it is colder or warmer than the survey ever was, in quarters of the range that it saw."""
        distances = [np.zeros(len(features["level"]))]
        for name, (low, high) in self._limits.items():
            beyond = np.maximum(low - features[name], features[name] - high) / np.maximum((high - low) / 4, 1.0)
            # Of the weather, only the outside temperature is on a scale that says much here.
            if name == "level" or self._weather[0] == "outside_temperature":
                distances.append(np.nan_to_num(beyond[:, 0]))
        furthest: Floats = np.max(distances, axis=0)
        return furthest


def _distance_to(marks: Floats, values: Floats) -> Floats:
    """From each value to the nearest of the sorted marks."""
    following = np.searchsorted(marks, values)
    neighbours = marks[np.clip([following - 1, following], 0, len(marks) - 1)]
    distance: Floats = np.abs(neighbours - values).min(axis=0)
    return distance


def _rows(features: Features, rows: slice) -> Features:
    return {name: group[rows] for name, group in features.items()}


def _best_blend(rivals: Floats, truth: Floats) -> Floats:
    """Shares of the three rivals, in tenths, with the least squared error."""
    errors = (rivals - truth)[:, np.isfinite(truth)]
    shares = np.array([(10 - kriged - mean, kriged, mean) for kriged in range(11) for mean in range(11 - kriged)]) / 10
    best: Floats = shares[np.einsum("bi,ij,bj->b", shares, errors @ errors.T, shares).argmin()]
    return best
