"""The map, the outlook and training inside the service."""

import io
import os
import pickle
import tempfile

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from thermafield.core.schema import make_readings
from thermafield.quality.checks import check
from thermafield.service.analysis import files
from thermafield.service.analysis.map_files import open_map
from thermafield.service.analysis.training import Learnt, contest, worth_remembering
from thermafield.service.analysis.worker import JobError, Worker, run_here
from thermafield.service.editing.sensors import place

LIVE = "/api/sites/north"


def test_the_map_the_coldest_place_and_the_outlook_then_a_virtual_sensor(lived_in):
    rig = lived_in.serve()
    rig.analyse()
    live, field = rig.view.get(LIVE).json(), rig.view.get(f"{LIVE}/map").json()
    assert (live["waiting"], live["troubles"]) == ({}, [])
    assert live["coldest_place"]["place"] == "the area near A"
    assert np.shape(field["temperature"]) == (1, len(field["y"]), len(field["x"]))
    assert field["temperature"][0][0][0] == pytest.approx(6.0, abs=0.5)
    assert live["tonight"]["lowest"] == pytest.approx(1.0, abs=1.0)
    assert live["tonight"]["chance"] > 0.5
    assert live["tonight"]["fan"]["time"][-1] == live["time"] + 12 * 3600

    rig.live(3, A=None)
    rig.analyse()
    [gone, *_] = rig.view.get(LIVE).json()["sensors"]
    assert (gone["health"], gone["temperature"]) == ("silent", None)
    assert gone["estimate"] == pytest.approx(rig.house.latest()["B"] - 3, abs=0.5)
    rig.live(3, A=None)
    rig.analyse()
    assert "Frost" in rig.look(), "the corner freezes, and only its virtual sensor knows"
    assert min(rig.house.latest().values()) > 2


def test_a_door_left_open_alerts_at_once_and_stays_on_the_map(lived_in):
    lived_in.analyse()
    lived_in.look()
    for _ in range(3):
        lived_in.clock.now += 600
        lived_in.report(A=6.0, B=9.0, C=8.5, D=-9.0 - lived_in.clock.now % 0.7)
        assert lived_in.service.analyst.next_picture(run_here)
        lived_in.look()
        assert "D reads -9" in lived_in.incidents()["frost", ""].text
        assert lived_in.house.picture.coldest.place == "the area near D"


def test_a_stuck_sensor_is_faulty_for_as_long_as_it_is_stuck(lived_in):
    for hours in (8, 48):
        lived_in.live(hours, B=9.0)
        assert lived_in.service.analyst.next_picture(run_here)
        lived_in.look()
        assert "in doubt" in lived_in.incidents()["faulty", "B"].text


def test_a_new_or_a_moved_sensor_is_on_the_map_before_training_has_caught_up(lived_in):
    lived_in.analyse()
    lived_in.clock.now += 10
    lived_in.report(E=3.0)
    place(lived_in.house, "E", (5, 2.5, 1))
    assert lived_in.service.analyst.next_picture(run_here)
    assert lived_in.house.picture.coldest.place == "the area near E"


def test_models_that_fail_hold_up_no_alert_and_are_announced_in_the_end(rig, monkeypatch):
    monkeypatch.setattr("thermafield.service.analysis.picture.recent_readings", lambda *_: 1 / 0)
    monkeypatch.setattr("thermafield.service.analysis.training.whole_record", lambda *_: 1 / 0)
    rig.report(A=6.0, B=6.0, C=6.0, D=6.0)
    rig.analyse()
    assert rig.pass_time(15, A=0.0, B=6.0, C=6.0, D=6.0) == ["Frost", "The map is failing, and 1 more"]


def test_a_broken_export_in_the_folder_does_not_cost_the_outlook(lived_in):
    (lived_in.folder / "old.csv").write_text("time,temperature\n2025-03-30 01:50,5\n2025-03-30 02:30,5\n", "utf-8")
    lived_in.analyse()
    assert lived_in.house.outlooks
    assert "old.csv" in lived_in.service.analyst.models["north"].verdicts["files"]


