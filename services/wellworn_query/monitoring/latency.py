"""Percentiles from histogram buckets, estimated as Prometheus does so that the two agree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Latency:
    p50_s: float
    p95_s: float
    p99_s: float


def latency_of(counts: Mapping[float, int], bounds_s: Sequence[float]) -> Latency | None:
    """`counts` is by each bucket's upper bound. Anything above the last bound counts as on it."""
    if not (total := sum(counts.values())):
        return None

    def reaching(rank: float) -> float:
        lower = 0.0
        for upper in bounds_s:
            if rank <= (inside := counts.get(upper, 0)):
                return lower + (upper - lower) * rank / inside
            rank, lower = rank - inside, upper
        return lower

    return Latency(*(reaching(share * total) for share in (0.5, 0.95, 0.99)))
