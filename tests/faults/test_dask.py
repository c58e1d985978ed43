"""Builds on a Dask cluster whose processes come and go."""

import json
import random
import struct
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import psutil
import pytest

from tests.dask_cluster import DaskCluster, children_of
from tests.faults.faults import is_gone, kill
from tests.instances import iso, run_wellworn, running_instance, wait_for
from tests.tracks import DAY, HOUR, NOON
from wellworn.regions.manifest import RegionEntry

TOWNS = [(41.123456, 2.654321 + 3 * number) for number in range(4)]
# Whatever such a worker holds goes to its disk at once, and a copy stays there to be looked at.
SPILLING = {"DASK_DISTRIBUTED__WORKER__MEMORY__TARGET": "1e-9"}
KEEPING = """import os, sys, tempfile
def keep(event, arguments):
    if event == "os.remove" and "storage" in str(arguments[0]) and os.path.isfile(arguments[0]):
        os.link(arguments[0], tempfile.mktemp())
sys.addaudithook(keep)
"""


@contextmanager
def instance_and_cluster(folder):
    """Neither the scheduler nor a worker is running yet."""
    with (
        closing(DaskCluster(folder / "dask")) as cluster,
        running_instance(folder / "data", dask_scheduler=cluster.address) as instance,
    ):
        yield instance, cluster


def add_visitors(instance, folder, people):
    """Each of them has a stay in every town."""
    rows = [
        f"guest-{person},{iso(at)},{iso(at + HOUR)},{lat},{lon}"
        for person in people
        for number, (lat, lon) in enumerate(TOWNS)
        for at in [NOON - (5 * person + number) * DAY]
    ]
    (file := folder / "stays.csv").write_text("\n".join(["user,arrived,left,lat,lon", *rows]))
    instance.run("import", file)


def visitors(instance):
    return [each["visitors"] for each in instance.admin.properties("/v1/places", limit=10)]


def expect_trouble(instance, kind):
    def named():
        return [each for each in instance.admin.get("/v1/ops")["health"]["troubles"] if "dask" in each]

    wait_for(lambda: named() == ([kind] if kind else []), 90, f"the trouble being {kind}")


def ask_for_build(instance):
    return instance.admin.query.post("/v1/model/rebuild")


def runners_of(*workers):
    found = []
    for child in (child for worker in workers for child in children_of(worker)):
        with suppress(psutil.NoSuchProcess):
            found += [child] * ("wellworn_model.job_runner" in child.cmdline())
    return found


def listening(process):
    return [each.laddr.ip for each in psutil.Process(process.running.pid).net_connections() if not each.raddr]


@pytest.mark.chaos
def test_builds_wait_for_the_cluster_outlast_a_worker_and_leave_nothing_on_it(tmp_path):
    with instance_and_cluster(tmp_path) as (instance, cluster):
        first = cluster.start_builder()
        expect_trouble(instance, "dask_scheduler_away")
        add_visitors(instance, tmp_path, range(7))
        refused = ask_for_build(instance)
        assert (refused.status_code, visitors(instance)) == (503, [])
        assert "Dask" in refused.text

        cluster.start_scheduler()
        (runner,) = wait_for(lambda: runners_of(first), 90, "the first build beginning by itself")
        assert listening(cluster.scheduler) == listening(first) == ["127.0.0.1"]
        first.kill()
        wait_for(lambda: is_gone(runner), what="the job ending with its worker")
        second = cluster.start_stock_worker("--preload", KEEPING, **SPILLING)
        wait_for(lambda: visitors(instance) == [7] * 4, 180, "the build resuming")
        assert runners_of(second)
        assert not [each for each in instance.descendants() if "wellworn_model.job_runner" in each.cmdline()]

        files = [each.read_bytes() for each in cluster.disk.rglob("*") if each.is_file()]
        assert any(RegionEntry.__name__.encode() in each for each in files), (
            "the worker wrote its results to disk"
        )
        written = b"".join(files) + cluster.logs().encode()
        password = json.loads((instance.data / "servers.json").read_text())["redis_url"].split("@")[0][-16:]
        private = [password.encode(), b"guest-", b"41.1234", struct.pack("d", 41.123456)]
        private += [struct.pack("i", 411_234_560), struct.pack("q", NOON), struct.pack("I", NOON)]
        assert [each for each in private if each in written] == []

        cluster.scheduler.kill()
        expect_trouble(instance, "dask_scheduler_away")
        add_visitors(instance, tmp_path, [7, 8])
        instance.run("user", "delete", "guest-0")
        wait_for(lambda: visitors(instance) == [6] * 4, 180, "the deletion being built, without new stays")


