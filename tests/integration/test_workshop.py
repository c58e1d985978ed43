"""Builds give way to everything else, but always end."""

import asyncio
import multiprocessing
import os
import sys
import threading
import time

import psutil
import pytest

from wellworn.catalog import Catalog
from wellworn.mining.rules import MiningRules
from wellworn.model import unpack_model
from wellworn_model.workshop import Order, Workshop

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a class for idle time")


@pytest.fixture
def workshop():
    workshop = Workshop()
    yield workshop
    workshop.close()


def order(previous=None):
    return Order([], [], Catalog(), previous, MiningRules())


async def test_a_build_that_gets_no_time_is_begun_again_with_a_share(workshop):
    building = asyncio.create_task(workshop.build(order()))
    await asyncio.sleep(0)
    (starved,) = multiprocessing.active_children()
    psutil.Process(starved.pid).suspend()
    assert unpack_model((await building).packed).visits == 0
    (helper,) = multiprocessing.active_children()
    assert helper is not starved
    assert os.sched_getscheduler(helper.pid) != os.SCHED_IDLE


def send_half_a_model(_):
    results = sys._getframe(1).f_locals["result_queue"]
    os.write(results._writer.fileno(), (1000).to_bytes(4) + b"half")
    time.sleep(60)


async def test_a_build_ended_in_mid_answer_leaves_no_thread_to_hang_the_exit(workshop, monkeypatch):
    monkeypatch.setattr("wellworn_model.workshop._build_when_idle", send_half_a_model)
    before = set(threading.enumerate())
    assert unpack_model((await workshop.build(order())).packed).visits == 0
    workshop.close()
    for thread in set(threading.enumerate()) - before:
        thread.join(5)
        assert thread.daemon or not thread.is_alive()


@pytest.mark.parametrize("damaged", [b"x", b"not a model", bytes(100)])
async def test_a_damaged_model_does_not_stop_the_next_build(workshop, damaged):
    assert unpack_model((await workshop.build(order(damaged))).packed).visits == 0
