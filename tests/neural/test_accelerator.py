"""The way of training that is made for a GPU, beside the CPU's. It runs on a GPU where JAX sees one."""

import jax
import numpy as np

from thermafield.neural import forecast_networks
from thermafield.neural.forecast_networks import BiLstmNetwork
from thermafield.neural.network import Predictor
from thermafield.neural.training import Examples, Member, Pack

WINDOWS = np.random.default_rng(0).normal(size=(512, 12, 6)).astype(np.float32)


def network(units):
    return BiLstmNetwork.random(6, units, 2, np.random.default_rng(units), attention=True)


def test_a_pack_trained_as_on_a_gpu_learns_what_each_member_does_alone_on_the_cpu(monkeypatch):
    examples = Examples(WINDOWS, WINDOWS[:, -1, :2] + WINDOWS[:, 3, 2:4] * WINDOWS[:, 4, 4:])

    def learnt(width, batched):
        members = [Member(network(units).padded(width or units), 0, 0.005, 1e-4, 4, 64) for units in (20, 45)]
        pack = Pack(members, examples, batched=batched)
        pack.advance()
        return np.array([Predictor(run.network)(WINDOWS) for run in pack.runs])

    # A GPU trains with factors rounded to 11 bits, which is what the tolerance is for.
    monkeypatch.setattr(forecast_networks, "on_accelerator", lambda: True)
    on_gpu, predicted = learnt(64, batched=True), Predictor(network(168))(WINDOWS)
    monkeypatch.setattr(forecast_networks, "on_accelerator", lambda: False)
    with jax.default_device(jax.devices("cpu")[0]):
        on_cpu = learnt(None, batched=False)
        np.testing.assert_allclose(predicted, Predictor(network(168))(WINDOWS), atol=1e-5)
    assert on_cpu.std() > 0.3
    assert np.linalg.norm(on_gpu - on_cpu) < 0.01 * np.linalg.norm(on_cpu)
