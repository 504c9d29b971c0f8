from contextlib import contextmanager

import jax
import numpy as np
import pytest

from thermafield.core import progress
from thermafield.core.errors import InputError
from thermafield.neural import training
from thermafield.neural.layers import Dense, dropout, zero_padded
from thermafield.neural.network import Network, Predictor, named_arrays, with_arrays
from thermafield.neural.training import Examples, Member, Pack, train


class Small(Network):
    hidden: Dense
    head: Dense
    thinned: np.ndarray

    def __call__(self, inputs, noise=None):
        hidden = jax.numpy.tanh(self.hidden(inputs))
        return self.head(jax.numpy.where(self.thinned, dropout(hidden, 0.2, noise), hidden))


def small(seed=0, units=6, width=6, thinned=True):
    rng = np.random.default_rng(seed)
    hidden, head = Dense.random(3, units, rng), Dense.random(units, 2, rng)
    return Small(
        Dense(zero_padded(hidden.weight, (3, width)), zero_padded(hidden.bias, (width,))),
        Dense(zero_padded(head.weight, (width, 2)), head.bias),
        np.array(thinned),
    )


def examples(count, seed=0):
    inputs = np.random.default_rng(seed).normal(size=(count, 3))
    return Examples(inputs, np.column_stack([inputs[:, 0] - inputs[:, 1], np.sin(inputs[:, 2])]))


TRAINING, VALIDATION = examples(150), examples(40, seed=1)
PACK = [
    Member(small(0), 0, 0.02, epochs=6),
    Member(small(1, units=3), 1, 0.005, l2=0.1, epochs=3),
    Member(small(2, thinned=False), 2, 0.05, epochs=5, averaging=0.9),
]


def predictions(run):
    return Predictor(run.network)(VALIDATION.inputs)


def test_it_is_adam_with_l2_and_clipping_and_it_ignores_missing_targets():
    data = examples(20)
    data.targets[::3, 0] = np.nan
    network, rate, l2 = small(thinned=False), 0.03, 0.05
    with jax.default_matmul_precision("highest"):
        [run] = train([Member(network, 0, rate, l2, epochs=8)], data)

    arrays = [
        np.array(a, float) for a in (network.hidden.weight, network.hidden.bias, network.head.weight, network.head.bias)
    ]
    means, squares, known = [0.0] * 4, [0.0] * 4, np.isfinite(data.targets)
    for step in range(1, 9):
        hidden = np.tanh(data.inputs @ arrays[0] + arrays[1])
        error = 2 * np.where(known, hidden @ arrays[2] + arrays[3] - data.targets, 0) / known.sum()
        back = error @ arrays[2].T * (1 - hidden**2)
        gradients = [
            data.inputs.T @ back + l2 * arrays[0],
            back.sum(0),
            hidden.T @ error + l2 * arrays[2],
            error.sum(0),
        ]
        length = max(1, np.sqrt(sum(np.square(gradient).sum() for gradient in gradients)))
        for at, gradient in enumerate(gradients):
            means[at] = 0.9 * means[at] + 0.1 * gradient / length
            squares[at] = 0.999 * squares[at] + 0.001 * (gradient / length) ** 2
            arrays[at] -= rate * means[at] / (1 - 0.9**step) / (np.sqrt(squares[at] / (1 - 0.999**step)) + 1e-8)
    assert predictions(run) == pytest.approx(
        np.tanh(VALIDATION.inputs @ arrays[0] + arrays[1]) @ arrays[2] + arrays[3], abs=1e-4
    )


@pytest.mark.parametrize("batched", [False, True])
def test_a_member_learns_what_it_would_alone_even_beside_one_that_diverges(batched):
    pack = Pack([*PACK, Member(small(3), 3, 1e30)], TRAINING, VALIDATION, batched=batched)
    pack.advance(3)
    pack.advance()
    assert pack.finished
    assert [run.diverged for run in pack.runs] == [False, False, False, True]
    assert [run.epochs_done for run in pack.runs] == [6, 3, 5, 1]
    for member, run in zip(PACK, pack.runs, strict=False):
        [alone] = train([member], TRAINING, VALIDATION)
        assert run.validation_losses == pytest.approx(alone.validation_losses, rel=1e-4)
        assert predictions(run) == pytest.approx(predictions(alone), abs=1e-4)


def test_a_pack_too_large_for_one_computation_trains_every_member(monkeypatch):
    monkeypatch.setattr(training, "_MOST_LANES", 2)
    split, alone = Pack(PACK, TRAINING, batched=True), Pack(PACK, TRAINING, batched=False)
    split.advance()
    alone.advance()
    for run, expected in zip(split.runs, alone.runs, strict=True):
        assert run.training_losses == pytest.approx(expected.training_losses, rel=1e-3)


def test_padding_a_network_changes_nothing_that_it_learns():
    narrow, padded = train([Member(small(units=3, width=width), 5, 0.02, 0.01, 4) for width in (3, 6)], TRAINING)
    assert predictions(padded) == pytest.approx(predictions(narrow), abs=1e-5)
    assert not padded.network.hidden.weight[:, 3:].any()


def test_the_seed_decides_the_run():
    first, again, other = train([Member(small(), seed, epochs=2) for seed in (1, 1, 2)], TRAINING)
    assert first.training_losses == again.training_losses != other.training_losses


def test_early_stopping_keeps_the_best_weights():
    contrary = Examples(VALIDATION.inputs, -VALIDATION.targets)
    [run] = train([Member(small(), 0, 0.02)], TRAINING, contrary, patience=3)
    assert (run.best_epoch, run.epochs_done) == (1, 4)
    assert np.mean(np.square(predictions(run) - contrary.targets)) == pytest.approx(min(run.validation_losses))


def test_a_dropped_member_stops_and_progress_is_announced():
    steps = []

    @contextmanager
    def display(description, total):
        steps.append((description, total))
        yield steps.append

    pack = Pack(PACK, TRAINING, VALIDATION)
    pack.advance(2)
    pack.drop([0])
    with progress.shown_by(display):
        pack.advance(description="Wolves")
    assert [run.epochs_done for run in pack.runs] == [2, 3, 5]
    assert steps == [("Wolves", 3), 1, 1, 1]


def test_an_epoch_can_be_capped():
    [run] = train([Member(small(), epochs=3)], TRAINING, examples_per_epoch=64)
    assert int(run.state.optimiser.count) == 3 * 2


def test_arrays_restore_a_network_and_only_one_of_their_shape():
    arrays = named_arrays(small(1))
    assert (Predictor(with_arrays(small(2), arrays))(VALIDATION.inputs) == Predictor(small(1))(VALIDATION.inputs)).all()
    with pytest.raises(InputError, match="does not match"):
        with_arrays(small(width=8), arrays)
