"""Drops what was deleted from this process's memory. No route reaches it there, but a core dump would."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Protocol

from wellworn.adapters.redis.model.models import Models
from wellworn.adapters.redis.users.accounts import Account, Accounts
from wellworn.errors import Unavailable

_LOOK_EVERY_S = 5
_REST_FACTOR = 19  # so that one user's deletions cannot keep the process busy
_AT_ONCE = 50


class Keeper(Protocol):
    def users(self) -> Iterable[str]: ...

    def forget_outdated(self, user: str, account: Account | None) -> None:
        """The account is None if it was deleted."""


class Forgetting:
    """Another process may have taken the deletion, so the count of all erasures tells when to look."""

    def __init__(self, accounts: Accounts, models: Models, *keepers: Keeper) -> None:
        self._accounts, self._models, self._keepers = accounts, models, keepers
        self._counts = [0, 0]  # of erasures, at the last two looks

    async def follow(self) -> None:
        while True:
            began = time.monotonic()
            with suppress(Unavailable):
                await self.look()
            await asyncio.sleep(max(_LOOK_EVERY_S, _REST_FACTOR * min(time.monotonic() - began, 3)))

    async def look(self) -> None:
        """Each erasure is looked for twice, as a request that was under way may keep what it had read."""
        count = (await self._models.state()).erasures
        if self._counts != [count, count]:
            users = list({user for keeper in self._keepers for user in keeper.users()})
            for start in range(0, len(users), _AT_ONCE):
                await asyncio.gather(*map(self._check, users[start : start + _AT_ONCE]))
        self._counts = [self._counts[1], count]

    async def _check(self, user: str) -> None:
        account = await self._accounts.get(user)
        for keeper in self._keepers:
            keeper.forget_outdated(user, account)
