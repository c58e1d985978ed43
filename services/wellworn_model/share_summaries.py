"""What each user's share was made from, and so whose must be made again."""

from collections.abc import Mapping, Sequence
from hashlib import sha256

import msgspec
import structlog

from wellworn.adapters.redis.model.shares import Shares
from wellworn.adapters.redis.users.accounts import Account, Accounts
from wellworn.adapters.telemetry import metrics
from wellworn.core.versions import TRIPS_FORMAT, refuse_newer
from wellworn.tracking.stays import no_stays

_READS_AT_ONCE = 500

log = structlog.get_logger(__name__)


class _Change(msgspec.Struct):
    """All that is needed of a `TripsChanged`, whose stays would take longer to decode than to store."""

    format: int
    user: str = ""


_CHANGE = msgspec.json.Decoder(_Change)


class Summary(msgspec.Struct, frozen=True, gc=False):
    revision: int  # that it was last compared with
    admitted: int  # the revision whose new stays it last took in
    terms: bytes  # see `terms_of`
    catalog: str | None  # a fingerprint of the catalog's positions, if they have checked in anywhere
    footprint: bytes


async def accounts_with_stays(accounts: Accounts) -> list[Account]:
    return [account for account in await accounts.all() if account.revision]


def terms_of(account: Account, recipe: str) -> bytes:
    """A fingerprint of the user's choices, and of how shares are made."""
    traveller = account.as_traveller(no_stays())
    return sha256(
        repr((recipe, traveller.name, traveller.listed, traveller.private_zones)).encode()
    ).digest()[:8]


class ShareSummaries:
    """A copy of the summaries in Redis. It holds no stays."""

    def __init__(self, shares: Shares) -> None:
        self._shares = shares
        self.by_user: dict[str, Summary] = {}
        self._doubted: set[str] = set()  # whose summaries are to be read again

    def apply(self, event: bytes) -> None:
        """Takes a record of the `trips` topic. Missing one costs nothing, as accounts have their revisions.

        But an old revision may be no repeat: a Redis that lost writes hands it out again, for other stays.
        """
        try:
            change = _CHANGE.decode(event)
        except (ValueError, RecursionError):
            metrics.RECORDS_SKIPPED.labels("trips", "malformed").inc()
            log.warning("skipped a malformed record")
            return
        refuse_newer("a record on the trips topic", change.format, TRIPS_FORMAT)
        if change.user in self.by_user:
            self._doubted.add(change.user)

    async def follow(self, accounts: Sequence[Account]) -> None:
        """Reads those that it lacks, and forgets users who are not among these."""
        trusted, self._doubted = self.by_user.keys() - self._doubted, set()
        self.by_user = {each.id: self.by_user[each.id] for each in accounts if each.id in trusted}
        unknown = [account.id for account in accounts if account.id not in self.by_user]
        for start in range(0, len(unknown), _READS_AT_ONCE):
            users = unknown[start : start + _READS_AT_ONCE]
            for user, record in zip(users, await self._shares.summaries(users), strict=True):
                if record:
                    self.by_user[user] = msgspec.msgpack.decode(record, type=Summary)

    def note(self, accounts: Sequence[Account], made: Mapping[str, Summary]) -> None:
        """Those of the accounts for whom none was made have no share now."""
        for account in accounts:
            self.by_user.pop(account.id, None)
        self.by_user.update(made)

    async def any_withdrew(self, users: Sequence[str], *, after: int) -> bool:
        """Whether any of them has left, or has caused a later nudge than that."""
        if not self.by_user.keys() >= set(users):
            return True
        for start in range(0, len(users), _READS_AT_ONCE):
            if await self._shares.last_withdrawal(users[start : start + _READS_AT_ONCE]) > after:
                return True
        return False

    def has_admitted(self, account: Account) -> bool:
        return (summary := self.by_user.get(account.id)) is not None and summary.admitted == account.revision

    def is_due(self, account: Account, recipe: str, catalog: str, *, admits: bool) -> bool:
        if (summary := self.by_user.get(account.id)) is None:
            return admits
        return (
            summary.revision != account.revision
            or (admits and summary.admitted != account.revision)
            or summary.catalog not in (None, catalog)
            or summary.terms != terms_of(account, recipe)
        )
