"""How one device's raw fixes and day records lie in Redis."""

from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np
from msgspec import Struct

from wellworn.adapters.redis import keys
from wellworn.adapters.redis.database import READ_ONLY, Command, Database
from wellworn.tracking.fixes import FIX, Fixes
from wellworn.tracking.redetection import NO_MINUTES, Day, TrackChange, has_day
from wellworn.tracking.stays import name_key

_DAY_NUMBER = np.dtype("<u2")
_DAYS_FIELD_PREFIX = "days:"
_NO_DAY = (None,) * len(Day._fields)

_SIZES = f"""{READ_ONLY}
local bytes, days = 0, 0
for _, key in ipairs(KEYS) do
  local size = redis.call('STRLEN', key)
  if size > 0 then bytes, days = bytes + size, days + 1 end
end
return {{bytes, days}}
"""


def _days_field(track: int) -> str:
    """The field of the account that lists a track's days."""
    return f"{_DAYS_FIELD_PREFIX}{track:x}"


class _KnownDay(Struct, frozen=True, gc=False):
    record: Day | None = None
    minutes: bytes = NO_MINUTES
    key: str = ""  # of the record
    expires_at: int | None = None  # known only after a write


class RedisTrack:
    """Recording's `Track`. It reads each record once, and a compare-and-set shows that it was current."""

    __slots__ = ("_database", "_known", "_user", "days", "key")

    def __init__(
        self, database: Database, user: str, key: int, days: list[int], known: dict[int, _KnownDay]
    ) -> None:
        self._database, self._user, self.key, self.days = database, user, key, days
        self._known = known

    async def day(self, number: int) -> Day | None:
        return (self._known.get(number) or await self._load(number)).record

    async def minutes(self, number: int) -> bytes:
        return (self._known.get(number) or await self._load(number)).minutes

    async def minutes_by_day(self) -> dict[int, bytes]:
        by_day = await self._database.call("HGETALL", keys.minutes(self._user, self.key))
        return {int(number): minutes for number, minutes in by_day.items()}

    async def fixes(self, number: int) -> Fixes:
        packed = await self._database.call("GET", keys.fixes(self._user, self.key, number))
        return np.frombuffer(packed or b"", FIX)

    async def count_retained(self) -> tuple[int, int]:
        """Its raw fixes, and the days that hold them."""
        by_day = [keys.fixes(self._user, self.key, number) for number in self.days]
        size, days = await self._database.call("EVAL", _SIZES, len(by_day), *by_day) if by_day else (0, 0)
        return size // FIX.itemsize, days

    async def _load(self, number: int) -> _KnownDay:
        record, minutes, key = None, None, keys.day(self._user, self.key, number)
        if has_day(self.days, number):
            (entry, exit, last_time, *rest, givers), minutes = await self._database.call_all(
                [("HMGET", key, *Day._fields), ("HGET", keys.minutes(self._user, self.key), number)]
            )
            if last_time is not None:
                record = Day(entry, exit, int(last_time), *rest)._replace(
                    givers=givers or b""
                )  # format 1 has none
        self._known[number] = known = _KnownDay(record, minutes or NO_MINUTES, key)
        return known

    def has_givers(self) -> bool:
        return any(known.record and known.record.givers for known in self._known.values())

    def relied_on(self) -> list[str]:
        """Keys that must not have expired by the time a change is stored."""
        return [known.key for known in self._known.values() if known.record]

    def all_keys(self) -> list[str]:
        by_day = [key(self._user, self.key, number) for number in self.days for key in (keys.day, keys.fixes)]
        return [keys.minutes(self._user, self.key), *by_day]

    def minute_writes(self, by_day: Mapping[int, bytes]) -> Iterator[Command]:
        key = keys.minutes(self._user, self.key)
        for number, minutes in by_day.items():
            yield ("HDEL", key, number) if minutes == NO_MINUTES else ("HSET", key, number, minutes)

    def expiry_writes(self, number: int, expires_at: int) -> Iterator[Command]:
        for key in (keys.fixes, keys.day):
            yield "EXPIREAT", key(self._user, self.key, number), expires_at

    def writes(self, change: TrackChange, *, expires_at: int | None) -> Iterator[Command]:
        """Without `expires_at`, rewritten days expire when they would have."""
        if len(change.days) != len(self.days):
            packed_days = np.array(change.days, _DAY_NUMBER).tobytes()
            yield "HSET", keys.account(self._user), _days_field(self.key), packed_days
        for number in change.dropped:
            yield from (("UNLINK", key(self._user, self.key, number)) for key in (keys.fixes, keys.day))
        for number, record in change.records.items():
            known = self._known[number]
            write: list[Any] = ["HSET", known.key]
            for name, value, was in zip(Day._fields, record, known.record or _NO_DAY, strict=True):
                if value != was:
                    write += name, value
            if len(write) > 2:
                yield tuple(write)
        for number, raw in change.raw.items():
            known, fixes_key = self._known[number], keys.fixes(self._user, self.key, number)
            if expires_at is None:
                yield "SET", fixes_key, raw.fixes.tobytes(), "KEEPTTL"
                continue
            yield "APPEND" if raw.appends else "SET", fixes_key, raw.fixes.tobytes()
            if raw.minutes != known.minutes:
                yield "HSET", keys.minutes(self._user, self.key), number, raw.minutes
            if not raw.appends or known.expires_at != expires_at:
                yield from self.expiry_writes(number, expires_at)

    def after(self, change: TrackChange, expires_at: int) -> Self:
        """It knows just what appending to the last day needs."""
        known = {}
        if change.raw and (raw := change.raw.get(last := change.days[-1])):
            known[last] = _KnownDay(change.records[last], raw.minutes, self._known[last].key, expires_at)
        return type(self)(self._database, self._user, self.key, change.days, known)


def _unpacked(days: bytes | None) -> list[int]:
    numbers: list[int] = np.frombuffer(days or b"", _DAY_NUMBER).tolist()
    return numbers


async def track_of(database: Database, user: str, device: str) -> RedisTrack:
    key = name_key(device)
    return RedisTrack(
        database, user, key, _unpacked(await database.call("HGET", keys.account(user), _days_field(key))), {}
    )


async def tracks_of(database: Database, user: str) -> list[RedisTrack]:
    fields = await database.call("HGETALL", keys.account(user))
    return [
        RedisTrack(database, user, int(name.removeprefix(_DAYS_FIELD_PREFIX), 16), _unpacked(packed_days), {})
        for field, packed_days in fields.items()
        if (name := field.decode()).startswith(_DAYS_FIELD_PREFIX)
    ]
