import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field

import pytest
from distributed import Client, LocalCluster


@dataclass
class RunningCluster:
    """A scheduler on loopback, and workers that are processes of their own with nobody to restart them."""

    client: Client
    workers: dict[str, subprocess.Popen] = field(default_factory=dict)

    @property
    def address(self):
        return self.client.scheduler.address

    def staff(self, count):
        while sum(worker.poll() is None for worker in self.workers.values()) < count:
            name = f"worker-{len(self.workers)}"
            options = ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--no-dashboard", "--no-nanny"]
            command = [sys.executable, "-m", "dask", "worker", self.address, *options, "--nthreads=1", f"--name={name}"]
            self.workers[name] = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.client.wait_for_workers(count, timeout=120)

    @contextmanager
    def losing_a_worker(self, once):
        """Kills a busy worker as soon as `once()` holds, and fails if the block ends before that."""
        self.staff(2)
        killed, ended = threading.Event(), threading.Event()

        def watch():
            while not ended.is_set() and not killed.is_set():
                busy = [address for address, tasks in self.client.processing().items() if tasks]
                if busy and once():
                    victim = self.workers[self.client.scheduler_info()["workers"][busy[0]]["name"]]
                    victim.kill()
                    victim.wait()
                    killed.set()
                time.sleep(0.01)

        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            yield
        finally:
            ended.set()
            watcher.join()
        assert killed.is_set()


@pytest.fixture(scope="session")
def running():
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=0, **loopback) as scheduler, Client(scheduler, set_as_default=False) as client:
        cluster = RunningCluster(client)
        try:
            cluster.staff(1)
            yield cluster
        finally:
            for worker in cluster.workers.values():
                worker.kill()
                worker.wait()
