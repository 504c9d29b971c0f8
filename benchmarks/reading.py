"""Five million readings through `thermafield.read`, against `pandas.read_csv` told the exact format.

pandas stops at a table. `read` also finds the layout, dates, units and sensors, and builds the time axis.
pyarrow, which parses for `read`, is timed alone with the dates left as text.
Usage: python benchmarks/reading.py [READINGS]
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

import thermafield as tf

SENSORS = 100
ISO, EUROPEAN, AMERICAN = "%Y-%m-%d %H:%M:%S", "%d.%m.%Y %H:%M", "%m/%d/%y %I:%M:%S %p"


def as_csv(table: dict[str, Any]) -> bytes:
    sink = pa.BufferOutputStream()
    csv.write_csv(pa.table(table), sink, csv.WriteOptions(quoting_style="none"))
    return sink.getvalue().to_pybytes().replace(b'"', b"")


def files(readings: int) -> Iterator[tuple[str, bytes, dict[str, str]]]:
    """Simulated readings in several layouts, each with what pandas must be told."""
    frames = readings // SENSORS
    times = pd.date_range("2025-01-01", periods=frames, freq="5min")
    daily = 18 - 7 * np.cos(np.arange(frames) * np.pi / 144)
    values = (daily[:, None] + np.random.default_rng(0).normal(size=(frames, SENSORS))).round(2)
    names = [f"s{number:03}" for number in range(SENSORS)]
    columns = dict(zip(names, values.T, strict=True))
    yield "wide, ISO dates", as_csv({"time": times.strftime(ISO)} | columns), {"date_format": ISO}
    european = as_csv({"time": times.strftime(EUROPEAN.replace(".", "/"))} | columns)
    european = european.translate(bytes.maketrans(b",./", b";,."))
    yield "wide, semicolons and decimal commas", european, {"date_format": EUROPEAN, "sep": ";", "decimal": ","}
    for label, spelling in (("ISO dates", ISO), ("12-hour clock", AMERICAN)):
        long = {
            "time": pa.array(times.strftime(spelling)).take(np.arange(frames).repeat(SENSORS)),
            "sensor": pa.array(names).take(np.tile(np.arange(SENSORS), frames)),
            "temperature": values.ravel(),
        }
        yield f"long, {label}", as_csv(long), {"date_format": spelling}
    own_clock = pa.array(pd.date_range("2025-01-01", periods=readings, freq="10s", unit="s")).cast(pa.string())
    yield (
        "one sensor, no time twice",
        as_csv({"time": own_clock, "temperature": values.T.ravel()}),
        {"date_format": ISO},
    )


def best_seconds(job: Callable[..., object], *arguments: Any, **options: Any) -> float:
    seconds = []
    for _ in range(5):
        start = time.perf_counter()
        job(*arguments, **options)
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def main(readings: int) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "readings.csv")
        for layout, text, told in files(readings):
            path.write_bytes(text)
            assert tf.read(path)["temperature"].count() == readings
            ours, theirs = best_seconds(tf.read, path), best_seconds(pd.read_csv, path, parse_dates=["time"], **told)
            parsing = csv.ParseOptions(delimiter=told.get("sep", ","))
            converting = csv.ConvertOptions(decimal_point=told.get("decimal", "."), column_types={"time": pa.string()})
            floor = best_seconds(csv.read_csv, path, parse_options=parsing, convert_options=converting)
            rows.append((layout, round(len(text) / 1e6), theirs, floor, ours, theirs / ours))
    table = pd.DataFrame(rows, columns=["layout", "MB", "pandas, s", "pyarrow, s", "thermafield, s", "times as fast"])
    print(table.round(3).to_string(index=False))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5_000_000)
