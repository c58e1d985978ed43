"""A Dask scheduler and its workers, as separate processes on loopback."""

import socket
import sys
from contextlib import closing, contextmanager, suppress

import psutil

from tests.instances import WELLWORN, clean_environment, free_port_pair, wait_for
from tests.operations.programs import Process


class DaskCluster:
    """All that its processes write, but for their logs, lands in `disk`."""

    def __init__(self, folder):
        self.folder, self.disk, self.port = folder, folder / "disk", free_port_pair()
        self.address = f"tcp://127.0.0.1:{self.port}"
        self.disk.mkdir(parents=True)
        self._environment = clean_environment(dask_scheduler=self.address) | {"TMPDIR": str(self.disk)}
        self.processes = []

    def start_scheduler(self):
        self.scheduler = self._start("scheduler", WELLWORN, "serve", "scheduler", f"--port={self.port}")
        self.scheduler.wait_until(self._listens)

    def start_builder(self):
        return self._start("builder", WELLWORN, "serve", "builder")

    def start_stock_worker(self, *options, **config):
        """Under a nanny, with two threads."""
        options += "--nthreads=2", "--host=127.0.0.1", "--dashboard-address=127.0.0.1:0"
        return self._start("worker", sys.executable, "-m", "dask", "worker", self.address, *options, **config)

    def worker_count(self):
        from distributed import Client

        with Client(self.address, set_as_default=False) as client:
            return len(client.nthreads())

    def wait_for_both_workers(self, seconds=90):
        wait_for(lambda: self.worker_count() == 2, seconds, "both workers joining")

    def logs(self):
        return "".join(each.log_file.read_text() for each in self.processes)

    def close(self):
        for each in self.processes:
            kill_with_children(each)

    def _start(self, name, *command, **environment):
        log_file = self.folder / f"{name}-{len(self.processes)}.log"
        self.processes.append(process := Process(command, log_file, self._environment | environment))
        process.start()
        return process

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


def children_of(process):
    return (
        psutil.Process(process.running.pid).children(recursive=True) if process.running.poll() is None else []
    )


def kill_with_children(process):
    children = children_of(process)
    process.kill()
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.kill()


@contextmanager
def dask_cluster(folder):
    """With one worker of each kind."""
    with closing(DaskCluster(folder)) as cluster:
        cluster.start_builder()
        cluster.start_stock_worker()
        cluster.start_scheduler()
        cluster.wait_for_both_workers(120)
        yield cluster
