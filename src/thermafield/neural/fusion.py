"""The Temporal Fusion Transformer (Lim et al., 2021), for one estimate at the last step of a window.

With nothing to forecast it has no decoder steps, and its head gives the mean instead of quantiles.
"""

import itertools
from collections.abc import Callable
from typing import NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

from thermafield.neural.cells import Lstm
from thermafield.neural.layers import Dense, LayerNorm, Noise, Weights, dropout, uniform
from thermafield.neural.network import Network
from thermafield.neural.transformer import HEADS, attention_weights

Dropout = Callable[[jax.Array], jax.Array]
"""Dropout while training, and no change otherwise."""
_CONTEXTS = 4
"""What the static covariates steer: variable selection, enrichment, and the LSTM's starting output and memory."""


class Gate(eqx.Module):
    """Adds a gated linear unit of the values to a skip connection, and normalises the sum."""

    dense: Dense
    norm: LayerNorm

    @classmethod
    def random(cls, inputs: int, outputs: int, rng: np.random.Generator) -> Self:
        return cls(Dense.random(inputs, 2 * outputs, rng), LayerNorm.identity(outputs))

    def __call__(self, values: jax.Array, skip: jax.Array, drop: Dropout) -> jax.Array:
        return self.norm(skip + jax.nn.glu(self.dense(drop(values))))


class GatedResidual(eqx.Module):
    first: Dense
    second: Dense
    gate: Gate
    resize: Dense | None
    context: Dense | None

    @classmethod
    def random(cls, inputs: int, width: int, outputs: int, rng: np.random.Generator, context: bool = False) -> Self:
        return cls(
            Dense.random(inputs, width, rng),
            Dense.random(width, width, rng),
            Gate.random(width, outputs, rng),
            Dense.random(inputs, outputs, rng) if inputs != outputs else None,
            Dense.random(width, width, rng) if context else None,
        )

    @classmethod
    def several(cls, count: int, width: int, rng: np.random.Generator) -> Self:
        """Independent blocks, stacked along a first axis for `side_by_side`."""
        blocks = [cls.random(width, width, width, rng) for _ in range(count)]
        stacked: Self = jax.tree.map(lambda *arrays: np.stack(arrays), *blocks)
        return stacked

    def __call__(self, values: jax.Array, drop: Dropout, context: jax.Array | None = None) -> jax.Array:
        hidden = self.first(values)
        if self.context is not None and context is not None:
            hidden += self.context(context)
        skip = values if self.resize is None else self.resize(values)
        return self.gate(self.second(jax.nn.elu(hidden)), skip, drop)

    def side_by_side(self, values: jax.Array, drop: Dropout) -> jax.Array:
        """Each of `several` blocks on its own entry along the first axis."""
        outputs: jax.Array = jax.vmap(lambda block, own: block(own, drop))(self, values)
        return outputs


class VariableSelection(eqx.Module):
    """Embeds each variable, processes it alone, and mixes them with weights that depend on them all."""

    slopes: Weights
    intercepts: Weights
    each: GatedResidual
    chooser: GatedResidual

    @classmethod
    def random(cls, variables: int, width: int, rng: np.random.Generator, context: bool) -> Self:
        return cls(
            uniform(rng, (variables, width), 1),
            uniform(rng, (variables, width), 1),
            GatedResidual.several(variables, width, rng),
            GatedResidual.random(variables * width, width, variables, rng, context),
        )

    def __call__(
        self, values: jax.Array, drop: Dropout, context: jax.Array | None = None
    ) -> tuple[jax.Array, jax.Array]:
        """The (..., width) mixture of (..., variable) values, and its (..., variable) weights."""
        embedded = values[..., None] * self.slopes + self.intercepts
        weights = jax.nn.softmax(self.chooser(embedded.reshape(*values.shape[:-1], -1), drop, context))
        processed = self.each.side_by_side(jnp.moveaxis(embedded, -2, 0), drop)
        return (jnp.moveaxis(weights, -1, 0)[..., None] * processed).sum(axis=0), weights


