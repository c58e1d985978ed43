"""Opening hours as a page shows them: whether a place is open and until when, and its week."""

from datetime import date, datetime, timedelta

import msgspec

from wellworn.core.times import DAY_S, MINUTE_S
from wellworn.maps.hours import Locality, Span, open_spans, spans_between

_WEEK = 7
_KEPT_STATUSES = 12


class Status(msgspec.Struct, frozen=True, gc=False):
    """By a place's own hours."""

    since: int  # it holds for these times
    until: int
    is_open: bool | None
    open_until: str | None = None  # local times
    opens_at: str | None = None


_ALWAYS_UNKNOWN, _NEVER = Status(-(1 << 62), 1 << 62, None), Status(0, 0, None)


class Hours:
    """Those of any number of places in one locality, with their last few statuses."""

    __slots__ = ("_known", "latest", "locality", "text", "zone")

    def __init__(self, text: str | None, locality: Locality) -> None:
        self.text, self.locality, self.zone = text, locality, locality.zone.key
        self.latest = _NEVER if text else _ALWAYS_UNKNOWN
        self._known: tuple[Status, ...] = (self.latest,)

    def status_at(self, at: int) -> Status:
        for status in self._known:
            if status.since <= at < status.until:
                break
        else:
            status = _status(self.text, self.locality, at)
            self._known = status, *self._known[: _KEPT_STATUSES - 1]
        self.latest = status
        return status

    def prepare(self, start: int, end: int) -> None:
        while start < end:
            start = max(self.status_at(start).until, start + MINUTE_S)


def _status(hours: str | None, locality: Locality, at: int) -> Status:
    """Looks ahead a day at a time, for a week at most."""
    today = locality.day_of(at)
    since, until = locality.start_of(today), locality.start_of(today + timedelta(1))
    is_open = None
    for days in range(_WEEK + 1):
        if (spans := spans_between(hours, locality, at, at + days * DAY_S)) is None:
            break
        since = max([since, *(time for span in spans for time in span if time <= at)])
        opens, closes = next((span for span in spans if span[1] > at), (None, None))
        is_open = opens is not None and opens <= at
        if opens and not is_open:
            return Status(since, min(opens, until), False, opens_at=_local(opens, locality))
        if closes and closes < locality.start_of(locality.day_of(at + days * DAY_S) + timedelta(1)):
            return Status(since, min(closes, until), True, open_until=_local(closes, locality))
    return Status(since, until, is_open)


def week_of(hours: str | None, locality: Locality, at: int) -> list[tuple[date, list[str] | None]] | None:
    """Seven days from today, each with spans such as "22:00-03:00". None if none of them is known."""
    if not hours:
        return None
    today = locality.day_of(at)
    days = [today + timedelta(each) for each in range(_WEEK)]
    week = [(day, _spans_opening_on(hours, locality, day)) for day in days]
    if all(spans is None for _, spans in week):
        return None
    return [
        (day, None if spans is None else [_plain(span, locality) for span in spans]) for day, spans in week
    ]


def busiest_hours(busy_hours: list[int]) -> list[str]:
    """Every run of hours that ties for the busiest, such as "22:00-02:00"."""
    most = max(busy_hours)
    runs: list[list[int]] = []
    for hour, busy in enumerate(busy_hours):
        if busy == most:
            runs.append([runs.pop()[0] if runs and runs[-1][1] == hour else hour, hour + 1])
    if len(runs) > 1 and runs[0][0] == 0 and runs[-1][1] == 24:
        runs[-1][1] = runs.pop(0)[1]
    return [f"{start:02}:00-{end:02}:00" for start, end in runs]


def _spans_opening_on(hours: str | None, locality: Locality, day: date) -> list[Span] | None:
    """A night belongs to the day on which it begins."""
    if (today := open_spans(hours, locality, day)) is None:
        return None
    spans = list(today)
    if spans and _rest_of_night(hours, locality, day):
        del spans[0]
    if spans and (rest := _rest_of_night(hours, locality, day + timedelta(1))):
        spans[-1] = spans[-1][0], rest[1]
    return spans


def _rest_of_night(hours: str | None, locality: Locality, day: date) -> Span | None:
    before, after = (open_spans(hours, locality, each) for each in (day - timedelta(1), day))
    if before and after and before[-1][1] == after[0][0] and after[0][1] - before[-1][0] < DAY_S:
        return after[0]
    return None


def _plain(span: Span, locality: Locality) -> str:
    opens, closes = (_local(time, locality)[11:16] for time in span)
    return f"{opens}-{'24:00' if closes == '00:00' else closes}"


def _local(time: int, locality: Locality) -> str:
    return datetime.fromtimestamp(time // MINUTE_S * MINUTE_S, locality.zone).isoformat()
