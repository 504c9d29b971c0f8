"""Where a file cannot tell, the reader asks, and the answer that it names works."""

import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import thermafield as tf
from thermafield.core.schema import notes_of
from thermafield.readings.tables import source

ONE_DAY = "time,temp\n03/04/2025 06:00,4.5\n03/04/2025 06:30,5.5"


def options(line):
    return {"site.toml": f'[files."a.csv"]\n{line}'}


def test_a_single_day_cannot_tell_its_order(refusal, air):
    message = refusal({"a.csv": ONE_DAY})
    assert "row 2" in message
    assert 'date_order = "dmy"' in message
    assert min(air(options('date_order = "dmy"'))["a"]) == "2025-04-03 06:00:00"
    assert min(air(options('date_order = "MDY"'))["a"]) == "2025-03-04 06:00:00"


@pytest.mark.parametrize(
    ("files", "first_day"),
    [
        ({"a.csv": f"{ONE_DAY}\n04/04/2025 00:00,1"}, "2025-04-03"),
        ({"a.csv": f"{ONE_DAY}\n03/05/2025 00:00,1"}, "2025-03-04"),
        ({"a.csv": f"{ONE_DAY}\n03/25/2025 00:00,1"}, "2025-03-04"),
        ({"a.csv": ONE_DAY.replace("time", "Time(dd/mm/yyyy)")}, "2025-04-03"),
        ({"a 2025-03-04.csv": ONE_DAY}, "2025-03-04"),
        ({"a.csv": "time,temp\n21.04.08 23:45,1\n21.04.09 00:00,2"}, "2021-04-08"),
        ({"a.csv": "time,temp\n2025-11-03 23:00,1\n2025-12-03 23:00,1\n13/03/2025 23:00,2"}, "2025-03-11"),
    ],
)
def test_order_from_the_whole_column_its_header_or_the_name(air, files, first_day):
    assert min(air(files)["a"]).startswith(first_day)


def test_readings_near_70_never_become_celsius(refusal, air):
    assert 'unit = "F"' in refusal({"a.csv": "time,temp\n2025-03-14 06:00,68\n2025-03-14 06:30,71.6"})
    assert list(air(options('unit = "F"'))["a"].values()) == [20, 22]


@pytest.mark.parametrize("day", [[34, 35, 36, 37], [28, 30, 33, 70], [30, 39, 40, 44]])
def test_a_winter_day_in_fahrenheit_is_not_celsius_either(refusal, day):
    rows = "".join(f"2025-03-14 {hour}:00,{day[hour // 6]}\n" for hour in range(24))
    assert "too hot" in refusal({"a.csv": f"time,temp\n{rows}"})


def hourly(day, values, header="time,temp"):
    return header + "\n" + "".join(f"{day} {hour}:00,{value}\n" for hour, value in enumerate(values))


def test_a_frosty_day_in_fahrenheit_is_a_hot_one_in_celsius_only_in_summer(refusal, air):
    values = [24] * 8 + [29] * 8 + [41] * 8
    assert "a frost in °F" in refusal({"a.csv": hourly("2025-01-14", values)})
    assert max(air({"a.csv": hourly("2025-07-14", values)})["a"].values()) == 41
    assert max(air({"a.csv": hourly("2025-01-14", values)} | options('unit = "C"'))["a"].values()) == 41


@pytest.mark.parametrize("place", ['timezone = "Australia/Sydney"', "latitude = 4.6\nlongitude = -74"])
def test_january_is_no_winter_in_the_south(air, place):
    assert air({"a.csv": hourly("2025-01-14", [24] * 8 + [29] * 8 + [41] * 8), "site.toml": place})


def test_a_hot_season_may_start_in_march(air):
    assert air({"a.csv": "time,temp\n2025-03-30,24\n2025-06-14,29\n2025-08-14,35"})


