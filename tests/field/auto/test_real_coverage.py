"""On the holdouts of the benchmark, 90 % intervals hold 86 to 94 % of readings, and at least 80 % on each record."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

import thermafield as tf
from thermafield.evaluate.field import map_trust
from thermafield.field.auto.settings import DEFAULTS, AutoSettings

BENCHMARKS = Path(__file__).parents[3] / "benchmarks"
pytestmark = pytest.mark.filterwarnings("ignore::thermafield.ThermafieldWarning")


@pytest.fixture(scope="module")
def benchmark():
    return runpy.run_path(str(BENCHMARKS / "field_holdouts.py"))


@pytest.fixture(scope="module")
def records(benchmark, real_data):
    return [benchmark["record"](site) for site in sorted((real_data / "spatial").iterdir())]


def test_the_defaults_are_those_that_were_derived():
    assert AutoSettings(**json.loads((BENCHMARKS / "field_settings.json").read_text("utf-8"))["all"]) == DEFAULTS


@pytest.mark.parametrize(
    "tasks", [("sensors", "poles"), ("few",), ("removed",), ("random removed",), ("roving",), ("gaps",)], ids="-".join
)
def test_intervals_hold(benchmark, records, tasks):
    cases = [each for readings in records for task in tasks if (each := benchmark["holdouts"](readings, task))]
    held = [benchmark["score"](each, benchmark["by_auto"]).held for each in cases]
    assert len(held) >= 5
    assert 0.86 <= np.mean(held) <= 0.94
    assert min(held) >= 0.8


def test_the_stated_error_is_that_with_a_whole_mast_hidden(real_data):
    readings = tf.read(real_data / "spatial" / "biosphere2_leo")
    by_holdout = tf.evaluate_field(readings, ["auto"], frames=100).set_index("hidden")["rmse"]
    trust = map_trust(readings)
    assert trust.rmse == pytest.approx(by_holdout["poles"], rel=0.15)
    assert trust.rmse > 1.5 * by_holdout["sensors"]
