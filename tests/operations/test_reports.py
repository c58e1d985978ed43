"""From the metrics of several processes, through a real Redis, to the figures on /ops."""

import asyncio
import errno
import socket
import time

import pytest
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from tests.integration.conftest import database, redis_settings  # noqa: F401
from wellworn.adapters.redis.reports import SPANS, Reports, joined
from wellworn.adapters.telemetry import metrics, troubles
from wellworn.adapters.telemetry.reporter import Reporter
from wellworn.errors import Unavailable
from wellworn_query.monitoring.health import health_of
from wellworn_query.monitoring.incidents import incidents_of
from wellworn_query.monitoring.latency import Latency, latency_of
from wellworn_query.monitoring.traffic import traffic_of

T = 1_800_000_000  # on the stroke of an hour


@pytest.fixture
def store(database):  # noqa: F811
    return database


class Process:
    def __init__(self, store, service):
        self._registry = CollectorRegistry()
        self.report = Reporter(store, service, self._registry).report
        self.accepted = self.own(Counter, metrics.FIXES_ACCEPTED, "app")
        self.lag = self.own(Gauge, metrics.CONSUMER_LAG, "partition")

    def own(self, kind, metric, *labels, **options):
        return kind(metrics.name_of(metric), "", labels, registry=self._registry, **options)


class Unreliable:
    """While `failing`, writes are made or not as `writes` says, but always reported as failed."""

    def __init__(self, store, *, writes):
        self._store, self._writes, self.failing = store, writes, True

    def even_when_full(self):
        return self

    async def call_all(self, commands):
        if self._writes or not self.failing:
            await self._store.call_all(commands)
        if self.failing:
            raise Unavailable("Redis is away")


async def traffic(store, now, span="15m"):
    slots = SPANS[span].slots_until(now)
    return traffic_of(slots, [joined(each) for each in await Reports(store).packed_activity(slots)])


async def health(store, now):
    return health_of(await Reports(store).processes(now), now)


async def test_a_process_that_can_open_no_file_still_reports(store, monkeypatch):
    def refuse(_):
        raise OSError(errno.EMFILE, "Too many open files")

    monkeypatch.setattr("psutil.Process.memory_info", refuse)
    await Process(store, "ingest").report(T)
    assert [each.service for each in await Reports(store).processes(T)] == ["ingest"]


async def test_counts_add_up_over_replicas_and_survive_their_restarts(store):
    first, second, restarted = (Process(store, "ingest") for _ in range(3))
    for process, fixes, at in [
        (first, 1, 5),
        (second, 20, 5),
        (first, 300, 10),
        (first, 0, 15),
        (restarted, 7, 20),
    ]:
        process.accepted.labels("api").inc(fixes)
        await process.report(T + at)
    assert (await traffic(store, T + 15)).accepted["api"][-3:] == [0, 321, 7]
    assert (await traffic(store, T + 15, "24h")).accepted["api"][-2:] == [0, 328]


@pytest.mark.parametrize("writes", [False, True])
async def test_counts_from_an_outage_appear_once_and_at_their_own_time(store, writes):
    unreliable = Unreliable(store, writes=writes)
    process = Process(unreliable, "ingest")
    for at in range(10, 61, 10):
        unreliable.failing = at < 60
        process.accepted.labels("api").inc(at)
        await process.report(T + at)
    assert (await traffic(store, T + 55)).accepted["api"][-7:] == [0, 10, 20, 30, 40, 50, 60]


async def test_lag_that_several_processes_report_is_not_summed(store):
    for at, service, waiting in [(5, "trips", 900), (6, "trips", 850), (7, "ingest", 800)]:
        process = Process(store, service)
        process.lag.labels("0").set(waiting)
        process.lag.labels("1").set(300)
        await process.report(T + at)
    now = await health(store, T + 8)
    assert now.lag_records == 1100
    assert "1,100 records are waiting for the trips service." in now.concerns
    assert (await traffic(store, T + 8)).peak_lag_records[-1] == 1200


async def test_a_service_that_falls_silent_is_named(store):
    for service in ("ingest", "model", "query"):
        await Process(store, service).report(T + 58)
    await Process(store, "trips").report(T + 50)
    assert (await health(store, T + 61)).concerns == []
    assert (await health(store, T + 66)).concerns == ["The trips service is not reporting."]


async def test_a_model_is_stale_only_after_missing_several_rebuilds(store):
    process = Process(store, "embedded")
    process.own(Gauge, metrics.REBUILD_INTERVAL_SECONDS).set(900)
    process.own(Gauge, metrics.MODEL_CURRENT_AT).set(T)
    for at, concerns in [(3000, []), (3400, ["The model has missed several rebuilds."])]:
        await process.report(T + at)
        assert (await health(store, T + at)).concerns == concerns