def test_a_frosty_garden_does_not_turn_a_heated_house_into_fahrenheit(air):
    house, garden = hourly("2025-01-14", [21, 22, 23]), hourly("2025-01-14", [-5, -4, -3])
    assert len(air({"house.csv": house, "garden.csv": garden})) == 2
    stated = {"garden.csv": garden.replace("temp", "temp °C"), "b.csv": hourly("2025-01-14", [20, 19], "time,temp °C")}
    assert len(air(stated)) == 3


@pytest.mark.parametrize(("step", "decimals"), [(0.5, 1), (0.1, 2), (0.1, 1), (0.0625, 2)])
def test_a_loggers_steps_give_fahrenheit_away(refusal, air, step, decimals):
    celsius = step * (np.arange(24) - 8 // step)
    assert "in steps that" in refusal({"a.csv": hourly("2025-04-14", (celsius * 1.8 + 32).round(decimals))})
    assert air({"a.csv": hourly("2025-04-14", (celsius + 28).round(decimals))})


def test_another_logger_gives_fahrenheit_away(refusal, air):
    files = {"a.csv": hourly("2025-04-14", [20, 21, 22]), "b.csv": hourly("2025-04-14", [-7, -6, -5], "time,temp °C")}
    assert refusal(files).startswith("a.csv: No unit is stated, and 'a' is like 'b' in b.csv only if it is in °F")
    assert len(air({"b.csv": hourly("2025-04-14", [9, 10, 11], "time,temp °C")})) == 2


def test_columns_that_could_be_sensors_are_asked_about_beside_other_files(refusal):
    files = {"a.csv": "time,field1,field2\n2025-03-14,21.5,44", "b.csv": "time,temp\n2025-03-14,20"}
    assert "a.csv: Nothing says which column is the air temperature" in refusal(files)


def test_celsius_is_taken_with_a_note_despite_fault_codes(read):
    readings = read(
        {"a.csv": "time,a,b,c\n2025-03-14 06:00,85,6,122\n2025-03-14 06:30,85,7,6\n2025-03-14 07:00,85,7,6"}
    )
    assert readings["temperature"].values[0].tolist() == [85, 6, 122]
    assert notes_of(readings) == [
        "No unit is stated in a.csv; °C was taken.",
        "a.csv: taken as air temperature, though no label says so: a, b and c.",
    ]


def test_a_stated_unit_outranks_the_option_and_185_is_the_fault_code(air):
    files = {"a.csv": "time,x1 (°F),x2 (°C)\n2025-03-14 06:00,185.0,5"} | options('unit = "F"')
    assert [list(found.values()) for found in air(files).values()] == [[85.0], [5]]


@pytest.mark.parametrize("header", ["field1,field2", "isi,nemlilik"])
def test_columns_that_could_be_anything(refusal, read, header):
    message = refusal({"a.csv": f"time,{header}\n2025-03-14 06:00,21.5,44"})
    first, second = header.split(",")
    assert f"1. {first}: 21.5\n" in message
    readings = read(options(f'columns = {{ {first} = "temperature", {second} = "humidity" }}'))
    assert (readings["temperature"].item(), readings["humidity"].item()) == (21.5, 44)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2025-02-30 06:30,5", "'2025-02-30 06:30' is not a date"),
        ("2025-03-14 25:30,5", "is not a date"),
        ("soon,5", "'soon' is not a date"),
        (",5", "readings and no time"),
        ("2025-03-14 06:30,about 5", "'about 5' in 'temp' is not a temperature"),
        ("2025-03-14 06:30,5.1.2", "is not a temperature"),
        ("2025-03-14 06:30,5.5,7.5", "3 cells"),
        ("2025-03-14 06:30Z,5", "no offset"),
        ("Time of day,rh,co2", "second table"),
    ],
)
def test_a_row_that_cannot_be_read_stops_the_run(refusal, row, cause):
    message = refusal({"a.csv": f"title\n\ntime,temp\n2025-03-14 06:00,4.5\n\n{row}\n2025-03-14 07:00,6.5\n"})
    assert message.startswith("a.csv, row 4: " if "offset" in cause else "a.csv, row 6: ")
    assert cause in message


