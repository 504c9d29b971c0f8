"""A Transformer encoder (Vaswani et al., 2017) that normalises before each block, with a head on the last step."""

from typing import Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

from thermafield.neural.layers import Dense, LayerNorm, Noise, Weights, dropout
from thermafield.neural.network import Network

HEADS = 4


def by_head(values: jax.Array) -> jax.Array:
    """(batch, step, width) to (batch, head, step, width / HEADS)."""
    return values.reshape(*values.shape[:2], HEADS, -1).swapaxes(1, 2)


def attention_weights(queries: jax.Array, keys: jax.Array) -> jax.Array:
    """(batch, head, query, key) from (batch, step, width) arrays."""
    likeness = by_head(queries) @ by_head(keys).swapaxes(2, 3)
    return jax.nn.softmax(likeness / (queries.shape[-1] // HEADS) ** 0.5)


def position_code(steps: int, width: int) -> Weights:
    angles = np.arange(steps)[:, None] / 10_000 ** (np.arange(0, width, 2) / width)
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(steps, width).astype(np.float32)


class EncoderLayer(eqx.Module):
    attention_norm: LayerNorm
    project: Dense
    """To queries, keys and values in turn."""
    merge: Dense
    feed_norm: LayerNorm
    widen: Dense
    narrow: Dense

    @classmethod
    def random(cls, width: int, rng: np.random.Generator) -> Self:
        attention = Dense.random(width, 3 * width, rng), Dense.random(width, width, rng)
        feed = Dense.random(width, 2 * width, rng), Dense.random(2 * width, width, rng)
        return cls(LayerNorm.identity(width), *attention, LayerNorm.identity(width), *feed)

    def __call__(self, steps: jax.Array, wanted: slice, rate: float, noise: Noise, place: int) -> jax.Array:
        """The new values of the `wanted` steps."""
        queries, keys, values = jnp.split(self.project(self.attention_norm(steps)), 3, axis=-1)
        steps = steps[:, wanted]
        attended = attention_weights(queries[:, wanted], keys) @ by_head(values)
        steps += dropout(self.merge(attended.swapaxes(1, 2).reshape(steps.shape)), rate, noise, place)
        return steps + dropout(self.narrow(jax.nn.gelu(self.widen(self.feed_norm(steps)))), rate, noise, place + 1)


class Transformer(Network):
    embed: Dense
    lower: EncoderLayer
    upper: EncoderLayer
    head: Dense
    dropout_rate: float = eqx.field(static=True)

    @classmethod
    def random(cls, inputs: int, outputs: int, units: int, dropout_rate: float, seed: int) -> Self:
        rng = np.random.default_rng(seed)
        layers = EncoderLayer.random(units, rng), EncoderLayer.random(units, rng)
        return cls(Dense.random(inputs, units, rng), *layers, Dense.zeros(units, outputs), dropout_rate)

    def __call__(self, inputs: jax.Array, noise: Noise = None) -> jax.Array:
        width = len(self.embed.bias)
        steps = self.embed(inputs) * width**0.5 + position_code(inputs.shape[1], width)
        steps = self.lower(steps, slice(None), self.dropout_rate, noise, place=0)
        return self.head(self.upper(steps, slice(-1, None), self.dropout_rate, noise, place=2)[:, 0])
