"""Metrics that each request or fix adds to. Only the event loop may do so, which spares them any lock."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate

from prometheus_client.metrics_core import CounterMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.utils import floatToGoString

Labels = tuple[str | int, ...]


class LoopCounter:
    def __init__(self, name: str, meaning: str, *labels: str) -> None:
        self._name, self._meaning, self._labels = name, meaning, labels
        self.counts: defaultdict[Labels, int] = defaultdict(int)

    def collect(self) -> Iterable[Metric]:
        family = CounterMetricFamily(self._name, self._meaning, labels=self._labels)
        for labels, count in list(self.counts.items()):
            family.add_metric(list(map(str, labels)), count)
        return [family]

    describe = collect


class LoopHistogram:
    def __init__(self, name: str, meaning: str, bounds: Sequence[float], *labels: str) -> None:
        self._name, self._meaning, self._labels, self._bounds = name, meaning, labels, [*bounds, float("inf")]
        # Each bucket's own count, and then the sum of what was observed.
        empty: list[float] = [0] * (len(self._bounds) + 1)
        self._rows = defaultdict[tuple[str, ...], list[float]](
            empty.copy, {} if labels else {(): empty.copy()}
        )

    def observe(self, amount: float, *labels: str) -> None:
        row = self._rows[labels]
        row[bisect_left(self._bounds, amount)] += 1
        row[-1] += amount

    def collect(self) -> Iterable[Metric]:
        family = HistogramMetricFamily(self._name, self._meaning, labels=self._labels)
        bounds = list(map(floatToGoString, self._bounds))
        for labels, (*counts, total) in list(self._rows.items()):
            family.add_metric(labels, list(zip(bounds, accumulate(counts), strict=True)), total)
        return [family]

    describe = collect
