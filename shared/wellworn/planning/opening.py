"""When a place can be visited: by its own hours, or else when people are there, or else as its kind is."""

from collections.abc import Sequence
from datetime import date, timedelta
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple

from wellworn.core.times import MINUTE_S
from wellworn.maps.hours import Locality, Span, spans_between
from wellworn.planning.candidates import Candidate

HoursFrom = Literal["listed", "visits", "kind"]

# Busy hours count people in whole groups, so those of a place with few visitors have gaps that mean nothing.
_ENOUGH_VISITORS = 20
WAKING_HOURS = "08:00-22:00"


class Opening(NamedTuple):
    spans: tuple[Span, ...]  # ascending, and joined across midnight
    source: HoursFrom  # the least certain, if the days differ


def opening_of(place: Candidate, first: date, days: int) -> Opening:
    if (found := place.found) is None:
        return Opening((), "kind")
    card, hours = found.card, place.kind.usual_hours or WAKING_HOURS
    if busy := found.busy_hours:
        seen = _around(tuple(map(bool, busy)))
        hours = seen if card.visitors >= _ENOUGH_VISITORS else f"{seen},{hours}"
    source: HoursFrom = "visits" if busy else "kind"
    return _opening(card.opening_hours, hours, source, found.locality, first, days)


def daily_spans(hours: str, locality: Locality, first: date, days: int) -> tuple[Span, ...]:
    return _opening(None, hours, "kind", locality, first, days).spans


def overlaps(some: Sequence[Span], others: Sequence[Span]) -> list[Span]:
    """Both ascend."""
    common, one, other = [], 0, 0
    while one < len(some) and other < len(others):
        opens, closes = max(some[one][0], others[other][0]), min(some[one][1], others[other][1])
        if opens < closes:
            common.append((opens, closes))
        one, other = (one + 1, other) if some[one][1] == closes else (one, other + 1)
    return common


def first_fit(spans: Sequence[Span], earliest: int, dwell_s: int) -> int | None:
    """The first time at which a visit can begin and be over before closing."""
    for opens, closes in spans:
        if (begins := max(opens, earliest)) <= last_start(closes, dwell_s):
            return begins
    return None


def last_start(closes: int, dwell_s: int) -> int:
    return closes - dwell_s - MINUTE_S


@lru_cache(20_000)
def _opening(
    listed: str | None, otherwise: str, otherwise_from: HoursFrom, locality: Locality, first: date, days: int
) -> Opening:
    between = locality, locality.start_of(first), locality.start_of(first + timedelta(days - 1))
    if (spans := spans_between(listed, *between)) is not None:
        return Opening(tuple(spans), "listed")
    return Opening(tuple(spans_between(listed, *between, otherwise) or ()), otherwise_from)


@lru_cache(2_000)
def _around(is_busy: tuple[bool, ...]) -> str:
    """The busy hours in OpenStreetMap's syntax, with a quiet hour between two busy ones filled in."""
    is_open = [is_busy[hour] or (is_busy[hour - 1] and is_busy[(hour + 1) % 24]) for hour in range(24)]
    runs = (list(hours) for is_run, hours in groupby(range(24), is_open.__getitem__) if is_run)
    return ",".join(f"{run[0]:02}:00-{run[-1] + 1:02}:00" for run in runs)
