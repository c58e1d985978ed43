"""Reading each user's stays and raw fixes. `wellworn.recording` changes them."""

from collections.abc import AsyncIterator

import numpy as np

from wellworn.adapters.redis import keys
from wellworn.adapters.redis.database import READ_ONLY, Command, Database
from wellworn.adapters.redis.users.tracks import track_of, tracks_of
from wellworn.core.times import DAY_S
from wellworn.tracking.breaks import is_break
from wellworn.tracking.fixes import E7, FIX, SIGN_OF_LIFE, Fixes, LatestFix
from wellworn.tracking.packed_stays import join_records
from wellworn.tracking.stays import Stays

_LAST_FEW, _VAGUE_M = 4, 300
_SNAPSHOT = READ_ONLY + (
    "return {redis.call('HMGET', KEYS[1], 'revision', 'growth'), redis.call('ZRANGE', KEYS[2], 0, -1)}"
)


class Histories:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def snapshot(self, user: str) -> tuple[int, list[bytes], bytes]:
        """A revision, the packed stays of exactly that revision by arrival, and its `Growth`."""
        (revision, growth), records = await self._database.call(
            "EVAL", _SNAPSHOT, 2, keys.account(user), keys.stays(user)
        )
        return int(revision or 0), records, growth or b""

    async def stays(self, user: str) -> Stays:
        """As stored: the stays of different devices may overlap."""
        return join_records(await self._database.call("ZRANGE", keys.stays(user), 0, -1))

    async def count(self, user: str) -> int:
        return int(await self._database.call("ZCARD", keys.stays(user)))

    async def around(self, user: str, since: int, until: int, neighbours: int) -> tuple[list[bytes], ...]:
        """The packed stays just before a span, those that arrive in it, and those just after."""
        key, limit = keys.stays(user), ("LIMIT", 0, neighbours)
        return tuple(
            await self._database.call_all(
                [
                    ("ZREVRANGEBYSCORE", key, f"({since}", "-inf", *limit),
                    ("ZRANGEBYSCORE", key, since, until),
                    ("ZRANGEBYSCORE", key, f"({until}", "+inf", *limit),
                ]
            )
        )

    async def retained_fixes(self, user: str, device: str, *, breaks: bool = False) -> AsyncIterator[Fixes]:
        """A day at a time, oldest first."""
        track = await track_of(self._database, user, device)
        for number in track.days:
            stored = await track.fixes(number)
            if len(fixes := stored if breaks else stored[~is_break(stored)]):
                yield fixes

    async def latest_fix(self, user: str, since: int) -> LatestFix | None:
        """Of any device. A vague one counts only if all of the last few are, and an erased one never."""
        reads: list[Command] = [
            ("GETRANGE", keys.fixes(user, track.key, day), -_LAST_FEW * FIX.itemsize, -1)
            for track in await tracks_of(self._database, user)
            for day in track.days[-2:]
            if day >= since // DAY_S
        ]
        fixes = np.frombuffer(b"".join(await self._database.call_all(reads)), FIX)
        since = max(since, fixes["time"][is_break(fixes)].max(initial=0) + 1)
        usable = [
            (accuracy_m <= _VAGUE_M, time, lat / E7, lon / E7)
            for time, lat, lon, accuracy_m in fixes.tolist()
            if time >= since and accuracy_m != SIGN_OF_LIFE
        ]
        return LatestFix(*max(usable)[1:]) if usable else None

    async def count_retained(self, user: str) -> tuple[int, int]:
        """The raw fixes of all devices, and the days of each device that hold them."""
        counts = [await track.count_retained() for track in await tracks_of(self._database, user)]
        return sum(fixes for fixes, _ in counts), sum(days for _, days in counts)
