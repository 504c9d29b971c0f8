"""What a second Dask worker buys on a fleet of simulated houses, and a field far larger than the workers' memory.

Usage: python benchmarks/fleet.py [sites|field] [--sites 100] [--days 14]
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import xarray as xr

import thermafield as tf
from thermafield.simulate.house import simulate

WORKER_MEMORY = 400e6


def run(*arguments: object) -> tuple[float, float]:
    """Seconds that a whole `thermafield` command takes, and the most bytes seen in one of its workers."""
    command = [sys.executable, "-m", "thermafield", *map(str, arguments)]
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    start, peak = time.perf_counter(), 0
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | threads)
    while True:
        try:
            code = process.wait(2)
            break
        except subprocess.TimeoutExpired:
            peak = max(peak, _largest_child(process.pid))
    if code:
        raise SystemExit(f"thermafield {arguments[0]} failed")
    return time.perf_counter() - start, peak


def _largest_child(pid: int) -> int:
    try:
        return max((child.memory_info().rss for child in psutil.Process(pid).children()), default=0)
    except psutil.NoSuchProcess:
        return 0


def size_of(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def sites(folder: Path, count: int, days: int) -> None:
    houses = [simulate(days, seed=seed).write(folder / f"house-{seed}") for seed in range(count)]
    print(f"{count} simulated houses of 24 sensors and {days} days, as whole commands")
    seconds, out = {}, folder / "out"
    for workers in (1, 2):
        shutil.rmtree(out, ignore_errors=True)
        seconds[workers], peak = run("fleet", *houses, "-o", out, "--workers", workers)
        print(f"{workers} worker(s): {seconds[workers]:.1f} s, largest worker {peak / 1e6:.0f} MB", flush=True)
    print(f"two workers are {seconds[1] / seconds[2]:.2f} times as fast as one")
    print(f"for each house: {seconds[1] / count:.2f} s and {size_of(out) / count / 1e6:.1f} MB of output")
    print(f"rerun with nothing changed: {run('fleet', *houses, '-o', out)[0]:.1f} s")


def field(folder: Path) -> None:
    site, out = simulate(60).write(folder / "house"), folder / "field.zarr"
    seconds, peak = run("field", site, "-o", out, "--spacing", 0.2, "--workers", 2, "--memory", f"{WORKER_MEMORY:.0f}")
    with xr.open_zarr(out, chunks=None) as written:
        size, low = written.nbytes, written.isel(time=-1, z=3).load()
    points = low[["x", "y"]].to_dataframe(["y", "x"]).reset_index()
    readings = tf.read(site)
    direct = tf.reconstructor("auto").fit(readings).predict(readings, at=points[::97])["temperature"][-1]
    difference = np.abs(low["temperature"].to_numpy().ravel()[::97] - direct.to_numpy()).max()
    print(f"a field of {size / 1e9:.1f} GB ({size_of(out) / 1e9:.1f} GB on disk) in {seconds:.1f} s")
    print(
        f"that is {size / (2 * WORKER_MEMORY):.1f} times the limit of two workers at {WORKER_MEMORY / 1e6:.0f} MB each"
    )
    print(f"largest worker {peak / 1e6:.0f} MB; its last frame differs from `predict` by at most {difference:.1e} °C")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["sites", "field"])
    parser.add_argument("--sites", type=int, default=100)
    parser.add_argument("--days", type=int, default=14)
    options = parser.parse_args()
    if options.part != "field":
        with tempfile.TemporaryDirectory() as scratch:
            sites(Path(scratch), options.sites, options.days)
    if options.part != "sites":
        with tempfile.TemporaryDirectory() as scratch:
            field(Path(scratch))
