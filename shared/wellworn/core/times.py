"""Times are whole seconds since 1970, UTC. Local time comes from the position."""

from datetime import datetime
from functools import lru_cache
from time import gmtime
from zoneinfo import ZoneInfo

from tzfpy import get_tz

MINUTE_S = 60
HOUR_S = 3600
DAY_S = 86_400

_ISO = "%04d-%02d-%02dT%02d:%02d:%02dZ"


def iso(time: int) -> str:
    return _ISO % gmtime(time)[:6]  # `strftime` would look at the system's time zone each time


def zone_at(*, lat: float, lon: float) -> ZoneInfo:
    return ZoneInfo(get_tz(lon, lat) or "UTC")


def utc_offset_s(time: int, *, lat: float, lon: float) -> int:
    """What to add to `time` to get the wall clock at that spot, daylight saving included."""
    return _offset_in(get_tz(lon, lat), time)


def utc_offsets_s(times: list[int], *, lats: list[float], lons: list[float]) -> list[int]:
    return list(map(_offset_in, map(get_tz, lons, lats), times))


def _offset_in(zone: str, time: int) -> int:
    offset = _offset_all_day_s(zone, time // DAY_S)
    return _offset_s(zone, time) if offset is None else offset


@lru_cache(20_000)
def _offset_all_day_s(zone: str, day: int) -> int | None:
    """None on a day when the clocks change, which they never do twice."""
    first, last = _offset_s(zone, day * DAY_S), _offset_s(zone, (day + 1) * DAY_S - 1)
    return first if first == last else None


def _offset_s(zone: str, time: int) -> int:
    offset = datetime.fromtimestamp(time, ZoneInfo(zone or "UTC")).utcoffset()
    return int(offset.total_seconds()) if offset else 0
