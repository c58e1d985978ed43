"""How the instance is now. Of a gauge that several processes report, the newest word counts."""

import socket
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from wellworn.adapters.redis.reports import EMBEDDED, Presence
from wellworn.adapters.telemetry import metrics, troubles
from wellworn_query.monitoring.incidents import utc_minute

SERVICES = ("ingest", "trips", "model", "query")

# As in deploy/prometheus/alerts.yml.
_STALE_AFTER_INTERVALS = 3
_LONGEST_BUILD_S = 600
_BACKLOG_RECORDS = 1000


@dataclass(frozen=True)
class Process:
    service: str
    host: str
    uptime_s: float
    memory_bytes: int
    cpu_cores: float
    model_version: float | None


@dataclass(frozen=True)
class ServedModel:
    version: float
    age_s: float
    size: dict[str, float]
    ndcg_at_10: dict[str, dict[str, float]]  # by task and method
    serving: dict[str, str]  # by task, the method that answers by default


@dataclass(frozen=True)
class Health:
    concerns: list[str]  # all that needs attention, beginning with the troubles
    troubles: list[str]  # their kinds
    processes: list[Process]
    lag_records: float | None  # None without Kafka
    build_s: float | None  # None until the running model service has built one
    model_checked_s_ago: float | None
    next_build_in_s: float | None  # of the periodic ones; None while that is not known
    failed_regions: float
    model: ServedModel | None


def health_of(processes: Sequence[Presence], now: float, build_error: str = "") -> Health:
    lag = _newest(processes, metrics.CONSUMER_LAG)
    lag_records = sum(lag.values()) if lag else None
    current_at = _newest(processes, metrics.MODEL_CURRENT_AT).get(())
    checked_s_ago = None if current_at is None else max(0, now - current_at)
    named = named_troubles(processes)
    build_s = _newest(processes, metrics.BUILD_SECONDS).get(())
    interval_s = _newest(processes, metrics.REBUILD_INTERVAL_SECONDS).get(())
    due_at = current_at and interval_s and current_at + (build_s or 0) + interval_s
    failed_regions = _newest(processes, metrics.FAILED_REGIONS).get((), 0)
    concerns = [*named.values(), *_concerns(processes, lag_records, checked_s_ago)]
    if build_error:
        extent = f" for {failed_regions:,.0f} of the regions" if failed_regions else ""
        concerns.append(
            f"The model service's last build failed{extent} ({build_error}). What was built before stays in "
            "service, unless it holds what was deleted or made private too long ago. It is being tried again."
        )
    return Health(
        concerns=concerns,
        troubles=list(named),
        processes=[_process(each, now) for each in sorted(processes, key=_along_the_pipeline)],
        lag_records=lag_records,
        build_s=build_s,
        model_checked_s_ago=checked_s_ago,
        next_build_in_s=max(0, due_at - now) if due_at else None,
        failed_regions=failed_regions,
        model=_served_model(processes, now),
    )


def named_troubles(processes: Sequence[Presence] = ()) -> dict[str, str]:
    """In words, by kind. This process's own count too, since Redis may be unable to store its report."""
    seen = [(f"{each.service} on {each.host}", trouble) for each in processes for trouble in each.troubles]
    seen += [(f"query on {socket.gethostname()}", trouble) for trouble in troubles.current()]
    named: dict[str, str] = {}
    for where, trouble in sorted(seen, key=lambda each: each[1].since):
        since = utc_minute(trouble.since)
        named.setdefault(trouble.kind, f"{trouble.what} {trouble.remedy} (Seen by {where}, since {since}.)")
    return named


def _gauge(process: Presence, metric: metrics.Metric) -> dict[tuple[str, ...], float]:
    """By its labels' values."""
    name = metrics.name_of(metric)
    return {series[1:]: value for series, value in process.gauges.items() if series[0] == name}


def _newest(processes: Sequence[Presence], metric: metrics.Metric) -> dict[tuple[str, ...], float]:
    oldest_first = sorted(processes, key=lambda each: each.at)
    return {labels: value for each in oldest_first for labels, value in _gauge(each, metric).items()}


def _version(process: Presence) -> float | None:
    return _gauge(process, metrics.MODEL_VERSION).get(())


def _along_the_pipeline(process: Presence) -> tuple[int, float]:
    return (*SERVICES, EMBEDDED).index(process.service), process.started_at


def _process(process: Presence, now: float) -> Process:
    uptime_s = max(0, now - process.started_at)
    return Process(
        process.service, process.host, uptime_s, process.memory_bytes, process.cpu_cores, _version(process)
    )


def _served_model(processes: Sequence[Presence], now: float) -> ServedModel | None:
    """All from one replica, so that two versions never mix."""
    server = max(processes, key=lambda each: _version(each) or 0, default=None)
    if server is None or (version := _version(server)) is None:
        return None
    scores: dict[str, dict[str, float]] = {}
    for (task, method), score in _gauge(server, metrics.MODEL_SCORE).items():
        scores.setdefault(task, {})[method] = score
    return ServedModel(
        version=version,
        age_s=max(0, now - _gauge(server, metrics.MODEL_BUILT_AT)[()]),
        size={kind: count for (kind,), count in _gauge(server, metrics.MODEL_SIZE).items()},
        ndcg_at_10=scores,
        serving={labels[0]: labels[1] for labels in _gauge(server, metrics.MODEL_DEFAULT)},
    )


def _concerns(
    processes: Sequence[Presence], lag_records: float | None, checked_s_ago: float | None
) -> Iterator[str]:
    running = {each.service for each in processes}
    if not running:
        yield "No service is reporting, so Redis probably cannot store anything."
    elif EMBEDDED not in running:
        yield from (f"The {name} service is not reporting." for name in SERVICES if name not in running)
    if _newest(processes, metrics.STORE_UP).get(("kafka",)) == 0:
        yield "Ingest cannot reach Kafka, so phones are told to send again later."
    if lag_records and lag_records > _BACKLOG_RECORDS:
        yield f"{lag_records:,.0f} records are waiting for the trips service."
    interval_s = _newest(processes, metrics.REBUILD_INTERVAL_SECONDS).get(())
    if interval_s and (checked_s_ago or 0) > _STALE_AFTER_INTERVALS * interval_s + _LONGEST_BUILD_S:
        yield "The model has missed several rebuilds."
