"""Every feature through every interface, on simulated sites from tiny to huge, with peak memory.

Usage: python benchmarks/everything.py [--site NAME]... [--feature NAME]... [--interface python|command|http]...

Each measurement has a process of its own. Python's seconds leave out imports and reading the files, and the command's
leave out nothing. The peers are timed by the other scripts here, which call them the way their users do.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import thermafield as tf

# Days, step, and sensors along, across and up.
SITES = {
    "small": (1 / 24, "5min", (3, 1, 1)),
    "usual": (30, "10min", (4, 3, 2)),
    "ten-times": (300, "10min", (4, 3, 2)),
    "three-years": (1095, "10min", (4, 3, 2)),
    "1000-sensors": (7, "30min", (25, 10, 4)),
    "half-missing": (30, "10min", (4, 3, 2)),
    "uneven-clocks": (30, "10min", (4, 3, 2)),
}
SPACING = "2,1,1"
COMMANDS = {
    "read": ["read"],
    "field": ["field", "--spacing", SPACING, "-o", "field.nc"],
    "coldspots": ["coldspots"],
    "place": ["place", "--keep", "2"],
    "humidity": ["humidity"],
    "forecast": ["forecast"],
    "report": ["report", "-o", "report.html"],
    "evaluate-field": ["evaluate", "field"],
    "evaluate-forecast": ["evaluate", "forecast"],
}
ROUTES = {"live view": "", "live map": "/map", "history": "/history", "report": "/downloads/report.html"}
REFUSED = 2


def calls() -> dict[str, Callable[[Any], object]]:
    from thermafield.evaluate.field import evaluate_field
    from thermafield.evaluate.forecast import evaluate_forecast
    from thermafield.field.export import write_field
    from thermafield.report.site_report import write_report

    spacing = [float(metres) for metres in SPACING.split(",")]
    return {
        "read": tf.read,
        "field": lambda data: write_field(tf.reconstructor().fit(data), data, Path("field.nc"), spacing),
        "coldspots": tf.coldspots,
        "place": lambda data: tf.place(data, keep=2).summary(),
        "humidity": tf.humidity,
        "forecast": tf.outlook,
        "report": lambda data: write_report(data, "report.html"),
        "evaluate-field": evaluate_field,
        "evaluate-forecast": lambda data: evaluate_forecast(data, ["persistence", "yesterday", "auto"]),
    }


def write_site(name: str, folder: Path) -> None:
    from thermafield.simulate.house import simulate
    from thermafield.simulate.layout import grid_sensors

    days, step, layout = SITES[name]
    simulate(int(np.ceil(days)), step, seed=77, sensors=grid_sensors(*layout), faults=False).write(folder)
    rng = np.random.default_rng(77)
    if days < 1:
        for file in set(folder.glob("*.csv")) - {folder / "sensors.csv"}:
            pd.read_csv(file).head(round(pd.Timedelta(days=days) / step)).to_csv(file, index=False)
    if name in ("half-missing", "uneven-clocks"):
        table = pd.read_csv(folder / "temperature.csv", index_col=0, parse_dates=True)
        if name == "half-missing":
            table.mask(rng.random(table.shape) < 0.5).to_csv(folder / "temperature.csv")
            return
        (folder / "temperature.csv").unlink()
        for sensor in table:
            own = table[[sensor]][:: rng.integers(1, 4)]
            own.shift(freq=pd.Timedelta(seconds=rng.integers(600))).to_csv(folder / f"{sensor}.csv")


def run(arguments: list[str], folder: Path) -> dict[str, Any]:
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as said:
        process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=said, stderr=said)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        said.seek(0)
        last = (said.read().splitlines() or [""])[-1]
    if process.returncode not in (0, REFUSED):
        raise RuntimeError(f"{arguments}: {last}")
    kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return {"seconds": seconds, "MB": round(kilobytes / 1000), "refused": bool(process.returncode), "last": last}


def call_once(feature: str, site: Path) -> None:
    call = calls()[feature]
    data = site if feature == "read" else tf.read(site)
    start = time.perf_counter()
    try:
        call(data)
    except tf.InputError:
        sys.exit(REFUSED)
    print(time.perf_counter() - start)


def over_http(site: Path, root: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Readings are sent to a running service, which then shows them."""
    import psutil
    from service_harness import Served, until

    from thermafield.quality.checks import usable

    readings, live = tf.read(site), root / "live"
    live.mkdir()
    (live / "sensors.csv").write_bytes((site / "sensors.csv").read_bytes())
    times = readings["time"].to_index()
    times = (times - times[-1] + pd.Timestamp.now("UTC").floor("min")).strftime("%Y-%m-%dT%H:%M:%SZ")
    table = pd.DataFrame(usable(readings), times.rename("time"), readings["sensor"].to_index())
    records = table.stack().dropna().rename("temperature").reset_index().to_dict("records")
    batches = [json.dumps(records[start : start + 5000]).encode() for start in range(0, len(records), 5000)]
    with Served(root, [live]) as served:
        client, process = served.client(), psutil.Process(served.process.pid)

        def timed(*requests: tuple[Any, ...]) -> dict[str, Any]:
            start = time.perf_counter()
            statuses = {client.ask(*request)[0] for request in requests}
            seconds, family = time.perf_counter() - start, [process, *process.children(recursive=True)]
            megabytes = round(sum(member.memory_info().rss for member in family) / 1e6)
            return {"seconds": seconds, "MB": megabytes, "refused": statuses != {200}}

        yield "read", timed(*(("POST", "/api/readings", batch) for batch in batches))
        until(lambda: client.ask("GET", "/api/sites/live/map")[0] == 200, 120)
        for feature, route in ROUTES.items():
            yield feature, timed(("GET", f"/api/sites/live{route}"))


