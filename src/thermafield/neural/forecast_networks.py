"""Paper B's networks. Each maps (batch, step, feature) windows to (batch, lead) through a linear head."""

from typing import Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

from thermafield.neural.cells import Lstm
from thermafield.neural.layers import Dense, Noise, zero_padded
from thermafield.neural.network import Network, on_accelerator
from thermafield.neural.two_way import both_directions

HEADS = 4
HEAD_CHANNELS = 8


class LstmNetwork(Network):
    layer: Lstm
    head: Dense

    @classmethod
    def random(cls, features: int, units: int, outputs: int, rng: np.random.Generator) -> Self:
        return cls(Lstm.random(features, units, rng), Dense.random(units, outputs, rng))

    def __call__(self, inputs: jax.Array, noise: Noise = None) -> jax.Array:
        return self.head(self.layer(inputs.swapaxes(0, 1))[-1])


class Attention(eqx.Module):
    """Scaled dot-product attention in `HEADS` heads, from one query to every step of the window."""

    query: Dense
    key_and_value: Dense
    output: Dense

    @classmethod
    def random(cls, inputs: int, outputs: int, rng: np.random.Generator) -> Self:
        channels = HEADS * HEAD_CHANNELS
        sizes = (inputs, channels), (inputs, 2 * channels), (channels, outputs)
        return cls(*(Dense.random(*size, rng) for size in sizes))

    def __call__(self, summary: jax.Array, states: jax.Array) -> jax.Array:
        query = self.query(summary).reshape(-1, HEADS, HEAD_CHANNELS)
        keys, values = (
            part.reshape(len(states), *query.shape) for part in jnp.split(self.key_and_value(states), 2, axis=-1)
        )
        weights = jax.nn.softmax((keys * query).sum(axis=-1, keepdims=True) / HEAD_CHANNELS**0.5, axis=0)
        return self.output((weights * values).sum(axis=0).reshape(len(summary), -1))


class BiLstmNetwork(Network):
    """The head reads both directions' final states. With attention, those also query all the states."""

    forward: Lstm
    backward: Lstm
    head: Dense
    attention: Attention | None

    @classmethod
    def random(cls, features: int, units: int, outputs: int, rng: np.random.Generator, *, attention: bool) -> Self:
        return cls(
            Lstm.random(features, units, rng),
            Lstm.random(features, units, rng),
            Dense.random(2 * units, outputs, rng),
            Attention.random(2 * units, outputs, rng) if attention else None,
        )

    def padded(self, units: int) -> Self:
        """The same network with the shape of one of `units` units. It predicts and learns just as before."""

        def widened(reader: Dense) -> Dense:
            by_direction = np.reshape(reader.weight, (2, -1, len(reader.bias)))
            return Dense(zero_padded(by_direction, (2, units, len(reader.bias))).reshape(2 * units, -1), reader.bias)

        attention = self.attention
        if attention is not None:
            attention = Attention(widened(attention.query), widened(attention.key_and_value), attention.output)
        return type(self)(self.forward.padded(units), self.backward.padded(units), widened(self.head), attention)

    def __call__(self, inputs: jax.Array, noise: Noise = None) -> jax.Array:
        sequence = inputs.swapaxes(0, 1)
        training = noise is not None
        if training and on_accelerator():
            forward, backward = both_directions(self.forward, self.backward, sequence)
        else:
            forward, backward = self.forward(sequence), self.backward(sequence[::-1])
        summary = jnp.concatenate([forward[-1], backward[-1]], axis=-1)
        if self.attention is None:
            return self.head(summary)
        return self.head(summary) + self.attention(summary, jnp.concatenate([forward, backward[::-1]], axis=-1))


class BackPropagationNetwork(Network):
    """One hidden layer of tanh units, over the whole window at once."""

    hidden: Dense
    head: Dense

    @classmethod
    def random(cls, values: int, units: int, outputs: int, rng: np.random.Generator) -> Self:
        return cls(Dense.random(values, units, rng), Dense.random(units, outputs, rng))

    def __call__(self, inputs: jax.Array, noise: Noise = None) -> jax.Array:
        return self.head(jnp.tanh(self.hidden(inputs.reshape(len(inputs), -1))))
