"""Copies this process's metrics to Redis every few seconds, where /ops finds those of all processes."""

import asyncio
import secrets
import socket
import time
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

import psutil
from prometheus_client import CollectorRegistry

from wellworn.adapters.redis.database import Database
from wellworn.adapters.redis.reports import (
    REPORT_EVERY_S,
    SPANS,
    Activity,
    Life,
    Mishap,
    Presence,
    Reports,
    Series,
    Slot,
)
from wellworn.adapters.telemetry import metrics, troubles
from wellworn.errors import Unavailable

_LAG = metrics.name_of(metrics.CONSUMER_LAG)

# Watching an instance is not using it, and an idle one should write next to nothing.
_WATCHING_ROUTES = frozenset({"/healthz", "/readyz", "/metrics", "/ops", "/ops/{name}", "/v1/ops"})
_AFTER_THE_STROKE_S = 0.01  # a timer may fire a little early
_LAST_REPORT_WITHIN_S = 1
_ONE_MISHAP_WITHIN_S, _MISHAPS_KEPT = 60, 10


class _Reading(NamedTuple):
    counts: Counter[Series]
    gauges: dict[Series, float]


class Reporter:
    def __init__(
        self, database: Database, service: str, registry: CollectorRegistry = metrics.REGISTRY
    ) -> None:
        self._reports, self._service, self._registry = Reports(database), service, registry
        self._id, self._process = secrets.token_hex(8), psutil.Process()
        self._memory_bytes, self._cpu_cores = 0, 0.0
        self._counted: Counter[Series] = Counter()
        self._slots: dict[Slot, Activity] = {}
        self._unsent: set[Slot] = set()
        self._life = Life(service, socket.gethostname())

    async def run(self) -> None:
        try:
            while True:
                await self.report(time.time())
                await asyncio.sleep(REPORT_EVERY_S - time.time() % REPORT_EVERY_S + _AFTER_THE_STROKE_S)
        except asyncio.CancelledError as cancelled:
            self._life.has_stopped = not cancelled.args  # `serve` gives a reason if the service failed
            raise
        finally:
            with suppress(TimeoutError, Unavailable):
                async with asyncio.timeout(_LAST_REPORT_WITHIN_S):
                    await self.report(time.time())
                    await self._reports.withdraw(self._id, time.time())

    async def report(self, now: float) -> None:
        """What cannot be written while Redis is away keeps its time, and is written when it returns."""
        counts, gauges = _read(self._registry)
        lag = sum(records for series, records in gauges.items() if series[0] == _LAG)
        # Reports are made just after the stroke, and tell of the seconds before it.
        news = counts - self._counted
        self._file(Activity(news, int(lag)), now - 1)
        self._life.began_at, self._life.heard_at = self._life.began_at or now, now
        for kind, count in _faults(news, gauges).items():
            self._note(kind, count, now)
        self._counted = counts
        with suppress(OSError):  # as when no file can be opened, which must not end the service
            self._memory_bytes, self._cpu_cores = (
                self._process.memory_info().rss,
                self._process.cpu_percent() / 100,
            )
        presence = Presence(
            service=self._service,
            host=socket.gethostname(),
            started_at=self._process.create_time(),
            at=now,
            memory_bytes=self._memory_bytes,
            cpu_cores=self._cpu_cores,
            gauges=gauges,
            troubles=troubles.current(),
        )
        unsent = {slot: self._slots[slot] for slot in self._unsent}
        try:
            await self._reports.write(self._id, presence, self._life, unsent)
        except Unavailable:
            metrics.STORE_UP.labels("redis").set(0)
            self._note("redis", 1, now)
        else:
            metrics.STORE_UP.labels("redis").set(1)
            self._unsent.clear()

    def _note(self, kind: str, count: int, now: float) -> None:
        mishaps = self._life.mishaps
        for each in mishaps:
            if each.kind == kind and now - each.last_at < _ONE_MISHAP_WITHIN_S:
                each.last_at, each.count = now, each.count + count
                return
        self._life.mishaps = [*mishaps, Mishap(kind, now, now, count)][-_MISHAPS_KEPT:]

    def _file(self, news: Activity, at: float) -> None:
        if news.counts or news.peak_lag:
            for span in SPANS.values():
                slot = span.slot_at(at)
                self._slots.setdefault(slot, Activity()).add(news)
                self._unsent.add(slot)
        for slot in list(self._slots):
            # A written slot is kept one step longer, in case the clock is set back a little.
            if at - slot.start > (slot.span.length_s if slot in self._unsent else 2 * slot.span.step_s):
                del self._slots[slot]
                self._unsent.discard(slot)


def _faults(news: Counter[Series], gauges: dict[Series, float]) -> Counter[str]:
    name_of = metrics.name_of
    faults = Counter(
        errors=news[(name_of(metrics.ERRORS_LOGGED),)],
        builds=news[name_of(metrics.BUILDS), "failed"],
        kafka=int(gauges.get((name_of(metrics.STORE_UP), "kafka")) == 0),
    )
    for (name, *labels), count in news.items():
        if name == name_of(metrics.REQUESTS) and labels[-1].startswith("5"):
            faults["requests"] += count
        elif name == name_of(metrics.RECORDS_SKIPPED) and labels[-1] == "malformed":
            faults["records"] += count
    return +faults


def _read(registry: CollectorRegistry) -> _Reading:
    reading = _Reading(Counter(), {})
    for family in registry.collect():
        if family.name.startswith("wellworn_process_"):
            continue
        below = 0.0
        for sample in family.samples:
            series = (family.name, *sample.labels.values())
            if sample.labels.get("route") in _WATCHING_ROUTES:
                continue
            if family.type == "gauge":
                reading.gauges[series] = sample.value
            elif family.type == "counter":
                reading.counts[series] = int(sample.value)
            elif bound := sample.labels.get("le"):
                # Prometheus's buckets each include the lower ones. Kept apart, most are empty.
                reading.counts[series] = int(sample.value - below)
                below = 0 if bound == "+Inf" else sample.value
    return reading
