"""The simulated errors from which extremes are drawn."""

from functools import cache
from statistics import NormalDist

import numpy as np

from thermafield.core.arrays import Floats
from thermafield.field.base import Surface

DRAWS = 200
_DOUBT_ABOUT_SIZE = 0.4
"""Standard deviation of the logarithm of the errors' size."""


def simulated_errors(surface: Surface, row: int, draws: int = DRAWS) -> Floats:
    """(draw, point) the surface's errors, each draw made larger or smaller by a factor of its own.

    An extreme over many places depends on how rough the air is between the sensors, which a few sensors pin down
    only loosely. Taking the fitted size as exact would make its interval too narrow at both ends.
    """
    errors: Floats = surface.errors(row, draws) * _sizes(draws)
    return errors


@cache
def _sizes(draws: int) -> Floats:
    shares = (np.random.default_rng(0).permutation(draws) + 0.5) / draws
    logarithms = [NormalDist(0, _DOUBT_ABOUT_SIZE).inv_cdf(share) for share in shares]
    return np.exp(np.array(logarithms, np.float32))[:, None]
