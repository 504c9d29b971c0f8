"""What `core/threads.py` gains by resting NumPy's threads, on simulated readings.

Usage: python benchmarks/threads.py        (on a quiet machine, with OMP_NUM_THREADS and OPENBLAS_NUM_THREADS unset)
"""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import xarray as xr

import thermafield as tf
from thermafield.core.schema import make_readings

ROUNDS = 7
UNTIL_THREADS_REST = 0.2


def month_of_frames(missing: float) -> xr.Dataset:
    rng = np.random.default_rng(0)
    at = np.array([(x, y, z) for x in range(5, 60, 10) for y in (3, 6.5, 9) for z in (0, 1.5, 3)], float)
    sensors = pd.DataFrame(at, [f"s{number}" for number in range(len(at))], list("xyz"))
    covariance = np.exp(-np.linalg.norm((at[:, None] - at) / (25, 8, 3), axis=-1)) + 0.05 * np.eye(len(at))
    times = pd.date_range("2025-05-01", periods=1488, freq="30min")
    air = pd.DataFrame(rng.multivariate_normal(np.full(len(at), 20.0), covariance, len(times)), times, sensors.index)
    air = air.ewm(3).mean() - 7 * np.cos(np.arange(len(times)) * np.pi / 24)[:, None]
    return make_readings(air.mask(rng.random(air.shape) < missing), sensors)


def seconds(method: str, readings: xr.Dataset) -> float:
    time.sleep(UNTIL_THREADS_REST)
    start = time.perf_counter()
    tf.reconstructor(method).fit(readings).grid(readings, spacing=0.3)
    return time.perf_counter() - start


def main() -> None:
    print("| Method | Missing | NumPy at rest, s | NumPy left alone, s | Gain |\n|---|---|---|---|---|")
    for method, missing in (("kriging", 0), ("kriging", 0.05), ("auto", 0)):
        readings = month_of_frames(missing)
        rested = min(seconds(method, readings) for _ in range(ROUNDS))
        # Off the main thread, thermafield leaves NumPy as it is.
        with ThreadPoolExecutor(1) as pool:
            left = min(pool.submit(seconds, method, readings).result() for _ in range(ROUNDS))
        print(f"| `{method}` | {missing:.0%} | {rested:.3f} | {left:.3f} | {left / rested:.2f} |")


if __name__ == "__main__":
    main()