class InterpretableAttention(eqx.Module):
    """The heads share their values, so that the mean of their weights is what each step really contributes."""

    query: Dense
    key: Dense
    value: Dense
    merge: Dense

    @classmethod
    def random(cls, width: int, rng: np.random.Generator) -> Self:
        shapes = (width, width), (width, width), (width, width // HEADS), (width // HEADS, width)
        return cls(*(Dense.random(*shape, rng) for shape in shapes))

    def __call__(self, steps: jax.Array) -> tuple[jax.Array, jax.Array]:
        """What the last of (batch, step, width) steps draws from them all, and its (batch, step) weights."""
        weights = attention_weights(self.query(steps[:, -1:]), self.key(steps))[:, :, 0].mean(axis=1)
        return self.merge((weights[..., None] * self.value(steps)).sum(axis=1)), weights


class Explained(NamedTuple):
    outputs: jax.Array
    variable_weights: jax.Array
    """(batch, variable), the mean over the steps."""
    step_weights: jax.Array
    """(batch, step)."""


class TemporalFusion(Network):
    """Inputs are (batch, step, variable), with the static covariates as the last variables of every step."""

    static_selection: VariableSelection
    contexts: GatedResidual
    selection: VariableSelection
    encoder: Lstm
    encoder_gate: Gate
    enrich: GatedResidual
    attention: InterpretableAttention
    attention_gate: Gate
    feed: GatedResidual
    output_gate: Gate
    head: Dense
    dropout_rate: float = eqx.field(static=True)

    @classmethod
    def random(cls, inputs: int, statics: int, outputs: int, units: int, dropout_rate: float, seed: int) -> Self:
        rng = np.random.default_rng(seed)
        return cls(
            static_selection=VariableSelection.random(statics, units, rng, context=False),
            contexts=GatedResidual.several(_CONTEXTS, units, rng),
            selection=VariableSelection.random(inputs, units, rng, context=True),
            encoder=Lstm.random(units, units, rng),
            encoder_gate=Gate.random(units, units, rng),
            enrich=GatedResidual.random(units, units, units, rng, context=True),
            attention=InterpretableAttention.random(units, rng),
            attention_gate=Gate.random(units, units, rng),
            feed=GatedResidual.random(units, units, units, rng),
            output_gate=Gate.random(units, units, rng),
            head=Dense.zeros(units, outputs),
            dropout_rate=dropout_rate,
        )

    def __call__(self, inputs: jax.Array, noise: Noise = None) -> jax.Array:
        return self.explain(inputs, noise).outputs

    def explain(self, inputs: jax.Array, noise: Noise = None) -> Explained:
        places = itertools.count()

        def drop(values: jax.Array) -> jax.Array:
            return dropout(values, self.dropout_rate, noise, next(places))

        varying = len(self.selection.slopes)
        static = self.static_selection(inputs[:, -1, varying:], drop)[0]
        contexts = self.contexts.side_by_side(jnp.stack([static] * _CONTEXTS), drop)
        for_selection, for_enrichment, output, memory = contexts
        selected, variable_weights = self.selection(inputs[..., :varying], drop, for_selection[:, None])
        encoded = self.encoder(selected.swapaxes(0, 1), (output, memory)).swapaxes(0, 1)
        local = self.encoder_gate(encoded, selected, drop)
        enriched = self.enrich(local, drop, for_enrichment[:, None])
        attended, step_weights = self.attention(enriched)
        fed = self.feed(self.attention_gate(attended, enriched[:, -1], drop), drop)
        outputs = self.head(self.output_gate(fed, local[:, -1], drop))
        return Explained(outputs, variable_weights.mean(axis=1), step_weights)


class Explanation(Network):
    """Runs like any network, and gives a fusion transformer's variable weights followed by its step weights."""

    network: TemporalFusion

    def __call__(self, inputs: jax.Array, noise: Noise = None) -> jax.Array:
        explained = self.network.explain(inputs)
        return jnp.concatenate([explained.variable_weights, explained.step_weights], axis=-1)
