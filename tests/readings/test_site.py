import numpy as np
import pandas as pd
import pytest

import thermafield as tf
from thermafield.core.schema import site_of
from thermafield.io.csv_out import OUTPUT_MARK
from thermafield.io.database import Database
from thermafield.readings.loggers import identity
from thermafield.readings.site.sensors_file import read_points

WIDE = "time,north,south,vent\n2025-03-14 06:00,4.5,5.5,0\n2025-03-14 06:30,4,6,20\n"
SENSORS = "sensor,x,y,z\nsouth,1,2,0.5\nnorth,9,2,1.5\n"


def download(hours, offset=0, title="", changed=None):
    values = {hour: hour / 2 + offset for hour in hours} | (changed or {})
    return title + "Time,Temp (°C),RH (%)\n" + "".join(f"2025-03-14 {h}:00,{v},80\n" for h, v in values.items())


def test_a_wide_table_with_its_sensors(read):
    readings = read({"readings.csv": WIDE, "humidity.csv": "time,North\n2025-03-14 06:00,80", "Sensors.CSV": SENSORS})
    assert readings["temperature"].to_pandas().to_dict("list") == {"south": [5.5, 6], "north": [4.5, 4]}
    assert readings["z"].values.tolist() == [0.5, 1.5]
    assert readings["vent"].values.tolist() == [0, 20]
    np.testing.assert_array_equal(readings["humidity"], [[np.nan, 80], [np.nan, np.nan]])


def test_listed_names_are_sensors_whatever_they_say(read):
    names = ["vent", "soil", "007", "high", "light", "max", "id"]
    sensors = "sensor,x,y\n" + "".join(f"{name},{at},0\n" for at, name in enumerate(names))
    readings = read({"a.csv": f"time,{','.join(names)}\n2025-03-14,1,2,3,4,5,6,", "sensors.csv": sensors})
    assert list(readings["sensor"]) == names
    np.testing.assert_array_equal(readings["temperature"][0], [1, 2, 3, 4, 5, 6, np.nan])


@pytest.mark.parametrize(
    "text",
    [
        "time,sensor,temperature\n2025-03-14,007,4.5\n2025-03-14,1.10,5.5",
        "Value;Sensor;Time\n4,5;007;2025-03-14\n5,5;1.10;2025-03-14",
        "time,sensor,variable,value\n2025-03-14,007,temperature,4.5\n2025-03-14,1.10,temperature,5.5\n2025-03-14,,vent,9",
    ],
)
def test_long_tables(air, text):
    assert air({"a.csv": text}) == {"007": {"2025-03-14 00:00:00": 4.5}, "1.10": {"2025-03-14 00:00:00": 5.5}}


def test_a_key_is_found_by_the_repeats_that_it_explains(air):
    rows = "".join(f"2025-03-14 0{hour}:00,{house},{hour}\n" for hour in range(3) for house in ("Ost", "West"))
    assert list(air({"a.csv": f"Zeit,Abteil,Temperatur\n{rows}"})) == ["Ost", "West"]


def test_one_temperature_column_is_one_sensor_and_the_rest_is_site_wide(read):
    header = "time,temperature,humidity,outside_temperature,outside_humidity,heating_setpoint,soil_temperature,flux"
    readings = read({"readings.csv": f"{header}\n2025-03-14,1,2,3,4,5,6,7"})
    assert readings["temperature"].shape == (1, 1)
    assert [readings[name].values.tolist() for name in header.split(",")[2:]] == [[2], [3], [4], [5], [6], [7]]


@pytest.mark.parametrize(
    ("names", "title"),
    [
        (("north_export_202503141200.csv", "north_export_202503150900.csv"), ""),
        (("week 1/north.csv", "week 2/north.csv"), ""),
        (("north/data.csv", "north/data (1).csv"), ""),
        (("Nord KW11 März.csv", "Kopie von Nord_250315.csv"), ""),
        (("first.csv", "second.csv"), ""),
        (("first.csv", "second.csv"), "Serial number: AB1234\n"),
    ],
)
def test_downloads_of_one_logger_merge(read, names, title):
    readings = read({names[0]: download(range(12), title=title), names[1]: download(range(6, 18), title=title)})
    assert readings["temperature"].values.ravel().tolist() == [hour / 2 for hour in range(18)]
    assert "6 readings occur more than once" in readings.attrs["notes"]


