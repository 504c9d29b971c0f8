"""Particle swarm optimisation, with an inertia that falls as the search goes on."""

import numpy as np
from numpy.typing import ArrayLike

from thermafield.core.arrays import Floats
from thermafield.search.base import Search

INERTIA = (0.7, 0.2)
"""At the start and at the end. With more, a swarm does not settle within 30 rounds."""
PULL = 1.5
TOP_SPEED = 0.4
"""A fifth of the cube's side in one round. Faster particles spend a short search against the walls."""


class ParticleSwarm(Search):
    """Each particle is pulled towards its own best position and towards the swarm's."""

    def __init__(self, low: ArrayLike, high: ArrayLike, size: int, rounds: int, seed: int = 0) -> None:
        super().__init__(low, high, size, rounds, seed)
        self._velocity: Floats = np.zeros_like(self._members)
        self._own_best, self._own_loss = self._members.copy(), np.full(size, np.inf)

    def _move(self, losses: Floats) -> Floats:
        better = losses < self._own_loss
        self._own_best[better], self._own_loss[better] = self._members[better], losses[better]
        own, shared = PULL * self._random.random((2, *self._members.shape))
        pull = own * (self._own_best - self._members) + shared * (self._best - self._members)
        inertia = np.interp(self.progress, (0, 1), INERTIA)
        self._velocity = (inertia * self._velocity + pull).clip(-TOP_SPEED, TOP_SPEED)
        moved: Floats = self._members + self._velocity
        return moved
