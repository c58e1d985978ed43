"""What the services do while something that they need is away."""

import asyncio
import secrets
import subprocess
import time
from contextlib import ExitStack, suppress

import msgspec
import psutil
import pytest
import redis

from tests.faults import faults, stores
from tests.faults.crowd import persist
from tests.faults.trial import Trials
from tests.instances import MODES, WELLWORN, clean_environment, running_instance, wait_for
from tests.tracks import DAY, NOON, tour
from wellworn.adapters import kafka
from wellworn.adapters.redis import keys
from wellworn.core.versions import FORMAT
from wellworn.settings import Settings

SQUARE, BRIDGE = (40.40, -3.70), (40.42, -3.70)
AROUND = {"lat": SQUARE[0], "lon": SQUARE[1], "radius_m": 5000}


def test_queries_are_served_from_the_last_model_with_kafka_redis_and_the_model_service_gone(instance_on):
    instance = instance_on("kafka")
    for day in range(5):
        visitor = instance.add_user()
        visitor.send(tour(NOON + day * DAY, [SQUARE, BRIDGE]))
    instance.rebuild()

    def answers():
        return [
            visitor.get(path, **AROUND)["features"] for path in ("/v1/places", "/v1/sequences", "/v1/next")
        ]

    before = answers()
    assert len(before[0]) == 2
    others = [instance.child(name) for name in ("kafka", "model", "redis")]
    with ExitStack() as away:
        away.enter_context(faults.paused(psutil.Process(instance.process.pid)))  # so that it restarts nothing
        for process in others[:2]:
            away.enter_context(faults.paused(process))
            assert answers() == before
        faults.kill(others[2])
        assert answers() == before
    persist(visitor.query, "GET", "/v1/me/stays")


@pytest.mark.chaos
def test_a_worker_that_has_stopped_consuming_fails_its_health_check(instance_on):
    instance = instance_on("kafka")
    user, url = instance.add_user(), instance.service_urls()["trips"]

    def health():
        return instance.anonymous.query.get(f"{url}/healthz").status_code

    earlier = instance.add_user()
    earlier.send(tour(NOON, [(10, 10)]))
    assert len(earlier.stays()) == 1  # the worker has yet to confirm that position, which takes a write
    with faults.no_memory_in_redis(instance):
        assert health() == 200
        user.send(tour(NOON, [(10, 10)]))
        wait_for(lambda: health() == 503, 25, "the health check failing")
    assert len(user.stays()) == 1
    assert health() == 200


def test_a_record_of_a_later_release_stops_the_worker_by_name(instance_on, redis_url):
    instance, prefix = instance_on("kafka"), f"{secrets.token_hex(4)}-"
    chosen = stores.servers_of(instance) | {
        "redis_url": redis_url,
        "kafka_prefix": prefix,
        "kafka_partitions": 1,
    }
    asyncio.run(kafka.ensure_topics(Settings(**chosen)))
    stores.publish(
        instance, f"{prefix}fixes", [msgspec.msgpack.encode({"format": FORMAT + 1, "unheard": "of"})]
    )

    command = [WELLWORN, "serve", "trips", "--port", "0"]
    done = subprocess.run(
        command, env=clean_environment(**chosen), capture_output=True, text=True, timeout=120
    )

    assert done.returncode == 1
    assert f"wellworn: a record on the fixes topic is in format {FORMAT + 1}" in done.stderr
    with redis.Redis.from_url(redis_url) as client:
        assert not client.keys(keys.offsets("*", "*"))


@pytest.mark.chaos
@pytest.mark.parametrize("mode", MODES)
def test_a_disk_that_fills_up_and_is_freed_loses_nothing(small_disk, mode):
    def fill_the_disk(instance, rng):
        server = instance.child("redis")
        try:
            with suppress(OSError), (small_disk / "filler").open("wb", buffering=0) as filler:
                while not faults.is_gone(server):
                    filler.write(bytes(1 << 20))
            wait_for(lambda: faults.is_gone(server), 60, "Redis running out of space")
            time.sleep(3)
        finally:
            (small_disk / "filler").unlink()

    with running_instance(small_disk / "data", mode) as instance:
        Trials(instance).run(fill_the_disk, seed=1)


@pytest.fixture
def small_disk(tmp_path):
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", tmp_path], capture_output=True
    ).returncode:
        pytest.skip("mounting a small file system is not allowed here")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)