def test_numbered_files_are_one_logger_only_if_they_follow_each_other(read):
    assert read({f"LOG{n:02}.CSV": download(range(4 * n, 4 * n + 4)) for n in range(3)}).sizes["sensor"] == 1
    assert read({"LOG03.CSV": download(range(12), offset=1)}).sizes["sensor"] == 4


@pytest.mark.parametrize(
    ("files", "sensors"),
    [
        (["1", "2", "3"], ["1", "2", "3"]),
        (["Logger 1", "Logger 2", "Logger 3"], ["Logger 1", "Logger 2", "Logger 3"]),
        (["east/LOG01", "north/LOG02", "south/LOG03"], ["LOG01", "LOG02", "LOG03"]),
        (["north/LOG01", "north/LOG02", "north/LOG03"], ["north"]),
        (["2025/03/30", "2025/03/31", "2025/04/01"], ["inside"]),
    ],
)
def test_numbered_places_and_loggers_stay_apart(air, files, sensors):
    assert list(air({f"{file}.csv": download(range(4 * n, 4 * n + 4)) for n, file in enumerate(files)})) == sensors


def test_only_files_that_share_readings_are_compared(air, monkeypatch):
    compared, compare = [], identity._same_readings
    monkeypatch.setattr(identity, "_same_readings", lambda *pair: compared.append(pair) or compare(*pair))
    files = {f"bay {n}.csv": download(range(12), n) for n in range(10)} | {"renamed.csv": download(range(7, 20), 3)}
    found = air(files)
    assert (len(found), len(found["bay 3"]), len(compared)) == (10, 20, 1)


def test_the_outside_sensor_may_be_read_once_a_day(read):
    files = {"a.csv": download(range(24)), "station.csv": "date,temp\n2025-03-14,2.5\n2025-03-15,4.5"}
    assert read(files | {"site.toml": 'outside = "station"'})["outside_temperature"][0] == 2.5


def test_a_record_of_harvests_is_no_sensor_and_never_thins_out_the_loggers(read):
    files = {"a.csv": download(range(24)), "yield.csv": "date,tomatoes\n2025-03-14,12.5\n2025-03-15,14.5"}
    readings = read(files)
    assert (readings.sizes["sensor"], "yield.csv: not on the map" in readings.notes) == (1, True)
    assert read({"sensors.csv": "sensor\na\ntomatoes"})["temperature"].count("time").values.tolist() == [24, 2]


def test_a_temperature_a_day_beside_loggers_is_a_diary(read):
    readings = read({"a.csv": download(range(24)), "diary.csv": "date,temp\n2025-03-14,12.5\n2025-03-15,14.5"})
    assert (readings.sizes["sensor"], "diary.csv: left out" in readings.notes) == (1, True)


def test_conflicts_are_reported(read):
    readings = read({"a.csv": download(range(12)), "a (1).csv": download(range(6, 18), changed={8: 9.0})})
    assert readings.sizes == {"time": 18, "sensor": 1}
    assert "1 readings of 'a' conflict with another at the same time, first at 2025-03-14 08:00" in readings.notes


@pytest.mark.parametrize(
    "names",
    [("north.csv", "south.csv"), ("north/data.csv", "south/data.csv"), ("Meter_data.csv", "Meter_data (1).csv")],
)
def test_two_loggers_with_one_header_stay_two(read, names):
    readings = read({names[0]: download(range(12)), names[1]: download(range(12), offset=1)})
    assert sorted(readings["temperature"].values[0]) == [0, 1]
    assert readings["humidity"].dims == ("time", "sensor")


def test_serial_numbers_part_loggers_that_agree(read):
    files = {f"{n}/a.csv": download(range(12), title=f"S/N: 1000{n}\n") for n in (1, 2)}
    assert read(files).sizes["sensor"] == 2