async def test_a_trouble_is_named_once_with_its_place_and_start_until_it_ends(store):
    series = ("wellworn_trouble_since_timestamp_seconds", {"kind": "flood"})
    process = Process(store, "trips")
    troubles.begin("flood", "Water is coming in.", "Pump.", since=T)
    troubles.begin("flood", "The cellar is wet.", "Pump.")
    assert metrics.REGISTRY.get_sample_value(*series) == T
    assert "flood" in (await health(store, T + 4)).troubles, "even though Redis holds no report"
    await process.report(T + 5)
    troubles.end("flood")
    assert metrics.REGISTRY.get_sample_value(*series) is None
    (said,) = [each for each in (await health(store, T + 6)).concerns if "Pump" in each]
    assert said.startswith("The cellar is wet. Pump. (Seen by trips on ")
    assert said.endswith(", since 2027-01-15 08:00 UTC.)")
    await process.report(T + 10)
    assert "flood" not in (await health(store, T + 11)).troubles


async def test_percentiles_come_from_the_buckets_of_all_replicas_and_leave_out_slow_chores(store):
    for route, seconds, times in [
        ("/v1/places", 0.002, 90),
        ("/v1/next", 0.2, 10),
        ("/v1/model/rebuild", 9, 50),
    ]:
        process = Process(store, "query")
        waits = process.own(Histogram, metrics.REQUEST_SECONDS, "route", buckets=metrics.REQUEST_BUCKETS_S)
        for _ in range(times):
            waits.labels(route).observe(seconds)
        await process.report(T + 5)
    latency = (await traffic(store, T + 5)).queries.overall
    assert (latency.p50_s, latency.p95_s) == pytest.approx((0.001 + 0.0015 * 50 / 90, 0.175))


def test_a_percentile_beyond_the_last_bucket_is_its_bound():
    assert latency_of({float("inf"): 3}, (1, 10)) == Latency(10, 10, 10)


async def test_all_that_is_reported_expires(store):
    process = Process(store, "ingest")
    process.accepted.labels("api").inc()
    await process.report(T)
    lifetimes_s = [await store.call("TTL", key) for key in await store.call("KEYS", "ww:ops:*")]
    assert len(lifetimes_s) == 2 + len(SPANS)
    assert all(0 < seconds <= 86_400 for seconds in lifetimes_s)


async def incidents(store, now, store_started_at=0):
    found = incidents_of(await Reports(store).lives(now), store_started_at, now)
    return [(each.what.replace(socket.gethostname(), "HOST"), each.is_over) for each in found]


async def test_a_crash_is_named_with_its_time_and_remembered_for_a_day_after_it_healed(store):
    await Process(store, "trips").report(T)
    crashed = "The trips service on HOST crashed or was killed at 2027-01-15 08:00 UTC"
    assert await incidents(store, T + 20) == [(f"{crashed}, or has been unable to report since.", False)]
    restarted = Process(store, "trips")
    await restarted.report(T + 25)
    assert await incidents(store, T + 26) == [(f"{crashed}, and is running again.", True)]
    await restarted.report(T + 86_400)
    assert await incidents(store, T + 86_401) == []


@pytest.mark.parametrize(("reason", "crashes"), [(None, 0), ("failed", 1)])
async def test_a_stop_in_good_order_is_no_crash(store, reason, crashes):
    running = asyncio.create_task(Reporter(store, "trips", CollectorRegistry()).run())
    while not await Reports(store).lives(time.time()):
        pass
    running.cancel(reason)
    await asyncio.gather(running, return_exceptions=True)
    assert len(await incidents(store, time.time() + 20)) == crashes


async def test_errors_name_their_service_and_clear_once_they_stop(store):
    process = Process(store, "ingest")
    process.own(Counter, metrics.REQUESTS, "route", "status").labels("/v1/fixes", "503").inc(3)
    await process.report(T)
    said = "The ingest service on HOST failed to answer 3 requests at 2027-01-15 08:00 UTC."
    assert await incidents(store, T + 1) == [(said, False)]
    await process.report(T + 30)
    assert await incidents(store, T + 31) == [(said, True)]


async def test_a_restart_of_redis_shows_only_if_a_service_lived_through_it(store):
    process = Process(store, "embedded")
    for at in (T, T + 60):
        await process.report(at)
    assert await incidents(store, T + 61, store_started_at=T - 1) == []
    assert await incidents(store, T + 61, store_started_at=T + 30) == [
        ("Redis was restarted at 2027-01-15 08:00 UTC, and is running again.", True)
    ]