def test_a_weather_service_that_is_down_does_not_cost_the_outlook(lived_in, inbox, monkeypatch):
    monkeypatch.setenv("OPEN_METEO_URL", f"http://{inbox.host}")
    inbox.status, lived_in.config = 503, lived_in.config.model_copy(update={"open_meteo": True})
    (lived_in.folder / "site.toml").write_text('timezone = "UTC"\nlatitude = 52\nlongitude = 4\n', encoding="utf-8")
    lived_in.restart()
    lived_in.analyse()
    assert "it answered 503" in " ".join(lived_in.house.outlooks[""].notes)


def test_a_young_site_waits_for_its_outlook_and_says_why(web):
    web.report(A=6.0, B=7.0)
    web.analyse()
    live = web.view.get(LIVE).json()
    assert (live["troubles"], live["tonight"]) == ([], None)
    assert "too little" in live["waiting"]["outlook"]
    assert web.view.get(f"{LIVE}/map").status_code == 200


@pytest.mark.parametrize(("new_error", "winner"), [(0.9, "new"), (1.0, "new"), (1.1, "old"), (np.nan, "old")])
def test_a_new_model_replaces_the_old_only_if_it_is_no_worse_on_readings_that_neither_saw(new_error, winner):
    times = pd.date_range("2026-01-01", periods=5 * 24, freq="h")
    readings, seen = make_readings(pd.DataFrame({"A": np.arange(len(times)) % 24}, times)), {}

    def fit(part):
        seen["learnt"] = part.sizes["time"]
        return "new"

    def error(model, _, start):
        seen["scored from"] = start
        return new_error if model == "new" else 1.0

    assert contest(readings, Learnt("old", times[48].timestamp()), fit, error)[0].model == winner
    assert seen == {"learnt": 96, "scored from": 96}


def test_the_maps_model_remembers_a_year_and_any_earlier_survey():
    days = pd.date_range("2023-01-01", periods=1000, freq="D")
    table = pd.DataFrame(np.random.default_rng(0).normal(10, 1, (1000, 2)), days, ["kept", "surveyed"])
    assert worth_remembering(check(make_readings(table))).sizes["time"] == 366
    table.loc[days[100] :, "surveyed"] = np.nan
    assert worth_remembering(check(make_readings(table)))["time"][0] == days[99 - 30]


def test_after_a_restart_the_models_that_were_in_use_are_the_ones_to_beat(lived_in):
    lived_in.analyse()
    lived_in.restart()
    lived_in.live(24)
    assert lived_in.service.analyst.next_outlook(run_here)
    assert lived_in.house.outlooks
    for _ in range(2):
        lived_in.analyse()
        verdicts = lived_in.service.analyst.models["north"].verdicts
        assert all("the new one was off by" in verdicts[part] for part in ("map", "outlook"))
        lived_in.live(24)
    saved = lived_in.root / "state" / "models" / "north"
    assert len(list(saved.glob("*.npz"))) == 1
    assert len(list(saved.glob("map-*"))) <= 2


def test_a_map_model_that_changed_on_the_disk_is_not_opened_and_the_map_goes_on(lived_in):
    assert lived_in.service.analyst.next_training(run_here)
    file = lived_in.service.analyst.models["north"].map_model.file
    assert open_map(file)
    file.path.write_bytes(pickle.dumps("not a model"))
    assert open_map(file) is None
    lived_in.analyse()
    assert lived_in.house.picture.map
    assert lived_in.house.outlooks


def test_a_worker_that_dies_or_hangs_costs_one_call():
    worker = Worker(niceness=0, timeout=120)
    try:
        assert worker.run("worker:os.getpid") != os.getpid()
        with pytest.raises(JobError, match="ValueError"):
            worker.run("worker:signal.Signals", -1)
        with pytest.raises(JobError, match="died"):
            worker.run("worker:os._exit", 1)
        worker.timeout = 0.01
        with pytest.raises(JobError, match="too long"):
            worker.run("window:time.sleep", 600)
    finally:
        worker.end()


def test_history_leaves_out_fault_codes_and_keeps_the_lowest_reading(web):
    web.pass_time(30, every=1, A=[6.0, 85.0, 1.5], B=7.0, outside=-2.0)
    history = web.view.get(f"{LIVE}/history?hours=1").json()
    assert (history["lowest"][:4], history["highest"][3], history["outside"][3]) == ([None, None, 1.5, 1.5], 7, -2)
    assert 1.5 < history["sensors"]["A"][3] < 6