def test_a_builder_says_what_it_lacks():
    assert "set WELLWORN_DASK_SCHEDULER" in run_wellworn("serve", "builder", check=False).stderr


def test_without_a_scheduler_dask_is_not_imported():
    code = "import sys, wellworn_cli.main, wellworn_cli.local.embedded; print('dask' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def kill_worker(cluster, worker, runner):
    worker.kill()
    return 200


def kill_job(cluster, worker, runner):
    kill(runner)


def freeze_worker(cluster, worker, runner):
    """As when its machine is cut off. The scheduler gives up on it."""
    psutil.Process(worker.running.pid).suspend()
    return 200


def kill_scheduler(cluster, worker, runner):
    cluster.scheduler.kill()


def freeze_scheduler(cluster, worker, runner):
    psutil.Process(cluster.scheduler.running.pid).suspend()


def kill_all_workers(cluster, worker, runner):
    for each in cluster.workers:
        each.kill()


@pytest.fixture(scope="module")
def building(tmp_path_factory):
    with instance_and_cluster(tmp_path_factory.mktemp("dask")) as (instance, cluster):
        cluster.start_scheduler()
        cluster.workers = [cluster.start_builder(), cluster.start_builder()]
        cluster.wait_for_both_workers()
        expect_trouble(instance, None)
        add_visitors(instance, cluster.folder, range(7))
        instance.rebuild()
        yield instance, cluster


@pytest.mark.chaos
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "fault", [kill_worker, kill_job, freeze_worker, kill_scheduler, freeze_scheduler, kill_all_workers]
)
def test_a_fault_in_mid_build_keeps_every_region_in_service_and_builds_resume(
    building, record_property, fault, seed
):
    instance, cluster = building
    cluster.wait_for_both_workers()
    expect_trouble(instance, None)
    instance.rebuild()
    (before,) = set(visitors(instance))
    add_visitors(instance, cluster.folder, [before])

    def at_work():
        running = ((worker, runner) for worker in cluster.workers for runner in runners_of(worker))
        return next((each for each in running if each[1].status() == psutil.STATUS_RUNNING), None)

    with ThreadPoolExecutor(1) as pool:
        asked = pool.submit(ask_for_build, instance)
        while not (busy := at_work()):
            assert not asked.done(), "no worker was seen at work"
        time.sleep(random.Random(seed).uniform(0, 0.05) * seed)
        expected = fault(cluster, *busy)
        assert asked.result().status_code in ([expected] if expected else [200, 503])
    served = visitors(instance)
    assert (len(served), set(served) - {before, before + 1}) == (4, set())

    if fault in (kill_scheduler, freeze_scheduler):
        expect_trouble(instance, "dask_scheduler_away")
        cluster.scheduler.kill()
        cluster.start_scheduler()
    elif fault is kill_all_workers:
        expect_trouble(instance, "dask_workers_away")
    elif fault is freeze_worker:
        busy[0].kill()
    began = time.monotonic()
    cluster.workers = [
        each if each.running.poll() is None else cluster.start_builder() for each in cluster.workers
    ]
    wait_for(lambda: visitors(instance) == [before + 1] * 4, 180, "the build resuming by itself")
    record_property("recovery", (f"dask: {fault.__name__}", time.monotonic() - began))
