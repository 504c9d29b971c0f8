import jax
import numpy as np
import pytest
from scipy.special import expit, softmax

from thermafield.neural.cells import Lstm
from thermafield.neural.forecast_networks import HEAD_CHANNELS, HEADS, BiLstmNetwork
from thermafield.neural.network import Predictor
from thermafield.neural.two_way import both_directions


def dense(layer, values):
    return values @ layer.weight + layer.bias


def states(layer, steps):
    output = memory = np.zeros(len(layer.state_weight))
    for step in steps:
        admit, keep, candidate, emit = np.split(step @ layer.input_weight + output @ layer.state_weight + layer.bias, 4)
        memory = expit(keep) * memory + expit(admit) * np.tanh(candidate)
        output = expit(emit) * np.tanh(memory)
        yield output


def by_the_equations(network, window):
    forward, backward = list(states(network.forward, window)), list(states(network.backward, window[::-1]))[::-1]
    both, summary, attention = np.hstack([forward, backward]), np.r_[forward[-1], backward[0]], network.attention
    query, (keys, values) = dense(attention.query, summary), np.split(dense(attention.key_and_value, both), 2, axis=1)
    heads = np.arange(HEADS * HEAD_CHANNELS).reshape(HEADS, -1)
    attended = [softmax(keys[:, head] @ query[head] / np.sqrt(len(head))) @ values[:, head] for head in heads]
    return dense(network.head, summary) + dense(attention.output, np.concatenate(attended))


@pytest.mark.parametrize("width", [5, 9])
def test_the_bilstm_with_attention_follows_its_equations_at_any_width(width):
    rng = np.random.default_rng(0)
    network, windows = BiLstmNetwork.random(3, 5, 2, rng, attention=True), rng.normal(0, 3, (4, 6, 3))
    expected = np.array([by_the_equations(network, window) for window in windows])
    assert Predictor(network.padded(width))(windows) == pytest.approx(expected, abs=1e-5)
    assert Predictor(network.padded(width))(windows[:1]) == pytest.approx(expected[:1], abs=1e-5)


def test_the_form_for_a_gpu_has_the_outputs_and_gradients_of_two_plain_layers():
    rng = np.random.default_rng(0)
    layers, sequence = (Lstm.random(3, 4, rng), Lstm.random(3, 4, rng)), rng.normal(0, 2, (3, 2, 3)).astype(np.float32)
    pull = tuple(rng.normal(size=(2, 3, 2, 4)).astype(np.float32))

    @jax.jit
    def outputs_and_gradients(*layers):
        plain = jax.vjp(lambda forward, backward: (forward(sequence), backward(sequence[::-1])), *layers)
        joined = jax.vjp(lambda forward, backward: both_directions(forward, backward, sequence), *layers)
        return [jax.tree.leaves((outputs, back(pull))) for outputs, back in (plain, joined)]

    with jax.default_matmul_precision("highest"):
        plain, joined = outputs_and_gradients(*layers)
    for expected, found in zip(plain, joined, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-5)