def test_downloads(lived_in, tmp_path):
    rig = lived_in.serve()
    rig.clock.now += 60
    rig.report(**{"=cmd()": 85.0})
    answers = {
        name: rig.view.get(f"{LIVE}/downloads/{name}?days=1") for name in ("readings.csv", "report.html", "field.nc")
    }
    assert all(answer.headers["content-disposition"].startswith("attachment") for answer in answers.values())
    table = pd.read_csv(io.BytesIO(answers["readings.csv"].content))
    assert len(table) == 4 * 48 + 1
    assert table.iloc[-1].tolist() == ["2026-02-14T21:01:00+01:00", "'=cmd()", "temperature", 85.0, "fault-code", "°C"]
    assert "near A" in answers["report.html"].text
    (tmp_path / "field.nc").write_bytes(answers["field.nc"].content)
    with xr.open_dataset(tmp_path / "field.nc") as field:
        assert float(field["temperature"].min()) == pytest.approx(1.0, abs=0.5)
    assert rig.admin.get(f"{LIVE}/backup").content.startswith(b"SQLite format 3")


def test_a_downloaded_report_is_given_the_sites_weather_forecast(web, monkeypatch):
    given = {}
    monkeypatch.setattr(files, "write_report", lambda _, path, *__, **options: (given.update(options), path.touch()))
    monkeypatch.setattr(files, "read_ahead", lambda folder, _: f"the forecast in {folder.name}")
    web.pass_time(30, every=10, A=6.0, B=7.0)
    assert web.view.get(f"{LIVE}/downloads/report.html").status_code == 200
    assert given["ahead"] == "the forecast in north"


def test_a_download_that_is_not_sent_leaves_no_file_behind(web, tmp_path, monkeypatch, until):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    assert web.admin.get(f"{LIVE}/backup", headers={"Range": "bytes=99999999-"}).status_code == 416
    until(lambda: not any(scratch.iterdir()))


@pytest.mark.parametrize("restarted", [False, True])
def test_a_sensor_that_was_found_to_read_too_warm_alerts_as_early_as_the_others(make_rig, restarted):
    rig = make_rig().serve()
    for air in np.linspace(12, 9, 24).tolist():
        rig.pass_time(10, every=10, A=air + 0.8, B=air, C=air + 0.02, D=air - 0.02)
    period = {"from": "2026-02-10T21:00", "until": "2026-02-11T00:30"}
    for given in (period, dict.fromkeys(period), period):
        values = [{"keys": ["together", end], "value": time} for end, time in given.items()]
        assert rig.patch("layout", values=values).status_code == 204
    assert rig.service.analyst.next_training(run_here)
    if restarted:
        rig.restart()
        rig.serve()
    assert rig.pass_time(5, A=2.5, B=5.0, C=5.0, D=5.0) == ["Frost"]
    assert "A reads 1.7 °C" in rig.heard[-1][1]
    assert rig.view.get(LIVE).json()["coldest"] == pytest.approx(1.7, abs=0.02)


def test_a_hygrometer_that_was_found_to_read_too_dry_counts_as_the_others(make_rig):
    rig = make_rig().serve()

    def report(air, **humidities):
        rig.clock.now += 600
        sent = [{"site": "north", "sensor": name, "temperature": air, "humidity": h} for name, h in humidities.items()]
        rig.service.houses.notice(sent, "test").store()

    for air in np.linspace(12, 9, 24).tolist():
        report(air, A=74 - air, B=80 - air, C=80 - air, D=80 - air)
    period = {"from": "2026-02-10T21:00", "until": "2026-02-11T00:30"}
    rig.patch("layout", values=[{"keys": ["together", end], "value": time} for end, time in period.items()])
    assert rig.service.analyst.next_training(run_here)
    report(9.0, A=94, B=90, C=90, D=90)
    margin = rig.view.get(f"{LIVE}/signals").json()[0]["dew_point_margin"]
    assert (margin["place"], margin["value"]) == ("sensor A", pytest.approx(0, abs=0.01))
    assert [sensor["humidity"] for sensor in rig.view.get(LIVE).json()["sensors"]] == [100, 90, 90, 90]
