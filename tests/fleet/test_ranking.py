from pathlib import Path

import pytest

from thermafield.core.units import CELSIUS
from thermafield.fleet.overview import leaders, overview_page
from thermafield.fleet.ranking import Evenness, Frost, Health, Standing, standing_of
from thermafield.fleet.result import Fleet, FleetHouse
from thermafield.readings.read import read as read_site
from thermafield.report.findings import investigate
from thermafield.report.page import write_page
from thermafield.simulate.house import simulate


def house(name, chance=0.0, until="2026-03-14T18:00:00", nights=20, read=0, estimated=0, spread=1.0):
    frost = Frost(
        threshold=0,
        chance=chance,
        expected_low=None if chance is None else 6 - 8 * chance,
        warning=bool(chance and chance > 0.3),
        nights=nights,
        frost_nights=read,
        estimated_frost_nights=estimated,
        lowest=-1 if read or estimated else 3,
        lowest_reading=-1 if read else 3,
    )
    standing = Standing(
        name=name,
        simulated=False,
        until=until,
        frost=frost,
        evenness=Evenness(night_spread=spread, day_spread=spread, coldest_place=None),
        health=Health(sensors=4, troubles={}, faulty_share=0),
    )
    return FleetHouse(Path(name), Path("out/reports", f"{name}.html"), standing, unchanged=False)


def ranked(*houses):
    return Fleet.ranked(Path("out"), houses, [])


@pytest.fixture
def mixed():
    return ranked(
        house("Abandoned in spring", chance=1.0, until="2025-05-01T06:00:00+02:00", spread=9),
        house("One night, no forecast", chance=None, nights=1, read=1, spread=5),
        house("One night", chance=0.9, nights=1),
        house("Frost tonight", chance=0.4, spread=2),
        house("Wrong year", until="2099-01-01T00:00:00"),
    )


def test_old_records_are_ranked_by_their_frosts_and_not_by_a_night_long_past():
    old = "2025-07-01T06:00:00"
    fleet = ranked(house("Current"), house("Mild", chance=0.2, until=old), house("Frosty", read=9, until=old))
    assert [one.site.name for one in fleet.houses] == ["Current", "Frosty", "Mild"]


def test_the_evening_at_a_records_end_is_no_night_without_frost():
    readings = simulate(4, faults=False).readings.isel(time=slice(24, -5)).copy(deep=True)
    readings["temperature"] += 15
    assert standing_of(investigate(readings)).frost.nights == 3


def test_a_current_warning_comes_before_old_and_short_records(mixed):
    names = [mixed.names[one.site] for one in mixed.houses]
    assert names == ["Frost tonight", "One night", "One night, no forecast", "Wrong year", "Abandoned in spring"]
    assert mixed.table()["stale"].tolist() == [False] * 4 + [True]
    frost, uneven = leaders(mixed, CELSIUS)
    assert (frost.value, uneven.value) == ("Frost tonight", "Frost tonight")
    assert "14 Mar 2026" in frost.note


def test_read_frosts_outrank_estimated_ones():
    fleet = ranked(house("a", chance=None, estimated=15), house("b", chance=None, read=1))
    assert fleet.table()[["house", "frost_nights", "estimated_frost_nights"]].to_numpy().tolist() == [
        ["b", 1, 0],
        ["a", 0, 15],
    ]


@pytest.mark.parametrize(("chance", "said"), [(0.01, "None expected"), (None, "Not known")])
def test_no_house_is_named_where_none_is_at_risk(chance, said):
    fleet = ranked(house("warm", chance), house("old", chance=1.0, until="2025-05-01T06:00:00"))
    assert leaders(fleet, CELSIUS)[0].value == said


def test_on_a_phone_each_house_s_date_and_chance_are_on_the_screen(mixed, browser, tmp_path):
    write_page(tmp_path / "index.html", overview_page(mixed, CELSIUS))
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto((tmp_path / "index.html").as_uri())
    for text in ("1 May 2025", "too old", "about 40 %"):
        box = page.get_by_role("cell", name=text).bounding_box()
        assert box["x"] + box["width"] <= 390, text


def test_a_frost_in_any_compartment_is_shown_and_so_is_one_set_aside(plain_house, tmp_path):
    table, where = plain_house(night=14, step="1h")
    table[["S5", "S6", "S7", "S8"]] -= 10
    table.loc["2026-03-04 01:00":"2026-03-04 06:00", "S3"] -= 19
    table.loc["2026-03-06 03:00", "S6"] = -9
    table.add_suffix(" (°C)").to_csv(tmp_path / "loggers.csv")
    where.to_csv(tmp_path / "sensors.csv")
    rooms = (f'[[compartments]]\nname = "{name}"\nx = {x}\n' for name, x in (("warm", [0, 15]), ("cool", [15, 30])))
    (tmp_path / "site.toml").write_text("[house]\nlength = 30\nwidth = 8\n" + "".join(rooms))
    frost = standing_of(investigate(read_site(tmp_path))).frost
    assert (frost.frost_nights, frost.lowest_set_aside) == (1, -9)
    assert frost.lowest_reading == pytest.approx(table["S3"].min())
    assert frost.expected_low < 6
