"""A GPU beside the CPU of the same machine. These tests are skipped where JAX sees none."""

import jax
import numpy as np
import pytest

from thermafield.neural import forecast_networks
from thermafield.neural.forecast_networks import BiLstmNetwork
from thermafield.neural.network import Predictor, on_accelerator
from thermafield.neural.training import Examples, Member, Pack

pytestmark = pytest.mark.skipif(not on_accelerator(), reason="needs a GPU")

WINDOWS = np.random.default_rng(0).normal(size=(512, 12, 6)).astype(np.float32)


def network(units):
    return BiLstmNetwork.random(6, units, 2, np.random.default_rng(units), attention=True)


@pytest.mark.parametrize("rows", [1, 300])
def test_a_network_predicts_the_same_on_both(rows):
    on_gpu = Predictor(network(168))(WINDOWS[:rows])
    with jax.default_device(jax.devices("cpu")[0]):
        assert on_gpu == pytest.approx(Predictor(network(168))(WINDOWS[:rows]), abs=1e-5)


def test_a_pack_on_the_gpu_learns_what_each_member_does_alone_on_the_cpu(monkeypatch):
    examples = Examples(WINDOWS, WINDOWS[:, -1, :2] + WINDOWS[:, 3, 2:4] * WINDOWS[:, 4, 4:])

    def learnt(width, batched):
        members = [Member(network(units).padded(width or units), 0, 0.005, 1e-4, 4, 64) for units in (20, 45)]
        pack = Pack(members, examples, batched=batched)
        pack.advance()
        return np.array([Predictor(run.network)(WINDOWS) for run in pack.runs])

    # A GPU trains with factors rounded to 11 bits, which is what the tolerance is for.
    on_gpu = learnt(64, batched=True)
    monkeypatch.setattr(forecast_networks, "on_accelerator", lambda: False)
    with jax.default_device(jax.devices("cpu")[0]):
        on_cpu = learnt(None, batched=False)
    assert on_cpu.std() > 0.3
    assert np.linalg.norm(on_gpu - on_cpu) < 0.01 * np.linalg.norm(on_cpu)
