"""Things that go wrong. Each takes an instance and a random generator, and returns once it is over."""

import re
import resource
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import hiredis
import httpx
import msgspec
import numpy as np
import psutil

from tests.faults import stores
from tests.faults.crowd import persist
from tests.instances import WELLWORN, clean_environment, wait_for
from wellworn.adapters.kafka.connecting import SEND_DEADLINE_S
from wellworn.adapters.redis import keys
from wellworn.adapters.redis.users.accounts import user_of_token
from wellworn.geo import Circle
from wellworn.recording.events import Batch, Erasure, EventStay, TripsChanged, encode_entries
from wellworn.tracking.fixes import FIX
from wellworn_cli.local.servers import free_ports

_IDLE_EXIT_S = 120  # a build runs on idle time, and needs some even to exit


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def kill(*processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_for(lambda: all(map(is_gone, processes)), _IDLE_EXIT_S, "the processes ending")


@contextmanager
def paused(process):
    process.suspend()
    try:
        yield
    finally:
        with suppress(psutil.NoSuchProcess):
            process.resume()


@contextmanager
def no_memory_in_redis(instance):
    with stores.redis_of(instance) as redis:
        limit = redis.config_get("maxmemory")["maxmemory"]
        redis.config_set("maxmemory", 1)
        try:
            yield
        finally:
            redis.config_set("maxmemory", limit)


@contextmanager
def another_worker(instance):
    """Gives its process and address at once; it joins by itself."""
    (port,) = free_ports(1)
    command, environment = [WELLWORN, "serve", "trips", "--port", str(port)], stores.servers_of(instance)
    with (
        instance.log_file.open("ab") as log,
        subprocess.Popen(command, env=clean_environment(**environment), stdout=log, stderr=log) as worker,
    ):
        try:
            yield psutil.Process(worker.pid), f"http://127.0.0.1:{port}"
        finally:
            worker.kill()


def _wait_until_joined(instance, url):
    persist(instance.anonymous.query, "GET", f"{url}/readyz")


def _stops_queries(fault):
    fault.stops_queries = True
    return fault


def kill_ingest(instance, rng):
    kill(instance.child("ingest"))


def kill_trips(instance, rng):
    kill(instance.child("trips"))


def kill_model(instance, rng):
    kill(instance.child("model"))


@_stops_queries
def kill_query(instance, rng):
    kill(instance.child("query"))


def kill_kafka(instance, rng):
    kill(instance.child("kafka"))


def kill_redis(instance, rng):
    kill(instance.child("redis"))


def torn_log(instance, rng):
    """As after a power cut, Redis's last write is zeros, or only begun, or both."""
    folder = instance.data / "redis"
    write = b"".join(map(hiredis.pack_command, [("MULTI",), ("FLUSHALL",), ("EXEC",)]))
    tail = write[: rng.choice([0, rng.randrange(1, len(write))])] + bytes(rng.choice([0, 4096])) or bytes(9)
    with paused(server := instance.child("redis")):
        manifest = (folder / "appendonlydir" / "appendonly.aof.manifest").read_text()
        with (folder / "appendonlydir" / manifest.splitlines()[-1].split()[1]).open("ab") as log:
            log.write(tail)
        kill(*server.children(), server)


def freeze_kafka(instance, rng):
    """For longer than a sender waits, so batches that were answered 503 arrive after all."""
    with paused(instance.child("kafka")):
        time.sleep(SEND_DEADLINE_S + rng.uniform(0.5, 2))


def freeze_redis(instance, rng):
    """For longer than a client waits, so writes are sent twice."""
    with paused(instance.child("redis")):
        time.sleep(rng.uniform(5.5, 6.5))


@_stops_queries
def kill_everything(instance, rng):
    """`wellworn up`, with its children or alone. It is then run again, as a service manager would."""
    children = instance.descendants()
    builds = {each for each in children if "job_runner" in _command_of(each)}
    try:
        kill(psutil.Process(instance.process.pid), *(children if rng.random() < 0.5 else []))
        instance.process.wait()
        wait_for(lambda: all(map(is_gone, set(children) - builds)), 10, "every child ending with its parent")
        wait_for(lambda: all(map(is_gone, builds)), _IDLE_EXIT_S, "the build ending with its parent")
    finally:  # for the later faults
        with instance.log_file.open("ab") as log:
            command, environment = instance.process.args, clean_environment(**instance.settings)
            instance.process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)


def kill_between_storing_and_publishing(instance, rng):
    """The worker holds records while Redis refuses them, and then stores them with the broker frozen."""

    def events():
        return {(key, n) for key in redis.scan_iter(keys.outbox("*"), 10_000) for n in redis.hkeys(key)}

    with stores.redis_of(instance) as redis:
        for _ in range(20):
            with ExitStack() as frozen:
                with no_memory_in_redis(instance):
                    time.sleep(0.7)
                    frozen.enter_context(paused(instance.child("kafka")))
                    earlier = events()
                time.sleep(0.7)
                if events() - earlier:
                    kill(instance.child("trips"), *([instance.child("redis")] if rng.random() < 0.5 else []))
                    return
    raise AssertionError("the worker never had an event waiting in the outbox")