def test_file_and_channel_name_a_sensor_and_later_downloads_follow(air):
    two_probes = "time,CH1 Temp,CH2 Temp\n2025-03-{0},4,5"
    sensors = "sensor,x,y,z,file,channel\ndoor,1,1,1,logger*,\nbench,2,1,1,202503A.csv,ch2 temp\nroof,2,1,3,,CH1 Temp"
    files = {"logger 7.csv": download([0]), "202503A.csv": two_probes.format(14), "202503B.csv": two_probes.format(15)}
    found = air(files | {"sensors.csv": sensors})
    assert {name: list(values.values()) for name, values in found.items()} == {
        "door": [0], "bench": [5, 5], "roof": [4, 4],
    }  # fmt: skip


def test_a_sensor_that_moved(read):
    sensors = "sensor,x,y,z,accuracy,from,until\na,1,1,1,0.5,2025-03-14 01:00,\na,5,1,1,,2025-03-14 03:00,2025-03-14"
    readings = read({"a.csv": download(range(5)), "sensors.csv": sensors})
    assert list(readings["sensor"]) == ["a", "a (2)"]
    assert (readings["x"].values.tolist(), readings["accuracy"].values.tolist()) == ([1, 5], [0.5, 0.2])
    np.testing.assert_array_equal(readings["temperature"].T, [[0.5, 1, np.nan, np.nan], [np.nan, np.nan, np.nan, 2]])
    assert "2 readings of a lie outside" in readings.notes


def test_the_outside_sensor_leaves_the_map(read, refusal):
    files = {"a.csv": download(range(3)), "mast.csv": download(range(3), -5), "site.toml": 'outside = "Mast"'}
    readings = read(files)
    assert list(readings["sensor"]) == ["a"]
    assert readings["outside_temperature"].values.tolist() == [-5, -4.5, -4]
    assert readings["outside_humidity"].dims == ("time",)
    assert "Did you mean 'mast'?" in refusal({"site.toml": 'outside = "masst"'})


@pytest.mark.parametrize("name", ["a", "mast"])
def test_one_file_of_a_site_with_an_outside_sensor_can_be_read(tmp_path, name):
    files = {"a.csv": download(range(3)), "mast.csv": download(range(3), -5), "site.toml": 'outside = "mast"'}
    for file, text in files.items():
        (tmp_path / file).write_text(text, encoding="utf-8")
    assert list(tf.read(tmp_path / f"{name}.csv")["sensor"]) == [name]


def test_a_logger_called_outdoor_is_outside_until_it_is_placed(read, refusal):
    files = {"door.csv": download(range(3)), "Outdoor Thermometer_export_202503141200.csv": download(range(3), -5)}
    assert read(files)["outside_temperature"].values.tolist() == [-5, -4.5, -4]
    assert read({"sensors.csv": "sensor,x,y\nOutdoor Thermometer,1,1"}).sizes["sensor"] == 2
    assert "Did you mean 'Outdoor Thermometer'?" in refusal({"site.toml": 'outside = "Outdoor"'})


def test_heights_in_centimetres_are_not_taken_for_metres(read, refusal):
    assert "row 3: z is 150" in refusal({"a.csv": WIDE, "sensors.csv": "sensor,x,y,z\nsouth,1,2,50\nnorth,9,2,150"})
    assert read({"sensors.csv": "sensor,x,y,z\nsouth,1,2,150\nnorth,9,2,151"})["z"].max() == 151
    assert "z is 151, which is beyond the house" in refusal({"site.toml": "[house]\nheight = 4"})


@pytest.mark.parametrize("until", ["14.3.2025 03.00", "14 mars 2025 03h00", "45730.125"])
def test_a_period_may_end_at_a_time_without_a_colon(read, until):
    assert read({"a.csv": download(range(9)), "sensors.csv": f"sensor,until\na,{until}"}).sizes["time"] == 3


