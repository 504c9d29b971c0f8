"""Paper A's vertical network, with LSTM or GRU cells."""

from typing import Self

import equinox as eqx
import jax
import numpy as np

from thermafield.neural.cells import Gru, Lstm
from thermafield.neural.layers import Dense, Noise, dropout
from thermafield.neural.network import Network


class Recurrent(Network):
    """Two stacked layers with dropout after each, GELU, and a dense head on the last step."""

    lower: Lstm | Gru
    upper: Lstm | Gru
    head: Dense
    dropout_rate: float = eqx.field(static=True)

    @classmethod
    def random(
        cls, cell: type[Lstm | Gru], inputs: int, outputs: int, units: int, dropout_rate: float, seed: int
    ) -> Self:
        rng = np.random.default_rng(seed)
        layers = cell.random(inputs, units, rng), cell.random(units, units, rng)
        return cls(*layers, Dense.zeros(units, outputs), dropout_rate)

    def __call__(self, inputs: jax.Array, noise: Noise = None) -> jax.Array:
        lower = dropout(self.lower(inputs.swapaxes(0, 1)), self.dropout_rate, noise)
        return self.head(jax.nn.gelu(dropout(self.upper(lower)[-1], self.dropout_rate, noise, place=1)))
