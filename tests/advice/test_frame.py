import numpy as np
import pytest

import thermafield as tf
from thermafield.advice.frame import frame_extreme


def test_one_frame_agrees_with_coldspots_on_that_frame(readings, model):
    frame = readings.isel(time=[10])
    whole = tf.coldspots(frame, model=model)
    for warmest, record in ((False, whole.cold.record), (True, whole.heat.record)):
        found = frame_extreme(frame, model, warmest=warmest)
        assert found.place == record.place
        assert found.temperature.value == pytest.approx(record.temperature.value, abs=1e-3)


def test_the_chance_follows_the_threshold(readings, model):
    lowest = frame_extreme(readings, model, 10).temperature
    chances = [
        frame_extreme(readings, model, 10, threshold=at).chance for at in (lowest.low, lowest.value, lowest.high)
    ]
    assert chances == pytest.approx([0.05, 0.5, 0.95], abs=0.01)


def test_without_a_model_it_answers_for_the_sensors_that_report(make_site):
    readings = make_site([0, -2, 1], noise=0)
    readings["temperature"][-1, 1] = np.nan
    readings["temperature"][-3] = np.nan
    assert frame_extreme(readings, None).place.sensor == "s0"
    assert frame_extreme(readings, None, -2).place.sensor == "s1"
    assert frame_extreme(readings, None, -3) is None


def test_draws_keep_their_rank_from_frame_to_frame(readings, model):
    draws = [frame_extreme(readings, model, row).draws for row in (4, 5)]
    assert np.corrcoef(draws)[0, 1] > 0.9


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_map_from_one_working_sensor_gives_its_reading(make_site, floor):
    readings = make_site([0, np.nan], floor[:2], swing=0, mean=9)
    found = frame_extreme(readings, tf.reconstructor("auto").fit(readings))
    assert found.temperature.value == pytest.approx(9, abs=0.5)
