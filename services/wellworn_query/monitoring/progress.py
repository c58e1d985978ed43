"""How far an instance has come (a map, users, data, a model), and what waits for the next build."""

import asyncio
import time
from dataclasses import dataclass

import msgspec

from wellworn.adapters.redis.database import Database
from wellworn.adapters.redis.model.catalogs import Catalogs
from wellworn.adapters.redis.model.models import ModelState
from wellworn.adapters.redis.model.shares import Shares
from wellworn.adapters.redis.users.accounts import Accounts

_REST_FACTOR = 20  # a count reads every account
_READS_AT_ONCE = 500


@dataclass(frozen=True)
class Census:
    catalog_places: int
    users: int
    with_stays: int
    waiting: int  # those of them with stays that no build has taken in


class _Share(msgspec.Struct):
    admitted: int  # the revision whose new stays it last took in


class ProgressCounter:
    def __init__(self, database: Database) -> None:
        self._database, self._counting = database, asyncio.Lock()
        self._last: tuple[int, float, Census] | None = None

    async def census(self, version: int) -> Census:
        """On a large instance it may be some seconds old, but never older than that model."""
        async with self._counting:
            began = time.monotonic()
            if not self._last or self._last[0] != version or self._last[1] <= began:
                census = await self._count()
                self._last = version, began + _REST_FACTOR * (time.monotonic() - began), census
            return self._last[2]

    async def _count(self) -> Census:
        accounts, waiting = await Accounts(self._database).all(), 0
        with_stays = [account for account in accounts if account.revision]
        for start in range(0, len(with_stays), _READS_AT_ONCE):
            group = with_stays[start : start + _READS_AT_ONCE]
            shares = await Shares(self._database).summaries([account.id for account in group])
            for account, packed in zip(group, shares, strict=True):
                waiting += (
                    not packed or msgspec.msgpack.decode(packed, type=_Share).admitted != account.revision
                )
        places = await Catalogs(self._database).count_places()
        return Census(places, len(accounts), len(with_stays), waiting)


def waiting_in_words(census: Census, state: ModelState, next_build_in_s: float | None) -> str | None:
    if not census.waiting:
        return None
    if state.requested > state.answered or next_build_in_s == 0:
        when = "which is under way"
    elif state.waiting and not state.last_shown:
        when = "which starts within 30 s"
    elif next_build_in_s is None:
        when = "which starts once the model service is ready"
    else:
        when = f"which starts in about {max(1, round(next_build_in_s / 60)):,} min"
    travellers = "1 traveller" if census.waiting == 1 else f"{census.waiting:,} travellers"
    return f"New stays of {travellers} are waiting for the next build, {when}."
