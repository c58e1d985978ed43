"""Each user's share of a process: how often they may ask, and how much at once."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import HTTPException

from wellworn.core.concurrency.batching import ByUser

BURST = 20_000  # twice what a phone sends after a day offline
REFILL_PER_S = 50


class RateLimiter:
    """A token bucket for each user."""

    def __init__(self, burst: int = BURST, refill_per_s: float = REFILL_PER_S) -> None:
        self._interval_s = 1 / refill_per_s
        self._burst_s = burst / refill_per_s
        self._full_at: dict[str, float] = {}  # when each user's bucket will have refilled

    def allows(self, user: str) -> bool:
        now = time.monotonic()
        full_at = max(self._full_at.get(user, now), now) + self._interval_s
        if full_at - now > self._burst_s:
            return False
        self._full_at[user] = full_at
        return True


class Queues(ByUser[asyncio.Lock]):
    """Lines up each user's heavy requests, so that a hundred of them take no more from others than one."""

    def __init__(self) -> None:
        super().__init__(asyncio.Lock)


class Slots:
    """For answers that stay open as long as their reader likes, where a queue might never move."""

    def __init__(self, each: int, of: str) -> None:
        self._each, self._of = each, of
        self._held: Counter[str] = Counter()

    @contextmanager
    def held_by(self, user: str) -> Iterator[None]:
        if self._held[user] >= self._each:
            raise HTTPException(
                429, f"you have {self._each} {self._of} open; close one", {"Retry-After": "5"}
            )
        self._held[user] += 1
        try:
            yield
        finally:
            self._held[user] -= 1
            if not self._held[user]:
                del self._held[user]