def measure(name: str, features: list[str], interfaces: list[str]) -> Iterator[tuple[str, str, dict[str, Any]]]:
    with tempfile.TemporaryDirectory() as scratch:
        root, site = Path(scratch), Path(scratch, "site")
        run([__file__, "--write", name, str(site)], root)
        for feature in features:
            if "python" in interfaces:
                found = run([__file__, "--call", feature, str(site)], root)
                yield feature, "python", found if found["refused"] else found | {"seconds": float(found["last"])}
            if "command" in interfaces:
                yield feature, "command", run(["-m", "thermafield", *COMMANDS[feature], str(site)], root)
        if "http" in interfaces:
            # A child's peak memory starts at its parent's, so this process must stay small.
            served = json.loads(run([__file__, "--serve", str(site), str(root)], root)["last"])
            yield from ((feature, "http", found) for feature, found in served.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--site", action="append", choices=SITES)
    parser.add_argument("--feature", action="append", choices=COMMANDS)
    parser.add_argument("--interface", action="append", choices=("python", "command", "http"))
    parser.add_argument("--call", nargs=2, help=argparse.SUPPRESS)
    parser.add_argument("--write", nargs=2, help=argparse.SUPPRESS)
    parser.add_argument("--serve", nargs=2, type=Path, help=argparse.SUPPRESS)
    asked = parser.parse_args()
    if asked.serve:
        print(json.dumps(dict(over_http(*asked.serve))))
        return
    if inner := asked.call or asked.write:
        (call_once if asked.call else write_site)(inner[0], Path(inner[1]))
        return
    cells = {}
    for name in asked.site or SITES:
        for feature, interface, found in measure(
            name, asked.feature or list(COMMANDS), asked.interface or ["python", "command", "http"]
        ):
            cell = "refused" if found["refused"] else f"{found['seconds']:.3f} s, {found['MB']} MB"
            cells.setdefault(name, {})[feature, interface] = cell
            print(name, feature, interface, cell, file=sys.stderr)
    print(pd.DataFrame(cells).to_string())


if __name__ == "__main__":
    main()
