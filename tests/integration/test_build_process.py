"""Builds give way to everything else, but always end."""

import os
import signal
import sys
import threading
from concurrent import futures
from contextlib import suppress

import psutil
import pytest

from tests.instances import wait_for
from tests.integration.odd_jobs import (
    compute_a_while,
    compute_for_ever,
    deadlock,
    die,
    priority,
    send_half_a_model,
)
from wellworn.mining.rules import MiningRules
from wellworn_model.build_process import BuildHung, BuildProcess
from wellworn_model.jobs import Order, allowed_s

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a class for idle time")

NO_STAYS = 0


@pytest.fixture
def build_process():
    build_process = BuildProcess(
        lambda stays: allowed_s(Order(redis_url="", rules=MiningRules(), stays=stays))
    )
    yield build_process
    build_process.shutdown(cancel_futures=True)


def builds_running():
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            found += [child] * ("wellworn_model.job_runner" in child.cmdline())
    return found


def test_a_build_that_gets_no_time_is_begun_again_with_a_share(build_process, monkeypatch):
    building = build_process.submit(compute_a_while, NO_STAYS)
    wait_for(builds_running)
    (starved,) = builds_running()
    psutil.Process(starved.pid).suspend()
    assert building.result() == "built"
    policy, pid = build_process.submit(priority, NO_STAYS).result()
    assert pid != starved.pid
    assert policy != os.SCHED_IDLE
    assert psutil.Process(pid).nice() == psutil.Process().nice()

    # Once it has run for long it gives way again, but not so far that a short job starves.
    monkeypatch.setattr("wellworn_model.build_process._AS_AN_EQUAL_FOR_S", 1)
    monkeypatch.setattr("wellworn_model.build_process._LEAST_LOW_SHARE", 0)
    assert build_process.submit(priority, NO_STAYS).result() == (policy, pid)
    assert psutil.Process(pid).nice() == 10
    monkeypatch.undo()
    psutil.Process(pid).suspend()
    assert build_process.submit(priority, NO_STAYS).result()[1] != pid


def test_a_build_ended_in_mid_answer_leaves_no_thread_to_hang_the_exit(build_process):
    before = set(threading.enumerate())
    assert build_process.submit(send_half_a_model, NO_STAYS).result() == "built"
    build_process.shutdown()
    wait_for(lambda: set(threading.enumerate()) <= before)


def test_shutting_down_ends_the_running_build(build_process):
    building = build_process.submit(compute_for_ever, NO_STAYS)
    wait_for(builds_running)
    build_process.shutdown(cancel_futures=True)
    assert building.done()
    wait_for(lambda: not builds_running())


def test_a_killed_process_fails_only_the_build_that_it_was_running(build_process):
    assert build_process.submit(die, NO_STAYS).exception()
    _, pid = build_process.submit(priority, NO_STAYS).result()
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: not psutil.pid_exists(pid))
    assert build_process.submit(priority, NO_STAYS).result()[1] != pid


def limit(monkeypatch, seconds):
    monkeypatch.setattr("wellworn_model.jobs._ALLOWED_S", seconds)
    monkeypatch.setattr("wellworn_model.build_process._WATCH_EVERY_S", 0.3)
    monkeypatch.setattr("wellworn_model.build_process._STILL_FOR_S", 1.5)


@pytest.mark.parametrize(
    ("hang", "seconds", "cause"), [(deadlock, 600, "stood still"), (compute_for_ever, 0.1, "computed for")]
)
def test_a_hung_build_is_ended(build_process, monkeypatch, hang, seconds, cause):
    limit(monkeypatch, seconds)
    with pytest.raises(BuildHung, match=cause):
        build_process.submit(hang, NO_STAYS).result()
    wait_for(lambda: not builds_running())


def test_a_build_that_waits_is_not_taken_for_one_that_gets_no_time(build_process, monkeypatch):
    monkeypatch.setattr("wellworn_model.build_process._LEAST_IDLE_SHARE", 0)
    build_process.submit(priority, NO_STAYS).result()
    monkeypatch.undo()
    waiting = build_process.submit(deadlock, NO_STAYS)
    (process,) = builds_running()
    wait_for(lambda: process.status() == psutil.STATUS_SLEEPING)
    assert not futures.wait([waiting], 3).done
    assert builds_running() == [process]


def test_a_large_build_is_given_the_time_that_its_stays_call_for(build_process, monkeypatch):
    limit(monkeypatch, 0.1)
    assert build_process.submit(compute_a_while, 100_000).result() == "built"
