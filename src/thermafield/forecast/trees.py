"""Boosted trees on what the regression gets wrong: thresholds, such as the level at which a vent opens."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from thermafield.core.arrays import Floats, Ints, Times, mean_of_known
from thermafield.core.errors import InputError
from thermafield.forecast.predictors import Predictors

if TYPE_CHECKING:
    import lightgbm

_SETTINGS = {
    "objective": "huber",
    "alpha": 3,
    "learning_rate": 0.05,
    "num_leaves": 48,
    "min_data_in_leaf": 40,
    "feature_fraction": 0.25,
    "extra_trees": True,
    "max_bin": 31,
    "bin_construct_sample_cnt": 5000,
    "boost_from_average": False,
    "num_threads": 1,
    "force_col_wise": True,
    "verbose": -1,
}
_ROUNDS = 160
_MOST_EXAMPLES = 60_000
_TRUST, _TRUST_LIFE = 0.55, np.timedelta64(40, "D")
"""The trees do not learn on after training, as the regression does, so a fading share of their correction is taken."""


class Trees:
    """One model for all leads, whose errors are put on one scale."""

    def __init__(self, text: NDArray[np.uint8], spreads: Floats, trained: Times) -> None:
        self._text, self._spreads, self._trained = text, spreads, trained

    @classmethod
    def fit(cls, predictors: Predictors, rows: Ints, made: Floats) -> Self:
        """From (knot, sample) forecasts of a series of one column, made before their outcomes were learnt."""
        import lightgbm

        errors = predictors.outcomes(rows, 0 * rows)[: len(made)] - made
        spreads = np.nan_to_num(np.sqrt(mean_of_known(errors**2))) + 1e-3
        known = np.flatnonzero(np.isfinite(errors))
        chosen = np.sort(np.random.default_rng(0).permutation(known)[:_MOST_EXAMPLES])
        design, guess = predictors.design(rows, 0 * rows, predictors.outputs.knots)
        features = _features(predictors, rows, design[: len(made), :-1], guess[: len(made)], made)
        examples = lightgbm.Dataset(features[chosen], (errors / spreads[:, None]).ravel()[chosen])
        text = lightgbm.train(_SETTINGS, examples, _ROUNDS).model_to_string()
        return cls(np.frombuffer(text.encode(), np.uint8), spreads, predictors.past.times[-1:].copy())

    def correction(self, predictors: Predictors, rows: Ints, design: Floats, guess: Floats, made: Floats) -> Floats:
        """(lead, sample) °C to add to the regression's forecasts. The arrays have every output first."""
        knots = predictors.outputs.knots - 1
        features = _features(predictors, rows, design[knots], guess[knots], made[knots])
        scaled = np.reshape(self._booster.predict(features, num_threads=1), (len(knots), -1))
        between = predictors.outputs.interpolation[: len(knots), : predictors.outputs.leads]
        trust = _TRUST * np.exp(-((predictors.past.times[rows] - self._trained) / _TRUST_LIFE).clip(0))
        correction: Floats = between.T @ (trust * self._spreads[:, None] * scaled)
        return correction

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"text": self._text, "spreads": self._spreads, "trained": self._trained}

    @cached_property
    def _booster(self) -> "lightgbm.Booster":
        try:
            import lightgbm
        except OSError as error:
            raise InputError(f"This model needs LightGBM, which does not load: {error}", "Train it again.") from error
        return lightgbm.Booster(model_str=self._text.tobytes().decode())


def _features(predictors: Predictors, rows: Ints, design: Floats, guess: Floats, made: Floats) -> Floats:
    """(knot × sample, feature)."""
    past = predictors.past
    hour, hours_ahead = past.hour[rows], predictors.outputs.knots[:, None] * (past.step / np.timedelta64(1, "h"))
    extra = (made, made - guess, made - predictors.now(rows), hour, (hour + hours_ahead) % 24, hours_ahead)
    features = np.empty((len(made), len(rows), design.shape[1] + len(extra)), np.float32)
    features[..., : design.shape[1]] = design.transpose(0, 2, 1)
    for place, values in enumerate(extra, design.shape[1]):
        features[..., place] = values
    features[np.isnan(features)] = 0
    return features.reshape(-1, features.shape[-1])
