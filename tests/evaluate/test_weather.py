import numpy as np
import pandas as pd
import pytest

from thermafield.core.errors import InputError
from thermafield.core.schema import make_readings
from thermafield.evaluate.weather import day_types

BRIGHTNESS = np.repeat([1, 1, 0.62, 0.3, 0.3, 1], 24)
HOUR = np.arange(144) % 24
SUN = BRIGHTNESS * np.maximum(np.sin((HOUR - 6) * np.pi / 12), 0)
SHOWERS = np.isin(np.arange(144), [100, 101, 102])


def house(timezone=None, start="2026-05-01", **site_wide):
    table = pd.DataFrame({"a": 12 + 15 * SUN}, pd.date_range(start, periods=144, freq="h"))
    readings = make_readings(table, timezone=timezone).assign(flag=(("time", "sensor"), np.zeros((144, 1), np.uint8)))
    return readings.assign({name: ("time", values) for name, values in site_wide.items()})


@pytest.mark.parametrize("rain", [SHOWERS * 2.0, SHOWERS * 1.0], ids=["gauge", "detector"])
def test_both_papers_classes_from_radiation_and_rain(rain):
    readings = house(outside_radiation=800 * SUN, rain=rain)
    assert day_types(readings).days["weather"].tolist() == ["sunny", "sunny", "cloudy", "overcast", "wet", "sunny"]
    assert day_types(readings, "two").days["weather"].tolist() == ["sunny", "sunny", "other", "other", "rainy", "sunny"]
    assert "outside radiation" in day_types(readings).basis


def test_recorded_sunshine_meets_the_papers_limits_exactly():
    sunshine = np.repeat([8, 7.9, 8, 3.9, 4, 3.9], 24) * (HOUR == 12)
    rain = np.repeat([0.4, 0, 0.5, 5, 5, 4.9], 24) * (HOUR == 3)
    found = day_types(house(sunshine=sunshine, rain=rain), "two")
    assert found.days["weather"].tolist() == ["sunny", "other", "other", "rainy", "other", "other"]


def test_with_only_temperatures_the_swing_serves_and_that_is_said():
    found = day_types(house(), "two")
    assert found.days["weather"].tolist() == ["sunny", "sunny", "other", "rainy", "rainy", "sunny"]
    assert "daily swing of the inside air" in found.basis
    assert "Rain is not measured" in found.basis


def test_when_the_light_sensor_dies_the_swing_takes_over():
    found = day_types(house(light=np.where(np.arange(144) < 72, 500 * SUN, np.nan)))
    assert found.days["weather"].tolist() == ["sunny", "sunny", "cloudy", "overcast", "overcast", "sunny"]
    assert "from light or else the daily swing" in found.basis


def test_days_follow_the_sites_clock_and_a_part_of_one_is_not_classed():
    found = day_types(house("Asia/Shanghai", "2026-04-30 16:00").isel(time=slice(130)))
    assert found.days["date"].tolist()[0] == "2026-05-01"
    assert found.frames[[0, 47, 48, 119, 120]].tolist() == ["sunny", "sunny", "cloudy", "overcast", ""]


def test_too_little_to_go_on_is_refused():
    with pytest.raises(InputError, match="3 whole days"):
        day_types(house().isel(time=slice(50)))
