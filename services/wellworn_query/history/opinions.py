"""The callers' saved and dismissed places. The account, which every request reads, says when they change."""

from weakref import WeakKeyDictionary

from cachetools import LRUCache
from msgspec import Struct, field

from wellworn.adapters.redis.users.accounts import Account, Accounts
from wellworn.core.opinions import NO_OPINIONS, Opinions
from wellworn.finding.finder import Finder
from wellworn.finding.tastes import Tastes
from wellworn_query.finding.known_tastes import tastes_of

_KEPT_OPINIONS = 200_000  # about 400 bytes each
_OVERHEAD = 20  # of one user, in opinions


class _Known(Struct):
    stamp: bytes
    opinions: Opinions
    tastes: WeakKeyDictionary[Finder, Tastes] = field(default_factory=WeakKeyDictionary)


class KnownOpinions:
    def __init__(self, accounts: Accounts) -> None:
        self._accounts = accounts
        self._known: LRUCache[str, _Known] = LRUCache(
            _KEPT_OPINIONS, lambda known: _OVERHEAD + len(known.opinions.all)
        )

    async def of(self, account: Account | None) -> Opinions:
        if account is None or not account.profile.lists_stamp:
            return NO_OPINIONS
        return (await self._current(account)).opinions

    async def tastes_of(self, account: Account, finder: Finder) -> Tastes:
        """From the opinions alone."""
        known = await self._current(account)
        if not (tastes := known.tastes.get(finder)):
            tastes = known.tastes[finder] = await tastes_of(finder, [], known.opinions)
        return tastes

    def users(self) -> list[str]:
        return list(self._known)

    def forget_outdated(self, user: str, account: Account | None) -> None:
        if (known := self._known.get(user)) and not (account and known.stamp == account.profile.lists_stamp):
            del self._known[user]

    async def _current(self, account: Account) -> _Known:
        known = self._known.get(account.id)
        if known is None or known.stamp != account.profile.lists_stamp:
            known = self._known[account.id] = _Known(*await self._accounts.opinions(account.id))
        return known
