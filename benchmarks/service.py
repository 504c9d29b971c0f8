"""The live service's speed, over HTTP on loopback, with simulated readings.

Usage: python benchmarks/service.py ingest     (beside bare SQLite)
       python benchmarks/service.py alert      (50 houses, while they are being trained)
       python benchmarks/service.py view       (a year stored beside a week)
       python benchmarks/service.py memory     (while a year arrives and is trained on; Linux)
"""

import itertools
import json
import random
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import psutil
from service_harness import Client, Served, SocketClient, simulated_site, until

from thermafield.io.database import Database
from thermafield.service.analysis.results import Present
from thermafield.service.analysis.worker import Worker, run_here
from thermafield.service.setup import read_setup
from thermafield.simulate.house import simulate

SENSORS = [f"S{number:02}" for number in range(1, 25)]
IDLE_CHILDREN = 3
"""The map's worker, the process that workers are copied from, and multiprocessing's resource tracker."""
CLIENTS = {"a socket": SocketClient, "http.client": Client}


def ingest(root: Path) -> None:
    """Both sides commit each batch with the same schema and settings. Bare SQLite is handed ready-made rows."""
    for name in ("site", "bare"):
        (root / name).mkdir()
    numbers, start = itertools.count(), round(time.time() * 1000) - 20 * 3600_000

    def batch(size: int) -> list[tuple[int, int, float]]:
        return [(start + 100 * (n // 24), n % 24 + 1, 5 + n % 997 / 100) for n in itertools.islice(numbers, size)]

    def as_json(rows: list[tuple[int, int, float]]) -> bytes:
        stamps = {at: datetime.fromtimestamp(at / 1000, UTC).isoformat() for at in {row[0] for row in rows}}
        return json.dumps(
            [{"sensor": SENSORS[n - 1], "time": stamps[at], "temperature": v} for at, n, v in rows]
        ).encode()

    print("batch  senders  through       bare SQLite/s  service/s  ratio")
    with Served(root, [root / "site"]) as served, closing(Database(root / "bare")) as bare:
        # The first readings start the workers, whose imports would take a core from whichever side is being timed.
        served.client().post([{"sensor": name, "temperature": 5, "time": start - 1} for name in SENSORS])
        served.client().post([{"sensor": "now", "temperature": 5}])
        until(lambda: served.client().ask("GET", "/api/sites/site")[1]["training"])

        def send(client: Client | SocketClient, bodies: list[bytes]) -> int:
            return sum(client.post(body)[1]["stored"] for body in bodies)

        for size, senders, through in itertools.product((100, 1000, 10_000), (1, 4), CLIENTS):
            token = served.sending_token()
            clients = [CLIENTS[through](served.port, token) for _ in range(senders)]
            rates = []
            for _ in range(5):
                batches = [batch(size) for _ in range(min(200, 80_000 // size))]
                bodies, total = [as_json(rows) for rows in batches], size * len(batches)
                began = time.perf_counter()
                for rows in batches:
                    bare.connection.execute("BEGIN")
                    bare.connection.executemany("INSERT INTO readings VALUES (?, ?, ?)", rows)
                    bare.connection.execute("COMMIT")
                between = time.perf_counter()
                with ThreadPoolExecutor(senders) as pool:
                    assert sum(pool.map(send, clients, [bodies[n::senders] for n in range(senders)])) == total
                rates.append((total / (between - began), total / (time.perf_counter() - between)))
            theirs, ours = map(statistics.median, zip(*rates, strict=True))
            print(f"{size:5}  {senders:7}  {through:12}  {theirs:13,.0f}  {ours:9,.0f}  {ours / theirs:5.2f}")


def alert(root: Path) -> None:
    """Every sensor reports every five seconds, and one house after another gets a frost."""
    sites = [root / f"house{number:02}" for number in range(50)]
    for number, site in enumerate(sites):
        simulated_site(site, days=14, minutes=10, seed=number)
    with Served(root, sites) as served:
        client, sent = served.client(), {}

        def trained() -> int:
            return len(list((root / "state" / "models").glob("*/*.npz")))

        until(trained)
        before = trained()
        for turn in range(200):
            site = sites[turn * 13 % 50].name
            readings = [{"site": site, "sensor": name, "temperature": 12 + turn % 7 / 10} for name in SENSORS]
            if turn >= 50 and turn % 3 == 0:
                readings[0]["temperature"], sent[site] = -1.0, time.monotonic()
            assert client.post(readings)[0] == 200
            time.sleep(0.1)
        waits = [until(lambda: served.inbox.when(f"Frost in {site}")) - at for site, at in sent.items()]  # noqa: B023
        assert min(waits) > 0
        print(f"{len(waits)} frosts: median {statistics.median(waits):.2f} s, slowest {max(waits):.2f} s to the alert")
        print(f"Houses trained when it began: {before}; when it ended: {trained()}")


def view(root: Path) -> None:
    """The page asks for the house, its map and its last day. A worker makes the map, here with a sensor missing."""
    sites, timings = {"week": 7, "year": 365}, defaultdict(list)
    for name, days in sites.items():
        simulated_site(root / name, days, minutes=5)
    with Served(root, [root / name for name in sites]) as served:
        client = served.client()
        until(lambda: all(client.ask("GET", f"/api/sites/{name}")[1]["tonight"] for name in sites), 600)
        for _, name in itertools.product(range(25), sites):
            began = time.perf_counter()
            assert all(client.ask("GET", f"/api/sites/{name}{part}")[0] == 200 for part in ("", "/map", "/history"))
            timings["the page's requests", name].append(time.perf_counter() - began)
    worker, jobs = Worker(niceness=0, timeout=600), {}
    for name in sites:
        setup, latest = read_setup(root / name), {sensor: 20 + n % 3 / 2 for n, sensor in enumerate(SENSORS[1:])}
        present = Present(root / name, setup.site, setup.sensors, time.time(), latest, open_meteo=False)
        jobs[name] = present, run_here("training:train", present, root / "models" / name, None).map_model
    for _, name in itertools.product(range(25), sites):
        began = time.perf_counter()
        assert worker.run("picture:take_picture", *jobs[name]).virtual
        timings["making the map", name].append(time.perf_counter() - began)
    worker.end()
    for what in dict.fromkeys(what for what, _ in timings):
        week, year = (1000 * statistics.median(timings[what, name]) for name in sites)
        print(f"{what}: {week:.1f} ms with a week, {year:.1f} ms with a year, ratio {year / week:.2f}")


def memory(root: Path) -> None:
    """A year of 5-minute readings arrives a day at a time, and the dashboard is asked after each.

    Before each measurement a new sensor turns up, so that the models are trained again on all that is stored.
    """
    simulated_site(root / "site", days=2, minutes=5)
    year = simulate(365, "5min", faults=False).readings["temperature"].values.reshape(365, 288, -1) + 15
    with Served(root, [root / "site"]) as served:
        client, process, end = served.client(), psutil.Process(served.process.pid), time.time() - 2 * 86_400
        names = list(SENSORS)

        def report() -> None:
            client.post([{"sensor": name, "temperature": 20 + random.random()} for name in names])

        def last_trained() -> float:
            return max((path.stat().st_mtime for path in root.glob("state/models/site/*.npz")), default=0)

        for day, frames in enumerate(year[::-1].round(2).tolist(), 1):
            times = [end - day * 86_400 + 300 * row for row in range(288)]
            client.post(
                [
                    {"sensor": name, "time": at, "temperature": value}
                    for at, frame in zip(times, frames, strict=True)
                    for name, value in zip(SENSORS, frame, strict=True)
                ]
            )
            report()
            for part in ("", "/map", "/history"):
                client.ask("GET", f"/api/sites/site{part}")
            if day in (7, 182, 365):
                before = until(last_trained, 600)
                names.append(f"new on day {day}")
                report()
                until(lambda: last_trained() > before, 600)  # noqa: B023
                until(lambda: len(process.children(recursive=True)) <= IDLE_CHILDREN, 600)
                report()
                time.sleep(8)  # For a map by the new model.
                main = process.memory_info().rss
                workers = sum(child.memory_full_info().pss for child in process.children(recursive=True))
                print(f"after {day:3} days: {main / 1e6:.0f} MB, and {workers / 1e6:.0f} MB in workers")
    print(f"The database takes {(root / 'site' / 'thermafield.db').stat().st_size / 1e6:.0f} MB.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"ingest": ingest, "alert": alert, "view": view, "memory": memory}[sys.argv[1]](Path(scratch))
