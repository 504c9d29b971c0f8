"""What is particular to the air around one sensor: a draught, a cold corner, a patch of sun.

A nugget alone would smooth such a reading away. Here it holds in full at the sensor and fades out before the next.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from thermafield.core.arrays import Floats

_SAME_PLACE = 0.02
_WIDEST = 0.35
"""As a share of the layout's extent along each axis."""


@dataclass(frozen=True)
class Patches:
    radii: Floats
    """(sensor, 3) metres."""
    variance: Floats
    """Of each sensor's own patch."""
    elsewhere: float
    """The variance that a patch would have at a place with no sensor."""

    @classmethod
    def around(cls, at: Floats, variance: Floats, elsewhere: float) -> Self:
        extent = np.ptp(at, axis=0)
        extent = np.maximum(extent, max(extent.max() / 1000, 2.0))
        offsets = at[:, None] - at
        distance = np.linalg.norm(offsets / extent, axis=2)
        distance[np.linalg.norm(offsets, axis=2) <= _SAME_PLACE] = np.inf
        return cls(np.outer(np.minimum(distance.min(axis=1), _WIDEST), extent), variance, elsewhere)

    def reach(self, sensors: Floats, points: Floats) -> Floats:
        """(sensor, point) share of each sensor's patch that is felt at each point. Shares sum to at most one."""
        left = np.ones((len(sensors), len(points)), points.dtype)
        for axis in range(3):
            offset = sensors[:, axis, None].astype(points.dtype) - points[:, axis]
            offset /= self.radii[:, axis, None].astype(points.dtype)
            left -= np.square(offset, out=offset)
        np.maximum(left, 0, out=left)
        shares: Floats = left * np.square(left)
        shares /= np.maximum(shares.sum(axis=0), 1)
        return shares
