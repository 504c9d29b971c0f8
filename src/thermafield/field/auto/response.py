"""How each place responds to the conditions, learnt from the frames in which a logger stood there.

The anchors are the sensors that stayed. Another place's departure from what they give by kriging is a Gaussian process
whose covariance is a product: that of the conditions, times that of the places. So a place that was seen for one day
borrows from its neighbours, which were seen on other days. With every place seen in every frame, it is kernel ridge
regression.
"""

import numpy as np

from thermafield.core.arrays import Bools, Floats, Ints, mean_of_known, thinned
from thermafield.field.auto.covariates import DAYS_A_YEAR, Anchors, Covariates
from thermafield.field.auto.frame_kernel import FrameKernel
from thermafield.field.auto.sensor_covariance import SensorCovariance
from thermafield.geostat.conformal import Volatility, conformal_scale
from thermafield.geostat.matrices import contrast_precision
from thermafield.geostat.moments import HourlyMean
from thermafield.geostat.ridge import solve_separable

_MOST_AGEING = 1.5
_LEFT_BEHIND, _SEEN_SHARES = ("level", "outside_temperature"), (0.005, 0.995)
"""The conditions in which a survey can be left behind, and the quantiles between which it speaks for them."""
_TRIED_FRAMES = 500
_HOURS = 24


class Response:
    """Learnt at some `rows` of the (time, sensor) values, as `read` and as `filled` without their disturbances."""

    def __init__(
        self,
        pattern: SensorCovariance,
        anchors: Bools,
        read: Floats,
        filled: Floats,
        covariates: Covariates,
        rows: Ints,
    ) -> None:
        self._pattern, self.anchors, settings = pattern, anchors, pattern.settings
        frames, values = filled[rows][:, anchors], filled[rows][:, ~anchors]
        days, phase, seen = covariates.day[rows], covariates.phase[rows], np.isfinite(read[rows][:, ~anchors])
        conditions = covariates.conditions(Anchors(read[:, anchors], filled[:, anchors]), rows)
        self._kernel = FrameKernel(settings, conditions, days, phase)
        gram = np.vstack(list(self._kernel.with_survey(conditions, days, phase)))
        kriging, sharing = _given(anchors, pattern.by_distance)
        sharing = sharing if settings.borrowing else np.diag(np.diag(sharing))
        deviation = np.sqrt(np.diag(_given(anchors, pattern.matrix)[1]))

        # Each place's first and last third are estimated from the rest. One end alone may have been unusually calm.
        few = thinned(np.arange(len(rows)), _TRIED_FRAMES)
        departures, known, among = (values - frames @ kriging)[few], seen[few], gram[few][:, few]
        third = np.ceil(3 * known.cumsum(axis=0) / np.maximum(known.sum(axis=0), 1))
        without_first, without_last = (
            among @ solve_separable(among, sharing, departures, known & (third != end)) for end in (1, 3)
        )
        tried, held_back = np.where(third == 3, without_last, without_first), known & (third != 2)
        slope = np.sum(tried * departures, where=held_back) / (np.sum(tried**2, where=held_back) + 1e-12)
        self.reliability = float(np.clip(slope / settings.reliable_slope, 0, 1))
        """The share of what was learnt that held there."""
        errors = self.reliability * tried - departures
        sizes = np.where(known, departures / deviation, np.nan)
        # The rise over the day's lowest is a sign of sun. The hours set that right where the nights are as uneven.
        rise = conditions["rise"][few]
        self._by_rise = Volatility(sizes, rise, settings.rise_power)
        sizes /= self._by_rise(rise)
        self._hourly = HourlyMean(mean_of_known(sizes**2), phase[few], settings.hourly_prior)
        self._by_hour = Volatility(sizes, np.sqrt(self._hourly.at(phase[few]))[:, None], settings.hour_power)
        self._factor = conformal_scale((errors / deviation / self._volatility(rise, phase[few]))[held_back])
        """The share of a place's whole departure that is left as error."""

        # Now that nothing is held back, the weights may also follow how the sensors have varied together.
        followed = _given(anchors, pattern.by_distance + settings.history_weight * pattern.matrix)[0]
        self._weights = kriging + self.reliability * (followed - kriging)
        self._coefficients = solve_separable(gram, sharing, values - frames @ followed, seen)
        self._coefficients *= self.reliability

        # What the survey speaks for.
        self._first_day, self._last_day = days[seen.argmax(axis=0)], days[::-1][seen[::-1].argmax(axis=0)]
        hours = np.eye(_HOURS)[(phase * _HOURS / (2 * np.pi)).astype(int) % _HOURS]
        self._hours_unseen = np.mean(hours.T @ seen == 0, axis=0)
        self._seen = {
            name: np.nanquantile(conditions[name], _SEEN_SHARES) for name in _LEFT_BEHIND if name in self._kernel.groups
        }
        self._deviation = deviation.mean()

    def estimate(self, anchors: Anchors, covariates: Covariates, rows: Ints) -> tuple[Floats, Floats, Floats]:
        """For some rising rows.

        Returns the (row, place) values; the factors on the standard deviations that the sensors' covariance gives them;
        and how far each row's conditions lie outside the survey's. Past 1, it no longer speaks for them.
        """
        settings, frames, conditions = self._pattern.settings, anchors.calm[rows], covariates.conditions(anchors, rows)
        covariances = self._kernel.with_survey(conditions, covariates.day[rows], covariates.phase[rows])
        values = frames @ self._weights + np.vstack([block @ self._coefficients for block in covariances])

        beyond, span = np.zeros(len(rows)), self._last_day - self._first_day
        for name in self._seen.keys() & conditions.keys():
            (low, high), now = self._seen[name], conditions[name][:, 0]
            beyond = np.fmax(beyond, np.maximum(low - now, now - high) / max((high - low) / 4, self._deviation))
        days, day_of_row = np.unique(covariates.day[rows], return_inverse=True)
        since = days[:, None] - self._first_day
        age, in_year = np.maximum(-since, since - span).clip(0), since % DAYS_A_YEAR
        other_season = 1 - self._kernel.lasting(np.minimum(in_year - span, DAYS_A_YEAR - in_year).clip(0))
        doubt = np.maximum(other_season, settings.hour_doubt * self._hours_unseen)
        # The frames that set the factor lay, on average, a sixth of the place's record from those learnt from.
        ageing = np.clip((6 * age / (span + 1)) ** settings.ageing, 1, _MOST_AGEING)
        scale = np.hypot(self._factor * ageing[day_of_row] * np.hypot(1, beyond / 2)[:, None], doubt[day_of_row])
        scale *= self._volatility(conditions["rise"], covariates.phase[rows])
        return values, scale, np.maximum(beyond, 2 * other_season.min(axis=1)[day_of_row])

    def _volatility(self, rise: Floats, phase: Floats) -> Floats:
        return self._by_rise(rise) * self._by_hour(np.sqrt(self._hourly.at(phase))[:, None])


def _given(anchors: Bools, covariance: Floats) -> tuple[Floats, Floats]:
    """The (anchor, place) ordinary kriging weights, and the (place, place) covariance of their errors."""
    precision = contrast_precision(covariance)
    errors = np.linalg.inv(precision[np.ix_(~anchors, ~anchors)])
    return -precision[np.ix_(anchors, ~anchors)] @ errors, errors
