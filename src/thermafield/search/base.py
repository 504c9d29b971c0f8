"""The ask-and-tell interface of every search."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from thermafield.core.arrays import Floats
from thermafield.core.errors import InputError


class Search(ABC):
    """Looks for the lowest loss in a box: `ask` for `size` positions, `tell` their losses, `rounds` times over.

    Every method spends exactly `size` × `rounds` evaluations. The same seed and losses give the same positions, so a
    search resumes by being told its earlier losses again. Methods move in a cube from −1 to 1 that maps onto the box.
    """

    def __init__(self, low: ArrayLike, high: ArrayLike, size: int, rounds: int, seed: int = 0) -> None:
        if size < 1 or rounds < 1:
            raise InputError(f"A search needs at least one member and one round, not {size} and {rounds}.")
        self.low, self.high = np.asarray(low, float), np.asarray(high, float)
        self.size, self.rounds = size, rounds
        self.curve: list[float] = []
        """The lowest loss so far, after each round."""
        self.progress = 0.0
        """The share of the search that is over. Methods narrow their steps as it nears 1."""
        self._random = np.random.default_rng(seed)
        self._members = self._scattered()
        self._best = self._members[0]

    @property
    def done(self) -> bool:
        return self.progress >= 1

    @property
    def best_loss(self) -> float:
        return self.curve[-1] if self.curve else np.inf

    @property
    def best_position(self) -> Floats:
        return self._in_box(self._best)

    def ask(self) -> Floats:
        """(size, dimension) positions to evaluate. They stay the same until `tell`."""
        return self._in_box(self._members)

    def tell(self, losses: ArrayLike, spent: float = 0.0) -> None:
        """The losses of the positions asked for, where NaN counts as the worst.

        `spent` is the share used of some other budget, such as time, so that the search converges within that too.
        """
        told = np.asarray(losses, float)
        if told.shape != (self.size,):
            raise ValueError(f"{self.size} losses are needed, and these have the shape {told.shape}")
        told = np.where(np.isnan(told), np.inf, told)
        if told.min() < self.best_loss:
            self._best = self._members[told.argmin()]
        self.curve.append(min(self.best_loss, float(told.min())))
        self.progress = min(1.0, max(len(self.curve) / self.rounds, spent))
        self._members = self._move(told).clip(-1, 1)

    @abstractmethod
    def _move(self, losses: Floats) -> Floats:
        """The members' next positions, given the losses at their present ones."""

    def _scattered(self) -> Floats:
        return self._random.uniform(-1, 1, (self.size, len(self.low)))

    def _in_box(self, in_cube: Floats) -> Floats:
        in_box: Floats = (self.low + self.high) / 2 + in_cube * (self.high - self.low) / 2
        return in_box
