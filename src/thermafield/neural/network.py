"""What a network is, how to run one, and its weights as plain arrays."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from thermafield.core.arrays import Floats
from thermafield.core.errors import InputError
from thermafield.neural.layers import Noise, Weights, zero_padded

_CPU_PIECE, _ACCELERATOR_PIECE = 128, 2048


def on_accelerator() -> bool:
    return jax.default_backend() != "cpu"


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
    return _exactly(blueprint.assemble(weights, fixed), inputs)


def _exactly(network: Network, inputs: Weights) -> jax.Array:
    """A GPU would round the factors of each product to 11 bits, and so forecast differently from a CPU."""
    with jax.default_matmul_precision("highest"):
        return network(jnp.asarray(inputs))


class Pieces:
    """Rows cut into pieces of one size, so that one compilation serves any number of them."""

    def __init__(self, rows: Floats) -> None:
        size = _ACCELERATOR_PIECE if on_accelerator() else _CPU_PIECE
        self._count, pieces = len(rows), math.ceil(len(rows) / size)
        self._pieces = jax.device_put(np.split(zero_padded(rows, (pieces * size, *rows.shape[1:])), pieces))

    def through(self, blueprint: Blueprint, weights: Weights, fixed: Fixed) -> Floats:
        """(row, output) from that network."""
        outputs = [forward(blueprint, weights, fixed, piece) for piece in self._pieces]
        return np.concatenate(outputs, dtype=float)[: self._count]


class Predictor:
    """A network ready to run on NumPy arrays. Keep it for repeated use: its weights then stay on the device."""

    def __init__(self, network: Network) -> None:
        self.network = network
        blueprint, weights, fixed = take_apart(network)
        self._blueprint = blueprint
        self._weights, self._fixed = jax.device_put((weights, fixed))
        # For one row, cutting the weights out of their vector takes a fifth of the time, so they are compiled in.
        self._forward_one = jax.jit(lambda inputs: _exactly(jax.tree.map(jnp.asarray, network), inputs))

    def __call__(self, inputs: Floats) -> Floats:
        """(row, ...) inputs, at least one row, to (row, output)."""
        if len(inputs) == 1:
            return np.asarray(self._forward_one(np.asarray(inputs, np.float32)), float)
        return Pieces(inputs).through(self._blueprint, self._weights, self._fixed)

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
