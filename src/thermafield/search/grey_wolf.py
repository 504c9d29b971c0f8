"""The grey wolf optimiser (Mirjalili, Mirjalili and Lewis 2014), with a quasi-oppositional start."""

import numpy as np
from numpy.typing import ArrayLike

from thermafield.core.arrays import Floats
from thermafield.search.base import Search

LEADERS = 3


class GreyWolf(Search):
    """Each wolf moves to the mean of three points, one near each of the three best positions so far.

    The start takes two rounds: random positions, then a point between the centre and each one's mirror image. The
    better half of both becomes the pack.
    """

    def __init__(self, low: ArrayLike, high: ArrayLike, size: int, rounds: int, seed: int = 0) -> None:
        super().__init__(low, high, size, rounds, seed)
        self._remembered = self._members[:0]
        self._remembered_losses: Floats = np.empty(0)

    def _move(self, losses: Floats) -> Floats:
        positions = np.concatenate([self._remembered, self._members])
        losses = np.concatenate([self._remembered_losses, losses])
        fittest = np.argsort(losses, kind="stable")[: max(self.size, LEADERS)]
        self._remembered, self._remembered_losses = positions[fittest], losses[fittest]
        rounds_done = len(self.curve)
        if rounds_done == 1:
            return -self._members * self._random.random(self._members.shape)
        if rounds_done == 2:
            return self._hunt(self._remembered[: self.size])
        return self._hunt(self._members)

    def _hunt(self, pack: Floats) -> Floats:
        leaders = self._remembered[:LEADERS, None]
        shape = (len(leaders), *pack.shape)
        stride = 2 * (1 - self.progress) * self._random.uniform(-1, 1, shape)
        distance = np.abs(self._random.uniform(0, 2, shape) * leaders - pack)
        moved: Floats = (leaders - stride * distance).mean(axis=0)
        return moved
