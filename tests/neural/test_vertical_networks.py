"""Each network against its published equations, written out for one window at a time in double precision."""

import jax
import numpy as np
import pytest
from scipy.special import expit, softmax

from thermafield.neural.cells import Gru, Lstm
from thermafield.neural.fusion import Explanation, TemporalFusion
from thermafield.neural.layers import dropout
from thermafield.neural.network import Predictor
from thermafield.neural.recurrent import Recurrent
from thermafield.neural.transformer import HEADS, Transformer


def shaken(network, seed=0):
    """With every weight random, the zero head and the identity norms among them."""
    rng = np.random.default_rng(seed)
    return jax.tree.map(lambda array: (array + rng.normal(0, 0.3, array.shape)).astype(np.float32), network)


def windows_of(variables, steps=5):
    return np.random.default_rng(1).normal(size=(3, steps, variables))


def dense(layer, x):
    return x @ layer.weight + layer.bias


def norm(layer, x):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * layer.scale + layer.shift


def gelu(x):
    return x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


def lstm(layer, window, h=None, c=0.0):
    h, outputs = np.zeros(len(layer.state_weight)) if h is None else h, []
    for x in window:
        i, f, g, o = np.split(x @ layer.input_weight + h @ layer.state_weight + layer.bias, 4)
        c = expit(f) * c + expit(i) * np.tanh(g)
        h = expit(o) * np.tanh(c)
        outputs.append(h)
    return np.array(outputs)


def gru(layer, window):
    h, outputs = np.zeros(len(layer.state_weight)), []
    for x in window:
        (xr, xz, xn), (hr, hz, hn) = (
            np.split(x @ layer.input_weight + layer.bias, 3),
            np.split(h @ layer.state_weight, 3),
        )
        z = expit(xz + hz)
        h = (1 - z) * np.tanh(xn + expit(xr + hr) * (hn + layer.candidate_bias)) + z * h
        outputs.append(h)
    return np.array(outputs)


def head_weights(queries, keys):
    pairs = zip(np.split(queries, HEADS, axis=1), np.split(keys, HEADS, axis=1), strict=True)
    return [softmax(q @ k.T / np.sqrt(q.shape[1]), axis=1) for q, k in pairs]


def transformer(network, window):
    width = len(network.embed.bias)
    code = [
        [(np.cos if i % 2 else np.sin)(t / 10_000 ** ((i - i % 2) / width)) for i in range(width)] for t in range(5)
    ]
    x = dense(network.embed, window) * np.sqrt(width) + code
    for layer in (network.lower, network.upper):
        q, k, v = np.split(dense(layer.project, norm(layer.attention_norm, x)), 3, axis=1)
        heads = [a @ own for a, own in zip(head_weights(q, k), np.split(v, HEADS, axis=1), strict=True)]
        x = x + dense(layer.merge, np.hstack(heads))
        x = x + dense(layer.narrow, gelu(dense(layer.widen, norm(layer.feed_norm, x))))
    return dense(network.head, x[-1])


def gate(layer, x, skip):
    value, opening = np.split(dense(layer.dense, x), 2, axis=-1)
    return norm(layer.norm, skip + value * expit(opening))


def grn(block, x, context=None):
    hidden = dense(block.first, x) + (0 if context is None else dense(block.context, context))
    hidden = dense(block.second, np.where(hidden > 0, hidden, np.expm1(hidden)))
    return gate(block.gate, hidden, x if block.resize is None else dense(block.resize, x))


def one_of(blocks, number):
    return jax.tree.map(lambda array: array[number], blocks)


def selection(layer, x, context=None):
    embedded = x[:, None] * layer.slopes + layer.intercepts
    weights = softmax(grn(layer.chooser, embedded.ravel(), context))
    return sum(weight * grn(one_of(layer.each, j), embedded[j]) for j, weight in enumerate(weights)), weights


