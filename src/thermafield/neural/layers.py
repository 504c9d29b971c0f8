"""Small layers that act on the last axis of a whole batch.

Starting weights are drawn by NumPy, and dropout comes from a hash, since JAX's own generator is slow to compile.
"""

from collections.abc import Sequence
from typing import Any, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

Weights = jax.Array | NDArray[np.float32]
Noise = jax.Array | None
"""A uint32 that differs at every training step, or None when predicting."""

_AXIS_MULTIPLIERS = (0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D, 0x27D4EB2F)
_PLACE_MULTIPLIER = 0x165667B1
"""These five are xxHash's primes. Any large odd numbers would do."""


def uniform(rng: np.random.Generator, shape: Sequence[int], fan_in: int) -> NDArray[np.float32]:
    return np.asarray(rng.uniform(-1, 1, shape) / np.sqrt(fan_in), np.float32)


def zero_padded(weights: jax.Array | NDArray[Any], shape: Sequence[int]) -> NDArray[np.float32]:
    """`weights` in the first corner of an array of zeros.

    A unit whose weights in and out are all zero gets no gradient, so it stays switched off throughout training.
    Networks of different sizes can thus take one shape, and share a compilation, without learning anything else.
    """
    padded = np.zeros(shape, np.float32)
    padded[tuple(slice(size) for size in weights.shape)] = weights
    return padded


class Dense(eqx.Module):
    weight: Weights
    bias: Weights

    @classmethod
    def random(cls, inputs: int, outputs: int, rng: np.random.Generator) -> Self:
        return cls(uniform(rng, (inputs, outputs), inputs), uniform(rng, (outputs,), inputs))

    @classmethod
    def zeros(cls, inputs: int, outputs: int) -> Self:
        return cls(np.zeros((inputs, outputs), np.float32), np.zeros(outputs, np.float32))

    def __call__(self, values: jax.Array) -> jax.Array:
        rows = values.reshape(-1, values.shape[-1])
        return (rows @ self.weight + self.bias).reshape(*values.shape[:-1], -1)


class LayerNorm(eqx.Module):
    scale: Weights
    shift: Weights

    @classmethod
    def identity(cls, width: int) -> Self:
        return cls(np.ones(width, np.float32), np.zeros(width, np.float32))

    def __call__(self, values: jax.Array) -> jax.Array:
        centred = values - values.mean(axis=-1, keepdims=True)
        variance = jnp.square(centred).mean(axis=-1, keepdims=True)
        return centred * jax.lax.rsqrt(variance + 1e-5) * self.scale + self.shift


def dropout(values: jax.Array, rate: float, noise: Noise, place: int = 0) -> jax.Array:
    """Zeroes a share `rate` of up to four axes of values. Give each use in one network its own `place`.

    An element's fate depends on its index and not on the array's shape, so padding a layer changes nothing.
    """
    if noise is None or not rate:
        return values
    bits = noise + np.uint32(place * _PLACE_MULTIPLIER % 2**32)
    for axis in range(values.ndim):
        bits = bits + jax.lax.broadcasted_iota(np.uint32, values.shape, axis) * np.uint32(_AXIS_MULTIPLIERS[axis])
    # The finaliser of MurmurHash3.
    bits = (bits ^ (bits >> 16)) * np.uint32(0x85EBCA6B)
    bits = (bits ^ (bits >> 13)) * np.uint32(0xC2B2AE35)
    return jnp.where(bits >= np.uint32(rate * 2**32), values / (1 - rate), 0.0)
