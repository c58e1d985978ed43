"""Every metric, defined once. Labels come from fixed sets and never hold a user or a position.

A counter or histogram covers one process, so add them up. A gauge describes the instance, and several
processes may report it, so take the largest or the smallest.
"""

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    ProcessCollector,
    disable_created_metrics,
)

from wellworn.adapters.telemetry.loop_metrics import LoopCounter, LoopHistogram

disable_created_metrics()  # type: ignore[no-untyped-call]
REGISTRY = CollectorRegistry()
ProcessCollector(namespace="wellworn", registry=REGISTRY)

Metric = Counter | Gauge | LoopCounter | LoopHistogram

REQUEST_BUCKETS_S = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
PIPELINE_BUCKETS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600)


class _GaugeOnceSet(Gauge):
    """Absent until it is set, so that a process that does not know the value cannot report 0."""

    _shown = False

    def set(self, value: float) -> None:
        super().set(value)
        if not self._shown:
            self._shown = True
            REGISTRY.register(self)


def name_of(metric: Metric) -> str:
    (family,) = metric.describe()
    return family.name


def _counter(name: str, meaning: str, *labels: str) -> Counter:
    return Counter(f"wellworn_{name}", meaning, labels, registry=REGISTRY)


def _gauge(name: str, meaning: str, *labels: str) -> Gauge:
    if labels:
        return Gauge(f"wellworn_{name}", meaning, labels, registry=REGISTRY)
    return _GaugeOnceSet(f"wellworn_{name}", meaning, registry=None)


def _loop_counter(name: str, meaning: str, *labels: str) -> LoopCounter:
    REGISTRY.register(counter := LoopCounter(f"wellworn_{name}", meaning, *labels))
    return counter


def _histogram(name: str, meaning: str, buckets: tuple[float, ...], *labels: str) -> LoopHistogram:
    REGISTRY.register(histogram := LoopHistogram(f"wellworn_{name}", meaning, buckets, *labels))
    return histogram


REQUESTS = _loop_counter("http_requests", "Requests answered", "route", "status")
REQUEST_SECONDS = _histogram("http_request_seconds", "Time to start an answer", REQUEST_BUCKETS_S, "route")
ERRORS_LOGGED = _counter("errors_logged", "Log lines at level error")
STORE_UP = _gauge("store_up", "Whether this process's last use of Redis or Kafka worked", "store")
TROUBLE_SINCE = _gauge("trouble_since_timestamp_seconds", "When a trouble that still lasts began", "kind")

FIXES_ACCEPTED = _loop_counter("fixes_accepted", "Fixes made durable", "app")
FIXES_REJECTED = _counter("fixes_rejected", "Fixes, visits and messages set aside", "app", "reason")

FIXES_ADDED = _counter("fixes_added", "Fixes that were new to their user's history")
STAYS_FOUND = _counter("stays_found", "Stays and check-ins that began")
TRIPS_FOUND = _counter("trips_found", "Trips that began")
FIX_TO_STAY_SECONDS = _histogram(
    "fix_to_stay_seconds", "From receiving a batch to storing the stays it changed", PIPELINE_BUCKETS_S
)
RECORDS_SKIPPED = _counter("records_skipped", "Records that can never be processed", "topic", "reason")
CONSUMER_LAG = _gauge("consumer_lag_records", "Records on the fixes topic not yet processed", "partition")

SUGGESTIONS_JUDGED = _counter("suggestions_judged", "Sampled answers, by whether a visit followed", "outcome")

BUILDS = _counter("model_builds", "Model builds", "outcome")
BUILD_SECONDS = _gauge("model_build_seconds", "How long the last successful build took")
REBUILD_INTERVAL_SECONDS = _gauge("model_rebuild_interval_seconds", "The pause between periodic builds")
FAILED_REGIONS = _gauge("model_failed_regions", "Regions whose last build failed")
MODEL_PUBLISHED = _gauge("model_published_version", "Version of the newest published model")
MODEL_CURRENT_AT = _gauge(
    "model_current_timestamp_seconds", "When the published model was last known to cover all stored data"
)

MODEL_VERSION = _gauge("model_version", "Version of the model being served")
MODEL_BUILT_AT = _gauge("model_built_timestamp_seconds", "When the model being served was built")
MODEL_SIZE = _gauge("model_size", "What the model being served holds", "of")
MODEL_REGIONS = _gauge("model_regions", "Regions of the model being served")
MODEL_SCORE = _gauge("model_validation_score", "nDCG on the instance's held-out visits", "task", "method")
MODEL_DEFAULT = _gauge("model_default_method", "1 for the method that answers by default", "task", "method")

# Prometheus cannot see the increase that creates a series, and alerts rest on the first of these.
BUILDS.labels("published")
BUILDS.labels("failed")
RECORDS_SKIPPED.labels("fixes", "malformed")
RECORDS_SKIPPED.labels("trips", "malformed")
