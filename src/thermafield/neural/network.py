"""What a network is, how to run one, and its weights as plain arrays."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import equinox as eqx
import jax
import numpy as np
from numpy.typing import NDArray

from thermafield.core.arrays import Floats
from thermafield.core.errors import InputError
from thermafield.neural.layers import Noise, Weights

ROWS_AT_ONCE = 128
"""Every prediction of several rows is cut into pieces of this size, so that one compilation serves them all."""


class Network(eqx.Module):
    """Float arrays in it are trained. Integer and boolean arrays may differ within a pack, and stay as they are.

    Any other field must be static, and each value of it costs a compilation.
    """

    @abstractmethod
    def __call__(self, inputs: jax.Array, noise: Noise = None) -> jax.Array:
        """(batch, ...) inputs to (batch, output). Pass `noise` on to `dropout`."""


AnyNetwork = TypeVar("AnyNetwork", bound=Network)
Fixed = tuple[Any, ...]


@dataclass(frozen=True)
class Blueprint:
    """A network without its numbers. With its weights in one vector, the optimiser is one small kernel."""

    structure: Any
    shapes: tuple[tuple[int, ...] | None, ...]
    """Of each trained array, and None in the place of a fixed one."""

    def assemble(self, weights: Weights, fixed: Fixed) -> Any:
        leaves, start, others = [], 0, iter(fixed)
        for shape in self.shapes:
            size = 0 if shape is None else int(np.prod(shape))
            leaves.append(next(others) if shape is None else weights[start : start + size].reshape(shape))
            start += size
        return jax.tree.unflatten(self.structure, leaves)

    def penalised(self) -> NDArray[np.bool_]:
        """Which weights the L2 penalty covers: matrices, and not biases."""
        return np.concatenate([np.full(shape, len(shape) > 1).ravel() for shape in self.shapes if shape is not None])


def take_apart(network: Network) -> tuple[Blueprint, NDArray[np.float32], Fixed]:
    leaves, structure = jax.tree.flatten(network)
    shapes = tuple(leaf.shape if eqx.is_inexact_array(leaf) else None for leaf in leaves)
    weights = np.concatenate([np.ravel(leaf) for leaf in leaves if eqx.is_inexact_array(leaf)], dtype=np.float32)
    return Blueprint(structure, shapes), weights, tuple(leaf for leaf in leaves if not eqx.is_inexact_array(leaf))


@partial(jax.jit, static_argnums=0)
def forward(blueprint: Blueprint, weights: Weights, fixed: Fixed, inputs: Weights) -> jax.Array:
    outputs: jax.Array = blueprint.assemble(weights, fixed)(inputs)
    return outputs


def pieces(inputs: Floats) -> NDArray[np.float32]:
    """(piece, ROWS_AT_ONCE, ...) the rows of `inputs`, then zeros."""
    padded = np.zeros((math.ceil(len(inputs) / ROWS_AT_ONCE) * ROWS_AT_ONCE, *inputs.shape[1:]), np.float32)
    padded[: len(inputs)] = inputs
    return padded.reshape(-1, ROWS_AT_ONCE, *inputs.shape[1:])


class Predictor:
    """A network ready to run on NumPy arrays. Keep it for repeated use: its weights then stay on the device."""

    def __init__(self, network: Network) -> None:
        self.network = network
        blueprint, weights, fixed = take_apart(network)
        self._forward = partial(forward, blueprint, *jax.device_put((weights, fixed)))
        # For one row, cutting the weights out of their vector takes a fifth of the time, so they are compiled in.
        self._forward_one = jax.jit(lambda inputs: jax.tree.map(jax.numpy.asarray, network)(inputs))

    def __call__(self, inputs: Floats) -> Floats:
        """(row, ...) inputs, at least one row, to (row, output)."""
        if len(inputs) == 1:
            return np.asarray(self._forward_one(np.asarray(inputs, np.float32)), float)
        return np.concatenate([self._forward(piece) for piece in pieces(inputs)], dtype=float)[: len(inputs)]

    def __reduce__(self) -> tuple[type["Predictor"], tuple[Network]]:
        """A pickle holds the weights, and not the compiled functions."""
        return Predictor, (self.network,)


def named_arrays(network: Network, prefix: str = "network") -> dict[str, NDArray[Any]]:
    """The network's arrays under their paths, ready to save."""
    leaves = jax.tree.leaves_with_path(network)
    return {prefix + jax.tree_util.keystr(path): np.asarray(leaf) for path, leaf in leaves}


def with_arrays(template: AnyNetwork, arrays: Mapping[str, NDArray[Any]], prefix: str = "network") -> AnyNetwork:
    """A network built like `template` that holds what `named_arrays` gave."""
    leaves = []
    for name, expected in named_arrays(template, prefix).items():
        found = arrays.get(name)
        if found is None or (found.shape, found.dtype) != (expected.shape, expected.dtype):
            raise InputError("The saved network does not match its description.", "Train and save it again.")
        leaves.append(found)
    network: AnyNetwork = jax.tree.unflatten(jax.tree.structure(template), leaves)
    return network
