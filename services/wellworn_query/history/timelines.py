"""The callers' histories as they are now, so that a stay counts before the next rebuild."""

import asyncio
from contextlib import suppress
from weakref import ref

from cachetools import LRUCache

from wellworn.adapters.redis.users.accounts import Account
from wellworn.adapters.redis.users.histories import Histories
from wellworn.adapters.web.user_limits import Queues
from wellworn.core.concurrency.large_work import sized_for
from wellworn.finding.asker import KeptRankings
from wellworn.geo import Area
from wellworn.recommending.guide import Guide
from wellworn.recommending.trails import NO_PLACE, Trail
from wellworn.regions.region import Region
from wellworn.regions.world import World
from wellworn.tracking.growth import GrowingListing, Growth, grown_between
from wellworn.tracking.packed_stays import join_records
from wellworn.tracking.stays import OPEN, StayRules, Stays
from wellworn_query.finding.known_tastes import KnownTastes
from wellworn_query.history.pages import Pages

_KEPT_BYTES = 256 << 20
_OVERHEAD_BYTES = 5_000  # of the objects around one user's arrays
_RECORD_BYTES = 220  # as it is stored, listed, located and numbered
_RANKED_BYTES = 100_000  # of one user's tastes and rankings
_STEPS = 10_000  # of a degree. Each fix moves an open stay a little, and under 10 m is not worth a new trail.


class History:
    """One user's stays, and what has been worked out from them so far."""

    def __init__(self, revision: int, growth: Growth, growing: GrowingListing, turn: asyncio.Lock) -> None:
        self.revision, self.growth, self.growing = revision, growth, growing
        self.pages = Pages(growing.listing)
        self._trail: tuple[ref[Guide], Trail] | None = None  # weak, so that a replaced model is freed
        self._other_trail: tuple[ref[Guide], Trail] | None = None  # as in the model that is served next
        self.tastes, self.rankings, self.is_ranked = KnownTastes(), KeptRankings(), False
        self._last_grew = False
        self._turn = turn  # held, so that it is not made anew for each request
        self.weighed_bytes = 0

    @property
    def size_bytes(self) -> int:
        worked_out = self.pages.size_bytes + _RANKED_BYTES * self.is_ranked
        return _OVERHEAD_BYTES + _RECORD_BYTES * len(self.growing.listing.records) + worked_out

    @property
    def stays(self) -> Stays:
        return self.growing.listing.timeline.stays

    def grow(self, records: list[bytes]) -> bool:
        """False if it is of no more use."""
        for record in records:
            before = self.growing.listing
            if (first := self.growing.grow(record)) is None:
                return False
            self._last_grew, self._other_trail = True, None
            if (listing := self.growing.listing) is not before:
                self.pages.follow(listing, first)
                was, now = (each.timeline.stays["arrived"][first:].tolist() for each in (before, listing))
                if was != now or len(now) > 1:
                    self._trail = None
        return True

    async def trail(self, guide: Guide) -> Trail:
        stays = self.stays
        if not self._trail or self._trail[0]() is not guide:
            self._trail, self._other_trail = self._other_trail, None if self._last_grew else self._trail
        trail = self._trail[1] if self._trail and self._trail[0]() is guide else None
        if trail and not self._last_grew:
            return trail
        if (
            trail
            and len(stays)
            and _spot_of(stays) == (trail.located.lat.item(-1), trail.located.lon.item(-1))
        ):
            self._last_grew = False
            return trail
        if not trail or guide.atlas.locate(stays[-1:]).item() != trail.located.place.item(-1):
            trail = await sized_for(len(stays), guide.trail_of, stays)
        located = trail.located
        if len(stays) and (spot := _spot_of(stays)) != (located.lat.item(-1), located.lon.item(-1)):
            located.lat[-1], located.lon[-1] = spot
            trail = guide.trail_along(located) if located.place.item(-1) == NO_PLACE else trail
        self._trail, self._last_grew = (ref(guide), trail), False
        return trail


def _spot_of(stays: Stays) -> tuple[float, float]:
    """Of the last."""
    _, _, lat, lon, *_, flags = stays.item(-1)
    return (round(lat * _STEPS) / _STEPS, round(lon * _STEPS) / _STEPS) if flags & OPEN else (lat, lon)


class Timelines:
    """Keeps those of the latest callers. The account, which every request reads, says what has changed."""

    def __init__(self, histories: Histories, rules: StayRules, kept_bytes: int = _KEPT_BYTES) -> None:
        self._histories, self._rules, self._queues = histories, rules, Queues()
        self._known: LRUCache[str, History] = LRUCache(kept_bytes, lambda history: history.size_bytes)

    def turn_of(self, account: Account) -> asyncio.Lock:
        """Hold it while you use a history, which changes in place."""
        return self._queues.of(account.id)

    async def trail(self, account: Account, guide: Guide) -> Trail:
        async with self.turn_of(account):
            return await (await self.current(account)).trail(guide)

    async def trail_in(
        self, account: Account, world: World, area: Area | None = None
    ) -> tuple[Region, Trail, History]:
        """The region to rank in, the caller's trail there, and their history."""
        async with self.turn_of(account):
            history = await self.current(account)
            if not history.is_ranked:
                history.is_ranked = True
                self.keep(account, history)
            region = await world.of_history(history.stays, area)
            return region, await history.trail(region.guide), history

    async def current(self, account: Account) -> History:
        if history := self._known.get(account.id):
            if history.revision == account.revision and history.growth == account.growth:
                return history
            if grown := grown_between(history.growth, account.growth):
                history.revision, history.growth = -1, b""  # in case this is cancelled halfway
                if await sized_for(history.growing.reach, history.grow, grown):
                    history.revision, history.growth = account.revision, account.growth
                    return history
        revision, records, growth = await self._histories.snapshot(account.id)
        stays = join_records(records)
        growing = await sized_for(len(stays), GrowingListing, stays, self._rules)
        history = History(revision, growth, growing, self.turn_of(account))
        self.keep(account, history)
        return history

    def keep(self, account: Account, history: History) -> None:
        """Also to have it weighed again."""
        if (size := history.size_bytes) != history.weighed_bytes:
            history.weighed_bytes = size
            with suppress(ValueError):  # it is larger than the whole cache
                self._known[account.id] = history

    def users(self) -> list[str]:
        return list(self._known)

    def forget_outdated(self, user: str, account: Account | None) -> None:
        if (history := self._known.get(user)) and not (
            account and (history.growth == account.growth or grown_between(history.growth, account.growth))
        ):
            del self._known[user]
