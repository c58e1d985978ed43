"""Whether a user has room for another device, more stays and more raw fixes, without a read for every fix.

While Redis is away there is always room, since with Kafka fixes are accepted then.
"""

import time
from contextlib import suppress

from wellworn.adapters.redis.users.devices import Devices
from wellworn.adapters.redis.users.histories import Histories
from wellworn.errors import Unavailable

MAX_STAYS = 200_000  # ten a day for 55 years. Every reader of a history is linear in it.

MAX_RETAINED_FIXES = 12_000_000  # one every 30 s for ten years is 10.5 million. They take 18 bytes each.

_DAY_IN_FIXES = 60  # what the records of one device's day take beside its fixes
_FIXES_PER_COUNT = 50_000
_REFUSAL_HOLDS_S = 1.0  # so that a phone that keeps sending causes no count for each request
_ROWS_PER_COUNT = 1_000  # also how far each further process may overshoot
_REMEMBERED = 500_000


class Quotas:
    def __init__(self, devices: Devices, histories: Histories) -> None:
        self._devices, self._histories = devices, histories
        self._admitted: set[tuple[str, str]] = set()
        self._rows_left: dict[str, int] = {}  # by user, until the stays are counted again
        self._fixes_left: dict[str, int] = {}
        self._refused_until: dict[str, float] = {}

    async def admits_device(self, user: str, device: str) -> bool:
        if (user, device) not in self._admitted:
            with suppress(Unavailable):
                if not await self._devices.has_room_for(user, device):
                    return False
                if len(self._admitted) >= _REMEMBERED:
                    self._admitted.clear()
                self._admitted.add((user, device))
        return True

    async def admits_rows(self, user: str, rows: int) -> bool:
        """Each fix, stay or check-in adds one stay at most."""
        left = self._rows_left.get(user, 0)
        if left < rows:
            try:
                left = min(MAX_STAYS - await self._histories.count(user), _ROWS_PER_COUNT)
            except Unavailable:
                return True
            if len(self._rows_left) >= _REMEMBERED:
                self._rows_left.clear()
        self._rows_left[user] = left - rows
        return left > 0

    async def admits_fixes(self, user: str, fixes: int) -> bool:
        left = self._fixes_left.get(user, 0)
        if left < fixes:
            if time.monotonic() < self._refused_until.get(user, 0):
                return False
            try:
                held, days = await self._histories.count_retained(user)
            except Unavailable:
                return True
            if (left := min(MAX_RETAINED_FIXES - held - days * _DAY_IN_FIXES, _FIXES_PER_COUNT)) <= 0:
                self._refused_until[user] = time.monotonic() + _REFUSAL_HOLDS_S
            if len(self._fixes_left) >= _REMEMBERED:
                self._fixes_left, self._refused_until = {}, {}
        self._fixes_left[user] = left - fixes
        return left > 0
