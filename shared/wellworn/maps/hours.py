"""Opening hours in OpenStreetMap's syntax, as spans of time.

Hours that are missing or unreadable, or that leave a day in doubt, are unknown, which is not closed.
"""

from datetime import UTC, date, datetime, timedelta
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple
from zoneinfo import ZoneInfo

from opening_hours import OpeningHours, State, validate

from wellworn.core.times import DAY_S, zone_at
from wellworn.maps.hours_repair import as_meant

Span = tuple[int, int]  # when it opens and when it closes, in seconds since 1970

MAX_LENGTH = 255  # of a value in OpenStreetMap

# The library knows no days much beyond these.
_EARLIEST, _LATEST = (int(datetime(year, 1, 2, tzinfo=UTC).timestamp()) for year in (1901, 9990))


class Locality(NamedTuple):
    """What hours depend on: the clock, the public holidays and the sun."""

    zone: ZoneInfo
    lat: float
    lon: float

    def day_of(self, time: int) -> date:
        return datetime.fromtimestamp(min(max(time, _EARLIEST), _LATEST), self.zone).date()

    def start_of(self, day: date) -> int:
        return int(datetime(day.year, day.month, day.day, tzinfo=self.zone).timestamp())


def locality_at(*, lat: float, lon: float) -> Locality:
    """Places within a quarter of a degree share one, as their suns set within a minute or so."""
    return Locality(zone_at(lat=lat, lon=lon), round(lat * 4) / 4, round(lon * 4) / 4)


@lru_cache(100_000)
def open_spans(hours: str | None, locality: Locality, day: date) -> tuple[Span, ...] | None:
    """Of one local day, cut at its midnights. None if they are unknown."""
    if not hours or len(hours) > MAX_LENGTH or not (parsed := _parsed(hours, locality)):
        return None
    # By way of seconds, since some zones skip a midnight, and the library refuses a time that never was.
    start, end = (
        datetime.fromtimestamp(locality.start_of(each), locality.zone) for each in (day, day + timedelta(1))
    )
    spans = []
    for opens, closes, state, comment in parsed.intervals(start, end):
        # The library takes a bare comment, such as "by appointment", for open around the clock.
        if state == State.UNKNOWN or (state == State.OPEN and comment and opens == start):
            return None
        # When the clocks go back, it opens or closes the first time that they show the hour.
        opens_s, closes_s = (int(each.replace(fold=0).timestamp()) for each in (opens, closes))
        if state == State.OPEN and opens_s < closes_s:
            spans.append((opens_s, closes_s))
    return tuple(spans)


def spans_between(
    hours: str | None, locality: Locality, start: int, end: int, otherwise: str | None = None
) -> list[Span] | None:
    """Of all local days from that of `start` to that of `end`, joined across midnight. None if unknown.

    On a day of which the hours say nothing, those given as `otherwise` hold.
    """
    spans: list[Span] = []
    day, last = locality.day_of(start), locality.day_of(end)
    while day <= last:
        of_day = open_spans(hours, locality, day)
        if of_day is None and (of_day := open_spans(otherwise, locality, day)) is None:
            return None
        for opens, closes in of_day:
            spans.append((spans.pop()[0] if spans and spans[-1][1] == opens else opens, closes))
        day += timedelta(1)
    return spans


def is_open(hours: str | None, locality: Locality, at: int, for_s: int = 0) -> bool | None:
    """Whether it is open at that time, and stays so for this long. None if unknown."""
    spans = spans_between(hours, locality, at, at + min(for_s, DAY_S))
    return None if spans is None else any(opens <= at and at + for_s < closes for opens, closes in spans)


@lru_cache(1_000)
def _parsed(hours: str, locality: Locality) -> OpeningHours | None:
    """The country comes from the zone, since the library's own borders take 100 MB."""
    zone, position = locality.zone, (locality.lat, locality.lon)
    if not (meant := as_meant(hours)) or not validate(meant):
        return None
    return OpeningHours(meant, zone, _country_of(zone.key), position, auto_country=False)


@cache
def _country_of(zone: str) -> str | None:
    """If the library has its public holidays."""
    for line in files("tzdata").joinpath("zoneinfo", "zone.tab").read_text("utf-8").splitlines():
        if line.split("\t")[2:3] == [zone]:
            try:
                OpeningHours("24/7", country=line[:2])
            except Exception:  # the library's types leave out its UnknownCountryError
                return None
            return line[:2]
    return None
