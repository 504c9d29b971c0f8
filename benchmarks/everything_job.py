"""One job of benchmarks/everything.py, in a process of its own. Its last line of output is the result, as JSON."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import everything_peers
import pandas as pd
import xarray as xr
from everything_features import FEATURES
from everything_inputs import write_input

import thermafield as tf
from thermafield.quality.checks import usable


def write(layout: str, site: str, folder: str) -> None:
    write_input(layout, site, Path(folder))


def python(name: str, folder: str) -> dict[str, Any]:
    feature, read = FEATURES[name], tf.read
    xr.Variable("x", [0])  # The first one makes xarray import Dask.
    given = Path(folder) if feature.reads_files else read(folder)
    start = time.perf_counter()
    try:
        feature.call(given)
    except tf.InputError as error:
        return {"refused": str(error)}
    return {"seconds": time.perf_counter() - start}


def peer(name: str, folder: str) -> dict[str, Any]:
    try:
        return {"seconds": getattr(everything_peers, FEATURES[name].peer.function)(Path(folder))}
    except ModuleNotFoundError as error:
        if error.name not in ("torch", "chronos"):
            raise
        return {"absent": error.name}


def http(folder: str) -> dict[str, dict[str, Any]]:
    """The site's readings are sent to a running service, as if they ended now, and each route is then asked once."""
    import psutil
    from service_harness import Served, until

    batches, live = _as_batches(tf.read(folder)), Path.cwd() / "live"
    live.mkdir()
    (live / "sensors.csv").write_bytes(Path(folder, "sensors.csv").read_bytes())
    with Served(Path.cwd(), [live]) as served:
        client, service = served.client(), psutil.Process(served.process.pid)

        def timed(*requests: tuple[Any, ...]) -> dict[str, Any]:
            start = time.perf_counter()
            answers = [client.ask(*request) for request in requests]
            seconds = time.perf_counter() - start
            if refusals := [str(body) for status, body in answers if status != 200]:
                return {"refused": refusals[0]}
            memory = sum(process.memory_info().rss for process in (service, *service.children(recursive=True)))
            return {"seconds": seconds, "MB": round(memory / 1e6)}

        results = {"send": timed(*(("POST", "/api/readings", batch) for batch in batches))}
        until(lambda: client.ask("GET", "/api/sites/live/map")[0] == 200)
        for name, feature in FEATURES.items():
            if feature.route is not None and name not in results:
                results[name] = timed(("GET", f"/api/sites/live{feature.route}"))
    return results


def _as_batches(readings: xr.Dataset) -> list[bytes]:
    times = readings["time"].to_index()
    stamps = (times - times[-1] + pd.Timestamp.now("UTC").floor("min")).strftime("%Y-%m-%dT%H:%M:%SZ")
    table = pd.DataFrame(usable(readings), stamps.rename("time"), readings["sensor"].to_index())
    records, size = table.stack().dropna().rename("temperature").reset_index(), everything_peers.BATCH
    return [records[first : first + size].to_json(orient="records").encode() for first in range(0, len(records), size)]


if __name__ == "__main__":
    job = {"write": write, "python": python, "peer": peer, "http": http}[sys.argv[1]]
    print(json.dumps(job(*sys.argv[2:])))