@pytest.mark.parametrize(
    "text",
    [
        "Positions, March\n\nSensor ; X (m) ; Y (m) ; Z (cm) ; Remarks\n"
        "South ; 1 ; 2,0 ; 50 ; door\n\nnorth;9;2;150;\n;;;",
        "name\theight\ty\tx\nsouth\t0.5 m\t2\t1\nnorth\t150cm\t2\t9\nTotal\t2\t4\t10",
        "sep=,\r\nsensor,x,y,z,\r\n,m,m,m,\r\nsouth,1,2,.5,\r\nnorth,9e0,2,1.5,",
    ],
)
def test_sensors_as_people_type_them(read, text):
    readings = read({"a.csv": WIDE, "sensors.csv": text.encode("utf-16")})
    assert [readings[axis].values.tolist() for axis in "xyz"] == [[1, 9], [2, 2], [0.5, 1.5]]
    assert readings["temperature"].values[0].tolist() == [5.5, 4.5]


@pytest.mark.parametrize(
    ("wrong", "right", "message"),
    [
        ("nroth", "north", "No file has a sensor called 'nroth'. Did you mean 'north'?"),
        ("9,2,1,5", "9,2,1.5", "row 3: This row has 5 cells"),
        ("9,,1.5", "9,2,1.5", "row 3: y is missing"),
        ("9,2,", "9,2,1.5", "row 3: z is missing"),
        ("9,2,high", "9,2,1.5", "row 3: z is 'high', which is not a number"),
        ("9,2,2 yd", "9,2,1.5", "row 3: z is in 'yd'"),
        ("south", "north", "row 3: 'south' is also in row 2"),
        ("senser", "sensor", "no column called 'sensor'"),
        ("z,acuracy", "z", "Did you mean 'accuracy'?"),
    ],
)
def test_mistakes_in_sensors(refusal, wrong, right, message):
    assert message in refusal({"a.csv": WIDE, "sensors.csv": SENSORS.replace(right, wrong)})


def test_a_listed_sensor_without_readings_is_noted(read):
    readings = read({"a.csv": "time,s1,s3\n2025-03-14,4,5", "sensors.csv": "sensor,x,y\ns1,1,1\ns2,2,2"})
    assert "but with no readings: s2" in readings.notes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[house]\nlenght = 30", "row 2: There is no setting 'house.lenght'. Did you mean 'length'?"),
        ('[house]\ntimezone = "UTC"', "It belongs at the top"),
        ('unit = "F"', 'It belongs under [files."FILE"]'),
        ('[files."a"]\ndateorder = "dmy"', "Did you mean 'date_order'?"),
        ("[house]\nlength = 30,5", "row 2: "),
        ('timezone = "Mars"', "row 1: timezone: 'Mars' is not a time zone"),
        ("[house]\nlength = -3", "row 2: house.length: Input should be greater than 0"),
        ("step = 10", "is not a duration"),
        ("a = " + "[" * 5000, "site.toml"),
    ],
    ids=lambda text: text[:20],
)
def test_mistakes_in_the_site_file(refusal, text, message):
    assert message in refusal({"a.csv": WIDE, "site.toml": text})


def test_typed_dates_are_not_guessed_from_lying_close_together(refusal):
    sensors = "sensor,from\nnorth,01/03/2025\nsouth,02/03/2025"
    assert "could have the day or the month first" in refusal({"a.csv": WIDE, "sensors.csv": sensors})


def test_the_site_file_as_notepad_saves_it(read):
    text = 'name = "Gewächshaus Süd"\r\n[together]\r\nfrom = 2025-03-13\r\nuntil = 2025-03-13\r\n'
    text += '[house]\r\nroof = "Box"'
    site = site_of(read({"a.csv": WIDE, "site.toml": text.encode("utf-8-sig")}))
    assert (site.name, site.together.start.hour, site.together.until.hour) == ("Gewächshaus Süd", 0, 23)


@pytest.mark.parametrize("header", ["time,north\n", "Logger 7\nDatum;Temperatur", "#\tDate Time\tTemp\r\n\r\n\r\n\r\n"])
def test_a_header_alone_is_told_that_it_has_no_readings(tmp_path, header):
    (tmp_path / "new.csv").write_text(header)
    with pytest.raises(tf.InputError, match="It has no readings"):
        tf.read(tmp_path / "new.csv")