def workers_join_and_leave(instance, rng):
    with another_worker(instance) as (second, second_url), another_worker(instance) as (third, third_url):
        _wait_until_joined(instance, second_url)
        _wait_until_joined(instance, third_url)
        time.sleep(rng.uniform(0.5, 2))
        second.terminate()
        wait_for(lambda: is_gone(second), 15, "the second worker leaving")
        time.sleep(rng.uniform(0, 1))
        kill(third)


def paused_worker_wakes(instance, rng):
    """It sleeps with records in hand until another worker has taken its partitions and got further."""
    with another_worker(instance) as (second, url), ExitStack() as asleep:
        _wait_until_joined(instance, url)
        with no_memory_in_redis(instance):
            time.sleep(1)
            asleep.enter_context(paused(instance.child("trips")))
        persist(instance.admin.ingest, "POST", "/v1/flush")
        asleep.close()
        time.sleep(rng.uniform(1, 3))
        second.terminate()
        wait_for(lambda: is_gone(second), 15, "the second worker leaving")


def poison_records(instance, rng):
    readers = [instance.child("trips"), instance.child("model")]
    victim = instance.add_user()
    user, now = user_of_token(victim.token), time.time()
    victim.send([(int(now) - 3600, 1, 1), (int(now) - 60, 1, 1)])
    off_the_earth = np.array([(int(now), 2_000_000_000, 0, 0)], FIX).tobytes()
    batch = encode_entries([Batch(user=user, at=now, device="", app="api", packed_fixes=off_the_earth)])
    junk = [
        None,
        b"",
        rng.randbytes(1000),
        b"\x91" * 100_000,
        b"[" * 100_000,
        b"{}",
        msgspec.msgpack.encode({}),
    ]
    no_area = Circle(float("inf"), float("nan"), -1)
    erasures = [
        Erasure(user=user, at=now, since=2**64 - 1, until=-(2**63)),
        Erasure(user=user, at=float("nan"), since=0, until=2**64 - 1, circle=no_area),
    ]
    for partition in rng.sample(range(8), 2):
        unusable = [*junk, batch, batch[:-9], *(encode_entries([each]) for each in erasures)]
        stores.publish(instance, "fixes", unusable, partition)
    huge = EventStay(*[10**30] * 2, 0, 0, *[-1] * 6)
    changes = [TripsChanged(user=user, revision=n, removed=[huge], added=[], recut=None) for n in (1, 2, 3)]
    stores.publish(instance, "trips", [*junk, *(change.encode() for change in changes)])

    damaged = instance.add_user()
    with stores.redis_of(instance) as redis:
        redis.set(keys.erasures(user_of_token(damaged.token)), b"\xc1")
    damaged.send([(int(now), 1, 1)])

    persist(instance.admin.ingest, "POST", "/v1/flush")
    assert not any(map(is_gone, readers)), "a reader did not survive"
    counts = instance.anonymous.query.get(f"{instance.service_urls()['trips']}/metrics").text
    for reason in ("malformed", "unrecordable"):
        assert re.search(f'records_skipped_total.*reason="{reason}".*"fixes"}} [1-9]', counts)


def redis_out_of_memory(instance, rng):
    leaver = instance.add_user()
    with no_memory_in_redis(instance):
        assert "memory is full" in instance.anonymous.ingest.get("/readyz").text
        leaver.query.delete("/v1/me").raise_for_status()
        time.sleep(rng.uniform(0.5, 2))


def full_disk(instance, rng):
    """No process can write to a file, nor can one that is started meanwhile."""

    def limit_files(size):
        for process in [
            psutil.Process(instance.process.pid),
            *instance.descendants(),
            *instance.descendants(),
        ]:
            with suppress(psutil.NoSuchProcess):
                process.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    server = instance.child("kafka" if instance.mode == "kafka" else "redis")
    limit_files(0)
    try:
        wait_for(lambda: is_gone(server), 60, "a server running into the limit")
        time.sleep(rng.uniform(0.5, 2))
    finally:
        limit_files(resource.RLIM_INFINITY)
        limit_files(resource.RLIM_INFINITY)  # for a child that was started during the first pass


def build_dies(instance, rng):
    def helper():
        return next((each for each in instance.descendants() if "job_runner" in _command_of(each)), None)

    if not helper():
        instance.rebuild()
    building = helper()
    with ThreadPoolExecutor(1) as pool, paused(building):
        served = instance.admin.get("/v1/model")["version"]
        asked = pool.submit(instance.admin.query.post, "/v1/model/rebuild")
        time.sleep(0.7)
        with suppress(psutil.NoSuchProcess):  # on a busy machine the service may have replaced it as starved
            building.resume()
        time.sleep(rng.uniform(0, 0.02))
        kill(building)
    assert asked.result().status_code in (httpx.codes.SERVICE_UNAVAILABLE, httpx.codes.OK)
    assert instance.admin.get("/v1/model")["version"] >= served
    assert persist(instance.admin.query, "POST", "/v1/model/rebuild").json()["version"] > served


def _command_of(process):
    try:
        return " ".join(process.cmdline())
    except psutil.NoSuchProcess:
        return ""


IN_BOTH_MODES = [kill_redis, kill_everything, redis_out_of_memory, full_disk, build_dies, torn_log]
ON_KAFKA = [
    *IN_BOTH_MODES,
    kill_ingest,
    kill_trips,
    kill_model,
    kill_query,
    kill_kafka,
    kill_between_storing_and_publishing,
    workers_join_and_leave,
    paused_worker_wakes,
    poison_records,
    freeze_kafka,
    freeze_redis,
]
