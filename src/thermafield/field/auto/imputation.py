"""Missing, failed, removed and moved sensors, estimated from what the record shows. No positions are needed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from thermafield.core.arrays import Bools, Floats, Ints, blocks
from thermafield.field.auto.covariates import Anchors, Covariates
from thermafield.field.auto.response import Response
from thermafield.field.auto.sensor_covariance import SensorCovariance
from thermafield.geostat.bridging import bridge_gaps, gap_cells
from thermafield.geostat.conformal import Volatility, sample_rows
from thermafield.geostat.gaps import fill_gaps, leave_one_out
from thermafield.geostat.moments import telling_rows

_FEWEST_SURVEY_FRAMES = 36
_LONG_GAP_MEMORIES, _FEWEST_LONG_GAP_ROWS = 24, 12
"""Twelve hours, or about ten weeks of daily readings."""
_ANCHOR_PRESENCE = 0.55
"""An anchor is there in this share of the frames that lack many sensors, measured against the best."""
_WORTH_LEARNING = 0.02
"""The share of all values that long gaps must cover."""
_LEAST_RELIABILITY = 0.5
_MANY_PLACES, _TRIED_FRAMES = 200, 64
_RECENT_DAYS, _MOST_NOVEL_SHARE = 7, 0.1
"""This share of the recent frames may lie outside what the survey saw before a new one is asked for."""

SURVEY_AGAIN = (
    "Conditions have left what the survey saw, so the places without a sensor are less certain than they were. "
    "It is time to survey again."
)
PATTERN_DID_NOT_LAST = (
    "What the survey showed did not hold well on days that were held back from it, so the places without a sensor "
    "are mostly estimated in the simple way."
)


@dataclass(frozen=True)
class Imputation:
    values: Floats
    """(time, sensor); a frame is complete or all NaN."""
    missing: Bools
    scale: Floats
    """For each missing value, the factor on the standard deviation that the pattern gives it; 0 for readings."""
    notes: list[str]


@dataclass(eq=False)
class Imputer:
    """A reading is what is expected of its place, plus a residual, plus now and then a disturbance.

    What is expected is the usual offset or, for a place that is long without a sensor, its response to the conditions.
    A missing residual is kriged from those of its frame, and tied to those at the ends of its gap.
    """

    pattern: SensorCovariance
    values: Floats
    """The (time, sensor) readings that it learns from."""
    covariates: Covariates
    _latest: tuple[bytes, Response | None] = (b"", None)
    """The response that was last asked for, after its anchors."""

    def transform(self, values: Floats, covariates: Covariates) -> Imputation:
        missing, pattern = np.isnan(values), self.pattern
        if not missing.any():
            return Imputation(values, np.broadcast_to(False, values.shape), np.broadcast_to(0.0, values.shape), [])
        values, anchors = values.astype(np.float32, copy=False), _anchors(missing, covariates)
        filled, hit = self._calm(values, covariates, anchors)
        volatility = np.nan_to_num(self._volatility(filled.std(axis=1, keepdims=True))).astype(np.float32)
        imputation = Imputation(filled, missing, missing * volatility, [])
        residuals = self._residuals(filled - pattern.usual_by_hour.at(covariates.phase))
        if not anchors.all() and (response := self._response(anchors)):
            self._respond(response, Anchors(values[:, anchors], filled[:, anchors]), covariates, imputation, residuals)
        # A disturbance goes on through a gap, but that in a sensor's last reading may be the start of its failure.
        last_readings = len(values) - 1 - missing[::-1].argmin(axis=0)
        residuals[hit] += (values[hit] - filled[hit]) * (hit[:, None] < last_readings)
        filled[hit] = np.where(missing[hit], filled[hit], values[hit])
        residuals[missing] = np.nan
        if pattern.settings.bridging:
            bridge_gaps(filled, imputation.scale, missing, residuals)
        return imputation

    def _calm(self, values: Floats, covariates: Covariates, anchors: Bools) -> tuple[Floats, Ints]:
        """Complete frames without the disturbances, which tell nothing of other places, and the rows that had one."""
        filled, screened = self.pattern.fill(values, covariates.phase), anchors | (anchors.sum() < 2)
        disturbances = self.pattern.disturbances(filled if screened.all() else filled[:, screened], screened)
        hit = np.flatnonzero(disturbances.amounts.any(axis=1))
        calm = values[hit]
        calm[:, screened] -= disturbances.dense(hit, screened.sum())
        filled[hit] = self.pattern.fill(calm, covariates.phase[hit])
        return filled, hit

    def _respond(
        self, response: Response, anchors: Anchors, covariates: Covariates, imputation: Imputation, residuals: Floats
    ) -> None:
        """Estimates again, and about the response, the frames that lack any of its places and those next to them."""
        filled, missing, places = imputation.values, imputation.missing, ~response.anchors
        lacking = np.convolve(missing[:, places].any(axis=1), np.ones(3))[1:-1] > 0
        rows = np.flatnonzero(lacking & np.isfinite(filled[:, 0]))
        novelty = np.empty(len(rows))
        for block in blocks(len(rows), len(places)):
            some = rows[block]
            expected, unknown = filled[some].astype(float), missing[some] & places
            expected[:, places], scale, novelty[block] = response.estimate(anchors, covariates, some)
            departures = fill_gaps(self.pattern.precision, np.where(unknown, np.nan, filled[some] - expected))
            filled[some], residuals[some] = expected + departures, self._residuals(departures)
            cells = some[:, None], np.flatnonzero(places)
            imputation.scale[cells] = scale * unknown[:, places]
        # A logger that merely started late asks for no survey.
        recent = (covariates.day[rows] > covariates.day[-1] - _RECENT_DAYS) & missing[-1, places].any()
        if recent.any() and np.mean(novelty[recent] > 1) > _MOST_NOVEL_SHARE:
            imputation.notes.append(SURVEY_AGAIN)
        if response.reliability < _LEAST_RELIABILITY:
            imputation.notes.append(PATTERN_DID_NOT_LAST)

    @cached_property
    def _volatility(self) -> Volatility:
        """From readings left out one at a time."""
        rows, pattern = sample_rows(self.values, _TRIED_FRAMES), self.pattern
        values, phase = self.values[rows], self.covariates.phase[rows]
        departures = values - pattern.usual_by_hour.at(phase)
        estimate, variance = leave_one_out(pattern.precision, departures)
        unevenness = pattern.fill(values, phase).std(axis=1, keepdims=True)
        return Volatility((estimate - departures) / np.sqrt(variance), unevenness, pattern.settings.gap_power)

    def _residuals(self, departures: Floats) -> Floats:
        """How much higher each value is than the rest of its complete frame says."""
        precision = self.pattern.precision
        return departures @ (precision / np.diag(precision)).astype(departures.dtype)

    def _response(self, anchors: Bools) -> Response | None:
        if (latest := self._latest)[0] != anchors.tobytes():
            latest = self._latest = anchors.tobytes(), self._learn(anchors)
        return latest[1]

    def _learn(self, anchors: Bools) -> Response | None:
        measured, most = np.isfinite(self.values), self.pattern.settings.response_frames
        seen = measured[:, ~anchors] & measured[:, anchors].any(axis=1, keepdims=True)
        # Where nearly all sensors remain there is little to learn, and with very many places each frame costs much.
        share = np.clip(min(2 * (~anchors).mean(), _MANY_PLACES / seen.shape[1]), 0.25, 1)
        rows = telling_rows(seen, int(share * most))
        if len(rows) < _FEWEST_SURVEY_FRAMES:
            return None
        filled = self._calm(self.values.astype(np.float32), self.covariates, anchors)[0]
        return Response(self.pattern, anchors, self.values, filled, self.covariates, rows)


def _anchors(missing: Bools, covariates: Covariates) -> Bools:
    """The sensors that are there while many others are away for long; all of them, where few are."""
    long_gap = min(max(_LONG_GAP_MEMORIES * covariates.memory, _FEWEST_LONG_GAP_ROWS), len(missing))
    away, heard = np.zeros_like(missing), np.asarray(~missing.all(axis=1))
    for sensor in np.flatnonzero(np.count_nonzero(missing, axis=0) >= long_gap):
        rows, _, before, after = gap_cells(missing[:, [sensor]])
        away[rows, sensor] = (after - before > long_gap) & heard[rows]
    counts: Ints = np.count_nonzero(away, axis=1)
    if counts.sum() <= _WORTH_LEARNING * away.size:
        return np.ones(missing.shape[1], bool)
    presence = np.einsum("t,ts->s", np.square(counts, dtype=float), ~missing)
    anchors: Bools = presence >= _ANCHOR_PRESENCE * presence.max()
    return anchors
