import numpy as np
import pytest
from scipy.special import expit, softmax

from thermafield.neural.forecast_networks import HEAD_CHANNELS, HEADS, BiLstmNetwork
from thermafield.neural.network import Predictor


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
