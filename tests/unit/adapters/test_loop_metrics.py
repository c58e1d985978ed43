"""The metrics without locks show what Prometheus's own do."""

import pytest
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest

from wellworn.adapters.telemetry import metrics
from wellworn.adapters.telemetry.loop_metrics import LoopCounter, LoopHistogram


def shown(metric):
    (registry := CollectorRegistry()).register(metric)
    return generate_latest(registry)


@pytest.mark.parametrize("labels", [(), ("route",)])
@pytest.mark.parametrize("seconds", [(), (0, 0.001, 0.0011, 0.5, 0.5, 60, 61)])
def test_a_histogram_is_shown_as_prometheus_shows_its_own(labels, seconds):
    ours = LoopHistogram("waits", "Waits", metrics.REQUEST_BUCKETS_S, *labels)
    theirs = Histogram("waits", "Waits", labels, buckets=metrics.REQUEST_BUCKETS_S, registry=None)
    for number, each in enumerate(seconds):
        values = [f'/"{number % 2}'] * len(labels)
        ours.observe(each, *values)
        (theirs.labels(*values) if labels else theirs).observe(each)
    assert shown(ours) == shown(theirs)


def test_a_counter_is_shown_as_prometheus_shows_its_own():
    names = "requests", "Requests"
    ours, theirs = LoopCounter(*names, "route", "status"), Counter(*names, ["route", "status"], registry=None)
    for labels in [("/a", 200), ("/b", 503), ("/a", 200)]:
        ours.counts[labels] += 1
        theirs.labels(*labels).inc()
    assert shown(ours) == shown(theirs)