def test_sensors_mixed_in_one_column_are_refused(refusal):
    rows = "".join(f"2025-03-14 {hour}:00,{value}\n" for hour in range(12) for value in (4, 6))
    assert "add a column `sensor`" in refusal({"a.csv": f"time,temp\n{rows}"})


def test_a_doubtful_column_is_named_and_can_be_added(read):
    assert (
        "not on the map, as nothing says it is air: 'T107_C'"
        in read({"a.csv": "time,AirTC,T107_C\n2025-03-14,4,5"}).notes
    )
    assert read(options('columns = { T107_C = "temperature" }')).sizes["sensor"] == 2


def test_times_that_cannot_be_read_at_all(refusal):
    assert refusal({"a.csv": "time,temp\n06:00,4.5\n06:30,5.5"}).startswith("a.csv: It gives only the time of day")
    assert refusal({"a.csv": "time,temp\nstart,4.5\n2025-03-14 06:30,5.5"}).startswith("a.csv, row 2: 'start'")


def test_words_in_place_of_readings_are_missing_and_counted(read):
    cells = ["4.5", "#DIV/0!", "Err", "inf", "--", ">70", "0"]
    readings = read({"a.csv": "time,temp\n" + "".join(f"2025-03-14 0{at}:00,{c}\n" for at, c in enumerate(cells))})
    assert readings["temperature"].to_series().dropna().tolist() == [4.5, 0]
    assert "'temp' has 4 words or error codes" in readings.attrs["notes"]


@pytest.mark.parametrize("day", ["1970-01-01", "2022-01-01", "2025-01-01", "2099-12-31"])
def test_one_row_from_a_reset_clock(read, day):
    rows = "".join(f"2025-03-14 {hour}:00,5\n" for hour in range(24))
    readings = read({"a.csv": f"time,temp\n{rows}{day} 00:00,5"})
    assert readings.sizes["time"] == 24
    assert "left out 1 row dated" in readings.notes


def test_a_record_may_pause_between_seasons(read):
    times = [*pd.date_range("2024-03-01", periods=200, freq="6h"), *pd.date_range("2025-03-01", periods=20, freq="6h")]
    assert read({"a.csv": "time,temp\n" + "".join(f"{time},5\n" for time in times)})["temperature"].count() == 220


def test_a_whole_file_from_a_reset_clock(refusal):
    assert "b.csv" in refusal({"a.csv": "time,temp\n2025-03-14,5", "b.csv": "time,temp\n1970-01-01,5"}).replace(
        "a.csv", ""
    )


def test_an_axis_too_long_for_memory(refusal):
    rows = "2015-02-01 00:00:00,1\n2015-02-01 00:00:01,2\n2025-02-01 00:00:00,3\n2025-02-01 00:00:01,3"
    assert 'step = "1min"' in refusal({"a.csv": f"time,temp\n{rows}"})


def test_limits_on_columns_sheets_and_unpacked_size(refusal, folder, monkeypatch):
    assert "5,000 columns" in refusal({"a.csv": f"time{',s' * 5001}\n2025-03-14{',1' * 5001}"})
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = 1, 2
    book.save(data := io.BytesIO())
    assert "cells" in refusal({"a.csv": data.getvalue()})
    with pytest.raises(tf.InputError, match="limit of 1 MB"):
        source.read_bytes(folder({"a.csv": gzip.compress(b"0" * 2**21)}) / "a.csv", "a.csv", 2**20)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", "0")
        archive.filelist[0].file_size = 2**30 + 1
    assert "limit of 1,024 MB" in refusal({"a.csv": packed.getvalue()})


@pytest.mark.parametrize(
    "start", [gzip.compress(b"time,temp\n" * 99, mtime=0)[:-20], b"PK\3\4", b"PAR1", b"\xd0\xcf\x11\xe0"]
)
def test_damaged_files(refusal, start):
    assert refusal({"a.csv": start}).startswith("a.csv: It is damaged")