def fusion(network, window):
    static = selection(network.static_selection, window[-1, -2:])[0]
    c_s, c_e, c_h, c_c = (grn(one_of(network.contexts, number), static) for number in range(4))
    selected, chosen = map(np.array, zip(*(selection(network.selection, x[:-2], c_s) for x in window), strict=True))
    local = gate(network.encoder_gate, lstm(network.encoder, selected, c_h, c_c), selected)
    enriched, attention = grn(network.enrich, local, c_e), network.attention
    weights = np.mean(head_weights(dense(attention.query, enriched), dense(attention.key, enriched)), axis=0)
    attended = gate(
        network.attention_gate, dense(attention.merge, weights @ dense(attention.value, enriched)), enriched
    )
    outputs = dense(network.head, gate(network.output_gate, grn(network.feed, attended), local))
    return outputs[-1], np.concatenate([chosen.mean(axis=0), weights[-1]])


@pytest.mark.parametrize(("cell", "equations"), [(Lstm, lstm), (Gru, gru)])
def test_the_recurrent_networks_follow_their_equations(cell, equations):
    network, windows = shaken(Recurrent.random(cell, 3, 2, 4, 0.5, seed=0)), windows_of(3)
    expected = [dense(network.head, gelu(equations(network.upper, equations(network.lower, w))[-1])) for w in windows]
    assert Predictor(network)(windows) == pytest.approx(np.array(expected), abs=1e-5)


def test_the_transformer_follows_its_equations():
    network, windows = shaken(Transformer.random(3, 2, 8, 0.5, seed=0)), windows_of(3)
    assert Predictor(network)(windows) == pytest.approx(np.array([transformer(network, w) for w in windows]), abs=1e-4)


def test_the_fusion_transformer_and_its_weights_follow_their_equations():
    network, windows = shaken(TemporalFusion.random(3, 2, 6, 8, 0.1, seed=0)), windows_of(5, steps=12)
    outputs, weights = map(np.array, zip(*(fusion(network, window) for window in windows), strict=True))
    assert Predictor(network)(windows) == pytest.approx(outputs, abs=1e-4)
    assert Predictor(Explanation(network))(windows) == pytest.approx(weights, abs=1e-5)


def test_the_lstms_own_backward_pass_agrees_with_finite_differences():
    rng = np.random.default_rng(0)
    start = tuple(rng.normal(size=(2, 3, 4)).astype(np.float32))
    arguments, pull = (shaken(Lstm.random(2, 4, rng)), windows_of(2), start), rng.normal(size=(3, 5, 4))

    def loss(layer, windows, start):
        return (layer(windows.swapaxes(0, 1), start).swapaxes(0, 1) * pull).sum()

    def reference(layer, windows, start):
        return (np.array([lstm(layer, *own) for own in zip(windows, *start, strict=True)]) * pull).sum()

    gradients = jax.tree.leaves(jax.jit(jax.grad(loss, (0, 1, 2)))(*arguments))
    leaves, structure = jax.tree.flatten(arguments)
    for number, gradient in enumerate(gradients):
        nudge = 1e-6 * rng.normal(size=gradient.shape)
        up, down = (
            reference(
                *structure.unflatten([leaf + sign * nudge if at == number else leaf for at, leaf in enumerate(leaves)])
            )
            for sign in (1, -1)
        )
        assert (np.asarray(gradient) * nudge).sum() == pytest.approx((up - down) / 2, rel=1e-3)


def test_dropout_is_unbiased_and_unrelated_between_steps_places_and_neighbours():
    thinned = jax.jit(
        lambda noise: [dropout(np.ones((12, 32, 64), np.float32), 0.25, noise, place) for place in (0, 1)]
    )
    (first, elsewhere), (later, _) = (np.array(thinned(np.uint32(noise))) for noise in (7, 8))
    assert (first == 0).mean() == pytest.approx(0.25, abs=0.01)
    assert first.mean() == pytest.approx(1, abs=0.015)
    for other in (elsewhere, later, *(np.roll(first, 1, axis) for axis in range(3))):
        assert abs(np.corrcoef(first.ravel(), other.ravel())[0, 1]) < 0.025