def test_what_is_not_data_is_skipped_and_named(read):
    clean = read({"readings.csv": WIDE, "sensors.csv": SENSORS})
    named = {
        "notes.txt": "2025-03-13 hung 2 loggers\n2025-03-14 moved the one by door 3",
        "photo.jpg": b"\xff\xd8\xff",
        "prices.csv": "crop,price\ntomato,2.5",
        "empty.csv": "",
        "header only.csv": "time,north,south\n",
        "points.csv": "time,point,x,y,z,temperature,std\n2025-03-14 06:00,1,1,1,1,30,1",
        "forecast.csv": "time,sensor,forecast,q05,q50\n2025-03-14 07:00,north,30,29,30",
        "all.csv": "time,sensor,variable,value,flag\n2025-03-14 06:00,north,temperature,4.5,",
        "other house/sensors.csv": SENSORS,
    }
    silent = ["report.html", "field.zarr/a.csv", "~$a.xlsx", "plan.csv", "Weather forecast.csv", "study/a.csv"]
    readings = read(named | dict.fromkeys(silent, download([9])) | {f"study/{OUTPUT_MARK}": ""})
    assert readings.equals(clean)
    assert all(name.partition("/")[0] in readings.notes for name in named)
    assert not any(name.partition("/")[0] in readings.notes for name in silent)


def test_nothing_to_read(refusal, tmp_path):
    assert "Skipped: a.pdf" in refusal({"a.pdf": "%PDF"})
    with pytest.raises(tf.InputError, match="Did you mean 'site'"):
        tf.read(tmp_path / "sitte")


def test_the_live_database_joins_the_files(read, folder):
    database = Database(folder({"north.csv": download([0, 1]), "site.toml": 'timezone = "UTC"'}))
    database.add_series([("north", "temperature")])
    start = pd.Timestamp("2025-03-14").value // 10**6
    database.add([(start + hour * 3_600_000, database.series["north", "temperature"], hour / 2) for hour in (1, 2)])
    database.close()
    assert read({})["temperature"].values.tolist() == [[0], [0.5], [1]]


def test_points(folder):
    site = folder({"a.csv": "Name;X;Y;Z\ndoor;1,5;2;1\n;3;4;1", "b.csv": "x,y\n1,"})
    assert read_points(site / "a.csv").T.to_dict("list") == {"door": [1.5, 2, 1], "2": [3, 4, 1]}
    with pytest.raises(tf.InputError, match="row 2: y is missing"):
        read_points(site / "b.csv")


def test_real_sites_are_neither_filled_nor_thinned(real_data):
    for site in [*(real_data / "spatial").iterdir(), *(real_data / "series").iterdir()]:
        table = pd.read_csv(site / "readings.csv.gz", index_col=0)
        table = table[["temperature"]] if "temperature" in table else table
        expected = table.groupby(level=0).first()
        readings = tf.read(site)
        assert readings.sizes["sensor"] == table.shape[1], site.name
        assert readings["temperature"].count() == expected.count().sum(), site.name
        assert float(readings["temperature"].sum()) == pytest.approx(expected.sum().sum()), site.name


def test_loggers_are_calibrated_on_readings_from_before_they_were_hung(tmp_path):
    times = pd.date_range("2026-03-01", periods=96, freq="30min")
    air = 15 + np.sin(np.arange(96) / 8)
    pd.DataFrame({"a": air, "b": air + 0.5, "c": air}, times.rename("time")).to_csv(tmp_path / "log.csv")
    rows = "".join(f"{name},{x},0,1,2026-03-02\n" for x, name in enumerate("abc"))
    (tmp_path / "sensors.csv").write_text("sensor,x,y,z,from\n" + rows, "utf-8")
    (tmp_path / "site.toml").write_text(
        "[together]\nfrom = 2026-03-01T02:00:00\nuntil = 2026-03-01T06:00:00\n", "utf-8"
    )
    readings = tf.check(tf.read(tmp_path))
    np.testing.assert_allclose(readings["offset"], [0, 0.5, 0])
    assert readings["temperature"].where(readings["flag"] == 0).sel(time="2026-03-01").count() == 0
