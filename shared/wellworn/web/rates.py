"""A token bucket for each user, in each process."""

import time

BURST = 20_000  # twice what a phone sends after a day offline
REFILL_PER_S = 50


class RateLimiter:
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
