"""Builds give way to everything else, but always end."""

import os
import signal
import sys
import threading
import time
from concurrent import futures
from contextlib import suppress

import psutil
import pytest

from tests.instances import wait_for
from wellworn.mining.rules import MiningRules
from wellworn_model.build_process import BuildHung, BuildProcess
from wellworn_model.jobs import Order, allowed_s

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a class for idle time")


@pytest.fixture
def build_process():
    build_process = BuildProcess(allowed_s)
    yield build_process
    build_process.shutdown(cancel_futures=True)


def order(stays=0):
    return Order(redis_url="", rules=MiningRules(), stays=stays)


def builds_running():
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            found += [child] * ("wellworn_model.job_runner" in child.cmdline())
    return found


def priority(_):
    return os.sched_getscheduler(0), os.getpid()


def test_a_build_that_gets_no_time_is_begun_again_with_a_share(build_process, monkeypatch):
    building = build_process.submit(compute_a_while, order())
    wait_for(builds_running)
    (starved,) = builds_running()
    psutil.Process(starved.pid).suspend()
    assert building.result() == "built"
    policy, pid = build_process.submit(priority, order()).result()
    assert pid != starved.pid
    assert policy != os.SCHED_IDLE
    assert psutil.Process(pid).nice() == psutil.Process().nice()

    # Once it has run for long it gives way again, but not so far that a short job starves.
    monkeypatch.setattr("wellworn_model.build_process._AS_AN_EQUAL_FOR_S", 1)
    monkeypatch.setattr("wellworn_model.build_process._LEAST_LOW_SHARE", 0)
    assert build_process.submit(priority, order()).result() == (policy, pid)
    assert psutil.Process(pid).nice() == 10
    monkeypatch.undo()
    psutil.Process(pid).suspend()
    assert build_process.submit(priority, order()).result()[1] != pid


class StopsWhileSent:
    def __reduce__(self):
        signal.signal(signal.SIGALRM, lambda *_: os.kill(os.getpid(), signal.SIGSTOP))
        signal.setitimer(signal.ITIMER_REAL, 0.01)
        return int, ()


def send_half_a_model(_):
    return [bytes(100 << 20), StopsWhileSent()] if os.sched_getscheduler(0) == os.SCHED_IDLE else "built"


def test_a_build_ended_in_mid_answer_leaves_no_thread_to_hang_the_exit(build_process):
    before = set(threading.enumerate())
    assert build_process.submit(send_half_a_model, order()).result() == "built"
    build_process.shutdown()
    wait_for(lambda: set(threading.enumerate()) <= before)


def test_shutting_down_ends_the_running_build(build_process):
    building = build_process.submit(compute_for_ever, order())
    wait_for(builds_running)
    build_process.shutdown(cancel_futures=True)
    assert building.done()
    wait_for(lambda: not builds_running())


def die(_):
    os.kill(os.getpid(), signal.SIGKILL)


def test_a_killed_process_fails_only_the_build_that_it_was_running(build_process):
    assert build_process.submit(die, order()).exception()
    _, pid = build_process.submit(priority, order()).result()
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: not psutil.pid_exists(pid))
    assert build_process.submit(priority, order()).result()[1] != pid


def deadlock(_):
    threading.Event().wait()


def compute_for_ever(_):
    while True:
        pass


def compute_a_while(_):
    until = time.process_time() + 1
    while time.process_time() < until:
        pass
    return "built"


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
        build_process.submit(hang, order()).result()
    wait_for(lambda: not builds_running())


def test_a_build_that_waits_is_not_taken_for_one_that_gets_no_time(build_process, monkeypatch):
    monkeypatch.setattr("wellworn_model.build_process._LEAST_IDLE_SHARE", 0)
    build_process.submit(priority, order()).result()
    monkeypatch.undo()
    waiting = build_process.submit(deadlock, order())
    (process,) = builds_running()
    wait_for(lambda: process.status() == psutil.STATUS_SLEEPING)
    assert not futures.wait([waiting], 3).done
    assert builds_running() == [process]


def test_a_large_build_is_given_the_time_that_its_stays_call_for(build_process, monkeypatch):
    limit(monkeypatch, 0.1)
    large = order(100_000)
    assert build_process.submit(compute_a_while, large).result() == "built"
