"""Inverse distance weighting."""

import numpy as np

from thermafield.core.arrays import Floats
from thermafield.field.sensors import SAME_PLACE
from thermafield.field.weighted_mean import WeightedMean


class InverseDistance(WeightedMean):
    name = "idw"

    def __init__(self, power: float = 2.0) -> None:
        self._power = power

    def _affinity(self, at: Floats, points: Floats) -> Floats:
        squared = sum(np.square(at[:, axis, None] - points[:, axis]) for axis in range(3))
        squared = np.maximum(squared, (SAME_PLACE / 10) ** 2)
        affinity: Floats = (squared / squared.min(axis=0)) ** (-self._power / 2)
        return affinity
