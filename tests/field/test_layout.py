import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from thermafield.core.errors import InputError
from thermafield.core.schema import make_readings
from thermafield.core.site import Layout, Site
from thermafield.field.layout import find_layout
from thermafield.simulate.layout import grid_sensors, paper_a_sensors


def layout_of(sensors, **stated):
    if isinstance(sensors, dict):
        sensors = pd.DataFrame.from_dict(sensors, orient="index", columns=list("xyz"))
    table = pd.DataFrame(20.0, pd.date_range("2026-01-01", periods=2, freq="h"), sensors.index)
    readings = make_readings(table, sensors, Site(layout=Layout(**stated)))
    return find_layout(readings.assign(flag=(("time", "sensor"), np.zeros(table.shape, np.uint8))))


@given(st.integers(0, 1000))
def test_the_papers_layout_is_found_however_roughly_it_is_measured_and_listed(seed):
    rng = np.random.default_rng(seed)
    sensors = paper_a_sensors().sample(frac=1, random_state=seed) + rng.uniform(-0.08, 0.08, (24, 3))
    layout = layout_of(sensors + np.array([493_000, 5_180_000, 0]))
    assert (layout.canopy_height, *layout.heights) == pytest.approx((1.5, 0, 3), abs=0.08)
    planes = sorted([layout.canopy[pole] for pole in station] for station in layout.stations)
    assert planes == [[f"S{3 * plane + row:02d}" for row in (1, 2, 3)] for plane in range(6)]
    assert {name: (layout.canopy[pole], place) for name, (pole, place) in layout.masts.items()} == {
        f"S{19 + number}": (f"S{10 + number % 3}", 1 - number // 3) for number in range(6)
    }


def test_other_layouts_share_one_model_among_single_poles():
    assert layout_of(paper_a_sensors().drop("S01")).stations == tuple((pole,) for pole in range(17))
    assert len(layout_of(paper_a_sensors().drop(["S19", "S22"])).stations) == 18


def test_among_full_layers_the_middle_one_is_the_canopy():
    layout = layout_of(grid_sensors(3, 2, 5))
    assert (layout.canopy_height, len(layout.heights), len(layout.masts)) == (1.3, 4, 24)


def test_a_tall_mast_may_stray_and_its_middle_stands_for_the_canopy():
    layout = layout_of({f"m{z}": (3.0 * (z % 20 == 0), 0, z) for z in range(20, 70, 10)})
    assert (layout.canopy, layout.heights) == (("m40",), (20, 30, 50, 60))


def test_a_mast_between_the_canopy_sensors_takes_the_nearest():
    layout = layout_of(
        {"a": (0, 0, 1), "b": (10, 0, 1), "c": (20, 0, 1), "low": (8, 0, 0), "high": (8, 0, 2), "loose": (15, 0, 2)}
    )
    assert layout.masts == {"low": (1, 0), "high": (1, 1)}


def test_site_toml_overrules_the_positions():
    sensors = {"a": (0, 0, 1), "b": (10, 0, 1.4), "c": (20, 0, 0.7), "high": (12, 0, 2.6)}
    layout = layout_of(sensors, layers=(1, 3), tolerance=0.5, masts=(("a", "high"),))
    assert (layout.canopy, layout.heights, layout.masts) == (("a", "b", "c"), (3,), {"high": (0, 0)})
    assert layout_of(grid_sensors(3, 2, 5), canopy=0.8).canopy_height == 0.78


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({}, "needs a mast.*Hang a sensor above and one below a, within 0.25 m of x = 0, y = 0"),
        ({"masts": (("a", "hgih"),)}, "no such sensor. Did you mean 'high'"),
        ({"canopy": 5}, "nearest layer is at 2 m"),
        ({"layers": (7,)}, "No sensor hangs within"),
    ],
)
def test_a_layout_that_cannot_serve_says_what_to_do(stated, message):
    with pytest.raises(InputError, match=message):
        layout_of({"a": (0, 0, 1), "b": (10, 0, 1), "high": (5, 0, 2)}, **stated)
