"""Counts how often suggestions are followed by a visit.

One answer is watched for each user at a time, whichever process gave it, so asking again and again changes
nothing. Watches that a stopped process held are not counted either way.
"""

import asyncio
import time
from collections.abc import Awaitable, Iterable
from itertools import islice

from wellworn.adapters.redis.database import Database
from wellworn.adapters.redis.users.accounts import Account
from wellworn.adapters.redis.users.histories import Histories
from wellworn.adapters.redis.users.suggestions import Spots, Suggestions
from wellworn.adapters.telemetry import metrics
from wellworn.core.times import HOUR_S, MINUTE_S
from wellworn.errors import Unavailable
from wellworn.geo import distance_m
from wellworn.mining.rules import PLACE_RADIUS_M
from wellworn.tracking.packed_stays import join_records

_FIRST_PLACES = 5
_FOLLOWED_WITHIN_S = 3 * HOUR_S
_JUDGED_AFTER_S = 4 * HOUR_S  # a stay takes time to become one, and a phone to report it


class FollowUps:
    def __init__(self, database: Database, judged_after_s: float = _JUDGED_AFTER_S) -> None:
        self._suggestions, self._histories = Suggestions(database), Histories(database)
        self._judged_after_s = judged_after_s
        self._watches: dict[str, asyncio.Task[None]] = {}
        # Made at zero, or Prometheus would miss each one's first increase.
        self._followed, self._not_followed = map(
            metrics.SUGGESTIONS_JUDGED.labels, ("followed", "not_followed")
        )

    def note(self, account: Account | None, best_first: Iterable[tuple[float, float]]) -> None:
        """Takes the latitudes and longitudes of an answer. One who has opted out is not counted."""
        if account is None or account.id in self._watches or not account.profile.shares:
            return
        if spots := [(float(lat), float(lon)) for lat, lon in islice(best_first, _FIRST_PLACES)]:
            watching = self._suggestions.watch(account.id, spots, lasts_s=self._judged_after_s + MINUTE_S)
            self._watches[account.id] = asyncio.create_task(self._follow(account.id, watching))

    async def _follow(self, user: str, watching: Awaitable[float | None]) -> None:
        suggested_at = int(time.time())
        try:
            if (wait_s := await watching) is not None:
                return await asyncio.sleep(wait_s)
            await asyncio.sleep(self._judged_after_s)
            if spots := await self._suggestions.take(user):
                followed = await self._went_to(user, spots, suggested_at)
                (self._followed if followed else self._not_followed).inc()
        except Unavailable:
            await asyncio.sleep(MINUTE_S)
        finally:
            del self._watches[user]

    async def _went_to(self, user: str, spots: Spots, since: int) -> bool:
        _, records, _ = await self._histories.around(user, since, since + _FOLLOWED_WITHIN_S, 1)
        stays = join_records(records)
        return any((distance_m(stays["lat"], stays["lon"], *spot) <= PLACE_RADIUS_M).any() for spot in spots)
