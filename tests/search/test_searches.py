import numpy as np
import pytest

from thermafield import InputError
from thermafield.search.grey_wolf import GreyWolf
from thermafield.search.registry import SEARCHES, search_named

LOW, HIGH, LOWEST = np.array([-5.0, 0.0, 10.0, -2.0]), np.array([5.0, 4.0, 30.0, 2.0]), np.array([2.0, 1.0, 24.0, -0.5])


def bowl(positions):
    """Its lowest point is off the centre, where a grey wolf pack would find it for nothing."""
    return np.square((positions - LOWEST) / (HIGH - LOW)).sum(axis=-1)


def run(name, loss=bowl, seed=0, size=20, rounds=30):
    search, asked = search_named(name)(LOW, HIGH, size, rounds, seed), []
    while not search.done:
        asked.append(search.ask())
        search.tell(loss(asked[-1]))
    return search, np.array(asked)


@pytest.mark.parametrize("name", SEARCHES)
def test_every_method_spends_the_same_budget_inside_the_box_and_reports_its_best(name):
    search, asked = run(name)
    assert asked.shape == (30, 20, 4)
    assert ((asked >= LOW) & (asked <= HIGH)).all()
    assert search.curve == pytest.approx(np.minimum.accumulate(bowl(asked).min(axis=1)))
    assert bowl(search.best_position) == pytest.approx(search.best_loss)


@pytest.mark.parametrize("name", ["grey-wolf", "particle-swarm"])
def test_it_beats_random_search_a_hundredfold_on_a_bowl(name):
    found, by_chance = (
        np.median([run(each, seed=seed)[0].best_loss for seed in range(5)]) for each in (name, "random")
    )
    assert found < by_chance / 100


@pytest.mark.parametrize("name", SEARCHES)
def test_a_seed_repeats_its_search(name):
    assert np.array_equal(run(name, seed=3)[1], run(name, seed=3)[1])
    assert not np.array_equal(run(name, seed=3)[1], run(name, seed=4)[1])


@pytest.mark.parametrize("name", SEARCHES)
def test_failed_evaluations_count_as_the_worst(name):
    search, asked = run(name, lambda positions: np.where(positions[:, 0] < 1, np.nan, bowl(positions)))
    assert np.isfinite(asked).all()
    assert search.best_position[0] >= 1


def test_the_second_round_lies_between_the_centre_and_the_mirror_image_of_the_first():
    first, second = run("grey-wolf", rounds=2)[1] - (LOW + HIGH) / 2
    assert ((second / first <= 0) & (second / first >= -1)).all()


def test_a_pack_closes_in_as_another_budget_runs_out():
    def spread(spent):
        pack = GreyWolf(LOW, HIGH, 20, 1000)
        for _ in range(3):
            pack.tell(bowl(pack.ask()), spent)
        return pack.ask().std(axis=0)

    assert (spread(0.99) < spread(0.0) / 10).all()


def test_mistakes_are_named():
    with pytest.raises(InputError, match="Did you mean 'grey-wolf'"):
        search_named("gray-wolf")
    with pytest.raises(InputError, match="at least one member"):
        GreyWolf(LOW, HIGH, 0, 5)
    with pytest.raises(ValueError, match="3 losses are needed"):
        GreyWolf(LOW, HIGH, 3, 5).tell([1.0])
